"""Pools, and the ops that put the contents of windows back into an image."""

from typing import Any

from mo.opset import AveragePool, MaxPoolWithIndices, Windowed
from mo.plugin import Builder, Opaque, Operation, SourceOp, Value

from .dialect import onnx


@onnx.translates("MaxPool")
def max_pool(
    g: Builder, x: Value, *, node: Operation[SourceOp], storage_order: int = 0, **attributes: Any
) -> Value | tuple[Value, ...]:
    if not any(output.uses for output in node.outputs[1:]):
        return g.MaxPool(x, **attributes)
    maxima, indices = g.emit(MaxPoolWithIndices(**attributes), x)
    if storage_order:  # within a channel, the first axis counts fastest
        order = (0, 1, *range(x.rank - 1, 1, -1))
        numbered = g.Reshape(g.Range(0, g.ReduceProd(g.Shape(x), keepdims=0), 1), g.Gather(g.Shape(x), order))
        indices = g.Gather(g.Reshape(g.Transpose(numbered, perm=order), [-1]), indices)
    return maxima, indices


@onnx.translates("AveragePool")
def average_pool(g: Builder, x: Value, *, node: Operation[SourceOp], **attributes: Any) -> Value:
    """ONNX's reference counts what `ceil_mode` reaches beyond the padding, and ONNX Runtime does not.

    The frameworks side with the runtime. But none of them dilates this pool, so nothing settles what that would mean.
    """
    op = AveragePool(**attributes)
    if op.ceil_mode and op.count_include_pad and max(op.dilations, default=1) > 1:
        reason = "with dilations, ceil_mode and count_include_pad, ONNX's implementations disagree"
        return g.apply(Opaque(source=node.op, types=(op.infer(x.type),), reason=reason), x)  # they agree on the type
    return g.apply(op, x)


@onnx.translates("MaxUnpool")
def max_unpool(
    g: Builder,
    x: Value,
    indices: Value,
    shape: Value | None = None,
    *,
    kernel_shape: tuple[int, ...],
    pads: tuple[int, ...] = (),
    strides: tuple[int, ...] = (),
) -> Value:
    if shape is None:
        window = Windowed(pads=pads, strides=strides).stated_window(x.shape[2:], kernel_shape)
        extra = [0, 0, *(axis.kernel - axis.stride - axis.before - axis.after for axis in window)]
        shape = g.Add(g.Mul(g.Shape(x), [1, 1, *(axis.stride for axis in window)]), extra)
    zeros = g.Expand(g.const(0, x.dtype), g.ReduceProd(shape))
    return g.Reshape(g.ScatterElements(zeros, g.Reshape(indices, [-1]), g.Reshape(x, [-1])), shape)


@onnx.translates("Col2Im")
def columns_to_image(
    g: Builder,
    x: Value,
    image: Value,
    block: Value,
    *,
    dilations: tuple[int, ...] = (),
    pads: tuple[int, ...] = (),
    strides: tuple[int, ...] = (),
) -> Value:
    count = image.type.static_dim(0)
    dilations, strides, pads = dilations or (1,) * count, strides or (1,) * count, pads or (0,) * 2 * count
    padded = g.Add(image, [before + after for before, after in zip(pads, pads[count:])])
    # Where each element goes in the flattened, padded image: a row per place in the block, a column per block.
    targets = g.const([[0]])
    for axis, (dilation, stride) in enumerate(zip(dilations, strides)):
        size, last = g.Gather(padded, axis), g.Mul(g.Sub(g.Gather(block, axis), 1), dilation)
        places, starts = g.Range(0, g.Add(last, 1), dilation), g.Range(0, g.Sub(size, last), stride)
        along = g.Add(g.Reshape(places, [-1, 1, 1]), starts)
        targets = g.Flatten(g.Add(g.Unsqueeze(g.Mul(targets, size), [1, 3]), along), axis=2)
    parts = g.Reshape(x, g.vector(0, -1, g.ReduceProd(g.Shape(targets))))
    rows = g.Shape(parts, end=2)
    zeros = g.Expand(g.const(0, x.dtype), g.vector(rows, g.ReduceProd(padded)))
    sums = g.ScatterElements(zeros, g.Expand(g.Reshape(targets, [-1]), g.Shape(parts)), parts, axis=2, reduction="add")
    first = pads[:count]
    return g.Slice(g.Reshape(sums, g.vector(rows, padded)), first, g.Add(image, first), range(2, 2 + count))
