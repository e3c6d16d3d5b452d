"""Everything pluggable that one conversion can use. A later definition of a name replaces an earlier one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from mo import opset
from mo.back.table import Entry
from mo.back.writer import Writer
from mo.front.dialect import ANY_OP, LAST_RESORT, Translator
from mo.front.loader import Loader
from mo.graph.op import Op
from mo.options.flag import PLUGIN_PRECEDENCE, Flag
from mo.passes.analyzer import AnalyzeAction
from mo.passes.schedule import answers_to, in_order
from mo.passes.steps import Replacer, Step
from mo.plugins.slips import check_rules, find_slips
from mo.plugins.sources import BUILT_IN, SUBFOLDERS, PluginFolder, contents, installed_plugins
from mo.utils.error import Error, UsageError
from mo.utils.modules import is_built_in
from mo.utils.text import did_you_mean, quoted

T = TypeVar("T")

_OLD_TRANSLATORS = "mo.legacy.translators"


class Registry:
    def __init__(self, extensions: Sequence[object] = ()) -> None:
        """Each extension is a folder, or a module, class or translator given directly."""
        self._installed = installed_plugins()
        self._folders = [PluginFolder(Path(item)) for item in extensions if isinstance(item, str | Path)]
        self._loose = [_checked(item) for item in extensions if not isinstance(item, str | Path)]
        self._translators: dict[str, dict[tuple[str, str], list[Translator]]] = {}
        self._tables: dict[str, dict[str, Entry]] = {}
        for folder in self._folders:
            if not _registers_something(folder):
                raise Error(
                    f"The {folder.title} registers no plugin. Define a subclass of AnalyzeAction, a pass, an op "
                    f"or a translator in a module there, or in its subfolders {', '.join(SUBFOLDERS)}."
                )

    @property
    def has_plugins(self) -> bool:
        return bool(self._installed or self._folders or self._loose)

    def has_front_plugins(self, framework: str) -> bool:
        """Whether a plugin has a say in how this source is read: a front pass, a translator or an old extractor."""
        return any(
            getattr(item, "phase", None) == "front" or hasattr(item, "translators") or hasattr(item, "extract")
            for item in self._plugged_in(f"front/{framework}")
        )

    @cached_property
    def ops(self) -> dict[str, type[Op]]:
        classes = [*_subclasses(Op, vars(opset).values()), *self.plugins(Op)]
        return {op.__name__: op for op in classes if hasattr(op, "infer") and not op.is_abstract}

    def op(self, name: str) -> type[Op]:
        if name not in self.ops:
            raise Error(f"There is no op named '{name}'.{did_you_mean(name, self.ops)}")
        return self.ops[name]

    @cached_property
    def loaders(self) -> dict[str, type[Loader]]:
        classes = _subclasses(Loader, [*BUILT_IN.headers("load"), *self._plugged_in()])
        return {loader.framework: loader for loader in classes}

    @cached_property
    def writers(self) -> dict[str, type[Writer]]:
        classes = _subclasses(Writer, [*BUILT_IN.headers("back"), *self._plugged_in()])
        return {writer.format: writer for writer in classes}

    @cached_property
    def built_in_analyzers(self) -> dict[str, type[AnalyzeAction]]:
        return {analyzer.__name__: analyzer for analyzer in _listed_in("analysis")}

    @cached_property
    def analyzers(self) -> list[type[AnalyzeAction]]:
        classes = _subclasses(AnalyzeAction, self._plugged_in())
        plugins = [analyzer for analyzer in classes if analyzer.analyze is not AnalyzeAction.analyze]
        return in_order(list(self.built_in_analyzers.values()), plugins, plugins_first=False)

    def passes(self, phase: str, scope: str = "") -> list[type[Replacer]]:
        """A phase's passes in running order. The scope is the source of the front phase, or the target of the back."""
        folders = [phase, f"{phase}/{scope}"] if scope else [phase]
        plugins = [step for step in self.plugins(Replacer, *folders) if getattr(step, "phase", None) == phase]
        check_rules(plugins)
        return in_order([step for folder in folders for step in _listed_in(folder)], plugins)

    def every_pass(self, framework: str, target: str) -> list[type[Replacer]]:
        scopes = {"front": framework, "middle": "", "compress": "", "back": target}
        return [step for phase, scope in scopes.items() for step in self.passes(phase, scope)]

    @cached_property
    def flags(self) -> list[Flag]:
        """Those that loaders, writers and passes declare. The passes of one source or target leave that to it."""
        owners: list[type[Loader | Writer | Step]] = [*self.loaders.values(), *self.writers.values()]
        owners += [*_listed_in("front"), *_listed_in("middle"), *_listed_in("compress"), *self.plugins(Step)]
        return [flag for owner in owners for flag in _flags_of(owner)]

    def slips(self, *scopes: str) -> list[str]:
        """A sentence for each definition of a plugin that cannot do what it seems meant to."""
        return find_slips(self._plugged_in(*scopes), self.ops)

    def check_pass_names(self, names: Iterable[str]) -> None:
        """A name may be that of any analyzer or pass, also one of another source or target."""
        for name in names:
            known: list[type[Step]] = []
            for steps in self._steps_by_phase():
                if any(answers_to(step, name) for step in steps):
                    break
                known += steps
            else:
                near = did_you_mean(name, (step.__name__ for step in known))
                raise UsageError(f"There is no pass named '{name}'.{near} --list_passes prints them all.")

    def plugins(self, base: type[T], *scopes: str) -> list[type[T]]:
        return _subclasses(base, self._plugged_in(*scopes))

    def source_ops(self, framework: str) -> dict[str, list[str]]:
        """By dialect, the op types that can be read. A fallback translator stands for the op set's standard ops."""
        standard = [name for name, op in self.ops.items() if op.standard]
        kinds: dict[str, set[str]] = defaultdict(set)
        kinds[framework].update(self.loaders[framework].absorbed_ops)
        for (dialect, kind), translators in self.translators(framework).items():
            if kind != LAST_RESORT and not translators[0].function.__module__.startswith(_OLD_TRANSLATORS):
                kinds[dialect].update(standard if kind == ANY_OP else [kind])
        dialects = sorted(kinds, key=lambda dialect: (dialect != framework, dialect))
        return {dialect: sorted(kinds[dialect], key=lambda kind: (kind.lower(), kind)) for dialect in dialects}

    def translators(self, framework: str) -> dict[tuple[str, str], list[Translator]]:
        """By dialect and op type, the translator that takes precedence first."""
        if framework not in self._translators:
            folder = f"front/{framework}"
            table: dict[tuple[str, str], list[Translator]] = defaultdict(list)
            built_in = BUILT_IN.definitions(folder) if framework else []
            for function in [*built_in, *self._old_translators(folder), *self._plugged_in(folder)]:
                for translator in getattr(function, "translators", ()):
                    table[translator.dialect.name, translator.op_type].insert(0, translator)
            self._translators[framework] = dict(table)
        return self._translators[framework]

    def table(self, target: str) -> dict[str, Entry]:
        """By op name, how a target writes it."""
        if target not in self._tables:
            functions = [*BUILT_IN.definitions(f"back/{target}"), *self._plugged_in(f"back/{target}")]
            entries = (entry for function in functions for entry in getattr(function, "entries", ()))
            self._tables[target] = {entry.kind: entry for entry in entries if entry.target == target}
        return self._tables[target]

    def _plugged_in(self, *scopes: str) -> list[object]:
        in_folders = (item for folder in self._folders for item in folder.definitions(*scopes))
        return [*self._installed, *in_folders, *(item for loose in self._loose for item in loose)]

    def _old_translators(self, scope: str) -> list[object]:
        """Those of the old tool's ops. They stay unloaded until plugins are in play."""
        return contents(import_module(_OLD_TRANSLATORS)) if self._plugged_in(scope) else []

    def _steps_by_phase(self) -> Iterator[Sequence[type[Step]]]:
        yield from map(self.passes, ("middle", "compress"))
        yield from (self.passes("front", framework) for framework in self.loaders)
        yield from (self.passes("back", target) for target in self.writers)
        yield self.analyzers


def _is_plugin(item: object) -> bool:
    if isinstance(item, type):
        return issubclass(item, Step | Op | Loader | Writer) or hasattr(item, "update_node_stat")
    return hasattr(item, "translators") or hasattr(item, "entries")


def _registers_something(folder: PluginFolder) -> bool:
    if any(map(_is_plugin, folder.definitions())):
        return True
    try:
        return any(_is_plugin(item) for scope in folder.scopes for item in folder.definitions(scope))
    except Error:  # it is reported if that source or target turns out to be in use
        return True


def _checked(item: object) -> list[object]:
    if not any(map(_is_plugin, found := contents(item))):
        raise UsageError(
            f"{quoted(item)} is no plugin. Pass a folder, a module, a class (not an instance) or a translator."
        )
    return found


def _subclasses(base: type[T], items: Iterable[object]) -> list[type[T]]:
    return [item for item in items if isinstance(item, type) and issubclass(item, base)]


def _listed_in(folder: str) -> list[Any]:
    """A built-in folder lists its passes or analyzers once, in `order.py`."""
    module = BUILT_IN.module(f"{folder}/order")
    return list(module.ORDER) if module else []


def _flags_of(owner: type[Loader | Writer | Step]) -> list[Flag]:
    group = getattr(owner, "title", "passes and plugins")
    flags = [flag._replace(group=flag.group or group) for flag in owner.flags]
    return flags if is_built_in(owner) else [flag._replace(precedence=PLUGIN_PRECEDENCE) for flag in flags]
