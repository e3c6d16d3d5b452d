import numpy as np
import pytest

from mo import testing
from tests.support.arrays import noise
from tests.support.optimising import only, ops_left, optimised, reasons
from tests.support.runtimes import assert_computes


def square(g, x):
    return g.Mul(x, x)


def inverse_root(g, x):
    return g.Reciprocal(g.Sqrt(g.Add(x, 1e-3)))


def moments_of_deviations(g, x, axes):
    mean = g.ReduceMean(x, axes)
    return mean, g.ReduceMean(g.Pow(g.Sub(x, mean), 2.0), axes)


def moments_with_correction(g, x, axes):
    mean = g.ReduceMean(x, axes)
    deviation = g.Sub(x, mean)
    return mean, g.Max(g.Sub(g.ReduceMean(square(g, deviation), axes), square(g, g.ReduceMean(deviation, axes))), 0)


def moments_of_squares(g, x, axes):
    mean = g.ReduceMean(x, axes)
    return mean, g.Max(g.Sub(g.ReduceMean(square(g, x), axes), square(g, mean)), 0)


def moments_with_even_weights(g, x, axes):
    count = g.ReduceSum(g.Expand(g.const(1.0), g.Shape(x)), axes)

    def average(values):
        return g.Where(g.Equal(count, 0), 0, g.Div(g.ReduceSum(values, axes), count))

    return (mean := average(x)), average(square(g, g.Sub(x, mean)))


def moments_squeezed_and_restored(g, x, axes):
    return [g.Unsqueeze(g.Squeeze(value, axes), axes) for value in moments_with_correction(g, x, axes)]


def as_pytorch(g, x, mean, variance, gain, offset):
    return g.Add(g.Mul(g.Div(g.Sub(x, mean), g.Sqrt(g.Add(variance, 1e-3))), gain), offset)


def as_tensorflow(g, x, mean, variance, gain, offset):
    factor = g.Mul(inverse_root(g, variance), gain)
    return g.Add(g.Mul(x, factor), g.Sub(offset, g.Mul(mean, factor)))


def as_keras(g, x, mean, variance, gain, offset):
    factor = g.Mul(inverse_root(g, variance), gain)
    return g.Add(g.Mul(x, factor), g.Add(g.Mul(g.Neg(mean), factor), offset))


def without_gain(g, x, mean, variance, gain, offset):
    factor = inverse_root(g, variance)
    return g.Add(g.Mul(x, factor), g.Mul(g.Neg(mean), factor))


MOMENTS = [
    moments_of_deviations,
    moments_with_correction,
    moments_of_squares,
    moments_with_even_weights,
    moments_squeezed_and_restored,
]
SPELLINGS = [as_pytorch, as_tensorflow, as_keras, without_gain]


def norm(g, x, axes, shape, moments=moments_with_correction, spelling=as_tensorflow):
    return spelling(g, x, *moments(g, x, axes), noise(*shape, seed=1), noise(*shape, seed=2))


@pytest.mark.parametrize("moments", MOMENTS[:-1])
@pytest.mark.parametrize("keep", [False, True])
def test_moments(moments, keep):
    def model(g, x):
        return [value if keep else g.Squeeze(value, [1, 2]) for value in moments(g, x, [1, 2])]

    graph = optimised(model, x=["batch", 3, 4, 5])
    assert testing.op_types(graph) == ["Moments"]
    assert only(graph, "Moments").op.keep_dims == keep


@pytest.mark.parametrize(("count", "left"), [(6, ["ReduceMean"]), (5, ["ReduceSum", "Div"])])
def test_sum_over_its_count_is_a_mean(count, left):
    assert ops_left(lambda g, x: g.Div(g.ReduceSum(x, [1]), count), x=["batch", 6]) == left


def test_variance_around_another_mean_is_no_moment():
    def model(g, x):
        return g.ReduceMean(square(g, g.Sub(x, g.ReduceMean(x, [0]))), [1])

    assert "Moments" not in ops_left(model, x=[4, 4])


def test_mean_that_broadcasts_along_the_wrong_axis_is_no_moment():
    def model(g, x):
        return g.ReduceMean(square(g, g.Sub(x, g.ReduceMean(x, [1], keepdims=0))), [1])

    assert "Moments" not in ops_left(model, x=[4, 4])


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("moments", MOMENTS)
def test_layer_norm(moments, spelling):
    assert ops_left(lambda g, x: norm(g, x, [2], [6], moments, spelling), x=["b", "s", 6]) == ["LayerNormalization"]


def test_layer_norm_over_two_axes():
    assert ops_left(lambda g, x: norm(g, x, [2, 3], [5, 6]), x=["b", 2, 5, 6]) == ["LayerNormalization"]


def test_layer_norm_by_way_of_a_batch_norm():
    def model(g, x):
        standard = g.Standardize(g.Reshape(x, [1, -1, 6, 1]), axes=[0, 2, 3])
        return g.Add(g.Mul(g.Reshape(standard, g.Shape(x)), noise(6)), noise(6, seed=1))

    assert ops_left(model, x=["b", "s", 6]) == ["LayerNormalization"]


def test_position_embedding_is_no_shift_of_a_layer_norm():
    left = ops_left(lambda g, x: g.Add(norm(g, x, [2], [6]), noise(5, 6)), x=["b", 5, 6])
    assert left == ["LayerNormalization", "Add"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_instance_norm(spelling):
    first = ops_left(lambda g, x: norm(g, x, [2, 3], [4, 1, 1], spelling=spelling), x=["b", 4, "h", "w"])
    last = ops_left(lambda g, x: norm(g, x, [1, 2], [4], spelling=spelling), x=["b", "h", "w", 4])
    assert first == ["InstanceNormalization"]
    assert last == ["Transpose", "InstanceNormalization", "Transpose"]


@pytest.mark.parametrize(
    ("axes", "gain", "shape", "left"),
    [
        ([2], [1], ["b", 4, "steps"], "InstanceNormalization"),
        ([2], [4, 1], ["b", 4, 5], "InstanceNormalization"),
        ([2], [1], ["b", 4, 5], "LayerNormalization"),
        ([1, 2, 3], [4, 1, 1], ["b", 4, "h", "w"], "GroupNormalization"),
    ],
)
def test_gain_and_sizes_decide_the_layer(axes, gain, shape, left):
    assert ops_left(lambda g, x: norm(g, x, axes, gain), x=shape) == [left]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("spatial", [[], ["h"], ["h", "w"], [2, "h", "w"]])
def test_group_norm_channels_last(spatial, spelling):
    def model(g, x):
        grouped = g.Reshape(x, g.vector(g.Shape(x, end=-1), 3, 4))
        axes = [*range(1, x.rank - 1), x.rank]
        return g.Reshape(norm(g, grouped, axes, [3, 4], spelling=spelling), g.Shape(x))

    graph = optimised(model, x=["b", *spatial, 12])
    assert [kind for kind in testing.op_types(graph) if kind != "Transpose"] == ["GroupNormalization"]
    assert only(graph, "GroupNormalization").op.attributes == {"num_groups": 3, "epsilon": pytest.approx(1e-3)}


@pytest.mark.parametrize("groups", [1, 2, 6])
@pytest.mark.parametrize("spatial", [[], ["h"], ["h", "w"], [2, "h", "w"]])
def test_group_norm_of_pytorch(spatial, groups):
    def model(g, x):
        standard = g.InstanceNormalization(g.Reshape(x, [0, groups, -1]), noise(groups), noise(groups, seed=1))
        shape = [12, *[1] * len(spatial)]
        return g.Add(g.Mul(g.Reshape(standard, g.Shape(x)), noise(*shape)), noise(*shape, seed=1))

    assert ops_left(model, x=["b", 12, *spatial]) == ["GroupNormalization"]


def test_groups_that_cut_through_channels_are_no_group_norm():
    def model(g, x):
        return g.Reshape(g.InstanceNormalization(g.Reshape(x, [0, 2, -1]), noise(2), noise(2)), g.Shape(x))

    assert "GroupNormalization" not in ops_left(model, x=["b", 3, 4])


def test_scale_along_the_rows_is_no_part_of_a_group_norm():
    def model(g, x):
        return g.Reshape(norm(g, g.Reshape(x, [0, 5, 3, 4]), [1, 3], [5, 1, 1]), [0, 5, 12])

    assert "GroupNormalization" not in ops_left(model, x=["b", 5, 12])


def test_epsilon_outside_the_root_is_explained():
    def model(g, x):
        mean, variance = moments_of_deviations(g, x, [-1])
        return g.Div(g.Sub(x, mean), g.Add(g.Sqrt(variance), 0.1))

    graph = optimised(model, x=[3, 6])
    assert "LayerNormalization" not in testing.op_types(graph)
    assert "sqrt(variance + epsilon)" in reasons(graph)


def test_mean_stays_for_a_second_consumer():
    def model(g, x):
        mean, variance = moments_of_deviations(g, x, [-1])
        return as_pytorch(g, x, mean, variance, noise(6), noise(6)), mean

    assert sorted(ops_left(model, x=[3, 6])) == ["LayerNormalization", "Moments"]


def test_two_norms_of_one_tensor():
    def model(g, x):
        return [as_tensorflow(g, x, *moments_of_deviations(g, x, [-1]), *noise(2, 6, seed=seed)) for seed in (1, 2)]

    assert ops_left(model, x=[3, 6]) == ["LayerNormalization"] * 2


@pytest.mark.parametrize(
    "spelling",
    [
        lambda g, x, power: g.Mul(noise(6), g.Mul(x, inverse_root(g, power))),
        lambda g, x, power: g.Mul(g.Mul(x, noise(6)), inverse_root(g, power)),
        lambda g, x, power: g.Div(x, g.Sqrt(g.Add(power, 1e-3))),
        lambda g, x, power: g.Mul(x, g.Pow(g.Add(power, 1e-3), -0.5)),
    ],
)
def test_rms_norm(spelling):
    def model(axis):
        return lambda g, x: spelling(g, x, g.ReduceMean(square(g, x), [axis]))

    assert ops_left(model(-1), x=["b", 5, 6]) == ["RMSNormalization"]
    assert "RMSNorm normalises the last axes" in reasons(optimised(model(1), x=["b", 5, 6]))


@pytest.mark.parametrize("axes", [[1], [-1], [1, 2], [0, 2]])
@pytest.mark.parametrize(
    "spelling",
    [
        lambda g, x, axes: g.Mul(x, g.Reciprocal(g.Sqrt(g.Max(g.ReduceSum(square(g, x), axes), 4)))),
        lambda g, x, axes: g.Mul(x, inverse_root(g, g.ReduceSum(square(g, x), axes))),
        lambda g, x, axes: g.Div(x, g.Expand(g.Clip(g.ReduceL2(x, axes), 2), g.Shape(x))),
        lambda g, x, axes: g.Mul(x, g.Min(g.Reciprocal(g.Sqrt(g.ReduceSum(square(g, x), axes))), 0.5)),
        lambda g, x, axes: g.Div(x, g.ReduceL2(x, axes)),
    ],
)
def test_l2_normalisation(spelling, axes):
    x = noise(2, 3, 4) * np.float32([1, 0.01, 1, 3])
    graph = optimised(lambda g, x: spelling(g, x, axes), x, x=["b", 3, 4])
    assert testing.op_types(graph) == ["L2Normalize"]
    assert_computes(graph, [x], testing.evaluate(testing.build(lambda g, x: spelling(g, x, axes), x=[2, 3, 4]), x))
