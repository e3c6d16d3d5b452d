"""Finds the line of a plugin at which an error arose."""

import inspect
import re
import traceback
from typing import Any

from mo.utils.error import Error, describe


def blame(error: Exception, plugin: object) -> str:
    """The error's message, with the last file and line of the plugin's package that it passed through.

    The plugin is a module's name, or something that a module defines.
    """
    package = (plugin if isinstance(plugin, str) else plugin.__module__).partition(".")[0]
    if isinstance(error, SyntaxError) and error.filename:
        return f"SyntaxError: {error.msg} ({error.filename}, line {error.lineno})"
    places: list[str] = []
    cause: BaseException | None = error
    while cause and package != "mo":
        for frame, line in traceback.walk_tb(cause.__traceback__):
            if frame.f_globals.get("__name__", "").partition(".")[0] == package:
                places.append(f"({frame.f_code.co_filename}, line {line})")
        cause = cause.__cause__
    if not places or places[-1] in str(error):
        return describe(error)
    return f"{error if isinstance(error, Error) else f'{type(error).__name__}: {error}'} {places[-1]}"


def place_of(item: Any, member: str = "") -> str:
    """The file and line that define a class or a function, or a member of the class, in brackets."""
    try:
        lines, first = inspect.getsourcelines(item)
    except (OSError, TypeError):  # it was typed into an interpreter
        return f"(in {item.__module__})"
    defining = re.compile(rf"\s*(def )?{member}\b" if member else r"\s*(def|class) ")
    offset = next((index for index, line in enumerate(lines) if defining.match(line)), 0)
    return f"({inspect.getfile(item)}, line {first + offset})"
