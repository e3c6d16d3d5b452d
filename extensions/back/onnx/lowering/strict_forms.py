"""Uses of an op that sources allow, but that the checker rejects or ONNX Runtime gets wrong."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.opset import (
    GRU,
    LSTM,
    RNN,
    STFT,
    Add,
    AlongAxis,
    Clip,
    ConvInteger,
    Div,
    Einsum,
    Elementwise,
    Flatten,
    LayerNormalization,
    Log1p,
    Loop,
    MatMul,
    Movement,
    Mul,
    OneHot,
    Pad,
    Range,
    Reduction,
    Resize,
    Shape,
    Transpose,
)
from mo.plugin import FLOAT32, FLOAT64, INT64, UNKNOWN, Builder, Operation, Value, context_of, rule
from mo.toolkit import is_enlarged, is_float, walk

from ....formats.onnx_schemas import schema_of
from ..opsets import opset_of

_FIRST_STATES = (5, 6)
_MOST_STEPS_BACK = 16


@rule(Clip, Range)
def give_bounds_as_scalars(g: Builder, node: Operation) -> Value | None:
    first = 1 if isinstance(node.op, Clip) else 0
    if not any(bound and bound.type.dims for bound in node.inputs[first:]):
        return None
    return g.apply(node.op, *node.inputs[:first], *(bound and g.Reshape(bound, []) for bound in node.inputs[first:]))


@rule(Log1p)
def log1p_without_atanh(g: Builder, node: Operation[Log1p]) -> Value | None:
    """The runtime has no Atanh for doubles. The second term makes up for the rounding of `1 + x`."""
    [x] = node.operands
    if x.dtype != FLOAT64 or schema_of(node.kind, opset_of(context_of(g.graph))):
        return None
    rounded = g.Add(x, 1)
    lost = g.Div(g.Sub(x, g.Sub(rounded, 1)), rounded)
    return g.Add(g.Log(rounded), g.Where(g.Less(g.Abs(x), 0.5), lost, 0))


@rule(LayerNormalization)
def give_layer_norm_a_shift(g: Builder, node: Operation[LayerNormalization]) -> Sequence[Value] | None:
    """Older releases may crash without one, as they look for fusions."""
    x, scale, *shift = node.operands
    if shift or not scale.type.is_static:
        return None
    return g.emit(node.op, x, scale, np.zeros(scale.type.static_shape, scale.dtype))


@rule(Mul, Add)
def enlarge_norm_first(g: Builder, node: Operation) -> Value | None:
    """The runtime takes a factor or a shift into its fused norms, even one that enlarges the result."""
    x, constant = sorted(node.operands, key=lambda operand: operand.is_constant)
    scaled = x.producer.operands if isinstance(x.producer.op, Mul) else [x]
    if not constant.is_constant or not any(isinstance(each.producer.op, Div) for each in scaled):
        return None
    enlarges = is_float(x.dtype) and is_enlarged(x, constant)
    return g.apply(node.op, g.Expand(x, g.Shape(constant)), constant) if enlarges else None


@rule(MatMul)
def multiply_by_column(g: Builder, node: Operation[MatMul]) -> Value | None:
    """The runtime fuses a transpose into the product, and then ignores it if the second factor is a vector."""
    a, b = node.operands
    if b.rank != 1 or a.rank == 1 or not _follows_transpose(a):
        return None
    return g.Squeeze(g.MatMul(a, g.Unsqueeze(b, [1])), [-1])


@rule(OneHot)
def one_hot_in_usual_types(g: Builder, node: Operation[OneHot]) -> Value | None:
    """The runtime has kernels for only a few combinations of types."""
    indices, depth, values = node.operands
    if values.dtype in (FLOAT32, INT64, UNKNOWN):
        is_usual = indices.dtype == depth.dtype == INT64
        return None if is_usual else g.apply(node.op, g.cast(indices, INT64), g.cast(depth, INT64), values)
    return g.Gather(values, g.apply(node.op, indices, depth, [0, 1]))


@rule(Resize)
def hide_transpose_from_resize(g: Builder, node: Operation[Resize]) -> Value | None:
    """The runtime would move the transpose behind it, and then lack a kernel. It does not see through a Flatten."""
    x = node.operands[0]
    if node.op.mode == "nearest" or x.rank != 4 or not _follows_transpose(x):
        return None
    return g.apply(node.op, g.Reshape(g.Flatten(x, axis=2), g.Shape(x)), *node.inputs[1:])


def _follows_transpose(x: Value) -> bool:
    def before(node: Operation) -> list[Operation]:
        passes_on = isinstance(node.op, Movement | Elementwise | Reduction | AlongAxis | Resize)
        if not passes_on or isinstance(node.op, Flatten | Shape):
            return []
        return [value.producer for value in node.operands if not value.is_constant]

    return any(isinstance(node.op, Transpose) for node in walk([x.producer], before, _MOST_STEPS_BACK))


@rule(Loop)
def count_trips_in_int64(g: Builder, node: Operation[Loop]) -> Sequence[Value] | None:
    trips, *others = node.inputs or [None]
    return g.emit(node.op, g.cast(trips, INT64), *others) if trips and trips.dtype not in (INT64, UNKNOWN) else None


@rule(STFT)
def give_signal_its_last_axis(g: Builder, node: Operation[STFT]) -> Value | None:
    x = node.operands[0]
    return g.apply(node.op, g.Unsqueeze(x, [2]), *node.inputs[1:]) if x.rank == 2 else None


@rule(GRU, LSTM, RNN)
def state_hidden_size(g: Builder, node: Operation) -> Sequence[Value] | None:
    if node.op.hidden_size:
        return None
    return g.emit(node.op.replace(hidden_size=node.operands[2].type.static_dim(2)), *node.inputs)


@rule(GRU, LSTM, RNN)
def put_steps_before_batch(g: Builder, node: Operation) -> Sequence[Value] | None:
    def swapped(x: Value) -> Value:
        return g.Transpose(x, perm=(1, 0, 2))

    if not node.op.layout:
        return None
    operands = (swapped(x) if x and port in (0, *_FIRST_STATES) else x for port, x in enumerate(node.inputs))
    every, *last = g.emit(node.op.replace(layout=0), *operands)
    return [g.Transpose(every, perm=(2, 0, 1, 3)), *map(swapped, last)]


@rule(Einsum)
def expand_broadcasting_einsum(g: Builder, node: Operation[Einsum]) -> Value | None:
    """The checker gives each letter the size that it has first, also if that is a 1 which broadcasts."""
    operands, result = node.op.labels([x.rank for x in node.operands])
    labels, sizes = "".join(operands), [size for x in node.operands for size in x.shape]
    grows = any(
        sizes[labels.index(label)] == 1 != size
        for label, size in zip(result, node.output.shape)
        if label in node.op.equation
    )
    return node.op.expand(g, *node.operands) if grows else None


@rule(ConvInteger)
def expand_zero_points_per_channel(g: Builder, node: Operation) -> Any:
    zero = node.input(3)
    return node.op.expand(g, *node.inputs) if zero and zero.type.size != 1 else None


@rule(Pad)
def crop_after_padding(g: Builder, node: Operation[Pad]) -> Value | None:
    """Older runtimes go wrong where one end of an axis is padded and the other cropped by the whole input."""
    x, pads = node.operands[:2]
    if node.op.mode != "constant" or (amounts := pads.type.known_ints) is None:
        return None
    if all(before * after >= 0 for before, after in np.reshape(amounts, (2, -1)).T.tolist()):
        return None
    grown = g.Pad(x, np.maximum(amounts, 0), *node.inputs[2:])
    return g.Pad(grown, np.minimum(amounts, 0), *node.inputs[2:])
