import numpy as np
import pytest

import mo
from tests.support.onnx_text import parse
from tests.support.runtimes import assert_close, run_as, run_onnx

FRAME = np.random.default_rng(0).integers(0, 256, (1, 3, 4, 4), np.uint8)
CONV = parse("g (float[1,3,4,4] x) => (y) <float[2,3,1,1] w = {1,-2,3,0.5,1,-1}> { y = Conv(x, w) }")
MEAN = np.float32([120, 110, 100]).reshape(3, 1, 1)


@pytest.mark.parametrize("suffix", [".xml", ".onnx"])
@pytest.mark.parametrize(
    ("flags", "fed", "seen"),
    [
        ({}, FRAME, FRAME),
        ({"mean_values": [120, 110, 100]}, FRAME, FRAME - MEAN),
        ({"scale": 255}, FRAME, FRAME / 255),
        ({"reverse_input_channels": True}, FRAME, FRAME[:, ::-1]),
        ({"layout": "nchw->nhwc", "scale_values": [2, 2, 2]}, FRAME.transpose(0, 2, 3, 1).copy(), FRAME / 2),
    ],
)
def test_a_frame_of_bytes_goes_straight_in(flags, fed, seen, suffix):
    graph = mo.convert_model(CONV, input="x{u8}", **flags)
    assert graph.inputs[0].dtype == np.uint8
    assert_close(run_as(suffix, graph, [fed]), run_onnx(CONV, [seen.astype(np.float32)]))


def test_an_op_that_takes_only_floats_gets_them(tmp_path):
    graph = mo.convert_model(parse("g (float[1,3,4,4] x) => (y) { y = Sqrt(x) }"), input="x{u8}")
    assert_close(run_as(".onnx", graph, [FRAME]), [np.sqrt(FRAME.astype(np.float32))])
    assert mo.verify_model(graph, mo.save_model(graph, tmp_path / "m.xml")[0]).passed


def test_a_model_that_can_take_the_integers_keeps_them():
    graph = mo.convert_model(parse("g (float[1,3,4,4] x) => (y) { y = Transpose(x) }"), input="x{u8}")
    assert_close(run_as(".onnx", graph, [FRAME]), [FRAME.T])
    assert graph.outputs[0].dtype == np.uint8
