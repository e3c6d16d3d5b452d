// Filters the table of nodes. Showing only the first matches keeps typing quick in a large model.
const MOST_SHOWN = 300;
const search = document.getElementById("search");
const rows = [...document.querySelectorAll("#nodes tbody tr")];
const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" "));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  let matches = 0;
  rows.forEach((row, index) => {
    row.hidden = !words.every((word) => texts[index].includes(word)) || ++matches > MOST_SHOWN;
  });
  const rest = matches > MOST_SHOWN ? `, the first ${MOST_SHOWN} shown` : "";
  document.getElementById("shown").textContent = `${matches} of ${rows.length}${rest}`;
}

if (search) {
  search.addEventListener("input", filter);
  // A browser fills the field in again after Back, some of them only once the page is shown.
  addEventListener("pageshow", () => setTimeout(filter));
  filter();
}

document.getElementById("copy")?.addEventListener("click", ({ target }) => {
  const command = document.getElementById("suggestion");
  getSelection().selectAllChildren(command); // so that it can be copied by hand where the clipboard is closed to us
  navigator.clipboard?.writeText(command.textContent).then(() => (target.textContent = "Copied"));
});
