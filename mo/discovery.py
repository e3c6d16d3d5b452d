"""Imports folders of extensions, and collects what their modules define."""

import importlib
import importlib.util
import itertools
import pkgutil
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from mo.utils.error import Error, describe

_mounts = itertools.count()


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


class PluginFolder:
    """A user's folder, mounted under a package name of its own so that it shadows nothing and is read afresh."""

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise Error(f"The extensions folder {path} does not exist.")
        self.path = path.resolve()
        self.package = f"_mo_plugin_{next(_mounts)}"
        spec = ModuleSpec(self.package, None, is_package=True)
        spec.submodule_search_locations = [str(self.path)]
        sys.modules[self.package] = importlib.util.module_from_spec(spec)

    def definitions(self, *scopes: str) -> list[object]:
        """What the folder defines, leaving out each `front/<source>` and `back/<target>` that is not a given scope."""
        return [item for file in self._files(scopes) for item in defined_in(self._import(file))]

    def _files(self, scopes: tuple[str, ...]) -> Iterator[Path]:
        for file in sorted(file.relative_to(self.path) for file in self.path.rglob("*.py")):
            scoped = file.parts[0] in ("front", "back") and len(file.parts) > 2
            if not scoped or "/".join(file.parts[:2]) in scopes:
                yield file

    def _import(self, file: Path) -> ModuleType:
        parts = [part for part in file.with_suffix("").parts if part != "__init__"]
        try:
            return importlib.import_module(".".join([self.package, *parts]))
        except Exception as error:
            raise Error(f"The plugin {self.path / file} cannot be imported: {describe(error)}") from error
