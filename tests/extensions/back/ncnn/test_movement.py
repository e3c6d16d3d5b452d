import itertools

import numpy as np
import pytest
from mo.extensions.back.ncnn.runner import load

import mo
from mo import testing
from mo.testing import tensor
from tests.support.arrays import noise
from tests.support.ncnn_runtime import check, random_shape, with_dynamic_sizes

SEEDS = range(32)


def shape_and_axis(seed):
    random = np.random.default_rng(seed)
    shape = random_shape(random, rank := int(random.integers(2, 6)))
    return random, with_dynamic_sizes(random, shape, range(1, rank) if seed % 2 else ()), int(random.integers(1, rank))


@pytest.mark.parametrize("rank", [3, 4, 5])
def test_every_transpose(rank):
    orders = list(itertools.permutations(range(1, rank)))
    check(lambda g, x: [g.Transpose(x, perm=(0, *order)) for order in orders], x=[2, 8, 3, 4, 5][:rank])


@pytest.mark.parametrize("seed", range(30))
def test_transpose_of_more_axes_than_a_blob_has(seed):
    order = np.random.default_rng(seed).permutation(7).tolist()

    def function(g, x):
        moved = g.Relu(g.Transpose(g.Reshape(x, [0, 2, 3, 1, 4, 2, -1]), perm=order))
        rest = [axis for axis in range(7) if order[axis]]
        return g.Flatten(g.Transpose(moved, perm=[order.index(0), *rest]))

    check(function, x=[[1, 2, "n"][seed % 3], 48, None if seed % 2 else 5])


def test_reshape_with_several_dynamic_sizes():
    def function(g, x):
        tokens = g.Softmax(g.Transpose(g.Reshape(x, [0, 0, -1]), perm=[0, 2, 1]))
        halved = g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])
        return g.Reshape(g.Transpose(tokens, perm=[0, 2, 1]), g.Shape(x)), g.Unsqueeze(halved, [2])

    check(function, x=["n", 8, None, None])


@pytest.mark.parametrize("seed", SEEDS)
def test_concat(seed):
    random, shape, axis = shape_and_axis(seed)
    other = [int(random.choice([1, 3, 4, 8])) if index == axis else size for index, size in enumerate(shape)]
    check(lambda g, x, y: g.Concat(x, y, x, axis=axis - len(shape) * (seed % 2)), x=shape, y=other)


@pytest.mark.parametrize("seed", SEEDS)
def test_split(seed):
    random, shape, axis = shape_and_axis(seed)
    sizes = random.choice([1, 3, 4, 8], 3).tolist()
    shape[axis] = sum(sizes)
    check(lambda g, x: g.Split(x, sizes, axis=axis)[seed % 3 :], x=shape)
    shape[axis] = None
    check(lambda g, x: g.Split(x, axis=axis, num_outputs=2), x=shape)


@pytest.mark.parametrize("seed", SEEDS)
def test_slice(seed):
    random, shape, axis = shape_and_axis(seed)
    shape[axis] = shape[axis] and int(random.choice([7, 8, 16]))
    forward = [(1, 5, 1), (4, 2**31, 1), (-3, -1, 1), (-99, 4, 1), (0, 2**62, 2), (1, -1, 3), (-1, 2**31, 1)]
    backward = [(-1, -(2**62), -1), (4, 0, -1), (99, 1, -2)]
    check(lambda g, x: [g.Slice(x, [a], [b], [axis], [step]) for a, b, step in forward + backward], x=shape)


@pytest.mark.parametrize("seed", SEEDS)
def test_pad(seed):
    random, shape, _ = shape_and_axis(seed)
    shape = [shape[0], *(size and max(size, 5) for size in shape[1:])]
    mode = ["constant", "edge", "reflect", "wrap"][seed // 2 % 4]
    shape = [size or 8 for size in shape] if mode == "wrap" else shape
    amounts = random.choice([0, 0, 1, 2, 4] if seed % 3 else [-1, 0, 2], (2, len(shape))) * (np.arange(len(shape)) > 0)
    check(lambda g, x: g.Pad(x, amounts.ravel(), [1.5, -np.inf][seed % 5 == 0], mode=mode), x=shape)


@pytest.mark.parametrize("seed", SEEDS)
def test_tile_and_expand(seed):
    random, shape, axis = shape_and_axis(seed)
    repeats = [1, *random.integers(1, 3, len(shape) - 1).tolist()]
    narrow = [1 if index == axis else size for index, size in enumerate(shape)]
    check(lambda g, x, y: (g.Tile(x, repeats), g.Expand(y, g.Shape(x))), x=shape, y=narrow)


SHIFTS = {
    "pad front": lambda g, x: g.Pad(x, [0, 3, 0, 0, -2, 0], 1.5),
    "pad back": lambda g, x: g.Pad(x, [0, -2, 1, 0, 3, -1], 1.5),
    "slice, pad front": lambda g, x: g.Pad(g.Slice(x, [0], [-2], [1]), [0, 1, 0, 0, 0, 1], 1.5),
    "slice, pad back": lambda g, x: g.Pad(g.Slice(x, [2], [2**63 - 1], [1]), [0, 0, 0, 0, 1, 0], 1.5),
    "slices, join": lambda g, x: g.Concat(
        g.Slice(x, [2], [2**63 - 1], [1]), g.Neg(x), g.Slice(x, [0], [-2], [1]), axis=1
    ),
}


@pytest.mark.parametrize("length", [1, 2, 3, 5])
@pytest.mark.parametrize("shift", SHIFTS)
def test_an_axis_that_is_cut_to_nothing_grows_again(shift, length):
    for size in (None, length):
        check(SHIFTS[shift], noise(1, length, 4), x=[1, size, 4])


@pytest.mark.parametrize(("start", "end"), [(0, -2), (2, 99)])
def test_any_other_empty_slice_fails_when_it_is_run(start, end, tmp_path):
    graph = testing.build(lambda g, x: g.ReduceSum(g.Slice(x, [start], [end], [1]), [1]), x=[1, None, 4])
    mo.save_model(graph, tmp_path / "model.param")
    with pytest.raises(mo.Error, match="fails to run"):
        load(graph, tmp_path / "model.param").run({"x": noise(1, 2, 4)})


def test_pad_to_a_multiple():
    def function(g, x):
        height, width = (g.Sub(g.Mul(g.Div(g.Add(size, 3), 4), 4), size) for size in (g.dim(x, 2), g.dim(x, 3)))
        return g.Pad(x, g.vector(0, 0, 0, 1, 0, 0, height, width), 0.5)

    check(function, x=["n", 8, None, None])


def test_tensors_made_from_dynamic_sizes():
    def function(g, x):
        length = g.Squeeze(g.dim(x, 1))
        steps = g.Unsqueeze(g.Cast(g.Range(2, g.Add(g.Mul(length, 3), 2), 3), to=x.dtype), [1])
        table = g.Slice(noise(40, 4), [0], g.dim(x, 1))
        scaled = g.Div(x, g.Sqrt(g.Cast(length, to=x.dtype)))
        tiled = g.Tile(x, g.vector(1, 1, length))
        return g.Add(x, steps), g.Add(x, table), scaled, g.ConstantOfShape(g.Shape(x)), tiled

    check(function, x=["n", None, 4])


@pytest.mark.parametrize("seed", SEEDS)
def test_gather_at_constant_indices(seed):
    random, shape, axis = shape_and_axis(seed)
    shape[axis] = shape[axis] and 8
    choices = [2, -1, [1, 2, 3], [0, 2, 4], [3, 2, 1], [1, 1], random.integers(-5, 5, 9)]
    choices += [random.integers(0, 5, (2, 3))] if len(shape) < 5 else []
    check(lambda g, x: [g.Gather(x, indices, axis=axis) for indices in choices], x=shape)


@pytest.mark.parametrize("channels", [6, 12, 24, 48, 116, 120])
@pytest.mark.parametrize("groups", [2, 3, 4, -2])
def test_halves_of_shuffled_channels(channels, groups):
    groups = groups if groups > 0 and channels % groups == 0 else channels // 2
    halves = np.arange(channels).reshape(groups, -1).T.reshape(2, -1)
    layers = check(lambda g, x: [g.Gather(x, half, axis=1) for half in halves[: 2 - groups % 2]], x=[2, channels, 3, 5])
    assert layers.count("ShuffleChannel") == 1


@pytest.mark.parametrize("shape", [["n"], [2, 8], [1, None], ["n", 4, 3], [2, None, None]])
def test_embedding(shape):
    layers = check(lambda g, x: g.Gather(noise(5, 8), g.Cast(x, to=np.dtype(np.int32))), x=tensor(shape, np.int64))
    assert "Embed" in layers
    assert "Dequantize" not in layers


def test_an_input_that_is_both_index_and_number():
    def function(g, x):
        return g.Gather(noise(5, 8), g.Slice(x, [1], [5], [1])), g.Gather(noise(5, 2), g.Sub(x, 3)), g.Equal(x, 0)

    assert {"Embed", "Dequantize"} < set(check(function, x=tensor(["n", 8], np.int64)))


def test_gather_at_computed_indices():
    check(lambda g, x, i: g.Gather(x, g.Sub(g.Squeeze(i, [0]), 2), axis=2), x=[1, 4, None, 3], i=tensor([1, 6], int))
    check(lambda g, x, i: g.GatherElements(x, i, axis=1), x=["n", 6, 4], i=tensor(["n", 2, 3], int))


@pytest.mark.parametrize("mode", ["DCR", "CRD"])
@pytest.mark.parametrize("channels", [1, 3, 4, 8])
def test_blocks(mode, channels):
    assert check(lambda g, x: g.DepthToSpace(x, blocksize=2, mode=mode), x=[2, channels * 4, 3, None]) == [
        "PixelShuffle"
    ]
    assert check(lambda g, x: g.SpaceToDepth(x, blocksize=3, mode=mode), x=[2, channels, 6, 9]) == ["Reorg"]

    def of_several_images(g, x):
        images = g.DepthToSpace(g.Squeeze(x, [0]), blocksize=2, mode=mode)
        return g.Unsqueeze(images, [0]), g.Unsqueeze(g.SpaceToDepth(g.Relu(images), blocksize=2, mode=mode), [0])

    check(of_several_images, x=[1, 2, channels * 4, 3, 2])
