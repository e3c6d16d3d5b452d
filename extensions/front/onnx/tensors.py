"""Ops that move elements, where their ONNX form differs from the op set's."""

from mo.opset import positions
from mo.plugin import INT64, Builder, Error, Operation, SourceOp, Unsupported, Value
from mo.toolkit import is_float, normal_axis

from .dialect import onnx


@onnx.translates("Identity", virtual=True)
def identity(g: Builder, x: Value) -> Value:
    return x


@onnx.translates("Size")
def size(g: Builder, x: Value) -> Value:
    return g.ReduceProd(g.Shape(x), keepdims=0)


@onnx.translates("Squeeze", before=13)
def squeeze_by_attribute(g: Builder, x: Value, *, axes: tuple[int, ...] = ()) -> Value:
    return g.Squeeze(x, axes or None)


@onnx.translates("Unsqueeze", before=13)
def unsqueeze_by_attribute(g: Builder, x: Value, *, axes: tuple[int, ...]) -> Value:
    return g.Unsqueeze(x, axes)


@onnx.translates("Slice", before=10)
def slice_by_attributes(
    g: Builder, x: Value, *, starts: tuple[int, ...], ends: tuple[int, ...], axes: tuple[int, ...] | None = None
) -> Value:
    return g.Slice(x, starts, ends, axes)


@onnx.translates("Pad", since=2, before=11)
def pad_by_attributes(
    g: Builder, x: Value, *, pads: tuple[int, ...], mode: str = "constant", value: float = 0
) -> Value:
    return g.Pad(x, pads, value or None, mode=mode)


@onnx.translates("Split")
def split(
    g: Builder,
    x: Value,
    sizes: Value | None = None,
    *,
    node: Operation[SourceOp],
    axis: int = 0,
    split: tuple[int, ...] = (),
    num_outputs: int | None = None,
) -> tuple[Value, ...]:
    if sizes is not None or split:
        return g.Split(x, sizes or split, axis=axis)
    return g.Split(x, axis=axis, num_outputs=num_outputs or len(node.outputs))


@onnx.translates("Scatter")
def scatter(g: Builder, x: Value, indices: Value, updates: Value, *, axis: int = 0) -> Value:
    return g.ScatterElements(x, indices, updates, axis=axis)


@onnx.translates("TopK", before=10)
def top_k_by_attribute(g: Builder, x: Value, *, k: int, axis: int = -1) -> tuple[Value, ...]:
    return g.TopK(x, [k], axis=axis)


@onnx.translates("TensorScatter")
def tensor_scatter(
    g: Builder, cache: Value, update: Value, starts: Value | None = None, *, axis: int = -2, mode: str = "linear"
) -> Value:
    if mode not in ("linear", "circular"):
        raise Error(f"'{mode}' is no mode of writing")
    axis = normal_axis(axis, cache.rank)
    places = positions(g, g.dim(update, axis), trailing=cache.rank - 1 - axis)
    if starts is not None:
        places = g.Add(places, g.Unsqueeze(g.cast(starts, INT64), range(1, cache.rank)))
    if mode == "circular":
        places = g.Mod(places, g.dim(cache, axis))
    return g.ScatterElements(cache, g.Expand(places, g.Shape(update)), update, axis=axis)


@onnx.translates("Range")
def arange(g: Builder, start: Value, limit: Value, delta: Value, *, stash_type: int = 1) -> Value:
    if stash_type != 1 and is_float(start.dtype) and start.dtype.itemsize == 2:
        raise Unsupported("only float32 is supported as its stash type")
    return g.Range(start, limit, delta)
