"""Follows the batch through a graph while it is built."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from mo.graph.dims import Dim, Expr, mentions, product, unknown
from mo.graph.graph import Graph
from mo.graph.op import Op
from mo.graph.operation import Value
from mo.graph.types import TensorType, normal_axis
from mo.opset.window import Windowed

_RESHAPING = ("Reshape", "Flatten", "Squeeze", "Unsqueeze")
RECURRENT = ("LSTM", "GRU", "RNN")


class Carrier(NamedTuple):
    """Where a tensor has its batch. `major` is the size of what comes before the batch within a merged axis."""

    axis: int
    major: Dim = 1


class Tracker:
    def __init__(self, old: int) -> None:
        self.old, self.batch = old, unknown("batch", low=1)
        self.majors: dict[Value, Dim] = {}
        self.repairs = 0
        self.faults: list[tuple[Graph, Value, str]] = []

    def axes(self, value: Value) -> list[int]:
        return [axis for axis, dim in enumerate(value.type.dims or ()) if mentions(dim, self.batch)]

    def carrier(self, value: Value | None) -> Carrier | None:
        if value is None or len(axes := self.axes(value)) != 1:
            return None
        dim = value.shape[axes[0]]
        is_multiple = dim // self.batch * self.batch == dim and not mentions(dim // self.batch, self.batch)
        return Carrier(axes[0], self.majors.get(value, 1)) if is_multiple else None

    def as_before(self, value: Value, carrier: Carrier) -> TensorType:
        """The type that a tensor had with the old batch."""
        dims = list(value.shape)
        dims[carrier.axis] = dims[carrier.axis] // self.batch * self.old
        return value.type.with_shape(dims)

    def first_fault(self, graph: Graph) -> str | None:
        live = (text for holder, value, text in self.faults if holder.holds(value.producer))
        outputs = zip(graph.output_names, graph.outputs)
        mixed = (
            f"the output '{name}' would interleave the samples" for name, y in outputs if self.majors.get(y, 1) != 1
        )
        return next(live, None) or next(mixed, None)

    def follow(self, op: Op, carried: Sequence[tuple[int, Value, Carrier]], y: Value) -> str | None:
        """Notes where the result has its batch. Returns what goes wrong, if anything does."""
        port, x, source = carried[0]
        if port == 0 and source.axis in _working_axes(op, x.rank):
            return "works across the samples"
        if y.type.dims is None or (result := self.carrier(y)) is None:
            known = {dim for _, operand, _ in carried for dim in operand.shape}
            data_dependent = any(
                isinstance(dim, Expr) and dim.low == 0 and dim not in known for dim in y.type.dims or ()
            )
            return None if data_dependent or y.type.dims is None else "does not give one result per sample"
        if op.kind in _RESHAPING:
            outer = product(x.shape[: source.axis]) * source.major
            self.majors[y] = outer // product(y.shape[: result.axis])
            return "would shuffle the samples" if self.majors[y] == 0 else None
        majors = {c.major for _, operand, c in carried if operand.shape[c.axis] == y.shape[result.axis]}
        self.majors[y] = next(iter(majors), 1)
        return "would pair up different samples" if len(majors) > 1 else None


def _working_axes(op: Op, rank: int) -> Sequence[int]:
    """The axes along which an op combines its first operand's elements, although the result keeps them."""
    attributes = op.attributes
    if isinstance(op, Windowed):
        return range(1, rank)
    if op.kind in RECURRENT:
        return [attributes["layout"]]
    if op.kind in ("LayerNormalization", "RMSNormalization"):
        return range(normal_axis(attributes["axis"], rank), rank)
    if op.kind in ("Softmax", "LogSoftmax", "Hardmax", "LpNormalization", "Concat", "Split", "TopK", "Standardize"):
        return [normal_axis(axis, rank) for axis in attributes.get("axes") or [attributes["axis"]]]
    return range(1, rank) if op.kind in ("Attention", "LRN", "InstanceNormalization", "GroupNormalization") else ()
