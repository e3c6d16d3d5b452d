import numpy as np
import pytest

from mo import testing
from tests.support.arrays import noise
from tests.support.optimising import ops_left, optimised

IMAGE = [1, 1, 4, 4]
NEGATIVE = -1 - np.abs(noise(*IMAGE))
BORDER = [0, 0, 1, 1, 0, 0, 1, 1]


def conv(g, x, seed=0, **attributes):
    return g.Conv(x, noise(2, 1, 3, 3, seed=seed), **attributes)


def max_pool(g, x, **attributes):
    return g.MaxPool(x, **{"kernel_shape": (3, 3), "strides": (3, 3)} | attributes)


FUSED = [
    lambda g, x: conv(g, g.Pad(x, [0, 0, 2, 0, 0, 0, 1, 3]), pads=[0, 1, 0, 0]),
    lambda g, x: conv(g, g.Pad(x, [1, 2], 0, [-1]), auto_pad="SAME_LOWER", strides=(2, 2)),
    lambda g, x: max_pool(g, g.Pad(x, BORDER, -np.inf)),
    lambda g, x: max_pool(g, g.Pad(g.Relu(x), BORDER)),
    lambda g, x: g.AveragePool(g.Pad(x, BORDER), kernel_shape=(3, 3)),
]

KEPT = {
    "negative amount": lambda g, x: conv(g, g.Pad(x, [0, 0, -1, 0, 0, 0, 0, 1])),
    "other value": lambda g, x: conv(g, g.Pad(x, BORDER, 1)),
    "other mode": lambda g, x: conv(g, g.Pad(x, BORDER, mode="edge")),
    "batch": lambda g, x: conv(g, g.Pad(x, [1, 0, 1, 1, 0, 0, 1, 1])),
    "second consumer": lambda g, x: (conv(g, padded := g.Pad(x, BORDER)), conv(g, padded, seed=1)),
    "window in the padding": lambda g, x: max_pool(g, g.Pad(g.Relu(x), BORDER), kernel_shape=(1, 1)),
    "rounding up": lambda g, x: max_pool(g, g.Pad(g.Relu(x), BORDER), strides=(5, 5), ceil_mode=1),
    "uncounted padding": lambda g, x: g.AveragePool(g.Pad(x, BORDER), kernel_shape=(3, 3), pads=[1] * 4),
}


@pytest.mark.parametrize("model", FUSED)
@pytest.mark.parametrize("x", [NEGATIVE, noise(*IMAGE)])
def test_padding_is_fused(model, x):
    assert "Pad" not in ops_left(model, x, x=IMAGE)


@pytest.mark.parametrize("name", KEPT)
def test_padding_is_kept(name):
    assert "Pad" in ops_left(KEPT[name], x=IMAGE)


def test_zeros_still_win_a_max_pool_of_negative_numbers():
    graph = optimised(lambda g, x: max_pool(g, g.Pad(x, BORDER)), x=IMAGE)
    np.testing.assert_array_equal(testing.evaluate(graph, NEGATIVE)[0], np.zeros((1, 1, 2, 2)))


def test_padded_axis_of_size_one_is_not_dropped():
    def model(g, x):
        return g.Squeeze(conv(g, g.Unsqueeze(x, [2]), pads=[1, 0, 1, 0]), [2])

    assert ops_left(model, x=[2, 1, 5]) == ["Unsqueeze", "Conv", "Squeeze"]
