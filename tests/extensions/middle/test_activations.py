import math

import numpy as np
import pytest

from mo import testing
from tests.support.arrays import noise
from tests.support.optimising import ops_left

X = np.linspace(-8, 8, 48, dtype=np.float32).reshape(2, 6, 4)
SLOPE = noise(4) / 4


def tanh_gate(g, x, cubic=0.044715):
    return g.Add(1, g.Tanh(g.Mul(math.sqrt(2 / math.pi), g.Add(x, g.Mul(cubic, g.Pow(x, 3.0))))))


def relu6_gate(g, x, limit=6):
    return g.Min(g.Relu(g.Add(x, 3)), limit)


SPELLINGS = [
    ("Relu", lambda g, x: g.Max(0, x)),
    ("Clip", lambda g, x: g.Min(g.Max(x, 0), 6)),
    ("Clip", lambda g, x: g.Relu(g.Min(x, 6))),
    ("Clip", lambda g, x: g.Clip(g.Clip(x, -3, -1), 1, 2)),
    ("Sigmoid", lambda g, x: g.Div(1, g.Add(1, g.Exp(g.Neg(x))))),
    ("Swish", lambda g, x: g.Mul(g.Sigmoid(x), x)),
    ("Swish", lambda g, x: g.Mul(x, g.Sigmoid(g.Mul(x, 1.702)))),
    ("Swish", lambda g, x: g.Div(x, g.Add(g.Exp(g.Mul(x, -1)), 1))),
    ("Mish", lambda g, x: g.Mul(x, g.Tanh(g.Log(g.Add(g.Exp(x), 1))))),
    ("HardSigmoid", lambda g, x: g.Div(relu6_gate(g, x), 6)),
    ("HardSigmoid", lambda g, x: g.Clip(g.Add(g.Mul(x, 0.2), 0.5), 0, 1)),
    ("HardSwish", lambda g, x: g.Mul(x, g.Mul(relu6_gate(g, x), 1 / 6))),
    ("HardSwish", lambda g, x: g.Div(g.Mul(x, relu6_gate(g, x)), 6)),
    ("Gelu", lambda g, x: g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, math.sqrt(2))), 1)), 0.5)),
    ("Gelu", lambda g, x: g.Mul(g.Mul(0.5, x), g.Sub(1, g.Erf(g.Mul(g.Neg(x), math.sqrt(0.5)))))),
    ("Gelu", lambda g, x: g.Mul(x, g.Mul(0.5, tanh_gate(g, x)))),
    ("PRelu", lambda g, x: g.Add(g.Relu(x), g.Mul(SLOPE, g.Relu(g.Neg(x))))),
    ("PRelu", lambda g, x: g.Add(g.Max(x, 0), g.Mul(SLOPE, g.Min(x, 0)))),
    ("PRelu", lambda g, x: g.Add(g.Relu(x), g.Mul(g.Mul(SLOPE, g.Sub(x, g.Abs(x))), 0.5))),
    ("PRelu", lambda g, x: g.Where(g.Greater(x, 0), x, g.Mul(x, SLOPE))),
    ("LeakyRelu", lambda g, x: g.Max(g.Mul(x, 0.1), x)),
    ("Softmax", lambda g, x: g.Div(e := g.Exp(g.Sub(x, g.ReduceMax(x, [1]))), g.ReduceSum(e, [-2]))),
    ("Softmax", lambda g, x: g.Div(e := g.Exp(x), g.ReduceSum(e, [2]))),
]

NEAR_MISSES = {
    "second consumer": ("Swish", lambda g, x: (g.Mul(x, s := g.Sigmoid(x)), s)),
    "gate of another tensor": ("Swish", lambda g, x: g.Mul(x, g.Sigmoid(g.Abs(x)))),
    "factor that adds an axis": ("Swish", lambda g, x: g.Mul(x, g.Sigmoid(g.Mul(x, noise(1, 1, 1, 1))))),
    "bound by channel": ("Clip", lambda g, x: g.Min(g.Relu(x), noise(4))),
    "bound that adds an axis": ("Clip", lambda g, x: g.Min(g.Relu(x), noise(1, 1, 1, 1))),
    "other limit": ("HardSigmoid", lambda g, x: g.Div(relu6_gate(g, x, 5), 6)),
    "other slope": ("HardSwish", lambda g, x: g.Mul(x, g.HardSigmoid(x))),
    "other offset": ("HardSwish", lambda g, x: g.Mul(x, g.HardSigmoid(x, alpha=1 / 6, beta=0.4))),
    "other cubic": ("Gelu", lambda g, x: g.Mul(x, g.Mul(0.5, tanh_gate(g, x, 0.045)))),
    "steep slope": ("LeakyRelu", lambda g, x: g.Max(g.Mul(x, 2), x)),
    "slope that enlarges": ("PRelu", lambda g, x: g.Max(g.Mul(x, noise(3, 1, 1, 1) / 9), x)),
    "sum that drops its axis": (
        "Softmax",
        lambda g, x: g.Div(e := g.Exp(x), g.ReduceSum(e, [0], keepdims=0)),
    ),
    "sum over two axes": ("Softmax", lambda g, x: g.Div(e := g.Exp(x), g.ReduceSum(e, [1, 2]))),
}


@pytest.mark.parametrize(("kind", "spelling"), SPELLINGS)
def test_fused(kind, spelling):
    assert ops_left(spelling, X, x=["batch", 6, 4]) == [kind]


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_not_fused(name):
    kind, spelling = NEAR_MISSES[name]
    assert kind not in ops_left(spelling, X, x=["batch", 6, 4])


def test_integers_are_not_fused():
    assert ops_left(lambda g, x: g.Max(x, 0), x=testing.tensor([3], np.int64)) == ["Max"]


def test_peak_of_another_axis_is_still_subtracted():
    def model(g, x):
        powers = g.Exp(g.Sub(x, g.ReduceMax(x, [1])))
        return g.Div(powers, g.ReduceSum(powers, [2]))

    assert ops_left(model, x=[2, 6, 4]) == ["ReduceMax", "Sub", "Softmax"]
