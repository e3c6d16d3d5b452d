"""A flag: one definition serves the command line and the Python keywords."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Flag(NamedTuple):
    """`parse` takes the command line's text or a Python value, and raises ValueError or TypeError for a bad one."""

    name: str
    help: str
    parse: Callable[[Any], Any] = str
    default: Any = None
    metavar: str = ""
    aliases: tuple[str, ...] = ()
    group: str = ""
    # A prefix that fits several flags means the one with the lowest. The first release's have 0, and each flag of ours
    # that is added takes a higher number than any before it, so that no prefix changes its meaning.
    precedence: int = 0
    # For a loader's flag: why it has no effect on other sources, which then accept it with that note.
    elsewhere: str = ""


PLUGIN_PRECEDENCE = 1


def switch(value: object) -> bool:
    """A flag with this parser may also stand bare."""
    word = str(value).strip().lower()
    if word not in ("true", "false", "1", "0", "yes", "no", "on", "off"):
        raise ValueError("expected True or False")
    return word in ("true", "1", "yes", "on")


def path(value: str | Path) -> Path:
    return Path(value).expanduser()


def names(value: Any) -> tuple[str, ...]:
    """A list, or text separated by commas."""
    parts = value.split(",") if isinstance(value, str) else value
    return tuple(stripped for part in parts if (stripped := str.strip(part)))
