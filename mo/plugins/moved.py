"""Keeps the first release's module paths importable where the code has moved."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "mo.discovery": "mo.utils.modules",
    "mo.explanation": "mo.report.explanation",
    "mo.journal": "mo.graph.journal",
    "mo.mounting": "mo.plugins.mounting",
    "mo.plugin_sources": "mo.plugins.sources",
    "mo.registry": "mo.plugins.registry",
    "mo.replacer": "mo.passes.steps",
    "mo.runner": "mo.back.runner",
    "mo.schedule": "mo.passes.schedule",
    "mo.survey": "mo.analysis.survey",
    "mo.version": "mo.utils.version",
    **{f"mo.graph.{name}": f"mo.legacy.{name}" for name in ("attributes", "connection", "node", "port", "subgraphs")},
}


class MovedModules:
    """A finder and loader for `sys.meta_path`."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
