import numpy as np
import pytest
from onnx import numpy_helper

from tests.support.draws import NUMBERS, SIGNED, STORED, seeded
from tests.support.onnx_models import Weight, check_op

INT64_MAX = 2**63 - 1


@seeded(5)
def test_shape(draw):
    ends = {name: draw.integer(-5, 5) for name in ("start", "end") if draw.flag()}
    draw.check("Shape", draw.any_array(), **ends)


@seeded(2)
@pytest.mark.parametrize("op", ["Size", "Identity", "Dropout"])
def test_without_attributes(draw, op):
    draw.check(op, draw.any_array(0, [np.float32]))


@seeded(8)
def test_reshape(draw):
    x = draw.any_array(1)
    kept = draw.integer(0, x.ndim)
    target = [*(draw.one_of(0, size) for size in x.shape[:kept]), *draw.random.permutation([*x.shape[kept:], 1])]
    if draw.flag():
        target[draw.axis(len(target))] = -1
    draw.check("Reshape", x, draw.operand(target, np.int64))


def test_reshape_to_a_literal_zero():
    check_op("Reshape", np.zeros((0, 3, 4), np.float32), np.array([3, 4, 0]), allowzero=1)


@seeded(6)
def test_flatten(draw):
    x = draw.any_array(1)
    draw.check("Flatten", x, axis=draw.integer(-x.ndim, x.ndim))


@seeded(6)
@pytest.mark.parametrize("op", ["Squeeze", "Unsqueeze"])
def test_axes_of_size_one(draw, op):
    x = draw.any_array(1)
    axes = draw.axes(x.ndim)
    wide = x[tuple(slice(1) if axis in axes % x.ndim else slice(None) for axis in range(x.ndim))]
    x = wide if op == "Squeeze" else wide.squeeze(tuple(axes))
    if draw.integer(0, 2):
        draw.check(op, x, draw.operand(axes))
    else:
        draw.check(op, x, axes=axes.tolist(), opset=11)


def test_squeeze_of_every_axis():
    check_op("Squeeze", np.ones((1, 3, 1, 2), np.float32))


@seeded(4)
def test_transpose(draw):
    x = draw.any_array(1)
    draw.check("Transpose", x, **({"perm": draw.random.permutation(x.ndim).tolist()} if draw.flag() else {}))


@seeded(6)
def test_expand(draw):
    shape = draw.shape()
    x = draw.array(draw.narrowed(shape), draw.one_of(*STORED))
    draw.check("Expand", x, draw.operand(draw.narrowed(shape), np.int64))


@seeded(5)
def test_concat(draw):
    x = draw.any_array(1)
    axis = draw.axis(x.ndim)
    others = (x.repeat(draw.integer(0, 2), axis) for _ in range(draw.integer(0, 2)))
    draw.check("Concat", x, *map(draw.operand, others), axis=axis)


@seeded(8)
def test_split(draw):
    x, count = draw.any_array(1), draw.integer(1, 3)
    axis = draw.axis(x.ndim)
    if draw.flag():
        sizes = draw.random.multinomial(x.shape[axis], [1 / count] * count)
        draw.check("Split", x, draw.operand(sizes), axis=axis, outputs=count)
    else:
        x = x.take(draw.integers(0, x.shape[axis] - 1, draw.integer(7, 9)), axis)
        draw.check("Split", x, axis=axis, num_outputs=count, outputs=count)


@seeded(8)
def test_tile(draw):
    x = draw.any_array(1, NUMBERS)
    draw.check("Tile", x, draw.operand(draw.integers(1, 3, x.ndim)))


@seeded(6)
@pytest.mark.parametrize("mode", ["constant", "reflect", "edge", "wrap"])
def test_pad(draw, mode):
    x = draw.array(np.add(draw.shape(1, 3), 4), draw.one_of(*NUMBERS, np.uint8))
    axes = draw.one_of(None, draw.axes(x.ndim))
    pads = draw.integers(-draw.flag(), 2, 2 * (x.ndim if axes is None else len(axes)))
    fill = draw.one_of(None, draw.operand(draw.array((), x.dtype)))
    draw.check("Pad", x, draw.operand(pads), fill, None if axes is None else draw.operand(axes), mode=mode)


def test_pad_by_attributes():
    check_op("Pad", np.ones((2, 3), np.float32), pads=[0, 1, 2, 0], value=1.5, opset=7)


@seeded(30)
def test_slice(draw):
    x, dtype = draw.any_array(1), draw.one_of(*SIGNED)
    axes = draw.axes(x.ndim)
    steps = [draw.one_of(1, 1, 2, 3, -1, -2) for _ in axes]
    far = np.iinfo(dtype)
    starts = [draw.one_of(*[draw.integer(-7, 7)] * 3, far.min, far.max) for _ in axes]
    ends = [draw.one_of(draw.integer(-7, 7), far.max if step > 0 else far.min) for step in steps]
    # The CPU runtime cuts an int64 input down to its low 32 bits.
    bounds = (Weight(each, dtype) if dtype == np.int64 else draw.operand(each, dtype) for each in (starts, ends))
    draw.check("Slice", x, *bounds, draw.operand(axes, dtype), draw.operand(steps, dtype))


def test_slice_by_attributes():
    check_op("Slice", np.arange(12.0).reshape(3, 4), starts=[1, -3], ends=[INT64_MAX, -1], opset=9)


@seeded(4)
def test_constant_of_shape(draw):
    value = numpy_helper.from_array(draw.array(1, draw.one_of(*STORED)))
    check_op("ConstantOfShape", np.array(draw.shape(1)), value=value, tolerance=1e-3)


@seeded(10)
def test_range(draw):
    dtype = draw.one_of(np.float32, *SIGNED)
    start, limit, step = draw.array((), dtype, -9, 9), draw.array((), dtype, -9, 9), draw.array((), dtype, 1, 3)
    check_op("Range", start, draw.operand(limit), draw.operand(step * draw.one_of(1, -1), dtype))


@seeded(3)
@pytest.mark.parametrize("mode", ["DCR", "CRD"])
def test_depth_to_space(draw, mode):
    block = draw.integer(1, 3)
    x = draw.array(np.multiply(draw.shape(4, 4), (1, block**2, 1, 1)))
    draw.check("DepthToSpace", x, blocksize=block, mode=mode)


@seeded(3)
def test_space_to_depth(draw):
    block = draw.integer(1, 3)
    draw.check("SpaceToDepth", draw.array(np.multiply(draw.shape(4, 4), (1, 1, block, block))), blocksize=block)


@seeded(6)
def test_reverse_sequence(draw):
    x, batch = draw.any_array(2), draw.flag()
    lengths = draw.integers(1, x.shape[1 - batch], x.shape[batch])
    draw.check("ReverseSequence", x, draw.operand(lengths), batch_axis=batch, time_axis=1 - batch)


@seeded(6)
def test_trilu(draw):
    k = draw.one_of(None, draw.operand(draw.integer(-5, 5)))
    draw.check("Trilu", draw.any_array(2, (np.float32, np.int64, bool)), k, upper=draw.flag())


@seeded(3)
def test_eye_like(draw):
    draw.check("EyeLike", draw.array(draw.shape(2, 2)), k=draw.integer(-3, 3), dtype=draw.one_of(1, 6, 7))


@seeded(4)
def test_tensor_scatter(draw):
    cache = draw.any_array(3, [np.float32])
    axis, mode = draw.integer(1, cache.ndim - 2), draw.one_of("linear", "circular")
    update = -cache.take(range(count := draw.integer(1, cache.shape[axis])), axis)
    starts = draw.integers(0, cache.shape[axis] - count if mode == "linear" else 9, len(cache))
    draw.check("TensorScatter", cache, update, draw.one_of(None, starts), axis=axis, mode=mode, opset=24)
