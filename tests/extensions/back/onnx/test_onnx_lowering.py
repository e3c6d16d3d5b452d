import numpy as np
import pytest

import mo
from mo.testing import build, evaluate, tensor
from tests.support.arrays import noise
from tests.support.onnx_models import convert
from tests.support.onnx_text import parse, written
from tests.support.runtimes import assert_close, run_onnx


def check(graph, *inputs, opset=17):
    model = written(graph, opset=opset)
    assert_close(run_onnx(model, inputs), evaluate(graph, *inputs))
    return [node.op_type for node in model.graph.node]


OPS = {
    "shape": lambda g, x: g.Shape(x, start=1, end=-1),
    "uneven split": lambda g, x: g.Split(x, axis=-1, num_outputs=3),
    "pad axes": lambda g, x: g.Pad(x, [1, 2, 0, 3], 0.5, [-1, 1]),
    "pad axes after a transpose": lambda g, x: g.Transpose(g.Pad(g.Transpose(x), [0, 1], None, [-1])),
    "mean of scattered": lambda g, x: g.ScatterND(x, [[0], [0]], g.Neg(x), reduction="mean"),
    "any of nothing": lambda g, x: g.ReduceMax(g.Slice(g.Less(x, 0), [0], [0]), [0]),
    "log1p of doubles": lambda g, x: g.Log1p(g.Pow(g.cast(x, np.float64), 20)),
    "space to depth": lambda g, x: g.SpaceToDepth(g.Pad(x, [0, 1], None, [2]), blocksize=2, mode="CRD"),
    "linear resize after an unusual transpose": lambda g, x: g.Transpose(
        g.Resize(g.Transpose(x, perm=(0, 2, 3, 1)), None, [1, 1, 0.5, 2], mode="linear"), perm=(0, 3, 1, 2)
    ),
    "einsum that broadcasts": lambda g, x: g.Einsum(g.ReduceSum(x, [3]), x, equation="abcd,abcd->ad"),
    "linear resize of one transposed plane": lambda g, x: g.Resize(
        g.Transpose(g.Reshape(g.Sin(x), [1, -1, 1, 4]), perm=(0, 2, 3, 1)), None, [1, 1, 0.5, 2], mode="linear"
    ),
    "factor that enlarges a norm": lambda g, x: g.Mul(
        g.Div(y := g.ReduceMax(x, [3]), g.Sqrt(g.Add(g.ReduceMean(g.Pow(y, 2.0), [-1]), 0.5))), noise(3)
    ),
    "swish": lambda g, x: g.Swish(x),
    "cubic shrinking of channels-last": lambda g, x: (
        g.Transpose(
            g.Resize(g.Abs(g.Transpose(x, perm=(0, 3, 1, 2))), None, None, [2, 8, 2, 7], mode="cubic"),
            perm=(0, 2, 3, 1),
        )
        if x.type.is_static
        else g.Transpose(
            g.Resize(g.Transpose(x, perm=(0, 3, 1, 2)), None, [1.0, 1.0, 0.5, 2.0], mode="cubic"), perm=(0, 2, 3, 1)
        )
    ),
    "one hot": lambda g, x: [
        g.OneHot(g.cast(x, np.int32), 3, np.array([2, 5], dtype)) for dtype in (np.int32, np.float32, np.float64)
    ],
    "past that is not handed on": lambda g, x: g.Attention(x, x, x, None, g.Neg(x), g.Abs(x))[0],
    "reduce": lambda g, x: g.ReduceMean(x, [-1, 1], keepdims=0),
    "reduce all": lambda g, x: g.ReduceMax(x),
    "reduce none": lambda g, x: g.ReduceMin(x, [], noop_with_empty_axes=1),
    "reduce some": lambda g, x: g.ReduceL2(x, [2], noop_with_empty_axes=1),
    "resize scales": lambda g, x: g.Resize(x, None, [2.0, 3.0], axes=[3, 2], mode="linear"),
    "resize sizes": lambda g, x: g.Resize(x, None, None, [3, 11], axes=[-2, -1]),
    "group norm": lambda g, x: g.GroupNormalization(x, noise(4), noise(4), num_groups=2),
    "layer norm": lambda g, x: g.LayerNormalization(x, noise(1), noise(1), axis=2),
    "rms norm": lambda g, x: g.RMSNormalization(x, noise(1)),
    "gelu": lambda g, x: g.Gelu(x),
    "hard swish": lambda g, x: g.HardSwish(x),
    "moments": lambda g, x: g.Moments(x, axes=[2, 3]),
    "triangle": lambda g, x: g.Trilu(x),
    "grid": lambda g, x: g.GridSample(x, noise(2, 3, 3, 2), mode="cubic"),
    "fourier": lambda g, x: g.DFT(g.Unsqueeze(x, [-1])),
    "short-time fourier": lambda g, x: g.STFT(g.Flatten(x), 8, noise(16)),
    "remainder": lambda g, x: g.Mod(x, [[[0.75]], [[-0.5]], [[3.0]], [[-3.0]]]),
    "bounds in vectors": lambda g, x: g.Clip(x, [-0.5], [0.5]),
    "batch first": lambda g, x: g.GRU(
        g.Reshape(x, [2, -1, 8]), noise(1, 9, 8), noise(1, 9, 3), None, None, noise(2, 1, 3), hidden_size=3, layout=1
    ),
    "unit dilations": lambda g, x: g.AveragePool(x, kernel_shape=[2, 2], dilations=[1, 1]),
    "dilated same": lambda g, x: g.Conv(x, noise(3, 4, 3, 3), dilations=[2, 2], auto_pad="SAME_UPPER"),
    "sparse same": lambda g, x: g.MaxPool(x, kernel_shape=[1, 1], strides=[4, 4], auto_pad="SAME_UPPER"),
    "window in the padding": lambda g, x: g.AveragePool(
        x, kernel_shape=[2, 2], strides=[2, 2], pads=[1, 1, 1, 1], ceil_mode=1, count_include_pad=1
    ),
    "window past the end": lambda g, x: g.MaxPool(x, kernel_shape=[1, 2], strides=[3, 3], ceil_mode=1),
    "padding beyond the kernel": lambda g, x: g.AveragePool(
        x, kernel_shape=[2, 2], pads=[2, 0, 0, 3], count_include_pad=1
    ),
}
NEED_OPSET_17 = ("grid", "mean of scattered", "fourier", "short-time fourier")


@pytest.mark.parametrize("shape", [[2, 4, 5, 8], ["n", 4, "h", "w"]], ids=["fixed", "dynamic"])
@pytest.mark.parametrize("case", OPS)
def test_every_opset_computes_the_same(case, shape):
    graph = build(OPS[case], x=shape)
    for opset in (17, 18, 21, 28) if case in NEED_OPSET_17 else (13, 17, 18, 21, 23, 28):
        check(graph, noise(2, 4, 5, 8), opset=opset)


@pytest.mark.parametrize(("shape", "target"), [((2, 6), [3, 2, 2]), ((0, 6), [3, 0, 2]), ((2, 0), [0, 4, 0])])
def test_reshape_to_sizes_that_may_be_zero(shape, target):
    graph = build(
        lambda g, x, kept, sizes: g.Reshape(g.Slice(x, [0, 0], kept), sizes, allowzero=1),
        x=[2, 6],
        kept=tensor([2], np.int64),
        sizes=tensor([3], np.int64),
    )
    check(graph, noise(2, 6), np.array(shape), np.array(target), opset=13)


def test_refusal_names_the_opset_needed():
    graph = build(lambda g, x: g.BitwiseAnd(x, x), x=tensor([2], np.int64))
    with pytest.raises(mo.Error, match=r"BitwiseAnd.*--opset 18"):
        written(graph)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16, np.uint16, np.uint32, np.int64])
@pytest.mark.parametrize("opset", [13, 21])
def test_types_that_the_opset_or_the_runtime_lacks(dtype, opset):
    def network(g, x):
        chosen = g.Where(g.Less(x, 3), g.Greater(x, 1), g.Equal(x, 5))
        padded = g.Pad(g.Where(chosen, g.Relu(x), g.Add(x, x)), [0, 1, 1, 0])
        return g.Max(padded, 2), g.ReduceSum(x, [0]), g.ArgMax(x), g.CumSum(x, 1), g.MatMul(x, x), g.ReduceMax(x)

    check(build(network, x=tensor([3, 3], dtype)), np.arange(9, dtype=dtype).reshape(3, 3), opset=opset)


@pytest.mark.parametrize("op", ["Sum", "Min", "Max"])
def test_node_of_many_operands_stays_one(op):
    graph = convert(parse(f"m (float[2] a, float[2] b, float[2] c, float[1] d) => (y) {{ y = {op}(a, b, c, d) }}"))
    assert check(graph, *noise(3, 2), noise(1)) == [op]


def test_separate_additions_stay_apart():
    graph = convert(parse("m (float[2] a, float[2] b, float[2] c) => (y) { t = Add(a, b) y = Add(t, c) }"))
    assert check(graph, *noise(3, 2)) == ["Add", "Add"]


def test_zeros_before_a_max_pool_still_count():
    graph = build(
        lambda g, x: g.MaxPool(g.Pad(x, [0, 0, 1, 1] * 2), kernel_shape=[3, 3], strides=[3, 3]), x=[1, 1, 4, 4]
    )
    check(graph, -np.abs(noise(1, 1, 4, 4)))


def random_window(seed):
    random = np.random.default_rng(seed)
    kind, auto_pad = (
        random.choice(["Conv", "MaxPool", "AveragePool"]),
        random.choice(["NOTSET", "NOTSET", "SAME_UPPER", "SAME_LOWER"]),
    )
    kernel, strides = random.integers(1, 4, (2, 2)).tolist()
    attributes = {"kernel_shape": kernel, "strides": strides, "auto_pad": str(auto_pad)}
    if kind != "AveragePool" or seed % 4 >= 2:  # the attribute is younger than opset 17
        attributes["dilations"] = random.integers(1, 3, 2).tolist()
    if kind == "AveragePool":
        attributes["count_include_pad"] = int(random.integers(2))
    if auto_pad == "NOTSET":
        attributes["pads"] = random.integers(0, kernel * 2).tolist()
    if kind != "Conv":
        attributes["ceil_mode"] = int(random.integers(2))
    weights = [noise(3, 2, *kernel)] if kind == "Conv" else []
    return lambda g, x: getattr(g, kind)(x, *weights, **attributes)


@pytest.mark.parametrize("seed", range(48))
def test_random_windows(seed):
    shape = [1, 2, 7 + seed % 3, 8]
    graph = build(random_window(seed), x=[1, 2, "h", "w"] if seed % 2 else shape)
    check(graph, noise(*shape), opset=17 if seed % 4 < 2 else 22)


@pytest.mark.parametrize("pool", [{}, {"count_include_pad": 0}, {"count_include_pad": 1}], ids=str)
@pytest.mark.parametrize(("kernel", "stride", "pads"), [(1, 2, [0, 0]), (2, 3, [1, 0]), (3, 2, [1, 2]), (2, 2, [1, 1])])
def test_last_window_is_not_left_to_an_older_runtime(pool, kernel, stride, pads):
    window = {"kernel_shape": [kernel], "strides": [stride], "pads": pads, "ceil_mode": 1}
    graph = build(lambda g, x: (g.AveragePool if pool else g.MaxPool)(x, **window, **pool), x=[1, 2, "w"])
    attributes = [each for node in written(graph, opset=17).graph.node for each in node.attribute]
    assert not any(each.i for each in attributes if each.name == "ceil_mode")
    for size in range(3, 8):
        check(graph, noise(1, 2, size))


@pytest.mark.parametrize("pool", [{}, {"count_include_pad": 0}, {"count_include_pad": 1}], ids=str)
@pytest.mark.parametrize(("kernel", "stride", "pads"), [(1, 1, [0, 2]), (2, 1, [1, 2]), (2, 3, [0, 4])])
@pytest.mark.parametrize("opset", [17, 22])
def test_rounding_up_with_padding_beyond_the_kernel(pool, kernel, stride, pads, opset):
    window = {"kernel_shape": [kernel], "strides": [stride], "pads": pads, "ceil_mode": 1}
    graph = build(lambda g, x: (g.AveragePool if pool else g.MaxPool)(x, **window, **pool), x=[1, 2, "w"])
    for size in range(3, 8):
        check(graph, noise(1, 2, size), opset=opset)


def test_maximum_of_padding_alone_is_minus_infinity():
    graph = build(lambda g, x: g.MaxPool(x, kernel_shape=[2], pads=[3, 0]), x=[1, 1, 2])
    [y] = run_onnx(written(graph), [np.float32([[[1, 2]]])])
    np.testing.assert_array_equal(y, [[[-np.inf, -np.inf, 1, 2]]])


def test_pad_axes_given_at_run_time_survive_a_transpose():
    graph = build(
        lambda g, x, axes: g.Transpose(g.Pad(g.Transpose(x), [1, 2, 0, 3], None, axes)),
        x=[2, 3, 4],
        axes=tensor([2], np.int32),
    )
    check(graph, noise(2, 3, 4), np.int32([-1, 1]), opset=18)


def test_node_whose_workaround_cannot_be_built_is_refused():
    graph = build(lambda g, x, w: g.Conv(x, w, auto_pad="SAME_UPPER", dilations=[2]), x=[1, 1, 8], w=[1, 1, "k"])
    with pytest.raises(mo.Error, match=r"Conv \(1 node.*fixed shape"):
        written(graph)


def test_crop_of_the_whole_input_follows_its_padding():
    graph = build(lambda g, x: g.Pad(x, [0, 2, 0, -1], 0.5), x=[2, 1])
    assert check(graph, noise(2, 1)) == ["Pad", "Pad"]


def test_output_padding_beyond_the_stride():
    w, bias = noise(2, 3, 2), noise(3)
    window = {"strides": [2], "dilations": [4], "pads": [1, 2], "output_padding": [3]}
    check(build(lambda g, x: g.ConvTranspose(x, w, bias, **window), x=[1, 2, "n"]), noise(1, 2, 5))
