"""What belongs to one conversion, and travels with its graphs."""

from __future__ import annotations

import copy
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.types import TensorType
from mo.journal import Journal, PassRecord

if TYPE_CHECKING:
    from mo.front.batch.change import BatchChange
    from mo.front.contract import Contract
    from mo.front.loader import Loader
    from mo.graph.graph import Graph
    from mo.options.options import Options
    from mo.registry import Registry


class Context:
    # Set once the source's format is known.
    loader: Loader

    def __init__(self, options: Options, registry: Registry) -> None:
        self.options, self.registry = options, registry
        self.journal = Journal()
        # The source format's name and, once saving has begun, the target's.
        self.framework = ""
        self.target = ""
        # Every file that the model was read from. No writer may replace one.
        self.source_files: list[Path] = []
        # The op type of each computing node of the source, by id, and the counts by type.
        self.source_nodes: dict[str, str] = {}
        self.source_ops: dict[str, int] = {}
        # By node id, what the source declares for each input that the user gave another type.
        self.declared_inputs: dict[str, TensorType] = {}
        # By name, how each input or output differs from the source's.
        self.contracts: dict[str, Contract] = {}
        # Set when constants were repaired for another batch, so that the source itself cannot run it.
        self.repaired_batch: BatchChange | None = None
        # By name, the source's tensor at each input or output that the user chose. None for a cut on one edge.
        self.chosen_tensors: dict[str, str | None] = {}
        # The value of each source tensor that the user froze.
        self.frozen: dict[str | None, Array] = {}
        # Makes the builder that each translator gets.
        self.builder: Callable[..., Builder] = Builder
        # Facts about the model besides its graph, such as its producer, by names that its loader documents.
        self.metadata: dict[str, Any] = {}
        # Called after each pass.
        self.observers: list[Callable[[PassRecord, Graph], None]] = []

    def fork(self, **option_changes: Any) -> Context:
        """A context for work that must leave this one as it is, such as saving or a trial translation."""
        twin = copy.copy(self)
        twin.options = self.options.replace(**option_changes)
        twin.journal = self.journal.copy()
        for name in ("observers", "declared_inputs", "chosen_tensors", "frozen"):
            setattr(twin, name, copy.copy(getattr(self, name)))
        return twin
