import numpy as np
import pytest

from mo import testing
from mo.graph.types import FLOAT32, TensorType
from mo.passes.schedule import run_phase
from tests.support.arrays import noise
from tests.support.optimising import batch_norm, channels_first, channels_last, ops_left, optimised
from tests.support.optimising import conv_channels_last as conv

IMAGE = ["batch", 6, 5, 4]

BETWEEN_CONVOLUTIONS = {
    "constant by channel": lambda g, x: g.PRelu(x, noise(4)),
    "constant by column": lambda g, x: g.Mul(x, noise(5, 1)),
    "upper bound only": lambda g, x: g.Clip(x, None, 0.5),
    "choice": lambda g, x: g.Where(g.Greater(x, noise(4)), g.Tanh(x), noise(6, 1, 4)),
    "second consumer": lambda g, x: g.Add(conv(g, g.Relu(x), seed=1), x),
    "concat": lambda g, x: g.Concat(x, g.Relu(x), axis=-1),
    "split": lambda g, x: g.Mul(*g.Split(x, axis=3, num_outputs=2)),
    "pad": lambda g, x: g.Pad(x, [0, 1, 2, 0, 0, 0, 1, 0], mode="reflect"),
    "pad of some axes": lambda g, x: g.Pad(x, [1, 2], 0.5, [-1]),
    "slice of the first axes": lambda g, x: g.Slice(x, [0, 1], [9, 4]),
    "slice with steps": lambda g, x: g.Slice(x, [0, 1], [9, 4], None, [1, 2]),
    "slice of some axes": lambda g, x: g.Slice(x, [3, 1], [0, 4], [-1, 2], [-1, 2]),
    "gather": lambda g, x: g.Gather(x, [2, 0, 0], axis=2),
    "tile": lambda g, x: g.Tile(x, [1, 2, 1, 3]),
    "expand": lambda g, x: g.Expand(g.ReduceMax(x, [1]), [1, 3, 1, 1]),
    "reduction": lambda g, x: g.Sub(x, g.ReduceMean(x, [1, -1])),
    "softmax": lambda g, x: g.Softmax(x),
    "largest": lambda g, x: g.TopK(x, [2])[0],
    "place of the largest": lambda g, x: g.Cast(g.ArgMax(x, axis=2), to=FLOAT32),
    "moments": lambda g, x: g.Add(*g.Moments(x, axes=[1], keep_dims=True)),
    "standardisation": lambda g, x: g.Standardize(x, axes=[1]),
    "l2": lambda g, x: g.L2Normalize(x, axes=[3]),
    "resize": lambda g, x: g.Resize(x, None, [1.0, 2.0, 3.0, 1.0], mode="linear"),
    "shape": lambda g, x: g.Mul(x, g.Cast(g.Shape(x, end=1), to=FLOAT32)),
    "quantisation": lambda g, x: g.DequantizeLinear(g.QuantizeLinear(x, np.float32(0.3)), np.float32(0.3)),
    "squeeze and excite": lambda g, x: g.Mul(
        x, g.Sigmoid(conv(g, g.Reshape(g.ReduceMean(x, [1, 2], keepdims=0), [-1, 1, 1, 4]), seed=1))
    ),
    "dense squeeze and excite": lambda g, x: g.Mul(
        x, g.Reshape(g.MatMul(g.ReduceMean(x, [1, 2], keepdims=0), noise(4, 4)), [-1, 1, 1, 4])
    ),
}


@pytest.mark.parametrize("name", BETWEEN_CONVOLUTIONS)
def test_transposes_are_left_only_at_the_input_and_the_output(name):
    left = ops_left(lambda g, x: conv(g, BETWEEN_CONVOLUTIONS[name](g, conv(g, x))), x=IMAGE)
    assert left.count("Transpose") == 2
    assert left[-1] == "Transpose"


@pytest.mark.parametrize("axes", [[1], [2], [3], [1, 2], [0, 3]])
def test_reduction_that_drops_axes(axes):
    left = ops_left(lambda g, x: g.ReduceSum(g.Relu(channels_last(g, x)), axes, keepdims=0), x=[2, 4, 6, 5])
    assert left.count("Transpose") == (axes in ([1], [2]))


def test_transpose_is_not_multiplied():
    def model(g, x):
        y = g.Relu(g.Add(conv(g, x), noise(4)))
        return g.Sin(y), g.Cos(y), g.Tanh(y)

    assert ops_left(model, x=IMAGE) == ["Transpose", "Conv", "Relu", "Transpose", "Sin", "Cos", "Tanh"]


def test_tensor_added_to_its_own_transpose():
    assert ops_left(lambda g, x: g.Add(g.Relu(x), g.Transpose(g.Relu(x))), x=[3, 3]).count("Transpose") == 1


def test_softmax_at_the_output_stays_on_the_last_axis():
    assert ops_left(lambda g, x: g.Softmax(conv(g, x)), x=IMAGE)[-2:] == ["Transpose", "Softmax"]


def test_dense_layer_takes_the_transpose_before_it():
    def model(g, x):
        y = g.Relu(channels_last(g, batch_norm(g, channels_first(g, conv(g, x)))))
        return g.Add(g.MatMul(g.Flatten(y), noise(120, 3)), noise(3))

    assert ops_left(model, x=IMAGE) == ["Transpose", "Conv", "Relu", "Reshape", "Gemm"]


def test_sequence_convolved_as_an_image():
    def conv_1d(g, x, seed):
        image = channels_first(g, g.Unsqueeze(x, [1]))
        y = g.Conv(image, noise(4, 4, 1, 3, seed=seed), pads=[0, 2, 0, 1], dilations=[1, 2])
        return g.Relu(g.Add(g.Squeeze(channels_last(g, y), [1]), noise(4)))

    left = ops_left(lambda g, x: conv_1d(g, conv_1d(g, x, 1), 2), x=["batch", 9, 4])
    assert left == ["Transpose", "Conv", "Relu", "Conv", "Relu", "Transpose"]


def test_names_stay_with_tensors_that_keep_their_layout():
    def model(g, x):
        inner = g.Relu(conv(g, x))
        outer = g.Tanh(conv(g, inner, seed=1))
        inner.names.append("inner")
        outer.names.append("outer")
        return outer

    graph = optimised(model, x=IMAGE)
    named = {name: value for node in graph.ordered() for value in node.outputs for name in value.names}
    assert "inner" not in named
    assert named["outer"] is graph.outputs[0]


def test_unknown_rank_is_left_alone():
    def model(g, x):
        return g.Transpose(g.Relu(g.Transpose(g.Add(g.Mul(x, 2), 1), perm=(1, 0))), perm=(1, 0))

    graph = testing.build(model, x=TensorType(FLOAT32))
    run_phase(graph, "middle")
    assert testing.op_types(graph) == ["Mul", "Add", "Relu"]
