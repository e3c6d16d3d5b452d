import pytest

import mo
from mo.testing import op_types
from tests.support.arrays import noise
from tests.support.onnx_models import convert
from tests.support.onnx_text import check_runs, parse

HEADER = '<domain: "local", opset_import: ["" : 21, "local" : 1]>'


def model_of(nodes, *functions):
    return parse(f"m (float[2,3] x, bool c) => (y) {{ {nodes} }} " + " ".join(HEADER + text for text in functions))


LEAKY = "Leaky<slope: float = 0.5> (a) => (b) { y = LeakyRelu<alpha: float = @slope>(a) b = Neg(y) }"
CASES = {
    "attribute": ["t = local.Leaky<slope = 0.25>(x) y = local.Leaky(t)", LEAKY],
    "attribute left out": ["y = local.F(x)", "F<slope> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }"],
    "attribute handed on": [
        "y = local.F<k = 3.0>(x)",
        "F<k> (a) => (b) { b = local.Leaky<slope: float = @k>(a) }",
        LEAKY,
    ],
    "constant": [
        "y = local.F<k = 3.0>(x)",
        "F<k> (a) => (b) { c = Constant<value_float: float = @k>() b = Mul(a, c) }",
    ],
    "input left out": ["m = ReduceMean<keepdims = 0>(x) y = local.F(x, m)", "F (a, l, h) => (b) { b = Clip(a, l, h) }"],
    "with a body": [
        "t = local.F<k = 0.1>(x, c) y = local.F<k = 2.0>(t, c)",
        """F<k> (a, on) => (b) { b = If<then_branch = t () => (p) { p = local.Leaky<slope: float = @k>(a) },
            else_branch = e () => (q) { q = Abs(a) }>(on) }""",
        LEAKY,
    ],
}


@pytest.mark.parametrize("case", CASES)
def test_call(case):
    check_runs(model_of(*CASES[case]), (noise(2, 3), True), (noise(2, 3), False))


def test_overloads_are_told_apart():
    model = model_of("t = local.F(x) y = local.F(t)", "F (a) => (b) { b = Abs(a) }", "F (a) => (b) { b = Neg(a) }")
    model.functions[1].overload = model.graph.node[1].overload = "negating"
    check_runs(model, (noise(2, 3), True))


def test_function_that_returns_its_input():
    graph = convert(model_of("y = local.F(x)", "F (a) => (a) { }"))
    assert graph.outputs == graph.inputs[:1]


def test_recursion_is_refused():
    with pytest.raises(mo.Error, match="'F' calls itself"):
        convert(model_of("y = local.F(x)", "F (a) => (b) { b = local.G(a) }", "G (a) => (b) { b = local.F(a) }"))


def test_calls_that_multiply_are_refused_before_they_are_made():
    doubling = [f"F{i} (a) => (b) {{ t = local.F{i + 1}(a) b = local.F{i + 1}(t) }}" for i in range(30)]
    with pytest.raises(mo.Error, match="expand to more than"):
        convert(model_of("y = local.F0(x)", *doubling))


def test_output_that_the_call_leaves_out():
    graph = convert(model_of("y = local.F(x)", "F (a) => (b, d) { d = Abs(a) b = Neg(d) }"))
    assert op_types(graph) == ["Abs", "Neg"]
