"""Neighbours that OpenVINO's CPU runtime gets wrong together."""

import numpy as np
import pytest

import mo
from mo.testing import build, evaluate, random_inputs, tensor
from tests.support.arrays import noise
from tests.support.runtimes import assert_close, openvino_core, openvino_kernels, run_as

HEADS = [1, 2, 6, 8]


def check(function, **shapes):
    graph = build(function, **shapes)
    inputs = random_inputs(graph)
    assert_close(run_as(".xml", graph, inputs), evaluate(graph, *inputs))


PER_CHANNEL = {
    "factor": lambda g, x: g.Mul(x, noise(4)),
    "slopes": lambda g, x: g.PRelu(x, noise(4)),
    "norm": lambda g, x: g.BatchNormalization(x, noise(4), noise(4), noise(4), abs(noise(4))),
    "later shift": lambda g, x: g.Add(g.Tanh(x), noise(4)),
    "behind a reshape": lambda g, x: g.Mul(g.Unsqueeze(x, [2, 3]), noise(4, 1, 1)),
}


@pytest.mark.parametrize("finish", PER_CHANNEL)
@pytest.mark.parametrize("batch", [2, "n"])
@pytest.mark.parametrize(("op", "axis"), [("ReduceSum", 2), ("ReduceMax", 0), ("ReduceMean", -1)])
def test_reduction_then_constants_per_channel(op, axis, batch, finish):
    shape = [batch, 4, 4]
    check(lambda g, x: PER_CHANNEL[finish](g, getattr(g, op)(x, [axis], keepdims=0)), x=shape)


def test_global_pool_of_a_sequence_then_a_factor():
    check(lambda g, x: g.Mul(g.GlobalAveragePool(x), noise(4, 1)), x=[2, 4, 5])


@pytest.mark.parametrize("slopes", [(4, 1, 1, 1), (1, 1, 1, 1, 5)])
def test_slopes_after_a_product(slopes):
    check(lambda g, x: g.PRelu(g.MatMul(x, noise(6, 5)), noise(*slopes)), x=[2, 4, 2, 5, 6])
    check(lambda g, x, y: g.PRelu(g.MatMul(x, y), noise(*slopes)), x=[2, 4, 2, 5, 6], y=[2, 4, 2, 6, 5])


@pytest.mark.parametrize("op", ["Add", "Sub", "Mul"])
@pytest.mark.parametrize("shape", [(1, 8, 1, 1), (8, 1)])
def test_vector_that_is_as_long_as_a_products_rows(op, shape):
    check(
        lambda g, x: getattr(g, op)(g.MatMul(x, noise(5, 8)), noise(*shape)),
        x=[1, 8, "n" if len(shape) > 2 else 8, 5],
    )


@pytest.mark.parametrize("batch", [3, "n"])
@pytest.mark.parametrize("op", ["Sub", "Mul"])
def test_vector_after_an_activated_product_of_five_axes(op, batch):
    check(lambda g, x: getattr(g, op)(g.Sigmoid(g.MatMul(noise(2, 4), x)), noise(5)), x=[batch, 3, 2, 4, 5])


def test_product_with_a_vector_then_a_factor():
    check(lambda g, x: g.Mul(g.MatMul(x, noise(3)), noise(2, 1, 1)), x=[1, 2, 2, 4, 3])
    check(lambda g, x: g.Mul(g.MatMul(noise(4), x), noise(2, 1, 1)), x=[1, 2, 2, 4, 3])


def test_factor_that_adds_channels_some_ops_before_a_convolution():
    check(lambda g, x: g.ConvTranspose(g.Neg(g.Mul(x, noise(3, 1, 1))), noise(3, 4, 1, 1)), x=[1, 1, 5, "w"])


def test_factor_that_enlarges_a_norm():
    check(lambda g, x: g.Mul(g.Div(x, g.Sqrt(g.Add(g.ReduceMean(g.Mul(x, x), [1]), 0.5))), noise(3)), x=[1, 1])


VIEWS = {
    "unsqueeze": lambda g, x: g.Unsqueeze(x, [2]),
    "reshape": lambda g, x: g.Reshape(x, [1, -1]),
    "concat": lambda g, x: g.Concat(x, g.Neg(x), axis=1),
    "inner concat": lambda g, x: g.Softmax(g.Concat(x, g.Neg(x), axis=1)),
}
LAYERS = {
    "resize": lambda g, x: g.Resize(x, None, [1.0, 1, 2, 2]),
    "convolution": lambda g, x: g.Conv(x, noise(4, 2, 1, 1)),
    "transposed convolution": lambda g, x: g.ConvTranspose(x, noise(2, 4, 2, 2)),
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("layer", LAYERS)
def test_output_that_is_a_view_of_a_layers_input(view, layer):
    def both(g, x):
        shared = g.Relu(x)
        return LAYERS[layer](g, g.Transpose(shared, perm=(0, 3, 1, 2))), VIEWS[view](g, shared)

    check(both, x=[1, 6, 8, 2])


def test_input_as_an_output_while_its_size_changes(tmp_path):
    [path, _] = mo.save_model(build(lambda g, x: x, x=["n", 3]), tmp_path / "model.xml")
    model = openvino_core().compile_model(path, "CPU")
    for count in (3, 1, 5, 2):
        assert_close([model([x := noise(count, 3)])[0]], [x])


AFTER_ATTENTION = {
    "mish": lambda g, y, z: g.Mish(y),
    "mish of a sum": lambda g, y, z: g.Mish(g.Add(y, z)),
    "output and operand": lambda g, y, z: (y, g.Add(g.Relu(z), y)),
    "sum with two readers": lambda g, y, z: (total := g.Add(g.Relu(z), y), g.Neg(total)),
    "selection": lambda g, y, z: (y, g.Where(g.Less(z, 0), y, z)),
}


@pytest.mark.parametrize("finish", AFTER_ATTENTION)
@pytest.mark.parametrize("fused", [True, False])
def test_arithmetic_after_attention(finish, fused):
    def attention(g, q, k, v):
        return (
            g.Attention(q, k, v)[0] if fused else g.MatMul(g.Softmax(g.MatMul(q, g.Transpose(k, perm=(0, 1, 3, 2)))), v)
        )

    check(lambda g, q, k, v, z: AFTER_ATTENTION[finish](g, attention(g, q, k, v), z), **dict.fromkeys("qkvz", HEADS))


def test_scores_that_are_enlarged_within_attention():
    shapes = {"q": [2, 3, 2], "k": [2, 2, 1], "wide": [2, 1, 2]}
    check(lambda g, q, k, wide: g.MatMul(g.Mul(g.Softmax(g.MatMul(q, k)), wide), noise(2, 16)), **shapes)
    check(lambda g, q, k, wide: g.MatMul(g.Softmax(g.Add(g.MatMul(q, k), wide)), noise(2, 16)), **shapes)


@pytest.mark.parametrize(("queries", "values"), [((1, 3), (1, 2, 3)), ((4, 3), (5, 2, 3)), ((2, 4, 3), (3, 2, 2, 3))])
def test_values_with_more_axes_than_the_scores(queries, values):
    check(lambda g, q, k, v: g.MatMul(g.Softmax(g.Div(g.MatMul(q, k), 0.5)), v), q=queries, k=(3, 2), v=values)


AFTER_A_GROUP_NORM = {
    "residual": lambda g, y, x, z: g.Sub(y, x),
    "another input": lambda g, y, x, z: g.Add(g.Erf(z), y),
    "gated residual": lambda g, y, x, z: g.Add(g.Mul(g.Sigmoid(y), y), x),
}


@pytest.mark.parametrize("finish", AFTER_A_GROUP_NORM)
def test_arithmetic_after_a_group_norm(finish):
    def model(g, x, z):
        return AFTER_A_GROUP_NORM[finish](g, g.GroupNormalization(x, noise(8), noise(8), num_groups=4), x, z)

    check(model, x=[1, 8, 4, 4], z=[1, 8, 4, 4])


def test_mish_within_attention():
    check(lambda g, q, k, v: g.MatMul(g.Softmax(g.Mish(g.MatMul(q, k))), v), q=HEADS, k=[1, 2, 8, 6], v=HEADS)


@pytest.mark.parametrize(
    "other",
    [
        lambda g, x: g.RNN(x, noise(1, 3, 8), noise(1, 3, 3), hidden_size=3)[0],
        lambda g, x: g.RNN(x, noise(2, 3, 8), noise(2, 3, 3), hidden_size=3, direction="bidirectional")[0],
        lambda g, x: g.Relu(g.Transpose(x, perm=(1, 0, 2))),
    ],
)
def test_sequence_with_a_second_reader(other):
    check(lambda g, x: (g.GRU(x, noise(1, 9, 8), noise(1, 9, 3), hidden_size=3)[0], other(g, x)), x=[5, 2, 8])


def squeeze_and_excite(g, x):
    gate = g.Sigmoid(g.Conv(g.GlobalAveragePool(x), noise(2, 2, 1, 1), noise(2)))
    return g.Flatten(g.Mul(g.Mish(g.Conv(x, noise(2, 2, 1, 1))), gate))


def quantised_weights(g, x):
    weights = g.DequantizeLinear(np.ones((3, 2, 1, 1), np.int8), abs(noise(3)), np.int8([1, 2, 3]), axis=0)
    return g.Conv(x, weights)


def encoder(g, x):
    heads = g.Transpose(g.Reshape(g.Add(g.MatMul(x, noise(16, 16)), noise(16)), [1, 6, 2, 8]), perm=(0, 2, 1, 3))
    merged = g.Reshape(g.Transpose(g.Attention(heads, heads, heads)[0], perm=(0, 2, 1, 3)), [1, 6, 16])
    return g.LayerNormalization(g.Add(g.MatMul(merged, noise(16, 16)), x), noise(16))


def stacked_recurrence(g, x):
    for _ in range(2):
        x = g.Squeeze(g.LSTM(x, noise(1, 32, 8), noise(1, 32, 8), hidden_size=8)[0], [1])
    return x


@pytest.mark.parametrize(
    ("block", "shape"),
    [(squeeze_and_excite, HEADS), (quantised_weights, HEADS), (encoder, [1, 6, 16]), (stacked_recurrence, [5, 2, 8])],
)
def test_ordinary_blocks_get_no_copy(block, shape, tmp_path):
    [path, _] = mo.save_model(build(block, x=shape), tmp_path / "model.xml")
    assert 'type="Maximum"' not in path.read_text()


@pytest.mark.parametrize("op", ["Add", "Mul", "Max"])
def test_number_of_a_higher_rank_behind_a_transpose(op):
    check(lambda g, x: getattr(g, op)(g.Transpose(x, perm=[0, 2, 1]), noise(1, 1, 1, 1, 1)), x=[1, 3, 5])


@pytest.mark.parametrize(("new", "reduced"), [(2, [0]), (3, [1]), (3, [0, 2])])
def test_reduction_that_keeps_axes_before_a_new_one(new, reduced):
    check(lambda g, x: g.ReduceMean(g.Relu(g.Unsqueeze(x, [new])), reduced), x=[2, 3, 4])


@pytest.mark.parametrize(("order", "axis"), [((1, 0), 1), ((1, 1), 1), ((0, 1), 2), ((1, None), 1)])
@pytest.mark.parametrize("by_slices", [False, True])
def test_convolved_parts_that_are_no_grouped_convolution(order, axis, by_slices):
    def model(g, x):
        parts = [g.Slice(x, [i], [i + 8], [1]) for i in (0, 8)] if by_slices else g.Split(x, [8, 8], axis=1)
        weights, constant = noise(2, 4, 8, 1, 1), noise(1, 4, 5, 5)
        return g.Concat(*(constant if i is None else g.Conv(parts[i], w) for i, w in zip(order, weights)), axis=axis)

    check(model, x=[1, 16, 5, 5])


@pytest.mark.parametrize(("width", "kernel", "stride", "after"), [(2, 3, 3, 2), (1, 3, 2, 1), (3, 2, 3, 0)])
@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.parametrize("rows", [1, 3])
def test_strided_window_that_fits_one_channel_once(width, kernel, stride, after, is_dynamic, rows):
    def model(g, x):
        return g.Conv(x, noise(8, 1, rows, kernel), strides=[1, stride], pads=[rows // 2, 1, rows // 2, after])

    graph, x = build(model, x=[2, 1, 5, "w" if is_dynamic else width]), noise(2, 1, 5, width)
    assert_close(run_as(".xml", graph, [x]), evaluate(graph, x))


@pytest.mark.parametrize("axis", [0, 1])
def test_elements_gathered_from_a_slice(axis):
    indices = np.array([[-1, 0, 1], [1, -2, 0]])
    check(lambda g, x: g.GatherElements(g.Slice(x, [0], [2], [0]), indices, axis=axis), x=[4, 3])


def test_convolution_by_quantised_weights_that_are_fed():
    def model(g, x, w):
        return g.Conv(x, g.DequantizeLinear(w, np.float32(0.5), np.uint8(3)))

    graph, inputs = (
        build(model, x=[1, 1, 3, 3], w=tensor([1, 1, 1, 1], np.uint8)),
        [noise(1, 1, 3, 3), np.uint8([[[[9]]]])],
    )
    assert_close(run_as(".xml", graph, inputs), evaluate(graph, *inputs))


def test_transpose_of_a_tensor_that_is_also_reshaped():
    def model(g, x, y):
        shared = g.Gather(x, [0, 2, 1], axis=2)
        convolved = g.Conv(g.Transpose(shared, perm=[0, 4, 1, 2, 3]), noise(2, 3, 3, 3, 1), strides=[2, 1, 2])
        return convolved, g.Div(g.MatMul(y, g.Reshape(shared, [2, 3, 3, 3, 1])), 0.75)

    check(model, x=[2, 3, 3, 1, 3], y=[2, 3, 3, 1, 3])


def test_group_norm_of_bytes_beside_them():
    def model(g, x):
        real = g.cast(x, np.float32)
        return g.Add(g.GroupNormalization(real, noise(4), noise(4), num_groups=2), real)

    check(model, x=tensor([8, 4, 1, 5], np.uint8))


@pytest.mark.parametrize(("old", "new"), [([2, 1], [1, 1, 2]), ([2, 3, 1], [1, 2, 1, 3]), ([2, 6], [1, 2, 2, 3])])
@pytest.mark.parametrize("keepdims", [0, 1])
def test_reduction_of_a_reshape_that_resembles_an_unsqueeze(old, new, keepdims):
    check(lambda g, x: g.ReduceMax(g.Reshape(g.Tanh(x), new), [-1], keepdims=keepdims), x=old)


def test_reshapes_around_a_transpose_with_a_dynamic_axis_1():
    def model(g, x):
        return g.Reshape(g.Transpose(g.Reshape(g.Tanh(x), [2, -1, 2, 3]), perm=(0, 3, 1, 2)), [-1, 2])

    check(model, x=["n", 2, 2, 3])


@pytest.mark.parametrize("size", [(1, 5), (1, 1), (2, 2)])
def test_sum_with_a_dynamic_convolution_of_one_channel(size):
    def model(g, x):
        return g.Add(g.Conv(g.Tanh(x), noise(1, 1, 3, 3), auto_pad="SAME_UPPER"), x)

    graph, image = build(model, x=[1, 1, "height", "width"]), noise(1, 1, *size)
    assert_close(run_as(".xml", graph, [image]), evaluate(graph, image))


@pytest.mark.parametrize("shape", [[1, 1, 8, 6], [2, 1, 4, 4], [2, 3, 2, 2], ["n", 1, 4, 4]])
@pytest.mark.parametrize("repeat", [lambda g, x: g.Expand(x, [1, 3, 1, 2]), lambda g, x: g.Concat(x, x, axis=1)])
def test_one_channel_is_repeated_beside_another_reader(shape, repeat):
    def model(g, x):
        pooled = g.MaxPool(x, kernel_shape=(2, shape[3] - 1))
        return repeat(g, pooled), g.Add(pooled, 1)

    check(model, x=shape)


REPEATS_OF_A_PLACE = {
    "tile": lambda g, x: g.Tile(x, [1, 2, 2]),
    "expand": lambda g, x: g.Expand(x, [1, 1, 3]),
    "concat": lambda g, x: g.Concat(x, x, axis=2),
    "gather": lambda g, x: g.Gather(x, [0, 0, 0], axis=2),
}


@pytest.mark.parametrize("batch", [2, "n"])
@pytest.mark.parametrize("repeat", REPEATS_OF_A_PLACE)
def test_one_place_of_a_sequence_is_repeated_beside_another_reader(repeat, batch):
    def model(g, x):
        pooled = g.AveragePool(g.Conv(x, noise(8, 3, 1)), kernel_shape=[1], strides=[3])
        return REPEATS_OF_A_PLACE[repeat](g, pooled), pooled

    check(model, x=[batch, 3, 1])


def test_one_convolved_channel_is_copied_before_it_is_repeated():
    """Without the copy, whether it goes wrong varies from one compilation to the next."""
    graph = build(lambda g, x: g.Expand(g.ConvTranspose(x, noise(2, 1, 3, 2)), [2, 3, 1, 1]), x=[1, 2, 1, 3])
    assert openvino_kernels(graph).keys() & {"Subgraph", "Eltwise"}
    assert_close(run_as(".xml", graph, inputs := random_inputs(graph)), evaluate(graph, *inputs))


def test_tensor_that_is_stacked_and_convolved():
    def model(g, x):
        return g.Conv(g.Transpose(x, perm=(0, 3, 1, 2)), noise(16, 3, 1, 3)), g.Concat(x, x, axis=0)

    check(model, x=[1, 1, 8, 3])


@pytest.mark.parametrize("channels", [1, 2])
def test_transposed_image_is_split_and_convolved(channels):
    def model(g, x):
        image = g.Transpose(g.MatMul(x, noise(8, 8)), perm=(0, 3, 1, 2))
        return g.Conv(g.Reshape(image, [2, channels, -1, 4, 6]), noise(8, channels, 2, 2, 2))

    check(model, x=[2, 4, 6, 8])


@pytest.mark.parametrize(("shape", "merged"), [([2, 2, 5, 4], [0, 5, 12]), ([2, 2, 5, 4, 6], [0, 5, 24, 3])])
def test_channels_are_put_last_twice(shape, merged):
    def channels_last(g, x):
        return g.Transpose(x, perm=(0, *range(2, x.rank), 1))

    def model(g, x):
        image = channels_last(g, g.Conv(x, noise(3, 2, *[1] * (x.rank - 2))))
        return channels_last(g, g.Reshape(image, merged))

    check(model, x=shape)


@pytest.mark.parametrize(("op", "indices"), [("ScatterElements", np.zeros((1, 2, 3), np.int64)), ("ScatterND", [[1]])])
def test_scattered_tensor_is_also_transposed(op, indices):
    def model(g, x):
        shared = g.Relu(x)
        y = g.Conv(g.Transpose(shared, perm=(0, 2, 1)), noise(4, 3, 1))
        return y, getattr(g, op)(shared, indices, g.Mul(g.ReduceMax(y), noise(1, 2, 3)))

    check(model, x=[8, 2, 3])


NOT_INCREASING = {
    "Abs": lambda g, x: g.Abs(x),
    "Gelu": lambda g, x: g.Gelu(x),
    "SiLU": lambda g, x: g.Mul(x, g.Sigmoid(x)),
    "negative slope": lambda g, x: g.LeakyRelu(x, alpha=-0.5),
    "behind a view": lambda g, x: g.HardSwish(g.Flatten(x)),
    "behind a Relu": lambda g, x: g.Cos(g.Relu(x)),
}
POOLS = {
    "window": lambda g, x: g.MaxPool(x, kernel_shape=(2, 2)),
    "dilated": lambda g, x: g.MaxPool(x, kernel_shape=(2, 2), dilations=(2, 2)),
    "indices unread": lambda g, x: g.MaxPoolWithIndices(x, kernel_shape=(2, 2))[0],
}


@pytest.mark.parametrize("activation", NOT_INCREASING)
@pytest.mark.parametrize("pool", POOLS)
def test_activation_stays_behind_a_max_pool(pool, activation):
    def model(g, x):
        return NOT_INCREASING[activation](g, POOLS[pool](g, g.Conv(x, noise(4, 3, 1, 1), noise(4))))

    check(model, x=[1, 3, 8, 8])


def test_single_pixel_of_a_transposed_convolution_is_padded():
    def model(g, x):
        return g.Pad(g.ConvTranspose(x, noise(1, 1, 1, 1)), [0, 0, 0, 0, 0, 0, 1, 2])

    graph, pixels = build(model, x=["n", 1, "h", "w"]), noise(2, 1, 1, 1)
    assert_close(run_as(".xml", graph, [pixels]), evaluate(graph, pixels))


@pytest.mark.parametrize("rows", [1, 8, 9])
def test_small_perceptron_is_added_to_a_computed_tensor(rows):
    def model(g, x):
        hidden = g.Relu(g.Add(g.MatMul(x, noise(3, 4)), noise(4)))
        return g.Add(g.Add(g.MatMul(hidden, noise(4, 3)), noise(3)), g.Tanh(x))

    check(model, x=[rows, 3])


@pytest.mark.parametrize("op", ["Add", "Mul"])
def test_vector_along_a_dynamic_axis_of_a_product(op):
    graph = build(lambda g, x: getattr(g, op)(g.MatMul(x, g.Transpose(x)), noise(2)), x=["n", 3])
    assert_close(run_as(".xml", graph, [noise(2, 3)]), evaluate(graph, noise(2, 3)))


@pytest.mark.parametrize("length", [6, "n"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_joined_vector_keeps_its_signs(length, is_nested):
    def model(g, x, y):
        joined = g.Concat(x, y, axis=0)
        return g.Tanh(joined), g.Abs(g.Concat(joined, x, axis=0) if is_nested else joined)

    check(model, x=[length], y=[length])


@pytest.mark.parametrize("dtype", [np.int64, np.int32, np.int8])
@pytest.mark.parametrize("between", ["Identity", "Relu", "Softmax"])
def test_products_are_truncated_to_integers(between, dtype):
    def model(g, x):
        return g.cast(g.MatMul(getattr(g, between)(g.MatMul(x, noise(3, 3))), 4 * noise(3, 16)), dtype)

    check(model, x=[3, 3])


def test_attention_is_truncated_to_integers():
    def model(g, q, k, v):
        return g.cast(g.MatMul(g.Softmax(g.MatMul(q, k)), v), np.int32)

    check(model, q=[1, 2, 4, 8], k=[1, 2, 8, 4], v=[1, 2, 4, 8])


def test_two_copies_of_one_tensor_stay_apart():
    def model(g, x):
        convolved = g.Conv(g.Transpose(x, perm=(0, 3, 1, 2)), noise(2, 1, 1, 1), group=2)
        halved = g.Div(g.Transpose(convolved, perm=(0, 2, 3, 1)), np.full((1,) * 5, 0.5, np.float32))
        return g.Clip(halved, -0.5, 0.75), g.Floor(g.Div(x, noise(1, 1, 1, 2)))

    check(model, x=[1, 1, 4, 2])


def test_output_and_its_cast_keep_their_types():
    def model(g, x):
        rest = g.Mod(x, [[3, 2, 2]], fmod=1)
        return rest, g.cast(rest, np.int32)

    check(model, x=tensor([1, 3], np.int64))


WIDE = {
    "unary": lambda g, x: g.Abs(x),
    "broadcast": lambda g, x: g.Abs(g.Add(g.ReduceSum(x, [0, -1]), g.ReduceSum(x, [1]))),
    "choice": lambda g, x: g.Abs(g.Where(g.Less(x, noise(4)), 0.5, x)),
    "behind a reshape": lambda g, x: g.Abs(g.Reshape(x, [2, -1])),
}


@pytest.mark.parametrize("wide", WIDE)
@pytest.mark.parametrize("is_first", [False, True])
def test_same_op_on_seven_axes_and_on_fewer(wide, is_first):
    def model(g, x, y):
        return (WIDE[wide](g, x), g.Abs(y))[:: 1 if is_first else -1]

    check(model, x=[2, 2, 3, "n", 2, 2, 4], y=[2, "m", 3, 4])


@pytest.mark.parametrize("wide", [lambda g, x: g.Expand(x, [2, 1]), lambda g, x: g.Less(x, noise(2, 1))])
@pytest.mark.parametrize("is_first", [False, True])
def test_broadcast_on_seven_axes_and_on_fewer(wide, is_first):
    def model(g, x, y):
        return (wide(g, x), g.Expand(y, [2, 1]))[:: 1 if is_first else -1]

    check(model, x=[2, 2, 3, "n", 2, 1, 4], y=[2, "m", 1, 4])


def test_remainder_of_six_axes():
    check(lambda g, x: g.Mod(x, noise(4), fmod=1), x=[2, 1, "n", 2, 2, 4])


@pytest.mark.parametrize("layer", ["GRU", "LSTM"])
def test_steps_from_a_kernel_that_also_gives_a_single_step(layer):
    def model(g, x):
        step, gates = g.Tanh(x), {"GRU": 3, "LSTM": 4}[layer]
        steps = g.Mul(step, noise(1, 2, 8))
        return step, getattr(g, layer)(steps, noise(1, gates, 8), noise(1, gates, 1), hidden_size=1, layout=1)[0]

    check(model, x=[1, 1, 8])


@pytest.mark.parametrize("group", [1, 2])
@pytest.mark.parametrize("stride", [1, 2])
def test_pad_then_a_transposed_convolution_that_crops(group, stride):
    def model(g, x):
        padded = g.Pad(x, [0, 0, 1, 0, 0, 0, 0, 1])
        return g.ConvTranspose(padded, noise(4, 2, 3, 3), group=group, strides=[stride] * 2, pads=[1] * 4)

    check(model, x=[1, 4, 3, 5])


NEARLY_NORMS = {
    "softmax": lambda g, x: g.Div(g.Exp(x), g.ReduceSum(g.Exp(x), [1], keepdims=0)),
    "unit length": lambda g, x: g.Div(x, g.Sqrt(g.Add(g.ReduceSum(g.Pow(x, 2.0), [1], keepdims=0), 0.1))),
    "rms": lambda g, x: g.Mul(
        g.Mul(x, g.Pow(g.Sqrt(g.Add(g.ReduceMean(g.Pow(x, 2.0), [-1], keepdims=0), 0.1)), -1.0)), noise(3)
    ),
}


@pytest.mark.parametrize("norm", NEARLY_NORMS)
def test_norm_whose_reduction_drops_its_axis(norm):
    check(NEARLY_NORMS[norm], x=[3, 3, 3])


def test_swish_with_a_slope_per_channel():
    check(lambda g, x: g.Div(x, g.Add(g.Exp(g.Neg(g.Mul(x, noise(3, 1, 1)))), 1.0)), x=[2, 3, 4, 5])


@pytest.mark.parametrize(("first", "second", "bound"), [("Max", "Min", -2.0), ("Min", "Max", 2.0)])
def test_clamp_whose_first_bound_adds_axes(first, second, bound):
    check(lambda g, x: getattr(g, second)(getattr(g, first)(x, np.float32([[[bound]]])), 0.3), x=[4, 5])


@pytest.mark.parametrize("is_fused", [False, True])
def test_queries_that_are_computed_from_the_keys(is_fused):
    def model(g, x, v):
        centred = g.Sub(x, noise(1, 3, 1, 4))
        keys = g.Abs(g.Add(centred, noise(1, 3, 1, 4, seed=1)))
        q, k = (g.Transpose(each, perm=(0, 2, 3, 1)) for each in (g.Add(centred, keys), keys))
        if is_fused:
            return g.Attention(q, k, v)[0], g.CumSum(centred, 1)
        return g.MatMul(g.Softmax(g.Mul(g.MatMul(q, g.Transpose(k, perm=(0, 1, 3, 2))), 0.3)), v), g.CumSum(centred, 1)

    check(model, x=[1, 3, 1, 4], v=[1, 1, 4, 3])


@pytest.mark.parametrize("op", ["Add", "Sub"])
def test_two_sums_between_reshapes_of_a_product(op):
    def model(g, x):
        shifted = g.Add(g.Squeeze(g.MatMul(noise(1, 5), x), [2]), noise(1, 3))
        return g.Less(getattr(g, op)(g.Reshape(shifted, [1, 1, 1, 3]), 0.25), 0.0)

    check(model, x=[1, 1, 5, 3])


@pytest.mark.parametrize(("kernel", "pads"), [((1, 1), [1, 2, 1, 0]), ((3, 2), [3, 1, 2, 3])])
@pytest.mark.parametrize("is_separate", [False, True])
def test_single_filter_over_nothing_but_padding(kernel, pads, is_separate):
    def model(g, x):
        if is_separate:
            return g.Conv(g.Pad(x, pads, None, [2, 3]), noise(1, 1, *kernel))
        return g.Conv(x, noise(1, 1, *kernel), pads=pads)

    check(model, x=[3, 1, 2, 2])


@pytest.mark.parametrize("op", ["ReduceMax", "ReduceMin"])
def test_two_joined_parts_are_copied_before_their_extreme_is_taken(op):
    """Without the copy, OpenVINO 2023.3 fails to compile it."""
    graph = build(lambda g, x, y: getattr(g, op)(g.Concat(x, y, axis=1), [1], keepdims=0), x=[1, 2], y=[1, 2])
    assert openvino_kernels(graph).keys() & {"Subgraph", "Eltwise"}
    assert_close(run_as(".xml", graph, inputs := random_inputs(graph)), evaluate(graph, *inputs))
