"""Small pieces of messages."""

from collections.abc import Iterable


def listing(names: Iterable[str], most: int = 8) -> str:
    quoted = [f"'{name}'" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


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
