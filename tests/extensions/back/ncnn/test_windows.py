import numpy as np
import pytest

import mo
from mo import testing
from mo.opset import SteppedResize
from tests.support.arrays import noise
from tests.support.ncnn_runtime import assert_runs, check, with_dynamic_sizes


def random_window(random, channels):
    """An input's shape, a kernel, and the other attributes."""
    count = int(random.integers(1, 4))
    shape = [[1, 2, "n"][random.integers(3)], channels, *random.integers(5, 10, count).tolist()]
    kernel = random.integers(1, 4, count).tolist()
    attributes = {"strides": [int(random.integers(1, size + 1)) for size in kernel]}
    if random.random() < 0.3:
        attributes["auto_pad"] = str(random.choice(["SAME_UPPER", "SAME_LOWER"] if count < 3 else ["SAME_UPPER"]))
    else:
        attributes["pads"] = [int(random.integers(0, size)) for size in kernel * 2]
    return with_dynamic_sizes(random, shape, range(2, 5)), kernel, attributes


@pytest.mark.parametrize("seed", range(120))
def test_convolution(seed):
    random = np.random.default_rng(seed)
    group, reads, writes = (int(random.choice(sizes)) for sizes in ([1, 1, 2, 8], [1, 3, 4, 8], [1, 3, 4, 8]))
    shape, kernel, attributes = random_window(random, group * reads)
    attributes |= {"group": group, "dilations": random.integers(1, 3, len(kernel)).tolist()}
    bias = noise(group * writes) if seed % 3 else None
    if seed % 2:
        w, op = noise(group * writes, reads, *kernel), "Conv"
    else:
        w, op = noise(group * reads, writes, *kernel), "ConvTranspose"
        attributes["output_padding"] = [int(random.integers(0, stride)) for stride in attributes["strides"]]
    activation = random.choice(["Identity", "Relu", "LeakyRelu", "Sigmoid", "Mish", "HardSwish", "Clip"])
    bounds = (-1, 2) if activation == "Clip" else ()
    *widening, layer = check(
        lambda g, x: getattr(g, activation)(getattr(g, op)(x, w, bias, **attributes), *bounds), x=shape
    )
    assert "onvolution" in layer
    assert widening in ([], ["DeepCopy"] * (group > 1))


def test_an_activation_is_not_fused_into_a_result_that_is_read_again():
    def function(g, x):
        y = g.Conv(x, noise(4, 3, 1, 1))
        return y, g.Relu(y)

    assert check(function, x=[1, 3, 4, 4]) == ["Convolution", "Split", "ReLU"]


def test_frames_that_a_reshape_moves_into_the_batch():
    def function(g, x):
        frames = g.Conv(g.Reshape(x, [-1, 4, 6, 6]), noise(8, 4, 3, 3))
        return g.Reshape(g.MaxPool(frames, kernel_shape=[2, 2]), [-1, 3, 8, 3, 3])

    check(function, x=["n", 3, 4, 6, 6])


def test_computed_weights_are_refused():
    with pytest.raises(mo.Error, match="weights must be constant"):
        check(lambda g, x, w: g.Conv(x, w), x=[1, 3, 5, 5], w=[1, 3, 2, 2])


@pytest.mark.parametrize("seed", range(100))
def test_pool(seed):
    random = np.random.default_rng(seed)
    shape, kernel, attributes = random_window(random, int(random.choice([1, 3, 4, 8])))
    attributes |= {"kernel_shape": kernel, "ceil_mode": int(random.integers(2))}
    check(lambda g, x: g.MaxPool(g.Sub(x, 3), **attributes), x=shape)
    check(lambda g, x: [g.AveragePool(x, count_include_pad=count, **attributes) for count in (0, 1)], x=shape)


def test_same_lower_padding_of_a_dynamic_volume_is_refused():
    def function(g, x):
        return g.MaxPool(x, kernel_shape=[2, 2, 2], strides=[2, 2, 2], auto_pad="SAME_LOWER")

    check(function, x=[1, 2, 5, 5, 5])
    with pytest.raises(mo.Error, match="MaxPool"):
        check(function, x=[1, 2, None, 5, 5])


def test_dilated_pool_is_refused():
    with pytest.raises(mo.Error, match="dilation"):
        check(lambda g, x: g.MaxPool(x, kernel_shape=[2, 2], dilations=[2, 2]), x=[1, 3, 5, 5])


@pytest.mark.parametrize(
    "shape", [[2, 8], [1, 1, 8], ["n", None, 8], [2, 4, 8], [1, 4, 3, 8], [2, 2, None, None, 8]], ids=str
)
@pytest.mark.parametrize("columns", [1, 5, 8])
def test_product_with_weights(shape, columns):
    layers = check(lambda g, x: g.Relu(g.Add(g.MatMul(x, noise(8, columns)), noise(columns))), x=shape)
    assert layers == ["InnerProduct"] if len(shape) <= 3 else "InnerProduct" in layers
    check(lambda g, x: g.MatMul(x, noise(8)), x=shape)


@pytest.mark.parametrize("transposed", [0, 1])
def test_gemm(transposed):
    w = noise(4, 6) if transposed else noise(6, 4)
    assert check(lambda g, x: g.Gemm(x, w, noise(1, 4), transB=transposed), x=[3, 6]) == ["InnerProduct"]
    check(
        lambda g, x, c: g.Gemm(g.Transpose(x), w, c, transA=1, transB=transposed, alpha=2.0, beta=0.5),
        x=[3, 6],
        c=[3, 1],
    )


@pytest.mark.parametrize("seed", range(40))
def test_product_of_two_tensors(seed):
    random = np.random.default_rng(seed)
    rows, inner, columns, *stack = random.choice([1, 3, 4, 8], 3 + seed % 3).tolist()
    left, right = ([size if random.random() < 0.7 else 1 for size in stack] for _ in range(2))
    check(lambda g, a, b: g.MatMul(a, b), a=["n", *left, rows, inner], b=["n", *right, inner, columns])
    check(lambda g, b: g.MatMul(noise(*left[seed % 2 :], rows, inner), b), b=[2, *right, inner, columns])


@pytest.mark.parametrize("equation", ["bqhd,bkhd->bhqk", "bqhd,bqhd->bq", "...hd,...hd->...d", "bqhd,bkhe->bqkde"])
def test_einsum(equation):
    check(lambda g, a, b: g.Einsum(a, b, equation=equation), a=["n", 5, 2, 4], b=["n", 5, 2, 4])


POSITIONS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]


@pytest.mark.parametrize("seed", range(75))
def test_resize(seed):
    random = np.random.default_rng(seed)
    attributes = {
        "mode": ["nearest", "linear", "cubic"][seed % 3],
        "coordinate_transformation_mode": POSITIONS[seed % 5],
    }
    attributes["nearest_mode"] = str(random.choice(["floor", "floor", "ceil", "round_prefer_floor"]))
    shape = [2, int(random.choice([3, 8])), *random.choice([1, 2, 4, 5, 7], random.choice([1, 2, 2, 3])).tolist()]
    attributes["axes"] = range(2, len(shape)) if seed % 7 else range(1, len(shape) - 1)
    scales = random.choice([1, 1.3, 1.5, 2, 3], len(attributes["axes"])).astype(np.float32)
    sizes = random.integers(1, 12, len(scales))
    check(lambda g, x: (g.Resize(x, None, scales, **attributes), g.Resize(x, None, None, sizes, **attributes)), x=shape)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("positions", POSITIONS[2:])
def test_dynamic_resize_that_interp_lacks(mode, positions):
    def function(g, x):
        attributes = {"mode": mode, "coordinate_transformation_mode": positions, "nearest_mode": "floor", "axes": [2]}
        return [g.Resize(x, None, *target, **attributes) for target in ([[1.5]], [[0.75]], [None, [21]], [None, [6]])]

    check(lambda g, x: g.Resize(x, None, [1, 1, 1.5, 1.25], mode=mode), x=["n", 2, None, None])
    assert_runs(testing.build(function, x=[1, 2, None]), *([noise(1, 2, length)] for length in (4, 7, 9, 14, 33, 49)))


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_resize_of_dynamic_sizes(mode):
    def function(g, x):
        halved = g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1)
        nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"} if mode == "nearest" else {}
        return g.Resize(x, None, [1.0, 1, 2, 3], mode=mode), g.Resize(
            halved, None, None, g.Shape(x), mode=mode, **nearest
        )

    assert check(function, x=["n", 8, None, None]).count("Interp") == 2


def test_a_resize_by_its_own_steps_is_not_left_to_interp():
    op = SteppedResize(axes=(2, 3), mode="linear", steps=(2.0, 2.0))
    check(lambda g, x: g.apply(op, x, None, None, [3, 3]), x=[1, 2, 7, 6])


def test_a_resize_that_leaves_one_pixel_takes_the_first():
    def function(g, x, like):
        return g.Resize(
            x,
            None,
            None,
            g.Shape(like, start=2),
            axes=[2],
            mode="linear",
            coordinate_transformation_mode="pytorch_half_pixel",
        )

    for size in (1, 2, 7):
        assert "Interp" in check(function, noise(1, 2, 5), noise(1, 2, size), x=[1, 2, 5], like=[1, 2, None])
