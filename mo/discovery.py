"""Imports packages of extensions, and collects what their modules define."""

import importlib
import importlib.util
import pkgutil
import sys
from collections.abc import Iterator
from types import ModuleType


def defined_in(module: ModuleType) -> list[object]:
    """The public classes, functions and rules that a module defines, rather than imports."""
    public = (item for name, item in vars(module).items() if not name.startswith("_"))
    return [item for item in public if getattr(item, "__module__", None) == module.__name__]


class BuiltInFolder:
    """One of our own packages. Its subfolders are imported only when asked for."""

    def __init__(self, package: str) -> None:
        self.package = package

    def module(self, path: str) -> ModuleType | None:
        name = self.package
        for part in filter(None, path.split("/")):
            name = f"{name}.{part}"
            if not part.isidentifier() or not (name in sys.modules or importlib.util.find_spec(name)):
                return None
        return importlib.import_module(name)

    def subfolders(self, path: str) -> list[str]:
        package = self.module(path)
        return [info.name for info in pkgutil.iter_modules(package.__path__) if info.ispkg] if package else []

    def definitions(self, path: str = "") -> list[object]:
        """What is defined anywhere under a subfolder."""
        package = self.module(path)
        return [item for module in modules_under(package) for item in defined_in(module)] if package else []

    def headers(self, path: str) -> list[object]:
        """What the `__init__` of each folder within this one defines."""
        modules = (self.module(f"{path}/{name}") for name in self.subfolders(path))
        return [item for module in modules if module for item in defined_in(module)]


def modules_under(package: ModuleType) -> Iterator[ModuleType]:
    yield package
    for info in pkgutil.iter_modules(getattr(package, "__path__", ())):
        yield from modules_under(importlib.import_module(f"{package.__name__}.{info.name}"))


def is_built_in(item: object) -> bool:
    return item.__module__.partition(".")[0] == "mo"


def origin_of(item: object) -> str:
    """Where a class or function comes from, as a user would look for it."""
    return "built-in" if is_built_in(item) else getattr(sys.modules.get(item.__module__), "__file__", item.__module__)
