import numpy as np
import pytest

from mo import testing
from mo.front.translation import emit_with_bodies
from mo.graph.constants import Constant
from mo.graph.structure import ConstOp
from mo.graph.types import BOOL, FLOAT16, FLOAT32, FLOAT64, INT32
from mo.opset.control_flow import If
from mo.passes.schedule import run_phase
from tests.support.arrays import noise
from tests.support.optimising import only, ops_left, optimised

X = ["batch", "steps", 6]
LAST = 2**31 - 1

CASES = {
    "identity": (lambda g, x: g.Identity(x), []),
    "neutral operands": (lambda g, x: g.Pow(g.Div(g.Add(np.zeros(6), g.Mul(x, 1)), 1), 1.0), []),
    "zero on the left": (lambda g, x: g.Sub(0, x), ["Sub"]),
    "zeros that enlarge": (lambda g, x: g.Add(x, np.zeros((2, 1, 1, 1))), ["Add"]),
    "computed zeros": (lambda g, x: g.Add(x, g.ConstantOfShape(g.Shape(x))), []),
    "double negation": (lambda g, x: g.Neg(g.Neg(x)), []),
    "wider type and back": (lambda g, x: g.Cast(g.Cast(x, to=FLOAT64), to=FLOAT32), []),
    "narrower type and back": (lambda g, x: g.Cast(g.Cast(x, to=FLOAT16), to=FLOAT32), ["Cast", "Cast"]),
    "integers and back": (lambda g, x: g.Cast(g.Cast(x, to=INT32), to=FLOAT32), ["Cast", "Cast"]),
    "no padding": (lambda g, x: g.Pad(x, [0] * 6), []),
    "padding that shifts": (lambda g, x: g.Pad(x, [0, 0, 1, 0, 0, -1]), ["Pad"]),
    "whole slice": (lambda g, x: g.Slice(x, [0, 0, 0], [LAST] * 3), []),
    "reversing slice": (lambda g, x: g.Slice(x, [-1], [-LAST], [2], [-1]), ["Slice"]),
    "slices of two axes": (lambda g, x: g.Slice(g.Slice(x, [1], [5], [2]), [0], [1], [1]), ["Slice"]),
    "slices of one axis": (lambda g, x: g.Slice(g.Slice(x, [1], [5], [2]), [1], [2], [-1]), ["Slice", "Slice"]),
    "part of a concat": (lambda g, x: g.Slice(g.Concat(x, g.Sin(x), axis=2), [6], [12], [2]), ["Sin"]),
    "across a concat": (lambda g, x: g.Slice(g.Concat(x, x, axis=2), [5], [11], [2]), ["Concat", "Slice"]),
    "nested concats": (lambda g, x: g.Concat(x, g.Concat(x, x, axis=-1), axis=2), ["Concat"]),
    "split and joined": (lambda g, x: g.Concat(*g.Split(x, [2, 4], axis=2), axis=2), []),
    "split and swapped": (lambda g, x: g.Concat(*g.Split(x, [2, 4], axis=2)[::-1], axis=2), ["Split", "Concat"]),
    "parallel slices": (lambda g, x: [g.Slice(x, [a], [b], [2]) for a, b in [(4, LAST), (0, 1), (1, -2)]], ["Split"]),
    "overlapping slices": (lambda g, x: [g.Slice(x, [a], [b], [2]) for a, b in [(0, 4), (3, 6)]], ["Slice"] * 2),
    "reshapes": (lambda g, x: g.Unsqueeze(g.Unsqueeze(x, [0]), [2]), ["Unsqueeze"]),
    "reshape and back": (lambda g, x: g.Reshape(g.Flatten(x, axis=2), g.Shape(x)), []),
    "transpose of merged axes": (
        lambda g, x: g.Reshape(g.Transpose(g.Reshape(x, [-1, 6]), perm=(1, 0)), g.vector(6, g.Shape(x, end=2))),
        ["Transpose"],
    ),
    "needless expansion": (lambda g, x: g.Max(x, g.Expand(noise(6), g.Shape(x))), ["Max"]),
    "mask that hides nothing": (
        lambda g, x: g.Add(x, g.Where(g.Expand(g.const([True]), g.Shape(x)), g.const(0.0), -np.inf)),
        [],
    ),
    "twins": (lambda g, x: g.Div(g.Add(x, noise(6)), g.Add(noise(6), x)), ["Add", "Div"]),
    "twins but for an attribute": (lambda g, x: g.Add(g.Elu(x), g.Elu(x, alpha=2.0)), ["Elu", "Elu", "Add"]),
    "twins but for their order": (lambda g, x: (g.Sub(x, y := g.Sin(x)), g.Sub(y, x)), ["Sin", "Sub", "Sub"]),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_left(name):
    model, left = CASES[name]
    assert ops_left(model, noise(2, 3, 6), x=X) == left


def test_slice_to_the_largest_int32_keeps_the_batch():
    graph = optimised(lambda g, x: g.Slice(x, [0, 0, 0], [LAST, 1, LAST]), x=["batch", "steps", 768])
    assert graph.outputs[0].shape == (graph.inputs[0].shape[0], 1, 768)


@pytest.mark.parametrize(
    ("shape", "target", "constant"),
    [
        (X, lambda g, x: g.vector(g.dim(x, 0), g.dim(x, 1), -1, 2), (0, 0, 3, 2)),
        (X, lambda g, x: g.vector(g.Mul(g.dim(x, 0), g.dim(x, 1)), 6), (-1, 6)),
        ([1, "steps", 6], lambda g, x: g.vector(1, g.Mul(g.dim(x, 1), 2), 3), (0, -1, 3)),
    ],
)
def test_computed_target_becomes_constant(shape, target, constant):
    graph = optimised(lambda g, x: g.Reshape(x, target(g, x)), x=shape)
    assert testing.op_types(graph) == ["Reshape"]
    assert only(graph, "Reshape").operands[1].ints == constant


def test_no_size_is_left_over_beside_one_that_may_be_zero():
    def model(g, x):
        rows = g.Compress(x, g.Greater(g.ReduceMax(x, [1, 2], keepdims=0), 100), axis=0)
        return g.Reshape(rows, g.vector(g.dim(rows, 0), g.Mul(g.dim(rows, 1), 6)), allowzero=1)

    assert "Concat" in ops_left(model, x=X)


def test_target_from_another_input_stays_computed():
    left = ops_left(lambda g, x, y: g.Reshape(x, g.Shape(y)), noise(2, 3), noise(3, 2), x=["a", "b"], y=["a", "b"])
    assert left == ["Shape", "Reshape"]


def test_sizes_are_read_once_from_the_input():
    def model(g, x):
        sizes = [g.Unsqueeze(g.Gather(g.Shape(y), axis), [0]) for axis, y in enumerate([g.Sin(x), g.Cos(x)])]
        return g.Concat(*sizes, axis=0)

    graph = optimised(model, x=X)
    assert testing.op_types(graph) == ["Shape"]
    assert only(graph, "Shape").inputs == graph.inputs


def test_outputs_keep_their_names_when_they_become_one_tensor():
    graph = optimised(lambda g, x: (g.Sin(x), g.Sin(g.Identity(x)), g.Identity(x)), x=X)
    assert (graph.output_names, testing.op_types(graph)) == (["y0", "y1", "y2"], ["Sin"])


def test_random_ops_are_not_merged():
    graph = testing.build(lambda g, x: g.Sub(g.RandomUniformLike(x), g.RandomUniformLike(x)), x=X)
    run_phase(graph, "middle")
    assert len(testing.op_types(graph)) == 3


@pytest.mark.parametrize("rate", [0, 0.5])
@pytest.mark.parametrize(
    "drop",
    [
        lambda g, x, random, rate: g.Mul(g.Div(x, 1 - rate), g.Floor(g.Add(1 - rate, random))),
        lambda g, x, random, rate: g.Mul(x, g.Cast(g.GreaterOrEqual(random, rate), to=FLOAT32)),
        lambda g, x, random, rate: g.Where(g.GreaterOrEqual(random, rate), g.Mul(x, 1 / (1 - rate)), 0),
    ],
)
def test_only_dropout_that_drops_nothing_vanishes(drop, rate):
    graph = testing.build(lambda g, x: drop(g, x, g.RandomUniformLike(g.Expand(g.const(0.0), g.Shape(x))), rate), x=X)
    run_phase(graph, "middle")
    assert (graph.outputs == graph.inputs) == (rate == 0)


@pytest.mark.parametrize(("change", "count"), [(0, 1), (1, 2)])
def test_weights_are_merged_only_if_equal_to_the_last_element(change, count):
    other = noise(6, 600)
    other[-1, -1] += change
    graph = optimised(lambda g, x, y: (g.MatMul(x, noise(6, 600)), g.MatMul(y, other)), x=X, y=X)
    assert sum(isinstance(node.op, ConstOp) for node in graph.walk()) == count


def test_zeros_of_either_sign_are_not_merged():
    graph = optimised(lambda g, x: (g.Div(x, 0.0), g.Div(x, -0.0)), x=X)
    assert testing.op_types(graph) == ["Div", "Div"]


@pytest.mark.parametrize(("holds", "left"), [(True, ["Sin"]), (False, ["Cos"])])
def test_known_branch_is_inlined(holds, left):
    def model(g, x):
        branches = [testing.build(lambda g, x, op=op: getattr(g, op)(x), x=X) for op in ("Sin", "Cos")]
        return emit_with_bodies(g, If(then_branch=branches[0], else_branch=branches[1]), g.const(holds, BOOL), x)

    assert ops_left(model, x=X) == left


@pytest.mark.parametrize(("fill", "operands"), [(0, 3), (1, 4)])
def test_first_state_of_zeros_is_omitted(fill, operands):
    def model(g, x):
        state = g.ConstantOfShape(g.vector(1, g.dim(x, 1), 2), value=Constant.of([fill], FLOAT32))
        return g.RNN(x, noise(1, 2, 6), noise(1, 2, 2), None, None, state)[0]

    assert len(only(optimised(model, x=X), "RNN").operands) == operands


@pytest.mark.parametrize("bias", [False, True])
def test_product_needs_no_flattening(bias):
    def model(g, x):
        rows = g.Reshape(x, [-1, 6])
        product = g.Gemm(rows, noise(6, 4), noise(4)) if bias else g.MatMul(rows, noise(6, 4))
        return g.Reshape(product, g.vector(g.Shape(x, end=2), 4))

    assert ops_left(model, x=X) == ["MatMul", "Add"][: 1 + bias]
