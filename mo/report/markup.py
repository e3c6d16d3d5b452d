"""Builds HTML in which everything is text unless it was made here."""

import html
import re
from collections.abc import Collection, Iterable, Sequence

from mo.utils.text import printable


class Markup(str):
    """HTML that is already escaped."""


def join(parts: Iterable[object]) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else html.escape(printable(str(part))) for part in parts))


def tag(name: str, /, *content: object, **attributes: object) -> Markup:
    """A trailing underscore lets an attribute be called `class_`."""
    opening = "".join(f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(v))}"' for key, v in attributes.items())
    return Markup(f"<{name}{opening}>" + ("" if name in ("input", "meta") else f"{join(content)}</{name}>"))


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], numbers: Collection[int] = (), **attributes: object
) -> Markup:
    def row(cell: str, values: Sequence[object]) -> Markup:
        return tag(
            "tr", *(tag(cell, v, class_="number") if i in numbers else tag(cell, v) for i, v in enumerate(values))
        )

    whole = tag(
        "table", tag("thead", row("th", header)), tag("tbody", *(row("td", each) for each in rows)), **attributes
    )
    return tag("div", whole, class_="table")


def bar(share: float) -> Markup:
    return tag("meter", value=f"{share:.4f}")


def bullets(items: Iterable[str]) -> Markup:
    return tag("ul", *(tag("li", line) for item in items for line in item.split("\n")))


def breakable(name: str) -> Markup:
    """A long name, which a line may break only where its parts meet."""
    return Markup("<wbr>".join(join([part]) for part in re.split(r"(?<=[/._])", name)))
