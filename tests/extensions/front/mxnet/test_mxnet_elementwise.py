import math

import numpy as np
import pytest

from tests.support.arithmetic import sigmoid
from tests.support.arrays import floats, noise, positive
from tests.support.mxnet_models import Stored, check_op

X, POSITIVE = noise(2, 3, 4), positive(2, 3, 4)
FRACTIONS = np.tanh(X) * np.float32(0.9)
HALVES = floats(-2.5, -1.5, -1.2, -0.5, 0, 0.5, 1.5, 1.7, 2.5)
# Whole numbers, so that some are equal and some are zero.
A, B = np.round(2 * X), np.round(2 * noise(2, 3, 4, seed=1))
erf = np.vectorize(math.erf)

UNARY = {
    **{name: (X, getattr(np, name)) for name in ("abs", "sign", "exp", "expm1", "negative", "square", "cbrt")},
    **{name: (X, getattr(np, name)) for name in ("sin", "cos", "sinh", "cosh", "tanh", "arctan", "arcsinh")},
    **{name: (X, getattr(np, name)) for name in ("degrees", "radians")},
    **{name: (POSITIVE, getattr(np, name)) for name in ("sqrt", "log", "log2", "log10", "log1p", "reciprocal")},
    **{name: (FRACTIONS, getattr(np, name)) for name in ("tan", "arcsin", "arccos", "arctanh")},
    **{name: (HALVES, getattr(np, name)) for name in ("floor", "ceil", "trunc", "logical_not")},
    **dict.fromkeys(("_copy", "BlockGrad", "make_loss", "MakeLoss", "Dropout"), (X, np.copy)),
    "arccosh": (POSITIVE + 1, np.arccosh),
    "fix": (HALVES, np.trunc),
    "round": (HALVES, lambda x: floats(-3, -2, -1, -1, 0, 1, 2, 2, 3)),
    "rint": (HALVES, lambda x: floats(-3, -2, -1, -1, 0, 0, 1, 2, 2)),
    "rsqrt": (POSITIVE, lambda x: x**-0.5),
    "rcbrt": (X, lambda x: 1 / np.cbrt(x)),
    "erf": (X, erf),
    "relu": (X, lambda x: x.clip(0)),
    "sigmoid": (X, sigmoid),
    "softsign": (X, lambda x: x / (1 + abs(x))),
    "hard_sigmoid": (3 * X, lambda x: (0.2 * x + 0.5).clip(0, 1)),
}


@pytest.mark.parametrize("op", UNARY)
def test_unary_ops(op):
    x, function = UNARY[op]
    check_op(op, x, want=function(x))


def modulo(a, b):
    return np.where(b == 0, 0, np.mod(a, np.where(b == 0, 1, b))).astype(np.float32)


BINARY = {
    "maximum": np.maximum,
    "minimum": np.minimum,
    "hypot": np.hypot,
    "mod": modulo,
    "lesser": np.less,
    "lesser_equal": np.less_equal,
    **{name: getattr(np, name) for name in ("equal", "not_equal", "greater", "greater_equal")},
    **{name: getattr(np, name) for name in ("logical_and", "logical_or", "logical_xor")},
}


@pytest.mark.parametrize("name", BINARY)
def test_binary_ops_with_a_tensor_and_with_a_scalar(name):
    check_op(f"broadcast_{name}", A, B[:, :1], want=BINARY[name](A, B[:, :1]))
    check_op(f"_{name}_scalar", A, scalar=-2, want=BINARY[name](A, np.float32(-2)))


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("elemwise_add", np.add),
        ("_Plus", np.add),
        ("elemwise_sub", np.subtract),
        ("broadcast_minus", np.subtract),
        ("_Mul", np.multiply),
        ("broadcast_div", np.divide),
        ("_power", np.power),
    ],
)
def test_arithmetic_under_each_kind_of_name(op, function):
    check_op(op, POSITIVE, X, want=function(POSITIVE, X))


@pytest.mark.parametrize(
    ("op", "want"),
    [
        ("_plus_scalar", POSITIVE + 1.5),
        ("_minus_scalar", POSITIVE - 1.5),
        ("_RMinusScalar", 1.5 - POSITIVE),
        ("_MulScalar", POSITIVE * 1.5),
        ("_div_scalar", POSITIVE / 1.5),
        ("_rdiv_scalar", 1.5 / POSITIVE),
        ("_power_scalar", POSITIVE**1.5),
        ("_rpower_scalar", 1.5**POSITIVE),
        ("_rmod_scalar", 1.5 % POSITIVE),
    ],
)
def test_arithmetic_with_a_scalar(op, want):
    check_op(op, POSITIVE, scalar=1.5, want=want)


def leaky(slope):
    return np.where(X > 0, X, slope * X)


@pytest.mark.parametrize(
    ("op", "attrs", "want"),
    [
        ("Activation", {"act_type": "relu"}, X.clip(0)),
        ("Activation", {"act_type": "sigmoid"}, sigmoid(X)),
        ("Activation", {"act_type": "tanh"}, np.tanh(X)),
        ("Activation", {"act_type": "softrelu"}, np.log1p(np.exp(X))),
        ("Activation", {"act_type": "softsign"}, X / (1 + abs(X))),
        ("LeakyReLU", {}, leaky(0.25)),
        ("LeakyReLU", {"act_type": "rrelu", "lower_bound": 0.1, "upper_bound": 0.3}, leaky(0.2)),
        ("LeakyReLU", {"act_type": "elu"}, np.where(X > 0, X, 0.25 * np.expm1(X))),
        ("LeakyReLU", {"act_type": "selu"}, 1.050701 * np.where(X > 0, X, 1.673263 * np.expm1(X))),
        ("LeakyReLU", {"act_type": "gelu"}, X * (1 + erf(X / 2**0.5)) / 2),
        ("clip", {"a_min": -0.5, "a_max": 1}, X.clip(-0.5, 1)),
        ("smooth_l1", {"scalar": 2}, np.where(abs(X) < 0.25, 2 * X * X, abs(X) - 0.125)),
        ("Cast", {"dtype": "int32"}, X.astype(np.int32)),
        ("amp_cast", {"dtype": "float32"}, X),
    ],
)
def test_ops_with_attributes(op, attrs, want):
    check_op(op, X, want=want, **attrs)


@pytest.mark.parametrize("slope", [noise(3), noise(1)])
def test_prelu_applies_a_vector_on_axis_1(slope):
    check_op("LeakyReLU", X, Stored(slope), act_type="prelu", want=leaky(slope[:, None]))


def test_ops_with_several_operands():
    check_op("add_n", X, A, B, num_args=3, want=X + A + B)
    check_op("where", A, X, B, want=np.where(A, X, B))
    check_op("where", floats(0, 2), X, B, want=np.stack([B[0], X[1]]))
    check_op("amp_multicast", X, Stored(A.astype(np.float16)), num_outputs=2, want=[X, A])
