"""Ops that ONNX Runtime cannot judge, and expansions that IR never uses."""

import numpy as np
import pytest
from onnx import helper
from onnx.reference import ReferenceEvaluator

from mo import testing
from mo.opset import activation, rearrangement, reduction
from tests.support.draws import seeded
from tests.support.onnx_models import check_op, convert, make_model
from tests.support.runtimes import assert_close, assert_computes, run_as


def one_node(op_type, *operands, outputs=1, opset=29, **attributes):
    inputs = {f"x{port}": np.asarray(x) for port, x in enumerate(operands)}
    results = [f"y{index}" for index in range(outputs)]
    return make_model([helper.make_node(op_type, inputs, results, **attributes)], inputs, results, opset=opset), inputs


def check_against_reference(op_type, *operands, **attributes):
    model, inputs = one_node(op_type, *operands, **attributes)
    assert_computes(convert(model), list(inputs.values()), ReferenceEvaluator(model).run(None, inputs))


@seeded(1)
@pytest.mark.parametrize(
    "op",
    [
        activation.Relu(),
        activation.HardSwish(),
        activation.Swish(alpha=1.7),
        activation.Softsign(),
        activation.Mish(),
        activation.Gelu(),
        activation.Gelu(approximate="tanh"),
        activation.LogSoftmax(axis=0),
        reduction.ReduceL1(),
        reduction.ReduceL2(keepdims=0),
    ],
    ids=repr,
)
def test_expansion_computes_the_op(draw, op):
    shape = draw.shape(2)
    testing.assert_same_results(*(testing.build(f, x=shape) for f in (lambda g, x: g.apply(op, x), op.expand)))


@pytest.mark.parametrize("mode", ["DCR", "CRD"])
@pytest.mark.parametrize("kind", [rearrangement.DepthToSpace, rearrangement.SpaceToDepth])
def test_expansion_moves_the_same_blocks(kind, mode):
    op = kind(blocksize=2, mode=mode)
    graphs = (testing.build(f, x=["n", 8, 4, 6]) for f in (lambda g, x: g.apply(op, x), op.expand))
    testing.assert_same_results(*graphs)


@pytest.mark.parametrize(
    ("op", "attributes", "function"),
    [("Sub", {"broadcast": 1, "axis": 1}, np.subtract), ("PRelu", {}, lambda x, slope: np.where(x < 0, x * slope, x))],
)
def test_vector_meets_the_channels_before_opset_7(op, attributes, function):
    x, vector = np.linspace(-4, 4, 18, dtype="f").reshape(2, 3, 3), np.float32([1, 2, 3])
    graph = convert(one_node(op, x, vector, opset=6, **attributes)[0])
    assert_computes(graph, [x, vector], [function(x, vector[:, None])])


@pytest.mark.parametrize(("op", "function"), [("Log1p", np.log1p), ("Expm1", np.expm1)])
def test_each_result_is_accurate_near_zero(op, function):
    x = np.array([*np.geomspace(1e-12, 30, 60), *-np.geomspace(1e-12, 1, 60), 0, np.inf, np.nan], np.float32)
    [got] = run_as(".xml", convert(one_node(op, x)[0]), [x])
    with np.errstate(divide="ignore"):
        np.testing.assert_allclose(got, function(x), rtol=1e-5)


@seeded(2)
def test_swish(draw):
    check_against_reference("Swish", draw.array(draw.shape()), alpha=draw.one_of(1.0, 0.3))


def test_floored_remainder_of_floats():
    x = np.array([-np.inf, -7.5, -2, 0, 3, 5.25, np.inf], np.float32)
    with np.errstate(invalid="ignore"):
        check_against_reference("Mod", x[:, None], x)


@pytest.mark.parametrize("direction", ["LEFT", "RIGHT"])
@pytest.mark.parametrize("dtype", [np.int8, np.int32])
def test_signed_shift_by_any_amount(direction, dtype):
    amounts = np.array([-33, -1, 0, 1, 7, 8, 31, 32, 100], dtype)
    check_against_reference("BitShift", np.array([[-100], [-1], [0], [77]], dtype), amounts, direction=direction)


@seeded(4)
def test_scatter_of_means(draw):
    dtype = draw.one_of(np.float32, np.int64)
    x, updates, rows = draw.array((3, 2), dtype), draw.array((5, 2), dtype), draw.integers(-3, 2, (5, 2))
    check_against_reference("ScatterElements", x, rows, updates, reduction="mean")
    check_against_reference("ScatterND", x, rows[:, :1], updates, reduction="mean")


def test_space_to_depth_with_channels_first():
    check_against_reference("SpaceToDepth", np.arange(48, dtype="f").reshape(1, 2, 4, 6), blocksize=2, mode="CRD")


def test_bit_cast_between_integers():
    check_against_reference("BitCast", np.array([-1, -128, 127], np.int8), to=2)


@seeded(4)
def test_mel_weight_matrix(draw):
    sizes = (np.array(size) for size in (draw.integer(3, 40), draw.one_of(16, 400, 512), 16000))
    check_op("MelWeightMatrix", *sizes, np.float32(draw.one_of(0, 80)), np.float32(draw.one_of(7600, 8000)))


def draws(op_type, *operands, **attributes):
    """The outputs in the interpreter, and on OpenVINO."""
    model, inputs = one_node(op_type, *operands, **attributes)
    graph = convert(model)
    return testing.evaluate(graph, *inputs.values()), run_as(".xml", graph, inputs)


@pytest.mark.parametrize(
    ("op", "attributes", "mean", "deviation"),
    [("RandomUniform", {"low": 1.0, "high": 7.0}, 4, 3**0.5), ("RandomNormal", {"mean": 3.0, "scale": 2.0}, 3, 2)],
)
def test_distribution(op, attributes, mean, deviation):
    of_shape = draws(op, shape=[100, 200], seed=1.0, **attributes)
    like = draws(op + "Like", np.zeros((100, 200), np.int32), dtype=1, seed=0.0, **attributes)
    for [numbers] in (*of_shape, *like):
        assert (numbers.shape, numbers.dtype) == ((100, 200), np.float32)
        assert (numbers.mean(), numbers.std()) == pytest.approx((mean, deviation), abs=0.06)


def test_twin_random_ops_draw_apart():
    graph = testing.build(lambda g, x: g.Sub(g.RandomNormalLike(x), g.RandomNormalLike(x)), x=[1000])
    assert run_as(".xml", graph, testing.random_inputs(graph))[0].std() > 1


def test_multinomial():
    odds = np.array([[0.1, 0.6, 0.3], [0.5, 0.25, 0.25]], np.float32)
    for [classes] in draws("Multinomial", np.log(odds * 7), sample_size=20000, seed=1.0):
        np.testing.assert_allclose([np.bincount(row) / 20000 for row in classes], odds, atol=0.02)


@pytest.mark.parametrize(("training", "share"), [(True, 0.75), (False, 1)])
def test_dropout_follows_its_switch(training, share):
    for y, mask in draws("Dropout", np.ones(20000, np.float32), np.float32(0.25), training, outputs=2, seed=1):
        assert mask.mean() == pytest.approx(share, abs=0.02)
        assert_close([y], [mask / np.float32(share)])
