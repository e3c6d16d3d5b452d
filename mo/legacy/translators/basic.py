"""Custom layers, arithmetic, and the ops that rearrange a tensor."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.front.dialect import ANY_OP, Dialect
from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.structure import SourceOp
from mo.graph.types import INT64, is_float
from mo.legacy.attributes import OLD_CUSTOM
from mo.legacy.custom import add_custom_layer
from mo.legacy.ops import REDUCTIONS, SAME_AS
from mo.legacy.translators.dialect import alike, is_set, old, require_among
from mo.toolkit import move_axis
from mo.utils.error import ShapeError, Unsupported

_END = np.iinfo(np.int64).max


@Dialect(OLD_CUSTOM, ignores=("*",)).translates(ANY_OP)
def custom(g: Builder, *inputs: Value | None, node: Operation[SourceOp]) -> Sequence[Value]:
    return add_custom_layer(g, node, inputs)


@old.translates(*SAME_AS)
def same_operands(g: Builder, *inputs: Value, node: Operation[SourceOp], auto_broadcast: str = "numpy") -> Value:
    if auto_broadcast not in ("numpy", "none"):
        raise Unsupported(f"the broadcasting '{auto_broadcast}' is not supported")
    if node.kind == "Select":
        return g.Where(inputs[0], *alike(g, inputs[1:]))
    if node.kind == "Tile":
        return g.Tile(inputs[0], g.cast(inputs[1], INT64))
    operands = alike(g, inputs)
    if node.kind == "Div" and operands[0].dtype.kind == "i":  # it rounded down, where the op set rounds towards zero
        return g.Div(g.Sub(operands[0], g.Mod(*operands)), operands[1])
    return g.apply(g.graph.context.registry.op(SAME_AS[node.kind])(), *operands)


@old.translates("FloorMod")
def floor_mod(g: Builder, a: Value, b: Value) -> Value:
    a, b = alike(g, [a, b])
    return g.Sub(a, g.Mul(g.Floor(g.Div(a, b)), b)) if is_float(a.dtype) else g.Mod(a, b)


@old.translates("Clamp", "AttributedClamp")
def clamp(
    g: Builder, x: Value, low: Value | None = None, high: Value | None = None, *, min: Any = None, max: Any = None
) -> Value:
    """Either bound is an operand, an attribute or absent."""
    given = (bound or (None if number is None else g.const(number)) for bound, number in ((low, min), (high, max)))
    low, high = (bound and alike(g, [x, bound])[1] for bound in given)
    if all(bound is None or bound.type.size == 1 for bound in (low, high)):
        return g.Clip(x, low, high)
    x = g.Max(x, low) if low else x
    return g.Min(x, high) if high else x


@old.translates("MVN")
def mvn(
    g: Builder,
    x: Value,
    axes: Value | None = None,
    *,
    eps: float,
    normalize_variance: Any,
    eps_mode: str | None = None,
    across_channels: Any = None,
) -> Value:
    """Before opset6, `across_channels` chose the axes."""
    if axes:
        require_among("eps_mode", eps_mode, ("inside_sqrt", "outside_sqrt"))
    elif across_channels is None:
        raise ShapeError("its input 1 (axes) is missing")
    reduced = axes.ints if axes else tuple(range(1 if is_set(across_channels) else 2, x.rank))
    if is_set(normalize_variance) and eps_mode != "outside_sqrt":
        return g.Standardize(x, axes=reduced, epsilon=float(eps))
    mean, variance = g.Moments(x, axes=reduced, keep_dims=True)
    centred = g.Sub(x, mean)
    return g.Div(centred, g.Add(g.Sqrt(variance), float(eps))) if is_set(normalize_variance) else centred


@old.translates("Elu")
def elu(g: Builder, x: Value, *, alpha: float) -> Value:
    return g.Elu(x, alpha=float(alpha))


@old.translates("LeakyReLU")
def leaky_relu(g: Builder, x: Value, *, negative_slope: float) -> Value:
    return g.LeakyRelu(x, alpha=float(negative_slope))


@old.translates("SoftMax")
def softmax(g: Builder, x: Value, *, axis: int) -> Value:
    return g.Softmax(x, axis=int(axis))


@old.translates("Cast")
def cast(g: Builder, x: Value, *, dst_type: Any) -> Value:
    return g.cast(x, dst_type)


@old.translates("MatMul")
def matmul(g: Builder, a: Value, b: Value, *, transpose_a: bool, transpose_b: bool) -> Value:
    def swapped(x: Value, wanted: bool) -> Value:
        return move_axis(g, x, -1, -2) if wanted and x.rank > 1 else x

    return g.MatMul(*alike(g, [swapped(a, transpose_a), swapped(b, transpose_b)]))


@old.translates(*REDUCTIONS)
def reduce(g: Builder, x: Value, axes: Value, *, node: Operation[SourceOp], keep_dims: Any) -> Value:
    op = g.graph.context.registry.op(node.kind)(keepdims=int(keep_dims), noop_with_empty_axes=1)
    return g.apply(op, x, g.vector(axes))


@old.translates("ShapeOf")
def shape_of(g: Builder, x: Value, *, output_type: Any = INT64) -> Value:
    return g.cast(g.Shape(x), output_type)


@old.translates("Reshape")
def reshape(g: Builder, x: Value, shape: Value, *, special_zero: bool, reverse: bool = False) -> Value:
    if reverse:
        raise Unsupported("reading the shape from its end is not supported")
    return g.Reshape(x, g.vector(shape), allowzero=int(not special_zero))


@old.translates("Squeeze")
def squeeze(g: Builder, x: Value, axes: Value | None = None) -> Value:
    return g.Squeeze(x, axes and g.vector(axes))


@old.translates("Unsqueeze")
def unsqueeze(g: Builder, x: Value, axes: Value) -> Value:
    return g.Unsqueeze(x, g.vector(axes))


@old.translates("Transpose")
def transpose(g: Builder, x: Value, axes: Value | None = None, *, order: Any = None, reverse_order: Any = 0) -> Value:
    if reverse_order or (axes is None and order is None):
        return g.Transpose(x)
    return g.Transpose(x, perm=axes.ints if axes else tuple(map(int, order)))


@old.translates("Concat")
def concat(g: Builder, *inputs: Value | None, axis: int) -> Value:
    return g.Concat(*alike(g, [x for x in inputs if x]), axis=int(axis))


@old.translates("Pack")
def pack(g: Builder, *inputs: Value, axis: int) -> Value:
    return g.Concat(*(g.Unsqueeze(x, [int(axis)]) for x in alike(g, inputs)), axis=int(axis))


@old.translates("Gather")
def gather(g: Builder, x: Value, indices: Value, axis: Value, *, batch_dims: int = 0) -> Value:
    if batch_dims:
        raise Unsupported("batch_dims is not supported")
    return g.Gather(x, indices, axis=axis.ints[0])


@old.translates("Upsample")
def upsample(
    g: Builder, x: Value, scales: Value | None = None, *, mode: str, height_scale: float = 1, width_scale: float = 1
) -> Value:
    require_among("mode", mode, ("nearest", "linear", "bilinear"))
    channels_last = g.graph.graph.get("layout") == "NHWC"
    sizes = [1, height_scale, width_scale, 1] if channels_last else [1, 1, height_scale, width_scale]
    factors = g.cast(scales, np.float32) if scales else g.const(sizes, np.float32)
    settings: dict[str, Any] = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    return g.Resize(x, None, factors, mode=mode.removeprefix("bi"), **settings)


@old.translates("StridedSlice")
def strided_slice(
    g: Builder,
    x: Value,
    begin: Value,
    end: Value,
    strides: Value | None = None,
    *,
    begin_mask: Any,
    end_mask: Any,
    new_axis_mask: Any = (),
    shrink_axis_mask: Any = (),
    ellipsis_mask: Any = (),
) -> Value:
    """In `begin_mask` and `end_mask`, 1 means that the bound is used."""
    count = begin.type.static_dim(0)

    def bits(mask: Any, default: int = 0) -> list[int]:
        return [*map(int, np.ravel(mask)), *[default] * count][:count]

    new, shrunk, ellipsis = bits(new_axis_mask), bits(shrink_axis_mask), bits(ellipsis_mask)
    uses_begin, uses_end, steps = bits(begin_mask, 1), bits(end_mask, 1), strides.ints if strides else (1,) * count
    skipped = x.rank - sum(not (is_new or is_gap) for is_new, is_gap in zip(new, ellipsis))
    axis = 0
    for i, step in enumerate(steps):
        first, last = (g.Slice(g.vector(bounds), [i], [i + 1]) for bounds in (begin, end))
        if ellipsis[i]:
            axis += skipped
        elif new[i]:
            x, axis = g.Unsqueeze(x, [axis]), axis + 1
        elif shrunk[i]:
            x = g.Gather(x, g.Squeeze(first) if uses_begin[i] else 0, axis=axis)
        else:
            start = first if uses_begin[i] else [0 if step > 0 else -1]
            x = g.Slice(x, start, last if uses_end[i] else [_END if step > 0 else -_END], [axis], [step])
            axis += 1
    return x
