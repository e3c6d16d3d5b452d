"""Where plugins come from: our own packages, users' folders, and the entry points of installed packages."""

import importlib
import importlib.util
import os
import pkgutil
import sys
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from mo.utils.blame import blame
from mo.utils.error import Error
from mo.utils.modules import defined_in, modules_under

ENTRY_POINT_GROUP = "mo.plugins"
# In the order of their import, after the modules that lie in the folder itself.
SUBFOLDERS = ("ops", "analysis", "load", "front", "middle", "compress", "back")
_NO_PLUGINS = ("setup.py", "conftest.py", "__main__.py", "test_*.py", "*_test.py", ".*")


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


BUILT_IN = BuiltInFolder("mo.extensions")


class PluginFolder:
    """A user's folder, or one file in it. Under a package name of its own, it shadows nothing and is read afresh."""

    def __init__(self, path: Path) -> None:
        from mo.plugins.mounting import mount, unmount

        if not path.is_dir() and not (path.is_file() and path.suffix == ".py"):
            problem = "is not a folder, nor a .py file" if path.exists() else "does not exist"
            raise Error(f"{path} {problem}. --extensions takes Python plugins, or folders of them.")
        self.path = path.resolve() if path.is_dir() else path.parent.resolve()
        self.title = f"{'folder' if path.is_dir() else 'file'} {path.resolve()}"
        self.package = mount(self.path)
        weakref.finalize(self, unmount, self.package)
        if not path.is_dir():
            self._files = [Path(path.name)]
            return
        found = [*sorted(self.path.glob("*.py"))]
        found += (file for name in SUBFOLDERS for file in sorted((self.path / name).rglob("*.py")))
        self._files = [file.relative_to(self.path) for file in found if not any(map(file.match, _NO_PLUGINS))]

    @property
    def scopes(self) -> list[str]:
        """Each `front/<source>` and `back/<target>` that it has."""
        return list(dict.fromkeys(filter(None, map(_scope_of, self._files))))

    def definitions(self, *scopes: str) -> list[object]:
        """What the folder defines, leaving out each `front/<source>` and `back/<target>` that is not a given scope."""
        files = (file for file in self._files if _scope_of(file) in ("", *scopes))
        return [item for file in files for item in defined_in(self._import(file))]

    def _import(self, file: Path) -> ModuleType:
        parts = [part for part in file.with_suffix("").parts if part != "__init__"]
        try:
            return importlib.import_module(".".join([self.package, *parts]))
        except Exception as error:
            raise Error(f"The plugin {self.path / file} cannot be imported: {blame(error, self.package)}") from error


def _scope_of(file: Path) -> str:
    return "/".join(file.parts[:2]) if file.parts[0] in ("front", "back") and len(file.parts) > 2 else ""


def contents(item: object) -> list[object]:
    """What a module or package defines. Any other object stands for itself."""
    if isinstance(item, ModuleType):
        return [definition for module in modules_under(item) for definition in defined_in(module)]
    return [item]


def installed_plugins() -> Sequence[object]:
    """What the entry points in `ENTRY_POINT_GROUP` name."""
    if not any(f"[{ENTRY_POINT_GROUP}]".encode() in text for text in _entry_point_files()):
        return ()
    from importlib.metadata import entry_points

    found: list[object] = []
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            found += contents(entry.load())
        except Exception as error:
            cause = blame(error, entry.module)
            raise Error(f"The installed plugin '{entry.name}' ({entry.value}) cannot be imported: {cause}") from error
    return found


def _entry_point_files() -> Iterator[bytes]:
    """A glance at these takes a tenth of the time that `importlib.metadata` does, and most runs need no more."""
    for folder in sys.path:
        with suppress(OSError), os.scandir(folder or ".") as entries:
            for entry in entries:
                if entry.name.endswith((".dist-info", ".egg-info")):
                    with suppress(OSError):
                        yield Path(entry, "entry_points.txt").read_bytes()
