import numpy as np
import onnx
import pytest
from onnx.helper import make_node

import mo
from tests.support.onnx_models import convert, make_model
from tests.support.runtimes import assert_computes, openvino_core

X = np.arange(-3, 3, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def model():
    nodes = [
        make_node("Relu", ["x"], ["positive"], name="relu"),
        make_node("Mul", ["positive", "gain"], ["scaled"], name="mul"),
        make_node("Sub", ["scaled", "positive"], ["y"], name="sub"),
    ]
    return make_model(nodes, {"x": X, "gain": X[0]}, ["y"], dynamic={"x": [0]})


def test_outputs_come_in_the_order_given(model):
    graph, relu = convert(model, output="y,positive,mul"), np.maximum(X, 0)
    assert graph.output_names == ["y", "positive", "mul"]
    assert_computes(graph, [X, X[0]], [relu * X[0] - relu, relu, relu * X[0]])


def test_an_input_that_no_output_needs_is_dropped(model):
    assert [x.name for x in convert(model, output="positive").inputs] == ["x"]


def test_a_cut_takes_its_type_from_the_removed_part(model):
    graph = convert(model, input="positive")
    assert [(x.name, x.type.listed_shape) for x in graph.inputs] == [("positive", [-1, 3]), ("gain", [3])]
    assert_computes(graph, [X, X[0]], [X * X[0] - X])


def test_a_port_cuts_one_edge(model):
    assert_computes(convert(model, input="1:sub[2,3],x,gain"), [X, X, X[0]], [np.maximum(X, 0) * X[0] - X])


def test_an_unknown_op_outside_the_cut_does_no_harm(model):
    model.graph.node[0].op_type = "Mystery"
    assert_computes(convert(model, input="positive[2,3]"), [X, X[0]], [X * X[0] - X])


@pytest.mark.parametrize("flags", [{"input": "gain->[3 3 3]"}, {"freeze_placeholder_with_value": "gain->3"}])
def test_a_frozen_input_becomes_a_constant(model, flags):
    assert_computes(convert(model, **flags), [X], [2 * np.maximum(X, 0)])


def test_listed_inputs_take_that_order_and_their_bounds_reach_the_ir(model, tmp_path):
    mo.save_model(convert(model, input="gain,x[1..8,3]"), tmp_path / "model.xml")
    inputs = openvino_core().read_model(tmp_path / "model.xml").inputs
    assert [(port.any_name, str(port.partial_shape)) for port in inputs] == [("gain", "[3]"), ("x", "[1..8,3]")]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"output": "scalde"}, "Did you mean 'scaled'"),
        ({"input": "sub"}, "'0:sub'"),
        ({"input": "scaled", "output": "positive"}, "No output depends on the input 'scaled'"),
        ({"input_shape": "[2,3]"}, "1 shapes are given for 2 inputs"),
        ({"input": "x[2,3,1]"}, "3 axes"),
        ({"input": "x[2,5]"}, r"Node 'mul' \(Mul\): sizes 5 and 3"),
        ({"input": "gain->[1 2]"}, "2 values"),
        ({"input": "gain->1", "freeze_placeholder_with_value": "gain->2"}, "twice"),
    ],
)
def test_what_does_not_fit_is_refused(model, flags, message):
    with pytest.raises(mo.Error, match=message):
        convert(model, **flags)


def test_a_port_that_the_op_lacks_is_refused(model, tmp_path):
    with pytest.raises(mo.Error, match="output 3"):
        mo.save_model(convert(model, output="relu:3"), tmp_path / "model.xml")


def without_rank(node, constants):
    model = make_model([node], {"x": X}, ["y"], constants)
    model.graph.input[0].type.tensor_type.ClearField("shape")
    onnx.checker.check_node(node)
    return convert(model)


def test_an_unknown_rank_comes_from_the_consumers():
    graph = without_rank(make_node("Conv", ["x", "w"], ["y"]), {"w": np.ones((2, 3, 1, 1), np.float32)})
    assert graph.inputs[0].type.listed_shape == [-1, 3, -1, -1]


def test_a_rank_that_stays_unknown_is_refused_with_the_flag(tmp_path):
    with pytest.raises(mo.Error, match=r"--input 'x\[\?,\?\]'"):
        mo.save_model(without_rank(make_node("Relu", ["x"], ["y"]), {}), tmp_path / "model.xml")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "flags",
    [
        {"input": "x,gain", "input_shape": "[2,3],[1]", "freeze_placeholder_with_value": "gain->3"},
        {"input": "gain,x", "input_shape": "[2,3]", "freeze_placeholder_with_value": "gain->3"},
        {"input": "gain->3,x", "input_shape": "[1],[2,3]"},
        {"input": "x[2,3],gain[1]", "freeze_placeholder_with_value": "gain->3"},
        {"input": "x,gain[1]", "batch": 2, "freeze_placeholder_with_value": "gain->3"},
        {"input_shape": "[2,3],[1]", "freeze_placeholder_with_value": "gain->3"},
        {"input": "x[2,3],gain[1]->3"},
    ],
)
def test_a_frozen_scalar_may_also_be_listed(flags):
    inputs = {"x": X, "gain": np.array(1, np.float32)}
    graph = convert(make_model([make_node("Mul", ["x", "gain"], ["y"])], inputs, ["y"], dynamic={"x": [0]}), **flags)
    assert [x.shape for x in graph.inputs] == [(2, 3)]
    assert_computes(graph, [X], [3 * X])


def test_an_input_takes_one_frozen_value(model):
    with pytest.raises(mo.Error, match="given twice"):
        convert(model, input="gain->2", freeze_placeholder_with_value="gain->3")
