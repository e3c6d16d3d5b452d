"""Measures what quantising has cost: in each output, and in each layer by itself."""

import math
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from mo.back.runner import Runner
from mo.context import Approximation
from mo.front.interface import Feeds
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.interpreter import interpret
from mo.graph.operation import Value
from mo.graph.types import is_float
from mo.toolkit.scalings import Scaling
from mo.utils.error import Error
from mo.verify.blame import TRY_ANOTHER, Blame
from mo.verify.comparison import is_ordinary
from mo.verify.reference import interpreter_runner
from mo.verify.result import Likeness, Verification

_LEAST_COSINE = 0.5
# A runtime is at fault if its result is below the first, and worse than the interpreter's by the second.
_SUSPECT_DECIBELS, _MOST_DECIBELS_LOST = 12, 15
_LAYERS_NAMED = 3


class _Sums:
    """Compares tensors with the exact ones, over several runs."""

    def __init__(self) -> None:
        self.product = self.got = self.want = self.noise = 0.0
        self.differing = self.count = 0

    def add(self, got: Array, want: Array) -> None:
        if got.shape != want.shape or not is_float(want.dtype):
            self.differing += int(np.count_nonzero(got != want)) if got.shape == want.shape else max(want.size, 1)
            self.count += max(want.size, 1)
            return
        a, b = (each[is_ordinary(want)].astype(np.float64) for each in (got, want))
        a = np.where(is_ordinary(a), a, 0)
        self.product += float(a @ b)
        self.got += float(a @ a)
        self.want += float(b @ b)
        self.noise += float((a - b) @ (a - b))
        self.count += want.size

    @property
    def likeness(self) -> Likeness:
        remark = f"{self.differing:,} of {self.count:,} differ" if self.differing else ""
        if not self.noise:
            return Likeness(math.nan, math.nan, remark) if remark else Likeness(1, math.inf)
        decibels = 10 * math.log10(self.want / self.noise) if self.want else -math.inf
        return Likeness(self.product / (math.sqrt(self.got * self.want) or 1), decibels, remark)


def measure_quality(
    found: Verification, graph: Graph, quantised: Approximation, exact: Runner, written: Runner, runs: Sequence[Feeds]
) -> None:
    """`exact` runs the unquantised copy, which has been shown to be right."""
    wanted = list(map(exact.run, runs))
    try:
        results = [_in_floats(graph, quantised.graph, written, feeds) for feeds in runs]
    except Error as error:
        found.fail(Blame(f"The result fails on {written.name}: {str(error).rstrip('.')}.", TRY_ANOTHER))
        return
    found.quality = _compared(graph, results, wanted)
    simulated: dict[str, Likeness] = {}
    with suppress(Error):  # the interpreter need not know every op
        found.layer_quality = _by_layer(graph, quantised, runs[0])
        own = _in_floats(graph, quantised.graph, interpreter_runner(quantised.graph), runs[0])
        simulated = _compared(graph, [own], wanted)
    worst = shlex.quote(",".join(list(found.layer_quality)[:_LAYERS_NAMED]))
    advice = f"Leave the layers that lose most alone with --keep_float {worst}." if found.layer_quality else ""
    found.advice = advice
    for y, (name, first) in zip(graph.outputs, _compared(graph, results[:1], wanted).items()):
        expected = simulated[name].decibels if name in simulated else -math.inf
        if _follows_choice(graph, y):
            found.quality[name] = found.quality[name]._replace(
                remark=found.quality[name].remark or "a choice may flip or reorder it"
            )
        elif first.decibels < min(_SUSPECT_DECIBELS, expected - _MOST_DECIBELS_LOST):
            found.fail(Blame(f"On {written.name}, '{name}' loses far more than quantising explains.", TRY_ANOTHER))
        elif found.quality[name].cosine < _LEAST_COSINE:
            found.fail(Blame(f"Quantising has left little of '{name}'.", advice))


def _follows_choice(graph: Graph, y: Value) -> bool:
    """Such as a list of detections, which may be as good in another order."""
    nodes = graph.ancestors([y.producer])
    within = (inner for node in nodes for body in node.op.bodies for inner in body.walk())
    return any(node.op.is_discontinuous and is_float(node.operands[0].dtype) for node in (*nodes, *within))


def _in_floats(graph: Graph, quantised: Graph, runner: Runner, feeds: Feeds) -> list[Array]:
    """Runs a model whose inputs and outputs may have become integers."""
    outputs = zip(graph.outputs, quantised.outputs, runner.run(_fitted(graph, quantised, feeds)))
    scalings = ((Scaling.of(new.producer) if new.dtype != old.dtype else None, y) for old, new, y in outputs)
    return [scaling.dequantized(y) if scaling else y for scaling, y in scalings]


def _fitted(graph: Graph, quantised: Graph, feeds: Feeds) -> dict[str, Array]:
    changed = (new for old, new in zip(graph.inputs, quantised.inputs) if new.dtype != old.dtype)
    scalings = ((x.name, scaling) for x in changed for scaling in map(Scaling.of, x.consumers) if scaling)
    return {**feeds, **{name: scaling.quantized(feeds[name]) for name, scaling in scalings}}


def _compared(graph: Graph, results: Sequence[list[Array]], wanted: Sequence[list[Array]]) -> dict[str, Likeness]:
    sums = {name: _Sums() for name in graph.output_names}
    for got, want in zip(results, wanted):
        for name, *pair in zip(graph.output_names, got, want):
            sums[name].add(*pair)
    return {name: each.likeness for name, each in sums.items()}


def _by_layer(graph: Graph, quantised: Approximation, feeds: Feeds) -> dict[str, Likeness]:
    """The worst first. Each layer's result is replaced by the exact one, so that the next is not blamed for it."""
    layers, exact, sums = set(quantised.layers), dict[str, Array](), defaultdict[str, _Sums](_Sums)

    def record(y: Value, array: Array) -> None:
        if y.producer.id in layers:
            exact[y.producer.id] = array

    def compare(y: Value, array: Array) -> Array | None:
        if (want := exact.pop(y.producer.id, None)) is not None:
            sums[y.producer.origin].add(array, want)
        return want if want is not None and want.shape == array.shape else None

    interpret(quantised.exact, _in_order(graph, feeds), record)
    interpret(quantised.graph, _in_order(graph, _fitted(graph, quantised.graph, feeds)), compare)
    losing = ((name, each.likeness) for name, each in sums.items() if each.noise)
    return dict(sorted(losing, key=lambda pair: pair[1].decibels))


def _in_order(graph: Graph, feeds: Mapping[str, Array]) -> list[Array]:
    return [feeds[x.name] for x in graph.inputs]
