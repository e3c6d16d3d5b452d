import numpy as np
import pytest
from onnx.helper import make_node

import mo
from tests.support.onnx_models import convert, make_model
from tests.support.runtimes import assert_computes, openvino_core, run_onnx

RANDOM = np.random.default_rng(0)


def negations(**shapes):
    nodes = [make_node("Neg", [name], [f"{name}_out"]) for name in shapes]
    inputs = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    return make_model(nodes, inputs, [f"{name}_out" for name in shapes])


def test_channels_are_reversed_before_mean_and_scale():
    flags = {"mean_values": "[1 2 3]", "scale_values": "(1,2,4e0)", "reverse_input_channels": True}
    pixel = np.float32([10, 20, 30]).reshape(1, 3, 1, 1)
    want = -np.float32([29, 9, 1.75]).reshape(1, 3, 1, 1)
    assert_computes(convert(negations(x=[1, 3, 1, 1]), **flags), [pixel], [want])


@pytest.mark.parametrize("means", ["[9,9,9],[1,1,1]", "b[1],a[9]", {"a": [9], "b": 1}, [[9, 9, 9], [1]]])
def test_values_land_on_their_own_inputs(means):
    zeros = np.zeros((1, 3, 2, 2), np.float32)
    graph = convert(negations(a=zeros.shape, b=zeros.shape), mean_values=means)
    assert_computes(graph, [zeros, zeros], [zeros + 9, zeros + 1])


@pytest.mark.parametrize("pads", [0, 1])
def test_everything_together_before_a_convolution(pads):
    conv = make_node("Conv", ["x", "w"], ["y"], pads=[pads] * 4)
    x = RANDOM.uniform(0, 255, (1, 5, 6, 3)).astype(np.float32)
    prepared = ((x[..., ::-1] - np.float32([100, 110, 120])) / 58).transpose(0, 3, 1, 2)
    model = make_model([conv], {"x": prepared}, ["y"], {"w": RANDOM.standard_normal((4, 3, 3, 3), np.float32)})
    layout = "x(nchw->nhwc),y([n,c,h,w]->[n,h,w,c])"
    graph = convert(model, layout=layout, mean_values=[100, 110, 120], scale=58, reverse_input_channels=True)
    assert_computes(graph, [x], [run_onnx(model, [prepared])[0].transpose(0, 2, 3, 1)])


def test_layouts_are_recorded_in_the_ir(tmp_path):
    graph = convert(negations(x=[1, 3, 4, 5]), source_layout="x(nc...),x_out(nchw)", target_layout="x(n...c)")
    mo.save_model(graph, tmp_path / "model.xml")
    model = openvino_core().read_model(tmp_path / "model.xml")
    assert list(model.input().shape) == [1, 4, 5, 3]
    assert (str(model.input().node.layout), str(model.output().node.layout)) == ("[N,...,C]", "[N,C,H,W]")


@pytest.mark.parametrize(
    ("shape", "flags", "message"),
    [
        ([1, 3, 3, 3], {"mean_values": [1, 2, 3]}, "--layout"),
        ([1, 3, 4, 4], {"mean_values": [1, 2]}, "2 values"),
        ([1, 3, 4, 4], {"mean_values": "y[1]"}, "no input"),
        ([1, 3, 4, 4], {"scale_values": [1, 0, 1]}, "scale of 0"),
        ([1, 3, 4, 4], {"scale": 2, "scale_values": [2]}, "together"),
        ([1, 1, 4, 4], {"reverse_input_channels": True}, "no input with 3 channels"),
        ([1, 3, 4, 4], {"layout": "nhc"}, "does not fit"),
        ([1, 3, 4, 4], {"layout": "nchw->ndhw"}, "same axes"),
    ],
)
def test_what_does_not_fit_is_refused(shape, flags, message):
    with pytest.raises(mo.Error, match=message):
        convert(negations(x=shape), **flags)
