"""Adds nodes to a graph, inferring types and folding constants as it goes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from mo.graph.by_name import BuildsOps
from mo.graph.constants import Constant
from mo.graph.dims import highest
from mo.graph.folding import defer
from mo.graph.graph import Graph
from mo.graph.inference import SMALL, as_tuple, infer
from mo.graph.op import Op
from mo.graph.operation import Lineage, Operation, Value, type_of
from mo.graph.types import FLOAT32, INT64, UNKNOWN, DType, TensorType, normal_axis
from mo.utils.error import Error, NotKnown


class Builder(BuildsOps):
    """`g.Conv(x, w, strides=(2, 2))` adds an op of the op set, or of a plugin, and returns its output.

    An operand is a `Value`, None where omitted, or numbers. Numbers take the element type of the operands that they
    must match; otherwise Python integers become int64 and floats float32. An op with several outputs returns a tuple.
    """

    # Set while a source is translated: whether a node that contradicts its operands merely becomes opaque, and how
    # deep calls and bodies nest.
    lenient = False
    depth = 0

    def __init__(self, graph: Graph, name: str = "", lineage: Lineage = (), *, fold_weights: bool = True) -> None:
        """New nodes are named after `name` and descend from `lineage`.

        Without `fold_weights`, ops on large constants stay until the rewrite driver can see who else reads those.
        """
        self.graph, self.name, self.lineage, self.fold_weights = graph, name, lineage, fold_weights
        self.created: list[Operation] = []

    def derived(self, graph: Graph, name: str = "", lineage: Lineage = (), *, fold_weights: bool = True) -> Self:
        """A builder of the same kind, and within the same translation, for other nodes or for a body."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), graph=graph, name=name, lineage=lineage, fold_weights=fold_weights, created=[])
        return twin

    def sharing(self) -> Builder:
        """This builder, but for an op that the graph applies to the same operands already, it gives that result.

        What every layer derives from one tensor, such as a mask, is so computed once.
        """
        twin = _SharingBuilder(self.graph)
        vars(twin).update(vars(self))
        return twin

    def _call_named(self, op_name: str, /, *operands: Any, **attributes: Any) -> Any:
        return self._build(self.graph.context.registry.op(op_name)(**attributes), operands)

    def apply(self, op: Op, *operands: Any) -> Value:
        """Adds an op instance and returns its first output."""
        return self.emit(op, *operands)[0]

    def emit(self, op: Op, *operands: Any) -> tuple[Value, ...]:
        """Adds an op instance and returns all its outputs."""
        return as_tuple(self._build(op, operands))

    def const(self, numbers: Any, dtype: Any = None) -> Value:
        if not isinstance(numbers, Constant):
            literal = dtype is None and not isinstance(numbers, np.ndarray | np.generic)
            array = np.asarray(numbers)
            if literal and array.dtype.kind == "f":
                dtype = FLOAT32 if array.size else INT64
            with np.errstate(over="ignore"):
                numbers = Constant.of(array if dtype is None else array.astype(dtype))
        value = self.graph.add_const(self._name_for("Const"), numbers, self.lineage)
        self.created.append(value.producer)
        return value

    def computed(self, type: TensorType, compute: Callable[..., Any], *sources: Value) -> Value:
        """The constant `compute(*arrays)` of constant sources, worked out only when its numbers are needed."""
        constants = [source.type.constant or Constant.of(source.array) for source in sources]
        return self.const(Constant.deferred(type.dtype, type.static_shape, compute, *constants))

    def cast(self, x: Value, dtype: Any) -> Value:
        """`x` in an element type that it may have already."""
        if dtype == UNKNOWN and x.dtype != UNKNOWN:
            raise NotKnown("the element type of an operand is not known")
        return x if x.dtype == dtype else self.Cast(x, to=np.dtype(dtype))

    def dim(self, x: Value, axis: int) -> Value:
        """The size of one axis, as an int64 vector of one element."""
        if x.type.dims is not None:
            axis = normal_axis(axis, x.rank)
        return self.Shape(x, start=axis, end=None if axis == -1 else axis + 1)

    def vector(self, *parts: Value | int) -> Value:
        """An int64 vector from numbers, scalars and vectors, as Reshape and the like take."""
        pieces = [self.cast(part, INT64) if isinstance(part, Value) else self.const([part], INT64) for part in parts]
        pieces = [piece if piece.rank == 1 else self.Reshape(piece, [-1]) for piece in pieces]
        return self.const([]) if not pieces else pieces[0] if len(pieces) == 1 else self.Concat(*pieces, axis=0)

    def name_producer(self, value: Value) -> None:
        """Gives the builder's name to the node that it made for `value`, and a derived one to any other that has it."""
        node = value.producer
        if self.name and node.id != self.name and node in self.created and self.graph.holds(node):
            holder = self.graph.operations.get(self.name)
            if holder in self.created:
                self.graph.rename(holder, f"{self.name}/{holder.kind}")
            if self.name not in self.graph.operations:
                self.graph.rename(node, self.name)

    def _build(self, op: Op, operands: Sequence[Any]) -> Value | tuple[Value, ...]:
        return self._add(op, self._as_values(op, operands))

    def _add(self, op: Op, inputs: list[Value | None]) -> Value | tuple[Value, ...]:
        input_types = list(map(type_of, inputs))
        inferred = infer(op, input_types)
        types = as_tuple(inferred)
        constants = [type.constant for type in types if type.constant]
        if len(constants) < len(types) and self.fold_weights:
            constants = defer(op, input_types, types) or []
        if types and len(constants) == len(types):
            outputs = [self.const(constant) for constant in constants]
            for output in outputs:
                output.producer.lineage = (self.lineage, *(v.producer.lineage for v in inputs if v and v.is_constant))
        else:
            self.created.append(self.graph.add(self._name_for(op.kind), op, inputs, types, self.lineage))
            outputs = [
                self.const(type.constant) if type.constant else value
                for type, value in zip(types, self.created[-1].outputs)
            ]
        return tuple(outputs) if isinstance(inferred, tuple) else outputs[0]

    def _as_values(self, op: Op, operands: Sequence[Any]) -> list[Value | None]:
        values: list[Value | None] = []
        for port, operand in enumerate(operands):
            if operand is not None and not isinstance(operand, Value):
                peers = (peer for index, peer in enumerate(operands) if index in op.same_dtype)
                peer = next((peer for peer in peers if isinstance(peer, Value)), None)
                operand = self._like(operand, peer) if peer and port in op.same_dtype else self.const(operand)
            values.append(operand)
        while values and values[-1] is None:
            values.pop()
        return values

    def _like(self, numbers: Any, peer: Value) -> Value:
        dtype: DType = peer.dtype
        if dtype == UNKNOWN or isinstance(numbers, Constant):
            constant = self.const(numbers)
            return constant if constant.dtype == dtype else self.CastLike(constant, peer)
        if dtype.kind in "iu" and np.any(np.asarray(numbers) % 1):
            raise Error(f"{numbers} cannot be an operand beside one of type {dtype}")
        return self.const(numbers, dtype)

    def _name_for(self, kind: str) -> str:
        # Most source nodes become one op, which so gets its final name at once.
        free = self.name and kind != "Const" and self.name not in self.graph.operations
        return self.name if free else f"{self.name}/{kind}" if self.name else kind


class _SharingBuilder(Builder):
    def _add(self, op: Op, inputs: list[Value | None]) -> Value | tuple[Value, ...]:
        first = next((x for x in inputs if x and not x.is_constant), None)
        for node, _ in first.uses if first and not op.random else ():
            is_twin = node.op == op and len(node.inputs) == len(inputs) and all(map(_alike, node.inputs, inputs))
            if is_twin and len(node.outputs) == 1:
                return node.output
        return super()._add(op, inputs)


def _alike(a: Value | None, b: Value | None) -> bool:
    if a is b or a is None or b is None or not (a.is_constant and b.is_constant):
        return a is b
    return a.type == b.type and highest(a.type.size) <= SMALL and a.array.tobytes() == b.array.tobytes()
