import numpy as np
import pytest

import mo
from mo import testing
from mo.graph.rewrite import fold_constants, rewrite
from mo.plugin import Const, Constant, MiddleReplacementPattern, Op, Registry, Skip, Var, p, rule


@rule(Var("x") * p.Sigmoid(Var("x")))
def swish(g, x):
    return g.Swish(x)


@rule(p.LeakyRelu(Var("x")) + 0)
def default_slope(g, x):
    return g.LeakyRelu(x)


@rule((Var("x") + Const("a")) + Const("b"))
def merge_sums(g, x, a, b):
    return Skip("it is one") if b.array == 1 else g.Add(x, g.Add(a, b))


class Examples(MiddleReplacementPattern):
    rules = [swish, default_slope, merge_sums]


def after(function, **inputs):
    return testing.apply_pass(Examples, testing.build(function, **inputs or {"x": [3]}))


def test_commutative_operands_match_either_way_round():
    assert testing.op_types(after(lambda g, x: g.Mul(g.Sigmoid(x), x))) == ["Swish"]


def test_a_name_stands_for_one_value():
    assert testing.op_types(after(lambda g, x, y: g.Mul(g.Sigmoid(x), y), x=[3], y=[3])) == ["Sigmoid", "Mul"]


def test_an_intermediate_that_is_an_output_blocks_the_match():
    graph = after(lambda g, x: (g.Mul(x, gate := g.Sigmoid(x)), gate))
    assert testing.op_types(graph) == ["Sigmoid", "Mul"]
    assert "another consumer" in graph.context.journal.passes[-1].skipped[0].reason


@pytest.mark.parametrize(
    ("attributes", "zero", "ops"),
    [({}, 0, ["LeakyRelu"]), ({"alpha": 0.5}, 0, ["LeakyRelu", "Add"]), ({}, [[0]], ["LeakyRelu", "Add"])],
)
def test_an_attribute_or_a_rank_is_never_dropped_unseen(attributes, zero, ops):
    assert testing.op_types(after(lambda g, x: g.Add(g.LeakyRelu(x, **attributes), zero))) == ops


def test_a_long_chain_collapses_without_recursion():
    def chain(g, x):
        for _ in range(3000):
            x = g.Add(x, 2)
        return g.Add(x, 1)

    graph = after(chain)
    assert testing.op_types(graph) == ["Add", "Add"]
    assert graph.context.journal.passes[-1].skipped[0].reason == "it is one"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda g, x: g.Unsqueeze(x, [0]), r"replace float32\[3\] by float32\[1,3\]"),
        (lambda g, x: g.Relu(x), "never stop"),
        (lambda g, x: x.missing, r"AttributeError.*test_rewrite.py, line"),
    ],
)
def test_a_faulty_rule_is_named(build, message):
    with pytest.raises(mo.Error, match=f"Rule '<lambda>' failed.*{message}"):
        rewrite(testing.build(lambda g, x: g.Relu(x), x=[3]), [rule(p.Relu(Var("x")))(build)])


def test_shape_arithmetic_collapses_around_a_dynamic_batch():
    def flatten(g, x):
        return g.Reshape(x, g.vector(g.dim(x, 0), g.Mul(g.dim(x, 1), g.dim(x, 2))))

    graph = testing.build(flatten, x=["batch", 3, 4])
    assert graph.outputs[0].shape == (graph.inputs[0].shape[0], 12)
    assert testing.op_types(graph) == ["Shape", "Concat", "Reshape"]


def unfolded(function):
    def build(g, x):
        g.fold_weights = False
        return function(g, x, g.const(np.random.default_rng(0).standard_normal((64, 64), np.float32)))

    graph = testing.build(build, x=[64, 64])
    folded = graph.copy()
    fold_constants(folded)
    testing.assert_same_results(graph, folded)
    return testing.op_types(folded)


def test_folding_never_inflates():
    assert unfolded(lambda g, x, w: g.Add(x, g.Transpose(w))) == ["Add"]
    assert (
        unfolded(lambda g, x, w: [g.Add(x, g.Tile(g.Slice(w, [i], [i + 1]), [64, 1])) for i in (0, 1)]).count("Tile")
        == 2
    )
    assert unfolded(lambda g, x, w: g.Add(g.Add(x, w), g.Transpose(w))) == ["Add", "Transpose", "Add"]


def test_a_large_fold_waits_until_it_is_read():
    reads = []
    weight = Constant.deferred(np.float32, (64, 64), lambda: reads.append(1) or np.ones((64, 64)))
    graph = testing.build(lambda g, x: g.Add(x, g.Neg(g.const(weight))), x=[1])
    assert (testing.op_types(graph), reads) == (["Add"], [])
    assert np.all(testing.evaluate(graph, np.zeros(1, np.float32))[0] == -1)


def test_a_family_stands_for_every_op_that_derives_from_it():
    for name, op in Registry().ops.items():
        families = (base for base in op.__mro__ if base is not Op and getattr(base, "is_abstract", False))
        assert all(name in family.kinds() for family in families), name
