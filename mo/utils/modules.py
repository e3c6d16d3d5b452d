"""What modules define, and where a definition comes from."""

import importlib
import pkgutil
import sys
from collections.abc import Iterator
from types import ModuleType


def defined_in(module: ModuleType) -> list[object]:
    """The public classes, functions and rules that a module defines, rather than imports."""
    public = (item for name, item in vars(module).items() if not name.startswith("_"))
    return [item for item in public if getattr(item, "__module__", None) == module.__name__]


def modules_under(package: ModuleType) -> Iterator[ModuleType]:
    yield package
    for info in pkgutil.iter_modules(getattr(package, "__path__", ())):
        yield from modules_under(importlib.import_module(f"{package.__name__}.{info.name}"))


def is_built_in(item: object) -> bool:
    return item.__module__.partition(".")[0] == "mo"


def is_extension(item: object) -> bool:
    """Whether it comes from our own `extensions` folder."""
    return item.__module__.startswith("mo.extensions.")


def origin_of(item: object) -> str:
    """Where a class or function comes from, as a user would look for it."""
    return "built-in" if is_built_in(item) else getattr(sys.modules.get(item.__module__), "__file__", item.__module__)
