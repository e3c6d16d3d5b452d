"""Ops that read or change a shape, pass a tensor on, or make a new one."""

from typing import Any

from mo.opset import positions
from mo.plugin import INT32, Builder, DType, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import highest, lowest, transposed, unknown

from ..shared import as_scalar
from .dialect import tf
from .operands import single, wide


@tf.translates("Identity", "RefIdentity", "StopGradient", "Snapshot", "DeepCopy", "GuaranteeConst", virtual=True)
@tf.translates("CheckNumerics", "CheckNumericsV2", "PreventGradient", ignores=("message",))
@tf.translates("ReadVariableOp", ignores=("dtype",))
def identity(g: Builder, x: Any) -> Any:
    return [x]


@tf.translates("IdentityN", virtual=True)
def identities(g: Builder, *values: Any) -> tuple[Any, ...]:
    return values


@tf.translates("Print", ignores=("*",))
def print_and_pass(g: Builder, x: Value, *printed: Value) -> Value:
    return x


@tf.translates("Variable", "VariableV2", "VarHandleOp", ignores=("*",))
def variable(g: Builder) -> Value:
    """The loader made a constant of each variable that has a value."""
    raise Unsupported("the variable has no value. Name the checkpoint that holds it with --input_checkpoint")


@tf.translates("XlaCallModule", ignores=("*",))
def xla_module(g: Builder, *inputs: Value) -> Value:
    raise Unsupported("it holds a compiled XLA program. Export the model again without XLA, from TensorFlow ops")


@tf.translates("EnsureShape")
def ensure_shape(g: Builder, x: Value, *, shape: tuple[int, ...] | None) -> Value:
    """What the model asserts may be more than can be inferred."""
    if shape is None:
        return x
    if x.type.contradicts(x.type.with_shape(unknown() if size < 0 else size for size in shape)):
        raise ShapeError(f"it demands the shape {list(shape)}")
    if x.type.dims is not None and all(size < 0 or size == dim for size, dim in zip(shape, x.shape)):
        return x
    return reshape(g, x, g.vector(*(g.dim(x, axis) if size < 0 else size for axis, size in enumerate(shape))))


@tf.translates("Shape", "ShapeN", "VariableShape")
def shapes(g: Builder, *tensors: Value, out_type: DType = INT32) -> list[Value]:
    return [g.cast(g.Shape(x), out_type) for x in tensors]


@tf.translates("Size")
def size(g: Builder, x: Value, *, out_type: DType = INT32) -> Value:
    return g.cast(g.ReduceProd(g.Shape(x), keepdims=0), out_type)


@tf.translates("Rank")
def rank(g: Builder, x: Value) -> Value:
    return g.cast(g.Squeeze(g.Shape(g.Shape(x)), [0]), INT32)


@tf.translates("Reshape", ignores=("Tshape",))
def reshape(g: Builder, x: Value, shape: Value) -> Value:
    """A size of 0 means 0."""
    target = g.vector(shape)
    never_zero = target.type.is_static and all(lowest(n) > 0 or highest(n) < 0 for n in target.type.elements)
    return g.Reshape(x, target, allowzero=int(not never_zero))


@tf.translates("ExpandDims", ignores=("Tdim",))
def expand_dims(g: Builder, x: Value, axis: Value) -> Value:
    return g.Unsqueeze(x, [single(axis)])


@tf.translates("Squeeze")
def squeeze(g: Builder, x: Value, *, squeeze_dims: tuple[int, ...] = ()) -> Value:
    return g.Squeeze(x, squeeze_dims or None)


@tf.translates("Transpose", ignores=("Tperm",))
def transpose(g: Builder, x: Value, order: Value) -> Value:
    if x.type.dims is not None and x.rank != len(order.ints):
        raise ShapeError(f"{list(order.ints)} is no order of {x.rank} axes")
    return transposed(g, x, [axis + len(order.ints) if axis < 0 else axis for axis in order.ints])


@tf.translates("InvertPermutation")
def invert_permutation(g: Builder, x: Value) -> Value:
    return g.ScatterElements(x, wide(g, x), g.cast(positions(g, g.dim(x, 0)), x.dtype))


@tf.translates("BroadcastTo")
def broadcast_to(g: Builder, x: Value, shape: Value) -> Value:
    return g.Expand(x, wide(g, shape))


@tf.translates("BroadcastArgs")
def broadcast_shapes(g: Builder, a: Value, b: Value) -> Value:
    count = max(a.type.static_dim(0), b.type.static_dim(0))
    a, b = (g.Pad(shape, [count - shape.type.static_dim(0), 0], 1) for shape in (a, b))
    return g.Where(g.Equal(a, 1), b, a)


@tf.translates("Fill", ignores=("index_type",))
def fill(g: Builder, shape: Value, value: Value) -> Value:
    return g.Expand(as_scalar(g, value), g.vector(shape))


@tf.translates("Empty", ignores=("init",))
def zeros(g: Builder, shape: Value, *, dtype: DType) -> Value:
    return fill(g, shape, g.const(0, dtype))


@tf.translates("ZerosLike", "OnesLike")
def filled_like(g: Builder, x: Value, *, node: Operation[SourceOp], T: DType) -> Value:
    return fill(g, g.Shape(x), g.const(int(node.kind == "OnesLike"), T))


@tf.translates("Range")
def numbers(g: Builder, start: Value, limit: Value, delta: Value) -> Value:
    return g.Range(start, limit, delta)


@tf.translates("LinSpace")
def evenly_spaced(g: Builder, start: Value, stop: Value, count: Value) -> Value:
    step = g.Div(g.Sub(stop, start), g.cast(g.Max(g.Sub(count, 1), 1), start.dtype))
    return g.Add(start, g.Mul(g.cast(positions(g, count), start.dtype), step))


@tf.translates("OneHot", ignores=("TI",))
def one_hot(g: Builder, indices: Value, depth: Value, on: Value, off: Value, *, axis: int = -1) -> Value:
    """A negative index sets nothing, where the op set's would count from the end."""
    indices, depth = wide(g, indices), wide(g, depth)
    values = g.Concat(g.Reshape(off, [1]), g.Reshape(on, [1]), axis=0)
    return g.OneHot(g.Where(g.Less(indices, 0), depth, indices), depth, values, axis=axis)


@tf.translates("RandomUniform", "RandomStandardNormal", ignores=("seed", "seed2"))
def random_numbers(g: Builder, shape: Value, *, node: Operation[SourceOp], dtype: DType) -> Value:
    """No other runtime has TensorFlow's generator, so its seeds would mean nothing."""
    like = zeros(g, shape, dtype=dtype)
    return g.RandomUniformLike(like) if node.kind == "RandomUniform" else g.RandomNormalLike(like)


@tf.translates("UnravelIndex")
def unravel(g: Builder, indices: Value, shape: Value) -> Value:
    sizes = g.Unsqueeze(shape, [1]) if indices.rank else shape
    return g.Mod(g.Div(indices, g.CumProd(sizes, 0, exclusive=1, reverse=1)), sizes)
