"""Small pieces of messages."""

from collections.abc import Iterable
from pathlib import PurePath

_LINE = 200


def listing(names: Iterable[str], most: int = 8) -> str:
    items = [f"'{name}'" for name in names]
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence with the nearest names, after a space. Empty if none is near."""
    import difflib

    near = difflib.get_close_matches(name, list(dict.fromkeys(known)), cutoff=cutoff)
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""


def byte_size(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 1000:
            return f"{count:.{0 if unit == 'B' else 1}f} {unit}"
        count /= 1000
    return f"{count:.2f} GB"


def printable(text: str) -> str:
    """Text from a model, with control characters spelled out so that it cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(value: object) -> str:
    """At most a line about whatever the user gave."""
    if not isinstance(value, str | bytes | int | float | list | tuple | dict | PurePath | type | None):
        return f"<{type(value).__name__}>"
    return shortened(repr(value[:_LINE] if isinstance(value, str | bytes) else value))


def shortened(text: str) -> str:
    line = text.partition("\n")[0]
    return text if len(text) <= _LINE and line == text else f"{line[: _LINE - 3]}..."
