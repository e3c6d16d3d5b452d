import numpy as np
import pytest

import mo
from mo.testing import tensor
from tests.support.arrays import noise
from tests.support.ncnn_runtime import check, random_shape

EVERYWHERE = (
    "Abs Neg Floor Ceil Round Sign Exp Expm1 Sin Cos Atan Sinh Cosh Tanh Asinh Erf Relu LeakyRelu Elu Selu Celu "
    "Sigmoid Softplus Softsign Mish HardSigmoid HardSwish Swish Gelu ThresholdedRelu Identity"
)
DOMAINS = {
    "Sqrt": (0, 9),
    "Log": (0, 9),
    "Log1p": (-0.9, 9),
    "Reciprocal": (0.1, 9),
    "Tan": (-1.4, 1.4),
    "Acosh": (1, 9),
}
DOMAINS |= {"Asin": (-1, 1), "Acos": (-1, 1), "Atanh": (-0.99, 0.99)} | dict.fromkeys(EVERYWHERE.split(), (-6.5, 6.5))


@pytest.mark.parametrize("op", DOMAINS)
def test_unary_op(op):
    for shape in [(1, 27), (3, 9), (1, 8, 3), (2, 4, 3, 2, 3)]:
        numbers = np.linspace(*DOMAINS[op], np.prod(shape), dtype=np.float32).reshape(shape)
        check(lambda g, x: getattr(g, op)(x), numbers, x=shape)


@pytest.mark.parametrize("op", ["Softplus", "Mish", "Sigmoid", "Tanh", "Swish", "Gelu", "Elu", "Selu", "Celu", "Erf"])
def test_activation_of_large_numbers(op):
    check(lambda g, x: getattr(g, op)(x), np.float32([[-1e4, -200, -90, 0, 1, 90, 200, 1e4, 95]]), x=[1, 9])


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("LeakyRelu", {"alpha": 2}),
        ("Elu", {"alpha": 0.3}),
        ("Selu", {"alpha": 2, "gamma": 3}),
        ("Celu", {"alpha": 2.5}),
        ("HardSigmoid", {"alpha": 0.7, "beta": 0.1}),
        ("HardSigmoid", {"alpha": -0.7}),
        ("Swish", {"alpha": 1.7}),
        ("Gelu", {"approximate": "tanh"}),
    ],
)
def test_activation_with_attributes(op, attributes):
    check(lambda g, x: getattr(g, op)(x, **attributes), x=[2, 8, 5], tolerance=1e-5)


@pytest.mark.parametrize("bounds", [(0, 1), (None, 0.5), (-0.5,), (1, -1), (-np.inf, 0.5), (-3.4028235e38, 1e-45)])
def test_clip(bounds):
    check(lambda g, x: g.Clip(x, *bounds), x=[2, 4, 5])


@pytest.mark.parametrize("seed", range(70))
def test_binary_op_broadcasts_as_numpy_does(seed):
    random = np.random.default_rng(seed)
    op = random.choice(["Add", "Sub", "Mul", "Div", "Max", "Min", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"])
    whole = random_shape(random, random.integers(1, 6))
    a, b = ([whole[0], *(size if random.random() < 0.6 else 1 for size in whole[1:])] for _ in range(2))
    constant = noise(*b[random.integers(1, len(b) + 1) :])
    check(lambda g, x, y: getattr(g, op)(x, y), x=a, y=b)
    check(lambda g, x: (getattr(g, op)(x, constant), getattr(g, op)(constant, x)), x=a)


def test_a_vector_lines_up_with_the_last_axis_although_the_first_has_its_size():
    check(lambda g, x: g.Add(x, noise(4)), x=[2, 4, 4, 4])


def test_dynamic_sizes_broadcast_at_run_time():
    check(lambda g, x, y: g.Sub(x, y), noise(2, 8, 1), noise(2, 1, 5), x=["n", None, None], y=["m", None, None])


@pytest.mark.parametrize("exponent", [2, 3, -1, 0, 1, 4])
def test_whole_power_of_negative_numbers(exponent):
    check(lambda g, x: g.Pow(x, float(exponent)), x=[2, 8, 5])


def test_other_powers():
    check(lambda g, x: (g.Pow(g.Relu(x), 0.75), g.Pow(g.const(2.5), x), g.Pow(np.exp(noise(5)), x)), x=[2, 8, 5])
    with pytest.raises(mo.Error, match="constant exponent"):
        check(lambda g, x: g.Pow(x, x), x=[2, 5])


@pytest.mark.parametrize("shape", [(2, 8), (1, 8, 3), (2, 8, 8, 8), (1, 8, 2, 3, 8)])
def test_prelu(shape):
    ones = [1] * (len(shape) - 2)
    layers = ["PReLU"] if len(shape) < 5 else ["Reshape", "PReLU", "Reshape"]
    assert check(lambda g, x: g.PRelu(x, noise(8, *ones)), x=shape) == layers
    assert check(lambda g, x: g.PRelu(x, 0.3), x=shape) == layers
    check(lambda g, x: g.PRelu(x, noise(shape[-1])), x=shape)


def test_logic():
    def function(g, a, b):
        return g.And(a, b), g.Or(a, b), g.Xor(a, b), g.Not(a), g.Equal(a, b)

    check(function, a=tensor([2, 8, 3], bool), b=tensor([2, 1, 3], bool))


def test_where_keeps_infinities():
    numbers = np.float32([[np.inf, -np.inf, 3, -3, np.inf, -np.inf, 3e38, -3e38]])
    truths = np.array([[1, 1, 1, 1, 0, 0, 0, 1]], bool)
    check(lambda g, c, x: g.Where(c, x, -np.inf), truths, numbers, c=tensor([1, 8], bool), x=[1, 8])
    check(lambda g, x, y: g.Where(g.Greater(x, 0), y, noise(5)), x=[2, 4, 1], y=[2, 4, 5])


def test_comparisons_of_infinities():
    a, b = np.meshgrid(*[np.float32([-np.inf, -3.4028235e38, 0, 1e-30, 3.4028235e38, np.inf])] * 2)

    def function(g, a, b):
        return g.Equal(a, b), g.Less(a, b), g.GreaterOrEqual(a, b), g.Greater(a, -np.inf), g.IsInf(a)

    check(function, a, b, a=[6, 6], b=[6, 6])


def test_where_of_results_that_are_always_defined():
    def function(g, x):
        norm = g.Sqrt(g.Add(g.Mul(x, x), 0.1))
        return g.Where(g.Greater(x, 0), g.Div(x, norm), g.Pow(x, 3.0))

    check(function, x=[2, 8])


def test_where_that_hides_a_nan_is_refused():
    with pytest.raises(mo.Error, match="NaN"):
        check(lambda g, x: g.Where(g.Greater(x, 0), g.Sqrt(x), 0), x=[1, 8])


def test_softmax_of_a_row_that_is_all_masked():
    def function(g, x):
        shares = g.Softmax(x)
        return g.Where(g.IsNaN(shares), 0, shares)

    check(function, np.float32([[[-np.inf] * 3, [1, -np.inf, 2], [-3.4028235e38] * 3, [0, 1, 2]]]), x=[1, 4, 3])


def test_integers():
    def function(g, a, b):
        quotients = g.Div(a, b), g.Div(a, 3), g.Div(a, -7), g.Mod(a, b), g.Mod(a, b, fmod=1)
        return *quotients, g.Sub(g.Mul(a, b), 5), g.Equal(a, b), g.Cast(a, to=np.dtype(bool)), g.Identity(a)

    a = np.arange(-60, 60).reshape(2, 4, 15)
    b = np.resize([1, -2, 3, 7, -5, 41, -1], a.shape)
    check(function, a, b, a=tensor(a.shape, np.int64), b=tensor(a.shape, np.int64), tolerance=0)


@pytest.mark.parametrize("divisor", [3, 41, 47, 55, 107])
def test_floored_quotient_of_multiples(divisor):
    multiples = np.arange(2 * 8 * 67, dtype=np.float32).reshape(2, 8, 67) * divisor
    divisors = np.full((8, 1), divisor, np.float32)
    check(lambda g, x: [g.Floor(g.Div(x, by)) for by in (divisor, divisors)], multiples, x=[2, 8, 67], tolerance=0)


def test_casts():
    check(lambda g, x: g.Cast(g.Mul(x, 9), to=np.dtype(np.int32)), x=[2, 8, 3])
    check(lambda g, x: g.Div(g.Cast(x, to=np.dtype(np.float32)), 255), x=tensor([2, 8, 3], np.uint8))
    check(lambda g, x: g.Exp(x), x=tensor([2, 8], np.float64))


@pytest.mark.parametrize(
    ("function", "dtype"),
    [
        (lambda g, x: g.Sub(x, 1), np.uint8),
        (lambda g, x: g.Cast(x, to=np.dtype(np.int8)), np.int32),
        (lambda g, x: g.Mul(x, 2**24 + 1), np.int64),
    ],
)
def test_integers_that_floats_cannot_follow_are_refused(function, dtype):
    with pytest.raises(mo.Error, match=r"wrap|exact"):
        check(function, x=tensor([1, 4], dtype))


def test_logarithmic_buckets_begin_at_powers_of_two():
    distances = np.arange(1, 257, dtype=np.float32).reshape(1, -1)
    check(lambda g, x: g.Floor(g.Mul(g.Div(g.Log(g.Div(x, 8)), np.log(16)), 8)), distances, x=(1, 256))
