"""Plain text tables, which read the same in a terminal, a pipe and a log."""

from collections.abc import Collection, Iterable, Sequence

from mo.utils.text import printable


def table(rows: Iterable[Sequence[object]], *, right: Collection[int] = (), indent: str = "  ") -> str:
    """Aligned columns, those in `right` to the right. Nothing is wrapped or cut, so names can be copied."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]

    def line(row: Sequence[str]) -> str:
        padded = (
            cell.rjust(width) if i in right else cell.ljust(width) for i, (cell, width) in enumerate(zip(row, widths))
        )
        return (indent + "  ".join(padded)).rstrip()

    return "\n".join(map(line, cells))
