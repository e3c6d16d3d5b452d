import numpy as np
import pytest
from onnx.helper import np_dtype_to_tensor_dtype

from tests.support.draws import NUMBERS, SIGNED, STORED, seeded
from tests.support.onnx_models import Weight, check_op

INTEGERS = (*SIGNED, np.int8, np.uint8, np.int16, np.uint32)
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0, -1.5, 2], np.float32)


@seeded(1)
@pytest.mark.parametrize(
    ("op", "low", "high"),
    [
        *((op, -4, 4) for op in "Abs Neg Sign Floor Ceil Round Exp Erf Sin Cos Atan Sinh Cosh Tanh Asinh".split()),
        *((op, -4, 4) for op in ["Relu", "Sigmoid", "HardSwish", "Softplus", "Softsign", "Mish"]),
        *((op, -0.9, 0.9) for op in ["Tan", "Asin", "Acos", "Atanh"]),
        *((op, 1.1, 9) for op in ["Sqrt", "Log", "Reciprocal", "Acosh"]),
    ],
)
def test_unary(draw, op, low, high):
    draw.check(op, draw.array(draw.shape(1), draw.one_of(np.float32, np.float16), low, high))


@seeded(2)
@pytest.mark.parametrize("op", ["Abs", "Neg", "Sign", "Relu"])
def test_unary_on_large_integers(draw, op):
    draw.check(op, draw.array(draw.shape(), np.int32, -(2**30), 2**30))


@seeded(2)
@pytest.mark.parametrize(
    ("op", "names"),
    [
        *((op, ["alpha"]) for op in ("LeakyRelu", "Elu", "Celu", "ThresholdedRelu")),
        ("Selu", ["alpha", "gamma"]),
        ("HardSigmoid", ["alpha", "beta"]),
    ],
)
def test_activation_with_attributes(draw, op, names):
    draw.check(op, draw.array(draw.shape()), **{name: draw.random.uniform(0.1, 2) for name in names if draw.flag()})


@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_gelu(approximate):
    check_op("Gelu", np.linspace(-5, 5, 40, dtype=np.float32), approximate=approximate, tolerance=1e-5)


@seeded(6)
def test_prelu(draw):
    shape = draw.one_of(draw.shape(1), (3, 3, 3))
    draw.check("PRelu", draw.array(shape), draw.operand(draw.array(draw.narrowed(shape))))


@seeded(4)
@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax", "Hardmax"])
def test_along_an_axis(draw, op):
    x = draw.any_array(1, [np.float32]).round()
    draw.check(op, x, axis=draw.axis(x.ndim), opset=draw.one_of(11, 13))


def operands(draw, dtype, count=2):
    shape = draw.shape()
    return [draw.array(draw.narrowed(shape), dtype) for _ in range(count)]


@seeded(3)
@pytest.mark.parametrize(
    "op", ["Add", "Sub", "Mul", "Min", "Max", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"]
)
def test_binary(draw, op):
    a, b = operands(draw, draw.one_of(*NUMBERS))
    draw.check(op, a.round(), draw.operand(b.round()))


@seeded(2)
@pytest.mark.parametrize("op", ["Sum", "Mean", "Min", "Max"])
def test_variadic(draw, op):
    draw.check(op, *operands(draw, np.float32, draw.integer(1, 4)))


@seeded(2)
@pytest.mark.parametrize(("op", "count"), [("And", 2), ("Or", 2), ("Xor", 2), ("Not", 1)])
def test_logic(draw, op, count):
    draw.check(op, *operands(draw, bool, count))


@seeded(2)
@pytest.mark.parametrize(("op", "count"), [("BitwiseAnd", 2), ("BitwiseOr", 2), ("BitwiseXor", 2), ("BitwiseNot", 1)])
def test_bitwise(draw, op, count):
    draw.check(op, *operands(draw, draw.one_of(*INTEGERS), count))


@seeded(8)
def test_bit_shift(draw):
    dtype = draw.one_of(np.uint8, np.uint32)
    x, amount = (draw.integers(0, high, 20, dtype) for high in (np.iinfo(dtype).max, np.iinfo(dtype).bits - 1))
    draw.check("BitShift", x, draw.operand(amount), direction=draw.one_of("LEFT", "RIGHT"))


@seeded(2)
@pytest.mark.parametrize("op", ["Add", "Sub", "Mul"])
def test_bytes_wrap_around(draw, op):
    dtype = draw.one_of(np.uint8, np.int8)
    draw.check(op, *(draw.array(30, dtype, -128, 127) for _ in range(2)))


@seeded(8)
@pytest.mark.parametrize(("op", "attributes"), [("Div", {}), ("Mod", {}), ("Mod", {"fmod": 1})])
def test_integer_division_is_exact(draw, op, attributes):
    dtype = draw.one_of(*SIGNED, *SIGNED, np.int8, np.uint8, np.int16)
    most = min(np.iinfo(dtype).max, 2**31 - 1)
    a = draw.array(400, dtype, -most, most) >> draw.array(400, dtype, 0, most.bit_length())
    b = draw.array(draw.one_of(400, ()), dtype, -most, most)
    b = np.asarray(b >> draw.array(b.shape, dtype, 0, most.bit_length()))
    b[b == 0] = 47
    a[:100] -= np.fmod(a, b)[:100]
    a[-2:] = most, most - 1
    draw.check(op, a, draw.operand(b), **attributes)


@seeded(3)
@pytest.mark.parametrize(("op", "attributes"), [("Div", {}), ("Mod", {"fmod": 1})])
def test_float_division(draw, op, attributes):
    a, b = operands(draw, np.float32)
    draw.check(op, a, draw.operand(b + np.copysign(np.float32(1), b)), **attributes)


def test_remainder_by_infinity():
    check_op("Mod", SPECIAL[:, None], SPECIAL, fmod=1)


@seeded(10)
def test_power(draw):
    base = draw.array(draw.shape(), draw.one_of(*NUMBERS), 1, 4)
    draw.check("Pow", base, draw.operand(draw.array(draw.narrowed(base.shape), draw.one_of(*NUMBERS), 0, 4)))


def test_integer_power_is_exact():
    check_op("Pow", np.array([5, -5, 7], np.int32), Weight(11, np.int32))


@seeded(8)
def test_clip(draw):
    x = draw.any_array(0, NUMBERS)
    draw.check("Clip", x, *(draw.one_of(None, draw.operand(draw.array((), x.dtype))) for _ in range(2)))


def test_clip_by_attributes():
    check_op("Clip", SPECIAL[3:], min=-1.0, opset=7)


@seeded(5)
def test_where(draw):
    shape, dtype = draw.shape(), draw.one_of(*NUMBERS, np.uint8)
    draw.check("Where", *(draw.array(draw.narrowed(shape), each) for each in (bool, dtype, dtype)))


@pytest.mark.parametrize(
    ("op", "attributes"),
    [("IsNaN", {}), ("IsInf", {}), ("IsInf", {"detect_negative": 0}), ("IsInf", {"detect_positive": 0})],
)
def test_special_values(op, attributes):
    check_op(op, SPECIAL, **attributes)


@seeded(16)
def test_cast(draw):
    to = np.dtype(draw.one_of(*STORED))
    x = draw.array(draw.shape(), draw.one_of(*STORED), -4 * (to.kind != "u"))
    if draw.flag():
        draw.check("Cast", x, to=np_dtype_to_tensor_dtype(to), tolerance=1e-3)
    else:
        draw.check("CastLike", x, np.zeros(1, to), tolerance=1e-3)
