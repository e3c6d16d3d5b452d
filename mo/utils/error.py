"""Every failure that a model, an option or a plugin can cause."""

import traceback
from pathlib import Path


class Error(Exception):
    """A failure with a message for the user. Further arguments fill the message's `{}` fields."""

    def __init__(self, message: str = "", *fields: object) -> None:
        super().__init__(message.format(*fields) if fields else message)


class UsageError(Error):
    """The options are wrong, whatever the model."""


class ShapeError(Error):
    """An op's operands or attributes contradict each other."""


class Unsupported(Error):
    """The model may be valid, but this op, or this use of it, cannot be converted."""


class NotKnown(Unsupported):
    """A rank, size or value is needed during conversion, but only known at run time."""


class Curable(Unsupported):
    """Other `flags` may get round it. Its `advice` to use them is given only once they are seen to."""

    def __init__(self, message: str, advice: str, **flags: object) -> None:
        super().__init__(message)
        self.advice, self.flags = advice, flags


def describe(error: Exception) -> str:
    """The message of one of our errors; for any other, also its type and the line that raised it."""
    if isinstance(error, Error):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    in_plugins = [frame for frame in frames if not _is_ours_or_a_library(Path(frame.filename))]
    place = "".join(f" ({frame.filename}, line {frame.lineno})" for frame in in_plugins[-1:])
    return f"{type(error).__name__}: {error}{place}"


def _is_ours_or_a_library(path: Path) -> bool:
    package = Path(__file__).parent.parent
    roots = (package, package.parent / "extensions", Path(traceback.__file__).parent)
    return not path.is_absolute() or "site-packages" in path.parts or any(map(path.is_relative_to, roots))
