"""Small graphs that OpenVINO's CPU runtime gets wrong when they are written as they stand."""

import numpy as np
import pytest
from onnx import numpy_helper

from mo.testing import build, evaluate, random_inputs, tensor
from mo.utils.error import Unsupported
from tests.support.arrays import noise
from tests.support.onnx_models import Weight, check_op
from tests.support.onnx_text import check_runs, parse
from tests.support.runtimes import assert_close, assert_computes, run_as


@pytest.mark.parametrize("round", [lambda g, x: g.Floor(x), lambda g, x: g.cast(g.cast(x, np.int32), np.float32)])
def test_exact_quotient_is_not_rounded_down(round):
    whole = np.arange(1, 500, dtype=np.float32)
    assert_computes(build(lambda g, x: round(g, g.Div(x, 41)), x=whole.shape), [whole * 41], [whole])


def test_maximum_of_a_fully_masked_row_is_infinite():
    graph = build(lambda g, x: g.IsInf(g.ReduceMax(x, [1], keepdims=0)), x=[3, 2])
    rows = np.array([[-np.inf, -np.inf], [-np.inf, np.finfo(np.float32).min], [-np.inf, 1]], np.float32)
    assert_computes(graph, [rows], [[True, False, False]])


def test_range_that_ends_before_it_starts_is_empty():
    graph = build(lambda g, x: g.Range(5, g.Gather(g.Shape(x), 0), 1), x=["n"])
    assert_computes(graph, [np.zeros(2, np.float32)], [np.arange(5, 2)])


def test_crop_beyond_the_axis():
    graph = build(lambda g, x, pads: g.Pad(x, pads, -1), x=[3], pads=tensor([2], np.int64))
    assert_computes(graph, [np.ones(3, np.float32), np.array([-4, 2])], [np.float32([-1])])


def test_pad_with_a_run_time_value():
    check_op("Pad", np.ones((2, 3), np.int32), Weight([0, 1, 2, 2]), np.int32(-3), dynamic=[1])


def test_slice_of_run_time_axes():
    check_op("Slice", np.arange(5, dtype=np.float32), Weight([0]), Weight([2**63 - 1]), np.array([0]), Weight([3]))


@pytest.mark.parametrize("op", ["Add", "Mul", "Div", "Mod", "BitwiseAnd"])
def test_arithmetic_beyond_32_bits_is_refused(op):
    graph = build(lambda g, x: getattr(g, op)(x, 2654435761), x=tensor([3], np.int64))
    with pytest.raises(Unsupported, match="32 bits"):
        run_as(".xml", graph, [np.arange(3)])


@pytest.mark.parametrize("op", ["IsNaN", "IsInf"])
@pytest.mark.parametrize("half", [False, True])
def test_replacing_special_values_keeps_the_others(op, half):
    graph = build(lambda g, x: g.Where(getattr(g, op)(y := g.Mul(x, 2)), 7, y), x=[4])
    x = np.float32([1, np.nan, -np.inf, 1e38])
    want = np.where({"IsNaN": np.isnan, "IsInf": np.isinf}[op](x), 7, x * 2)
    assert_close(run_as(".xml", graph, [x], compress_to_fp16=half), [want])


def test_tile_with_run_time_counts():
    check_op("Tile", np.arange(120, dtype=np.float32).reshape(2, 3, 4, 5), np.array([1, 2, 2, 2]))


@pytest.mark.parametrize("repeats", [[1, 2, 1, 2], [2, 3, 1, 3]])
def test_tile_of_a_single_channel_with_dynamic_sizes(repeats):
    check_op("Tile", np.arange(24, dtype=np.float32).reshape(2, 1, 3, 4), Weight(repeats), dynamic=[0, 3])


@pytest.mark.parametrize("op", ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"])
def test_reduction_of_large_integers(op):
    x = np.random.default_rng(0).integers(-(2**27), 2**27, (3, 2, 4))
    check_op(op, x, Weight([0, -1]), keepdims=0, dynamic=[0])


def test_unsigned_constant_with_its_top_bit_set():
    check_op("Mul", np.arange(5, dtype=np.uint32), Weight(2654435761, np.uint32))


def test_truth_of_one_output_among_several():
    graph = build(lambda g, x: g.cast(g.Split(x, [1, 2])[1], bool), x=[3])
    assert_computes(graph, [np.float32([1, 0, 2])], [[False, True]])


@pytest.mark.parametrize("op", ["ReduceSum", "ReduceProd", "ReduceMean", "ReduceMax", "ReduceL1"])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_arithmetic_after_an_integer_reduction(op, axis):
    def count(g, x):
        return g.Sub(getattr(g, op)(g.cast(g.Greater(x, -1), np.int64), [axis]), 1)

    graph = build(count, x=[2, 3, 3])
    assert_computes(graph, inputs := random_inputs(graph), evaluate(graph, *inputs))


@pytest.mark.parametrize("divisor", np.float32([41, 5 / 255, -0.3, np.inf]))
def test_ties_after_a_run_time_divisor(divisor):
    x = np.arange(200, dtype=np.float32) / 2 * min(divisor, 1e3)
    graph = build(lambda g, a, b: g.Round(g.Div(a, b)), a=[200], b=[])
    assert_computes(graph, [x, divisor], [(x / divisor).round()])


def test_small_loss():
    graph = build(lambda g, x: g.GatherElements(g.LogSoftmax(x), [[0], [1]], axis=1), x=[2, 3])
    [got] = run_as(".xml", graph, [np.float32([[0, -18, -18], [5, 5, -np.inf]])])
    np.testing.assert_allclose(got, [[-2 * np.exp(-18)], [-np.log(2)]], rtol=1e-5)


@pytest.mark.parametrize(
    "finish",
    [
        lambda g, x, factor: g.ConvTranspose(g.Mul(x, factor), np.ones((2, 2, 1, 1), np.float32)),
        lambda g, x, factor: g.Conv(g.Mul(x, factor), np.ones((2, 1, 1, 1), np.float32), group=2),
        lambda g, x, factor: g.Sub(g.Relu(x), g.Mul(factor, g.Relu(g.Neg(x)))),
    ],
)
def test_factor_that_adds_channels(finish):
    graph = build(lambda g, x: finish(g, x, np.float32([2, -3]).reshape(1, 2, 1, 1)), x=["n", 1, 3, 4])
    inputs = random_inputs(graph)
    assert_close(run_as(".xml", graph, inputs), evaluate(graph, *inputs))


@pytest.mark.parametrize("shape", ["n, 3, h, w", "n, 3, 32, 32", "1, 3, h, 32"])
def test_dynamic_outputs_of_a_branch_outlive_the_sizing_of_later_layers(shape):
    model = parse(f"""m (float[{shape}] x, bool c) => (y, z) {{
        a, b = If<
            then_branch = t () => (p, q) {{ p = Relu(x) q = Neg(x) }},
            else_branch = e () => (r, s) {{ r = Tanh(x) s = Abs(x) }}>(c)
        wide = Conv(a, first) y = Conv(wide, second) other = Conv(b, first) z = Conv(other, second) }}""")
    weights = {"first": noise(4, 3, 3, 3), "second": noise(4, 4, 3, 3)}
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    check_runs(model, [noise(1, 3, 32, 32), True], [noise(1, 3, 32, 32), False])


def test_loop_that_reads_its_constant_condition():
    model = parse("""m (float[2] x) => (y) <int64 trips = {9}, bool start = {1}, int64 last = {2}> {
        y = Loop<body = b (int64 i, bool c, float[2] v) => (again, next) {
            early = Less(i, last) again = And(c, early) next = Tanh(v) }>(trips, start, x) }""")
    check_runs(model, [noise(2)])


def test_tile_of_a_size_that_the_runtime_takes_as_dynamic():
    graph = build(
        lambda g, x: g.Tile(g.Pad(g.Slice(x, [0], [1], [2]), [0, 2], None, [2]), [1, 2, 2, 1]), x=[2, 1, "n", 4]
    )
    assert_computes(graph, inputs := random_inputs(graph), evaluate(graph, *inputs))


@pytest.mark.parametrize("indices", [[0], [0, -1, 0], [[0, 0], [0, 0]]])
def test_gather_from_a_new_axis(indices):
    graph = build(lambda g, x: g.Gather(g.Unsqueeze(x, [1]), indices, axis=1), x=["n", 3, "w"])
    assert_computes(graph, inputs := random_inputs(graph), evaluate(graph, *inputs))


@pytest.mark.parametrize("indices", [[[3, 1], [0, 2]], [[3, 2, 1, 0]], [[3], [2], [1], [0]]])
def test_channels_gathered_by_a_table_and_convolved(indices):
    def convolve(g, x):
        return g.Conv(g.Sub(g.Gather(x, indices, axis=1), noise(4)), noise(2, len(indices), 1, 1, 1))

    graph = build(convolve, x=[2, 4, 3, 4])
    assert_computes(graph, inputs := random_inputs(graph), evaluate(graph, *inputs))


@pytest.mark.parametrize("pads", [(), (1, 0, 0, 2)])
def test_strided_pointwise_convolution_after_a_split(pads):
    def convolve(g, x):
        return g.Conv(g.Relu(g.Split(x, axis=1, num_outputs=2)[1]), noise(2, 3, 1, 1), strides=(2, 3), pads=pads)

    graph = build(convolve, x=[1, 6, 5, 4])
    assert_computes(graph, inputs := random_inputs(graph), evaluate(graph, *inputs))


@pytest.mark.parametrize(
    "bounds", [(1, 2**31 - 1, 1), (-2, -(2**31), -1), (1, 2**62, 1), (-1, -(2**63), -2), (1, -(2**31), -1)]
)
def test_doubled_size_of_an_open_slice(bounds):
    def enlarge(g, x):
        y = g.Slice(x, bounds[:1], bounds[1:2], [2], bounds[2:])
        sizes = g.Mul(g.cast(g.Shape(y, start=2), np.int32), 2)
        return g.Resize(y, None, None, g.cast(sizes, np.int64), axes=(2, 3), mode="linear")

    graph = build(enlarge, x=[1, 2, "h", 4])
    assert_computes(graph, inputs := random_inputs(graph), evaluate(graph, *inputs))


@pytest.mark.parametrize("order", [[1, 2, 0], [2, 1, 0], [0, 2, -1]])
@pytest.mark.parametrize("by", ["Gather", "Split", "Slice"])
def test_channels_that_are_reordered_before_a_convolution(order, by):
    def convolve(g, x):
        parts = (
            g.Split(x, axis=1, num_outputs=3) if by == "Split" else [g.Slice(x, [i], [i + 1], [1]) for i in range(3)]
        )
        reordered = g.Gather(x, order, axis=1) if by == "Gather" else g.Concat(*(parts[i] for i in order), axis=1)
        return g.Conv(g.Add(reordered, noise(3, 1, 1)), noise(4, 3, 3, 3))

    graph = build(convolve, x=[2, 3, 5, 5])
    assert_computes(graph, inputs := random_inputs(graph), evaluate(graph, *inputs))


def test_broadcast_that_only_adds_an_axis():
    graph = build(lambda g, x: g.Conv(g.Expand(x, [1, 1, 1, 1]), noise(3, 1, 1, 1)), x=[1, "h", 2])
    assert_computes(graph, inputs := random_inputs(graph), evaluate(graph, *inputs))


@pytest.mark.parametrize(
    "padded",
    [
        lambda g, x, w, **window: g.Conv(x, w, pads=(1, 0, 1, 2), **window),
        lambda g, x, w, **window: g.Conv(g.Pad(x, [1, 0, 1, 2], None, [2, 3]), w, **window),
        lambda g, x, w, **window: g.Conv(g.Relu(g.Conv(x, w, pads=(1, 0, 1, 2))), w, **window),
    ],
)
def test_strided_pointwise_convolution_with_padding(padded):
    graph = build(lambda g, x: padded(g, g.Relu(x), noise(3, 3, 1, 1), strides=(2, 2)), x=[1, 3, 4, 5])
    assert_computes(graph, inputs := random_inputs(graph), evaluate(graph, *inputs))


@pytest.mark.parametrize("size", [2, "n"])
def test_fill_beyond_32_bits_is_refused(size):
    graph = build(lambda g, x: g.Expand(2**40, g.Shape(x)), x=[size])
    with pytest.raises(Unsupported, match="more than the 32 bits"):
        run_as(".xml", graph, [noise(2)])


@pytest.mark.parametrize("batch", [1, 2])
def test_recurrent_layer_behind_padding_that_hides_the_batch_size(batch):
    def model(g, x):
        pooled = g.AveragePool(x, kernel_shape=(3,), strides=(2,), auto_pad="SAME_UPPER", count_include_pad=1)
        return g.GRU(g.Transpose(pooled, perm=(2, 0, 1)), noise(1, 6, 3), noise(1, 6, 2))

    graph = build(model, x=[batch, 3, "n"])
    assert_computes(graph, inputs := random_inputs(graph), evaluate(graph, *inputs))


@pytest.mark.parametrize(("start", "end", "step"), [(-2, 2, 1), (-5, 3, 2), (-4, 1, 1), (3, -4, -2), (-5, -5, -1)])
@pytest.mark.parametrize("added", [0, 1, 3])
def test_slice_that_gets_shorter_as_its_axis_grows(start, end, step, added):
    graph = build(lambda g, x: g.Slice(g.Pad(x, [0, added, 0, 0]), [start], [end], [1], [step]), x=[2, "n"])
    for length in 1, 2, 4, 7:
        assert_computes(graph, [x := noise(2, length)], evaluate(graph, x))


@pytest.mark.parametrize("shape", [[2, 3, 4], [2, 3, 4, 5], [1, 2, 3, 4, 5]])
def test_linear_resize_of_what_only_the_runtime_folds(shape):
    def model(g, x):
        constant = g.Add(g.Trilu(x, 99), noise(shape[-1]))
        return g.Resize(constant, None, None, [7], axes=[-1], mode="linear")

    graph = build(model, x=shape)
    assert_close(run_as(".xml", graph, [noise(*shape)]), evaluate(graph, noise(*shape)))
