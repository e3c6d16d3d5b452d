"""Ops that change only a tensor's shape or order, and ops that make tensors from shapes."""

import math
from collections.abc import Iterator

from mo.plugin import FLOAT32, Builder, DType, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import affine, merge_axes, normal_axes, normal_axis

from ...formats.mxnet import dtype_of
from ..shared import flipped, swap_axes
from .dialect import Ints, at_least_vector, ints, mxnet

FILLERS = ("_zeros", "_zeros_without_dtype", "_ones", "_full")
_KEEP, _INFER, _KEEP_REST, _MERGE, _SPLIT = 0, -1, -2, -3, -4


@mxnet.translates("Reshape", "reshape")
def reshape(
    g: Builder,
    x: Value,
    *,
    shape: Ints = None,
    reverse: bool = False,
    target_shape: Ints = None,
    keep_highest: bool = False,
) -> Value:
    """With `reverse`, codes and axes are paired from the end. The old `target_shape` says 0 for what is left over."""
    codes = list(ints(shape))
    if not codes:
        codes = [_KEEP if keep_highest and not axis else size or _INFER for axis, size in enumerate(ints(target_shape))]
    if not codes:
        raise Unsupported("it does not state its shape")
    step = -1 if reverse else 1
    sizes = [g.dim(x, axis) for axis in range(x.rank)]
    target = list(_decode(g, iter(codes[::step]), sizes[::step]))[::step]
    # A size that stays on its axis is written as 0, which holds for any batch.
    return g.Reshape(x, g.vector(*(0 if size in sizes[axis : axis + 1] else size for axis, size in enumerate(target))))


def _decode(g: Builder, codes: Iterator[int], sizes: list[Value]) -> Iterator[Value | int]:
    def take() -> Value:
        if not sizes:
            raise ShapeError("its shape refers to more axes than the input has")
        return sizes.pop(0)

    for code in codes:
        if code == _KEEP:
            yield take()
        elif code == _KEEP_REST:
            yield from (take() for _ in range(len(sizes)))
        elif code == _MERGE:
            yield g.Mul(take(), take())
        elif code == _SPLIT:
            whole, parts = take(), (next(codes, 0), next(codes, 0))
            if 0 in parts or max(parts) < 0:
                raise ShapeError("the code -4 must be followed by two sizes, of which one may be -1")
            yield from (g.Div(whole, max(parts)) if part == _INFER else part for part in parts)
        else:
            del sizes[:1]
            yield code


@mxnet.translates("reshape_like")
def reshape_like(
    g: Builder,
    x: Value,
    like: Value,
    *,
    lhs_begin: int | None = None,
    lhs_end: int | None = None,
    rhs_begin: int | None = None,
    rhs_end: int | None = None,
) -> Value:
    before, after = g.Shape(x, end=lhs_begin or 0), g.Shape(x, start=x.rank if lhs_end is None else lhs_end)
    return g.Reshape(x, g.vector(before, g.Shape(like, start=rhs_begin or 0, end=rhs_end), after))


@mxnet.translates("Flatten", "flatten")
def flatten(g: Builder, x: Value) -> Value:
    return g.Flatten(x)


@mxnet.translates("expand_dims")
def expand_dims(g: Builder, x: Value, *, axis: int) -> Value:
    return g.Unsqueeze(x, [axis])


@mxnet.translates("squeeze")
def squeeze(g: Builder, x: Value, *, axis: Ints = None) -> Value:
    axes = ints(axis) or [index for index, size in enumerate(x.type.static_shape) if size == 1]
    return at_least_vector(g, g.Squeeze(x, axes)) if axes else x


@mxnet.translates("transpose")
def transpose(g: Builder, x: Value, *, axes: Ints = None) -> Value:
    return g.Transpose(x, perm=normal_axes(ints(axes), x.rank) or range(x.rank)[::-1])


@mxnet.translates("SwapAxis", "swapaxes")
def swap_axis(g: Builder, x: Value, *, dim1: int = 0, dim2: int = 0) -> Value:
    return swap_axes(g, x, dim1, dim2)


@mxnet.translates("reverse", "flip")
def reverse_axes(g: Builder, x: Value, *, axis: Ints) -> Value:
    return flipped(g, x, ints(axis))


@mxnet.translates("tile")
def tile(g: Builder, x: Value, *, reps: Ints) -> Value:
    counts = (1,) * (x.rank - len(ints(reps))) + ints(reps)
    return g.Tile(g.Unsqueeze(x, range(len(counts) - x.rank)) if len(counts) > x.rank else x, counts)


@mxnet.translates("repeat")
def repeat_elements(g: Builder, x: Value, *, repeats: int, axis: int | None = None) -> Value:
    x, axis = (g.Reshape(x, [-1]), 0) if axis is None else (x, normal_axis(axis, x.rank))
    counts = [repeats if index == axis + 1 else 1 for index in range(x.rank + 1)]
    return x if repeats == 1 else merge_axes(g, g.Tile(g.Unsqueeze(x, [axis + 1]), counts), axis, axis + 1)


@mxnet.translates("broadcast_to")
def broadcast_to(g: Builder, x: Value, *, shape: Ints) -> Value:
    return g.Expand(x, [size or 1 for size in ints(shape)])


@mxnet.translates("broadcast_axis", "broadcast_axes")
def broadcast_axes(g: Builder, x: Value, *, axis: Ints = None, size: Ints = None) -> Value:
    sizes = dict(zip(normal_axes(ints(axis), x.rank), ints(size), strict=True))
    return g.Expand(x, [sizes.get(index, 1) for index in range(x.rank)])


@mxnet.translates("broadcast_like")
def broadcast_like(g: Builder, x: Value, like: Value, *, lhs_axes: Ints = None, rhs_axes: Ints = None) -> Value:
    if lhs_axes is None:
        return g.Expand(x, g.Shape(like))
    pairs = dict(zip(normal_axes(ints(lhs_axes), x.rank), ints(rhs_axes), strict=True))
    return g.Expand(x, g.vector(*(g.dim(like, pairs[axis]) if axis in pairs else 1 for axis in range(x.rank))))


@mxnet.translates("shape_array")
def shape_array(g: Builder, x: Value) -> Value:
    return g.Shape(x)


@mxnet.translates("size_array")
def size_array(g: Builder, x: Value) -> Value:
    return g.ReduceProd(g.Shape(x), [0])


# GluonCV passes these a type, which MXNet never reads.
@mxnet.translates("zeros_like", "ones_like", ignores=("dtype",))
def filled_like(g: Builder, x: Value, *, node: Operation[SourceOp]) -> Value:
    return g.Expand(g.const(node.kind == "ones_like", x.dtype), g.Shape(x))


def fill_type(dtype: str | int | None) -> DType:
    """A filled tensor may leave its type open too."""
    return dtype_of(dtype) if isinstance(dtype, str) else FLOAT32


@mxnet.translates(*FILLERS)
def filled(
    g: Builder,
    *peers: Value,
    node: Operation[SourceOp],
    shape: Ints,
    dtype: str | int | None = None,
    value: float = 0,
    peer_axes: tuple[int, ...] = (),
) -> Value:
    """For each size of 0, `InferOpenSizes` adds a peer and names the axis of it that has the size."""
    if len(peers) != sum(size < 1 for size in ints(shape)):
        raise Unsupported("its shape has a size of 0, and no tensor that it meets says what that stands for")
    inferred = map(g.dim, peers, peer_axes)
    number = g.const(1 if node.kind == "_ones" else value, fill_type(dtype))
    return g.Expand(number, g.vector(*(size if size > 0 else next(inferred) for size in ints(shape))))


@mxnet.translates("_arange")
def arange(
    g: Builder,
    *,
    start: float = 0,
    stop: float | None = None,
    step: float = 1,
    repeat: int = 1,
    infer_range: bool = False,
    dtype: str = "float32",
) -> Value:
    if infer_range and stop is None:
        raise Unsupported("it takes its length from its consumers")
    if not step:
        raise ShapeError("its step is 0")
    first, end = (0, start) if stop is None else (start, stop)
    # MXNet counts in double precision, whatever the type of the numbers.
    indices = g.cast(g.Range(0, math.ceil((end - first) / step), 1), dtype_of(dtype))
    numbers = g.Add(g.Mul(indices, g.const(step, indices.dtype)), g.const(first, indices.dtype))
    return repeat_elements(g, numbers, repeats=repeat, axis=0)


@mxnet.translates("_contrib_arange_like")
def arange_like(
    g: Builder, x: Value, *, start: float = 0, step: float = 1, repeat: int = 1, axis: int | None = None
) -> Value:
    indices = g.Range(0, g.Squeeze(size_array(g, x) if axis is None else g.dim(x, axis)), 1)
    numbers = g.cast(
        affine(g, g.cast(indices if repeat == 1 else g.Div(indices, repeat), FLOAT32), step, start), x.dtype
    )
    return g.Reshape(numbers, g.Shape(x)) if axis is None else numbers
