"""Rebuilds shape arithmetic from what inference has proven about its results."""

from __future__ import annotations

from mo.opset import Cast, Concat
from mo.plugin import (
    INT64,
    Builder,
    Dim,
    Expr,
    Graph,
    MiddleReplacementPattern,
    Operation,
    Shape,
    TensorType,
    Value,
    opset,
)
from mo.toolkit import first_operand


class RebuildSizes(MiddleReplacementPattern):
    """Computes each size once, from the first tensor that has it."""

    def find_and_replace_pattern(self, graph: Graph) -> None:
        sizes = _Sizes()
        for x in graph.inputs:
            sizes.learn_from(x)
        for node in graph.ordered():
            if len(node.outputs) != 1 or not node.inputs or node.output.type.symbols is None:
                continue
            if isinstance(node.op, opset.Shape):
                sizes.learn_from(first_operand(node))
            g = Builder(graph, node.id, node.lineage)
            if (value := sizes.simplest(g, node)) is not node.output:
                graph.replace(node.output, value)
                graph.context.journal.applied("rebuild_size", g.lineage)
        if sizes.computed:
            graph.prune()  # only now, since a later size may want a node that has lost its readers


class _Sizes:
    def __init__(self) -> None:
        # Only inputs, and tensors whose shape is read already: one more reader could keep a runtime from fusing.
        self.holders: dict[Dim, tuple[Value, int]] = {}
        self.computed: dict[tuple[TensorType, Shape], Value] = {}

    def learn_from(self, x: Value) -> None:
        for axis, size in enumerate(x.type.dims or ()):
            if isinstance(size, Expr):
                self.holders.setdefault(size, (x, axis))

    def simplest(self, g: Builder, node: Operation) -> Value:
        key = node.output.type, node.output.type.elements
        if key not in self.computed:
            self.computed[key] = self._rebuilt(g, node) or node.output
        return self.computed[key]

    def _rebuilt(self, g: Builder, node: Operation) -> Value | None:
        result, runs = node.output, self._runs(node.output.type.elements)
        if result.rank > 1 or runs is None:
            return None
        if result.dtype != INT64:
            is_part = result.rank == 1 and len(runs) == 1 and not isinstance(node.op, Cast)
            return g.cast(self._read(g, runs[0]), result.dtype) if is_part else None
        if len(runs) > 1:
            stands = isinstance(node.op, opset.Shape) or (isinstance(node.op, Concat) and len(node.inputs) <= len(runs))
            return None if stands else g.Concat(*(self._read(g, run) for run in runs), axis=0)
        if not result.rank:
            return (
                None
                if isinstance(first_operand(node).producer.op, opset.Shape)
                else g.Squeeze(self._read(g, runs[0]), [0])
            )
        place = self._place(runs[0])
        stands = place is None or (isinstance(node.op, opset.Shape) and first_operand(node) is place[0])
        return None if stands else self._read(g, runs[0])

    def _runs(self, sizes: Shape) -> list[Shape] | None:
        """The sizes in as few runs as may be, each being constant or a part of one tensor's shape."""
        runs: list[Shape] = []
        for size in sizes:
            if runs and self._is_run(longer := (*runs[-1], size)):
                runs[-1] = longer
            elif self._is_run((size,)):
                runs.append((size,))
            else:
                return None
        return runs

    def _is_run(self, run: Shape) -> bool:
        return _first_unknown(run) is None or self._place(run) is not None or _vector_key(run) in self.computed

    def _place(self, run: Shape) -> tuple[Value, int] | None:
        """A tensor in whose shape the run appears, and the axis where it starts."""
        if (first := _first_unknown(run)) is None or first not in self.holders:
            return None
        x, axis = self.holders[first]
        start = axis - run.index(first)
        return (x, start) if start >= 0 and x.shape[start : start + len(run)] == run else None

    def _read(self, g: Builder, run: Shape) -> Value:
        if (key := _vector_key(run)) not in self.computed:
            if (place := self._place(run)) is None:
                return g.const(run, INT64)
            x, start = place
            end = start + len(run)
            self.computed[key] = g.Shape(x, start=start, end=None if end == x.rank else end)
        return self.computed[key]


def _first_unknown(run: Shape) -> Dim | None:
    return next((size for size in run if isinstance(size, Expr)), None)


def _vector_key(run: Shape) -> tuple[TensorType, Shape]:
    return TensorType(INT64, [len(run)]), run
