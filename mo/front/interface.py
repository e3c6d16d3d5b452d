"""How the converted model's inputs and outputs differ from the source's, and how the source runs behind them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mo.front.adapters import Adapter
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, with_size
from mo.graph.graph import Graph
from mo.graph.interpreter import interpret
from mo.graph.operation import Value
from mo.graph.types import DType, TensorType

Feeds: TypeAlias = dict[str, Array]
# Makes one result of those for successive parts of a batch, given the size of a part and of the whole.
Join: TypeAlias = Callable[[Sequence[Array], int, int], Array]
# The input that says, for each sample, whose caches of the last call it continues.
BEAM_INDICES = "beam_idx"


class BatchChange(NamedTuple):
    """The batch that the source was made for, and by name the batch axis of each input that now has another."""

    old: int
    axes: dict[str, int]
    # For each output, once the graph is translated.
    joins: tuple[Join, ...] = ()

    def with_batch(self, x: Value, size: Dim) -> TensorType:
        return x.type.with_shape(with_size(x.shape, self.axes[x.name], size)) if x.name in self.axes else x.type

    def in_parts(self, run: Callable[[Feeds], list[Array]], feeds: Feeds) -> list[Array]:
        """Runs the source at its own batch. The last part is filled up with the first samples."""
        name, axis = next(iter(self.axes.items()))
        count, runs = feeds[name].shape[axis], []
        for start in range(0, count, self.old):
            samples = np.arange(start, start + self.old) % count
            runs.append(run(feeds | {name: feeds[name].take(samples, axis) for name, axis in self.axes.items()}))
        return [join(parts, self.old, count) for join, parts in zip(self.joins, zip(*runs), strict=True)]


class Derivation(NamedTuple):
    """Outputs that are computed from tensors of the source, and take their place."""

    # Named as in `--output`, which this overrides.
    reads: tuple[str, ...]
    # Gives the outputs by name.
    build: Callable[[Builder, Sequence[Value]], dict[str, Value]]
    # The outputs that `reads` led to, once the graph is translated.
    replaced: tuple[str, ...] = ()

    def apply(self, graph: Graph) -> Derivation:
        """Changes the outputs of a typed graph."""
        names, g = (
            tuple(graph.output_names),
            Builder(graph, "outputs", tuple(y.producer.lineage for y in graph.outputs)),
        )
        outputs = self.build(g, graph.outputs)
        for y in graph.outputs:  # a name that an output takes over means that tensor alone
            y.names = [name for name in y.names if outputs.get(name, y) is y]
        for result in list(graph.results):
            graph.remove(result)
        for name, y in outputs.items():
            graph.add_output(name, y)
        graph.prune()
        return self._replace(replaced=names)

    def compute(self, graph: Graph, results: Sequence[Array]) -> list[Array]:
        """The outputs of the converted model `graph`, from the source's."""
        tail = Graph(graph.context)
        for name, result in zip(self.replaced, results, strict=True):
            tail.add_output(name, tail.add_input(name, TensorType(result.dtype, result.shape)))
        self.apply(tail)
        return interpret(tail, results)


class Size(NamedTuple):
    """The size that an input has on one axis."""

    input: str
    axis: int


class State(NamedTuple):
    """An input that the result feeds by itself, from an output of the call before, and at first with zeros."""

    input: str
    output: str
    first_sizes: tuple[int | Size, ...]
    batch_axis: int | None

    @property
    def is_cache(self) -> bool:
        """Whether it starts empty, and grows."""
        return 0 in self.first_sizes


class Interface:
    def __init__(self) -> None:
        # By node id, what the source declares for each input that the user gave another type.
        self.declared: dict[str, TensorType] = {}
        # By name, the source's tensor at each input or output that the user chose. None for a cut on one edge.
        self.chosen: dict[str, str | None] = {}
        # The value of each source tensor that the user froze.
        self.frozen: dict[str | None, Array] = {}
        # By name, the integer type of each input that is cast to the source's floats.
        self.casts: dict[str, DType] = {}
        # By name, the preprocessing and the layout of an input or output.
        self.adapters: dict[str, Adapter] = {}
        self.batch: BatchChange | None = None
        self.derivation: Derivation | None = None
        # In every graph these are still inputs and outputs. Only the writer hides them.
        self.states: Sequence[State] = ()

    def copy(self) -> Interface:
        twin = Interface()
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items()})
        return twin

    @property
    def reordered_state(self) -> State | None:
        """The first cache that has a batch. If there is one, the result takes beam indices."""
        return next((state for state in self.states if state.is_cache and state.batch_axis is not None), None)

    def source_name(self, name: str) -> str:
        """The source's name for an input or output of the converted model."""
        return self.chosen.get(name) or name

    def source_outputs(self, graph: Graph) -> list[str]:
        """The source's names for what the outputs of the converted model `graph` are, or are computed from."""
        return [*map(self.source_name, self.derivation.replaced if self.derivation else graph.output_names)]

    def source_type(self, x: Value) -> TensorType:
        """The type in which the source gets an input of the converted model."""
        adapter = self.adapters.get(x.name, Adapter())
        shape = [x.shape[axis] for axis in adapter.order] if adapter.order else x.type.dims
        if shape and self.batch and x.name in self.batch.axes:
            shape = with_size(shape, self.batch.axes[x.name], self.batch.old)
        return TensorType(adapter.cast_to or x.dtype, shape)

    def source_feeds(self, feeds: Mapping[str, Array]) -> Feeds:
        """What the converted model is fed, after its preprocessing. The names stay."""
        return {name: self.adapters[name].apply(x) if name in self.adapters else x for name, x in feeds.items()}

    def run_source(self, graph: Graph, run: Callable[[Feeds], list[Array]], feeds: Mapping[str, Array]) -> list[Array]:
        """What the converted model `graph` should give, from a function that runs the source."""
        prepared = self.source_feeds(feeds)
        results = self.batch.in_parts(run, prepared) if self.batch else run(prepared)
        if self.derivation:
            results = self.derivation.compute(graph, results)
        adapters = (None if name in feeds else self.adapters.get(name) for name in graph.output_names)
        return [np.transpose(y, each.order) if each and each.order else y for y, each in zip(results, adapters)]
