"""Network layers in every float type, and on inputs of which little is known."""

import numpy as np
import pytest

from mo import testing
from mo.graph.types import TensorType
from tests.support.draws import Draw
from tests.support.runtimes import assert_computes

# Each takes x of shape [2, 4, 6, 6], and `w`, which makes weights of a given shape.
LAYERS = {
    "Conv": lambda g, x, w: g.Conv(x, w(2, 2, 3, 3), w(2), group=2),
    "ConvTranspose": lambda g, x, w: g.ConvTranspose(x, w(4, 2, 2, 2), strides=(2, 2)),
    "DeformConv": lambda g, x, w: g.DeformConv(x, w(2, 4, 1, 1), w(2, 2, 6, 6)),
    "MaxPool": lambda g, x, w: g.MaxPool(x, kernel_shape=(2, 2), pads=(-1, 1, 0, 1)),
    "AveragePool": lambda g, x, w: g.AveragePool(
        x, kernel_shape=(3, 3), pads=(1,) * 4, ceil_mode=1, count_include_pad=1
    ),
    "LpPool": lambda g, x, w: g.LpPool(x, kernel_shape=(2, 2)),
    "Interpolate": lambda g, x, w: g.Resize(x, None, [1.0, 1, 2, 2], mode="linear"),
    "Resize": lambda g, x, w: g.Resize(x, None, None, [2, 4, 4, 4], mode="cubic", antialias=1),
    "GridSample": lambda g, x, w: g.GridSample(x, w(2, 3, 3, 2)),
    "RoiAlign": lambda g, x, w: g.RoiAlign(x, np.array([[0, 1, 4, 5]], x.dtype), [1], output_height=2),
    "GroupNormalization": lambda g, x, w: g.GroupNormalization(x, w(4), w(4), num_groups=2),
    "LayerNormalization": lambda g, x, w: g.LayerNormalization(x, w(6), w(6)),
    "RMSNormalization": lambda g, x, w: g.RMSNormalization(x, w(6)),
    "LpNormalization": lambda g, x, w: g.LpNormalization(x),
    "LRN": lambda g, x, w: g.LRN(x, size=3, alpha=0.5),
    "LSTM": lambda g, x, w: g.LSTM(g.Gather(x, 0), w(1, 12, 6), w(1, 12, 3))[0],
    "Attention": lambda g, x, w: g.Attention(x, x, x, w(6, 6), is_causal=1, scale=0.3)[0],
    "RotaryEmbedding": lambda g, x, w: g.RotaryEmbedding(x, w(2, 6, 3), w(2, 6, 3)),
    "STFT": lambda g, x, w: g.STFT(g.Reshape(x, [2, -1, 1]), 8, w(16)),
}


def layer_on(name, x):
    draw = Draw(0)
    return testing.build(lambda g, x: LAYERS[name](g, x, lambda *shape: draw.floats(*shape).astype(x.dtype)), x=x)


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
@pytest.mark.parametrize("name", LAYERS)
def test_other_float_types_compute_the_same(name, dtype):
    x = Draw(1).floats(2, 4, 6, 6)
    [want] = testing.evaluate(layer_on(name, x.shape), x)
    graph = layer_on(name, testing.tensor(x.shape, dtype))
    assert_computes(graph, [x.astype(dtype)], [want.astype(dtype)], 5e-3 if dtype == np.float16 else 1e-4)


@pytest.mark.parametrize("dims", [None, testing.tensor([None] * 4).dims])
@pytest.mark.parametrize("name", LAYERS)
def test_unknown_shapes_are_inferred_soundly(name, dims):
    x = Draw(1).floats(2, 4, 6, 6)
    want = testing.evaluate(layer_on(name, x.shape), x)
    np.testing.assert_equal(testing.evaluate(layer_on(name, TensorType(x.dtype, dims)), x), want)
