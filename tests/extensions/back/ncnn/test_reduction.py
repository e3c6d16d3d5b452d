import numpy as np
import pytest

from mo.testing import tensor
from tests.support.arrays import noise
from tests.support.ncnn_runtime import check, random_shape, with_dynamic_sizes

REDUCTIONS = ["Sum", "SumSquare", "Mean", "Max", "Min", "Prod", "L1", "L2", "LogSumExp"]
# Blobs of 1 to 4 axes, with channels that are packed and that are not.
SHAPES = [
    [batch, channels, *rest]
    for batch, channels in [(1, 6), (2, 12), ("n", 16)]
    for rest in ([], [5], [3, 4], [2, 3, 4])
]
SHAPES_AND_AXES = [(shape, axis) for shape in SHAPES for axis in range(1, len(shape))]


@pytest.mark.parametrize("seed", range(90))
def test_reduction(seed):
    random = np.random.default_rng(seed)
    shape = with_dynamic_sizes(random, random_shape(random, rank := int(random.integers(2, 6))), [2])
    axes = (1 + random.permutation(rank - 1)[: random.integers(1, rank)]).tolist()
    op = f"Reduce{REDUCTIONS[seed % len(REDUCTIONS)]}"
    check(lambda g, x: [getattr(g, op)(x, axes, keepdims=keep) for keep in (0, 1)], x=shape)


@pytest.mark.parametrize("op", ["GlobalAveragePool", "GlobalMaxPool"])
def test_global_pool(op):
    assert check(lambda g, x: g.Flatten(getattr(g, op)(x)), x=[2, 8, None, None]) == ["Pooling"]
    check(lambda g, x: getattr(g, op)(x), x=[2, 3, 5])


@pytest.mark.parametrize(("shape", "axis"), SHAPES_AND_AXES, ids=str)
def test_along_one_axis(shape, axis):
    check(lambda g, x: [op(x, axis=axis) for op in (g.Softmax, g.LogSoftmax, g.LpNormalization)], x=shape)
    check(lambda g, x: [g.CumSum(x, axis, exclusive=a, reverse=b) for a in (0, 1) for b in (0, 1)], x=shape)


@pytest.mark.parametrize("shape", [[2, 8], ["n", None, 3], [1, 4, 3, 5]], ids=str)
def test_extremes_with_ties(shape):
    def function(g, x):
        x = g.Round(x)
        ranked = *g.TopK(x, [3], axis=1), *g.TopK(x, [2], axis=-1, largest=0)
        return *ranked, g.ArgMax(x, axis=1), g.ArgMin(x, axis=-1, keepdims=0, select_last_index=1)

    check(function, x=shape)


def test_argmax_of_masked_scores():
    scores = np.float32([[-np.inf, -np.inf, -np.inf], [-np.inf, 2, np.inf]])
    check(lambda g, x: (g.ArgMax(x, axis=1), g.TopK(x, [3])[1]), scores, x=[2, 3])


@pytest.mark.parametrize("affine", [True, False])
@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_group_norm(shape, groups, affine):
    scale, shift = noise(2, shape[1]) if affine else np.float32([[1], [0]]).repeat(shape[1], 1)

    def function(g, x):  # with a variance so small that the epsilon counts
        return g.GroupNormalization(g.Mul(x, 0.01), scale, shift, num_groups=groups, epsilon=2e-5)

    assert check(function, x=shape) == ["BinaryOp", "GroupNorm"]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_channel_norms(shape):
    scale, shift, mean, spread = noise(4, shape[1])
    per_channel = [-1] + [1] * (len(shape) - 2)
    assert check(lambda g, x: g.BatchNormalization(x, scale, shift, mean, spread**2, epsilon=0.1), x=shape) == [
        "BatchNorm"
    ]
    layers = check(lambda g, x: g.Add(g.Mul(x, scale.reshape(per_channel)), shift.reshape(per_channel)), x=shape)
    assert layers == (["Scale"] if len(shape) < 5 else ["Reshape", "Scale", "Reshape"])
    if len(shape) > 2:
        layers = check(lambda g, x: g.InstanceNormalization(x, scale, shift, epsilon=0.1), x=shape)
        assert layers == ["InstanceNorm" if len(shape) == 4 else "GroupNorm"]


@pytest.mark.parametrize(("shape", "axis"), [*SHAPES_AND_AXES, ([2, 4, 1, 8], 2), ([1, None, 8], 2)], ids=str)
def test_trailing_norms(shape, axis):
    scale, shift = noise(2, *shape[axis:])

    def norms(g, x):
        operands = [(scale, shift), (noise(shape[-1]),), (1,)]
        centred = (g.LayerNormalization(x, *each, axis=axis, epsilon=0.1) for each in operands)
        return *centred, g.RMSNormalization(x, scale, axis=axis, epsilon=0.1)

    layers = check(norms, x=shape)
    assert (layers.count("LayerNorm"), layers.count("RMSNorm")) == (3, 1)
    check(lambda g, x: [g.Standardize(x, axes=axes) for axes in ([axis], range(axis, len(shape)))], x=shape)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_attention_in_which_a_query_sees_no_key(dtype):
    mask = np.tril(np.ones((3, 3), bool), -1)
    x = tensor([2, 4, 3, 8], dtype)
    check(lambda g, x: g.Attention(x, x, x, mask, softmax_precision=1)[0], x=x, tolerance=5e-3)


def test_standardize_dynamic_axes():
    check(lambda g, x: [g.Standardize(x, axes=axes) for axes in ([3], [2, 3], [1, 2, 3], [1, 2])], x=[2, 4, None, None])


@pytest.mark.parametrize("size", [3, 4])
def test_lrn(size):
    layers = check(lambda g, x: g.LRN(x, size=size, alpha=0.5, beta=0.6, bias=2.0), x=[2, 8, 3, 5])
    assert ("LRN" in layers) == (size == 3)
