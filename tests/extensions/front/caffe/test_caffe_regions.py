"""The layers of Faster R-CNN and R-FCN, against OpenVINO's own ops of those names."""

import numpy as np
import openvino
import pytest
from openvino import opset4
from openvino.utils.node_factory import NodeFactory

from mo import testing
from tests.support.arithmetic import random_boxes, sigmoid
from tests.support.arrays import floats, noise
from tests.support.caffe_models import check_layer, convert, one_layer
from tests.support.runtimes import assert_close, openvino_core

REGIONS = np.concatenate([np.arange(20)[:, None] % 2, random_boxes(20) * 36 - 4], 1, dtype=np.float32)
DEFAULTS = {"base_size": 16, "feat_stride": 16, "min_size": 16, "pre_nms_topn": 6000, "post_nms_topn": 300}
DEFAULTS |= {"nms_thresh": 0.7, "ratio": [0.5, 1, 2], "scale": [8, 16, 32], "framework": "", "normalize": False}
DEFAULTS |= {"clip_before_nms": True, "clip_after_nms": False, "box_size_scale": 1.0, "box_coordinate_scale": 1.0}


def run_op(build, *arrays):
    inputs = [opset4.parameter(x.shape, np.float32) for x in arrays]
    model = openvino.Model([build(*inputs).output(0)], inputs)
    return openvino_core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(arrays)[0]


def proposed(inputs, info, **fields):
    attributes = {
        name: np.float32(x).tolist() if name in ("ratio", "scale") else x for name, x in (DEFAULTS | fields).items()
    }
    return run_op(lambda *operands: NodeFactory("opset4").create("Proposal", list(operands), attributes), *inputs, info)


def head(anchors):
    return sigmoid(noise(1, 2 * anchors, 5, 6)), noise(1, 4 * anchors, 5, 6) / 4


@pytest.mark.parametrize(
    ("fields", "info", "shapes"),
    [
        ({"post_nms_topn": 8, "min_size": 20}, floats(80, 90, 1.5), None),
        (
            {"pre_nms_topn": 50, "post_nms_topn": 60, "nms_thresh": 0.4},
            floats(70, 96, 1, 2),
            "[1,12,?,?],[1,24,?,?],[1,4]",
        ),
    ],
)
def test_proposal(fields, info, shapes):
    fields = fields | {"base_size": 9, "ratio": [0.5, 1.3], "scale": [2, 3.5, 6]}
    settings = " ".join(f"{name}: {value}" for name, value in fields.items())
    want = proposed(head(6), info, **fields)
    check_layer("Proposal", f"proposal_param {{ {settings} }}", *head(6), info[None], want=want, input_shape=shapes)


def test_the_python_proposal_layer():
    info, text = floats(80, 96, 0.1), r"'feat_stride': 16 \n'scales': !!python/tuple [1, 2]"
    settings = f'python_param {{ module: "rpn.proposal_layer" layer: "ProposalLayer" param_str: "{text}" }}'
    inputs = *head(6), info[None]
    want = proposed(head(6), info, scale=[1, 2])
    assert_close(testing.evaluate(convert(one_layer("Python", settings, inputs)), *inputs), [want])


@pytest.mark.parametrize("shapes", [None, "[?,18,?,?],[?,5]"])
def test_position_sensitive_pooling(shapes):
    x = noise(2, 18, 7, 8)
    want = run_op(lambda x, regions: opset4.psroi_pooling(x, regions, 2, 3, 0.25, 1, 1, "average"), x, REGIONS)
    settings = "psroi_pooling_param { spatial_scale: 0.25 output_dim: 2 group_size: 3 }"
    check_layer("PSROIPooling", settings, x, REGIONS, want=want, input_shape=shapes)


def test_the_row_that_ends_a_list_of_regions_pools_to_zeros():
    x, regions = noise(1, 2, 3, 3), floats([-1, 0, 0, 0, 0], [0, 0, 0, 2, 2])
    want = x.max((2, 3), keepdims=True) * floats(0, 1).reshape(2, 1, 1, 1)
    check_layer("ROIPooling", "roi_pooling_param { pooled_h: 1 pooled_w: 1 }", x, regions, want=want)
