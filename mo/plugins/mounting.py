"""Imports a plugin folder as a private package, in which the old Model Optimizer's import paths still work.

Only the folder's own modules get that `__import__`, so the paths shadow nothing for anyone else.
"""

import builtins
import importlib
import importlib.util
import itertools
import sys
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_OLD_ROOTS = ("openvino.tools.mo", "extensions", "mo")
_numbers = itertools.count()
_mounted: dict[str, Path] = {}


def mount(folder: Path) -> str:
    """Returns the name of a new package, under which the folder's modules can be imported."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    _mounted[package := f"_mo_plugin_{next(_numbers)}"] = folder
    return package


def unmount(package: str) -> None:
    del _mounted[package]
    for name in [name for name in list(sys.modules) if name.partition(".")[0] == package]:
        del sys.modules[name]


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, *parts = name.split(".")
        if package not in _mounted:
            return None
        place = _mounted[package].joinpath(*parts)
        for file in (place / "__init__.py", *([Path(f"{place}.py")] if parts else ())):
            if file.is_file():
                return importlib.util.spec_from_file_location(name, file, loader=_Loader(name, str(file)))
        if not place.is_dir():
            return None
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(place)]
        return spec


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # A cached file could be stale, and we leave nothing behind in the user's folder.
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        package = module.__name__.partition(".")[0]
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": partial(_import, package)}
        super().exec_module(module)


def _import(
    package: str,
    name: str,
    globals: Mapping[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    if level or name == "mo.plugin" or not (_own(package, name) or _old_path(name) is not None):
        return __import__(name, globals, locals, fromlist, level)
    module = _Alias(name, package)
    if not module._targets and not _leads_to_old_modules(name):
        raise ModuleNotFoundError(f"{name} is not among the old Model Optimizer's modules that mo has", name=name)
    for missing in (item for item in fromlist or () if item != "*" and not hasattr(module, item)):
        raise ImportError(f"mo has no '{missing}' in {name}", name=name)
    return module if fromlist else _Alias(name.partition(".")[0], package)


class _Alias(ModuleType):
    """A module by the name that a plugin knows. A folder that is called `extensions` shares that name with ours."""

    def __init__(self, name: str, package: str) -> None:
        super().__init__(name)
        self._package = package
        self._targets = [importlib.import_module(real) for real in _meanings(package, name) if real]

    def __getattr__(self, attribute: str) -> Any:
        inner = f"{self.__name__}.{attribute}"
        for target in self._targets:
            if hasattr(target, attribute):
                found = getattr(target, attribute)
                if not (isinstance(found, ModuleType) and found.__name__ == f"{target.__name__}.{attribute}"):
                    return found
        if attribute == "__all__":
            return [name for target in self._targets for name in vars(target) if not name.startswith("_")]
        if not attribute.startswith("_") and (
            _own(self._package, inner) or _ours(inner) or _leads_to_old_modules(inner)
        ):
            return _Alias(inner, self._package)
        raise AttributeError(f"module '{self.__name__}' has no attribute '{attribute}'")


def _meanings(package: str, name: str) -> list[str | None]:
    """The modules in which a name is looked up, in order."""
    path = _old_path(name) or ""
    # Some plugins were copied into the old tool's tree, and import their own ops from there.
    copied = f"{package}.{path}" if path.startswith("ops.") and _Finder.find_spec(f"{package}.{path}") else None
    return [_own(package, name), *((_ours(name), copied) if path in _moved() else (copied, _ours(name)))]


def _own(package: str, name: str) -> str | None:
    """The mounted name of a module that a plugin imports through its folder's name."""
    first, dot, rest = name.partition(".")
    mounted = f"{package}{dot}{rest}"
    if first != _mounted[package].name or not _Finder.find_spec(mounted):
        return None
    # A folder that is named after a library, as `onnx` may be, must not hide it.
    return mounted if rest or first in _OLD_ROOTS or not importlib.util.find_spec(first) else None


def _old_path(name: str) -> str | None:
    """The part after the root. The 2024 release merged the two older roots, so all three are treated as one."""
    return next((name[len(root) + 1 :] for root in _OLD_ROOTS if f"{name}.".startswith(f"{root}.")), None)


def _ours(name: str) -> str | None:
    if (path := _old_path(name)) is None:
        return None
    for pattern, module in _moved().items():
        if fnmatchcase(path, pattern) and path.count(".") == pattern.count("."):
            return module
    real = f"mo.{path}".rstrip(".")
    try:
        return real if importlib.util.find_spec(real) else None
    except ModuleNotFoundError:
        return None


def _leads_to_old_modules(name: str) -> bool:
    if (path := _old_path(name)) is None:
        return any(root.startswith(f"{name}.") for root in _OLD_ROOTS)
    return any(pattern.startswith(f"{path}.") for pattern in _moved())


def _moved() -> Mapping[str, str]:
    moved: Mapping[str, str] = importlib.import_module("mo.extensions.legacy").MOVED
    return moved
