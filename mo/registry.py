"""Everything pluggable that one conversion can use. A later definition of a name replaces an earlier one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from mo.back.table import Entry
from mo.back.writer import Writer
from mo.discovery import BuiltInFolder, PluginFolder
from mo.front.dialect import Translator
from mo.front.loader import Loader
from mo.graph.op import Op
from mo.replacer import Replacer
from mo.schedule import in_order
from mo.utils.error import Error
from mo.utils.model_analysis import AnalyzeAction
from mo.utils.text import did_you_mean

T = TypeVar("T")

_OP_SET = BuiltInFolder("mo.opset")
_BUILT_IN = BuiltInFolder("mo.extensions")


class Registry:
    def __init__(self, extensions: Sequence[object] = ()) -> None:
        """Each extension is a folder, or a class or translator given directly."""
        self._folders = [PluginFolder(Path(item)) for item in extensions if isinstance(item, str | Path)]
        self._loose = [item for item in extensions if not isinstance(item, str | Path)]
        self._translators: dict[str, dict[tuple[str, str], list[Translator]]] = {}
        self._tables: dict[str, dict[str, Entry]] = {}

    @cached_property
    def ops(self) -> dict[str, type[Op]]:
        classes = _subclasses(Op, [*_OP_SET.definitions(), *self._plugged_in()])
        return {op.__name__: op for op in classes if hasattr(op, "infer")}

    def op(self, name: str) -> type[Op]:
        if name not in self.ops:
            raise Error(f"There is no op named '{name}'.{did_you_mean(name, self.ops)}")
        return self.ops[name]

    @cached_property
    def loaders(self) -> dict[str, type[Loader]]:
        classes = _subclasses(Loader, [*_BUILT_IN.headers("load"), *self._plugged_in()])
        return {loader.framework: loader for loader in classes}

    @cached_property
    def writers(self) -> dict[str, type[Writer]]:
        classes = _subclasses(Writer, [*_BUILT_IN.headers("back"), *self._plugged_in()])
        return {writer.format: writer for writer in classes}

    @cached_property
    def analyzers(self) -> list[type[AnalyzeAction]]:
        return in_order(_listed_in("analysis"), _subclasses(AnalyzeAction, self._plugged_in()))

    def passes(self, phase: str, scope: str = "") -> list[type[Replacer]]:
        """A phase's passes in running order. The scope is the source of the front phase, or the target of the back."""
        folders = [phase] if phase == "middle" or not scope else [phase, f"{phase}/{scope}"]
        plugins = [step for step in _subclasses(Replacer, self._plugged_in(*folders)) if step.phase == phase]
        return in_order([step for folder in folders for step in _listed_in(folder)], plugins)

    def translators(self, framework: str) -> dict[tuple[str, str], list[Translator]]:
        """By dialect and op type, the translator that takes precedence first."""
        if framework not in self._translators:
            folder = f"front/{framework}"
            table: dict[tuple[str, str], list[Translator]] = defaultdict(list)
            for function in [*(_BUILT_IN.definitions(folder) if framework else ()), *self._plugged_in(folder)]:
                for translator in getattr(function, "translators", ()):
                    table[translator.dialect.name, translator.op_type].insert(0, translator)
            self._translators[framework] = dict(table)
        return self._translators[framework]

    def table(self, target: str) -> dict[str, Entry]:
        """By op name, how a target writes it."""
        if target not in self._tables:
            functions = [*_BUILT_IN.definitions(f"back/{target}"), *self._plugged_in(f"back/{target}")]
            entries = (entry for function in functions for entry in getattr(function, "entries", ()))
            self._tables[target] = {entry.kind: entry for entry in entries if entry.target == target}
        return self._tables[target]

    def _plugged_in(self, *scopes: str) -> list[object]:
        return [*(item for folder in self._folders for item in folder.definitions(*scopes)), *self._loose]


def _subclasses(base: type[T], items: Iterable[object]) -> list[type[T]]:
    return [item for item in items if isinstance(item, type) and issubclass(item, base)]


def _listed_in(folder: str) -> list[Any]:
    """A built-in folder lists its passes or analyzers once, in `order.py`."""
    module = _BUILT_IN.module(f"{folder}/order")
    return list(module.ORDER) if module else []
