"""The old tool's op classes for slices, windows and resizing. The expected numbers are those that it gives."""

import numpy as np
import pytest

import mo
from mo.legacy import ops
from mo.legacy.replacers import FrontReplacementOp
from tests.support.plugins import X, node, unknown, write_model, write_plugin
from tests.support.runtimes import assert_computes

NCHW = {"batch_dims": [0], "channel_dims": [1]}
W = np.arange(12, dtype=np.float32).reshape(3, 2, 1, 2)
CONVOLVED = sum(np.einsum("nchw,oc->nohw", X[..., i : i + 3], W[:, :, 0, i]) for i in range(2))
CENTRED = X - X.mean((2, 3), keepdims=True)
PAIRS = np.pad(X, [(0, 0), (0, 0), (0, 0), (1, 1)]).reshape(1, 2, 4, 3, 2)
POOL = {"window": [1, 1, 1, 2], "stride": [1, 1, 1, 2], "pad": [[0, 0]] * 3 + [[1, 1]], "spatial_dims": [2, 3]}
OPSET4 = {"version": "opset4", "coordinate_transformation_mode": "half_pixel"}
SIMPLE = OPSET4 | {"mode": "nearest", "nearest_mode": "simple", "coordinate_transformation_mode": "asymmetric"}
INPUT = object()


def convert(folder, name, operands, attributes):
    """A model that gives the last output of this op."""

    class Replace(FrontReplacementOp):
        op = "Odd"

        def replace_op(self, graph, odd):
            inputs = [odd.in_node(0) if x is INPUT else ops.Const(graph, {"value": x}).create_node() for x in operands]
            made = getattr(ops, name)(graph, attributes).create_node(inputs)
            return [(made.id, max(made.out_ports()))]

    return mo.convert_model(write_model(folder, [unknown("Odd")]), extensions=[Replace])


@pytest.mark.parametrize(
    ("name", "constants", "attributes", "want"),
    [
        ("Crop", [], {"axis": [2, 3], "offset": [1, 0], "dim": [2, 3]}, X[:, :, 1:3, :3]),
        ("Crop", [], {"axis": [1, 3], "crop_begin": [1, 1], "crop_end": [0, 2]}, X[:, 1:, :, 1:2]),
        ("Crop", [np.zeros((1, 9, 2, 3))], {"axis": 2, "offset": [1]}, X[:, :, 1:3, 1:]),
        ("Pad", [[0, 1, 0, 2], [0, 0, 1, 0], 3], {}, np.pad(X, [(0, 0), (1, 0), (0, 1), (2, 0)], constant_values=3)),
        ("Pad", [[0, 0, 0, 2], [0] * 4], {"mode": "reflect"}, X[..., [2, 1, 0, 1, 2, 3]]),
        ("AttributedPad", [], {"pads": POOL["pad"]}, PAIRS.reshape(1, 2, 4, 6)),
        ("Slice", [[1, -1], [99, 0], [2, 3], [2, -2]], {}, X[:, :, 1::2, :0:-2]),
        ("Split", [3], {"num_splits": 2}, X[..., 2:]),
        ("AttributedSplit", [], {"num_splits": 2}, X[:, 1:]),
        ("VariadicSplit", [2, [1, -1]], {"out_ports_count": 2}, X[:, :, 1:]),
        ("Clamp", [-0.5, 1], {}, X.clip(-0.5, 1)),
        ("Clamp", [[0, 1, 0, -1]], {}, np.maximum(X, np.float32([0, 1, 0, -1]))),
        ("AttributedClamp", [], {"min": 0, "max": 0.5}, X.clip(0, 0.5)),
        ("Broadcast", [[3, 2, 4, 4]], {}, X.repeat(3, 0)),
        ("Broadcast", [[3, 1, 1, 1]], {"mode": "bidirectional"}, X.repeat(3, 0)),
        ("Broadcast", [[1, 2, 3, 4, 4], [0, 1, 3, 4]], {"mode": "explicit"}, X[:, :, None].repeat(3, 2)),
        (
            "MVN",
            [[2, 3]],
            {"eps": 0.5, "eps_mode": "outside_sqrt", "normalize_variance": 1},
            CENTRED / (X.std((2, 3), keepdims=True) + 0.5),
        ),
        ("MVN", [[2, 3]], {"eps": 0.5, "eps_mode": "inside_sqrt", "normalize_variance": 0}, CENTRED),
        (
            "MVN",
            [],
            {"eps": 0.5, "across_channels": 1, "normalize_variance": 1},
            (X - X.mean()) / (X.var() + 0.5) ** 0.5,
        ),
        ("Interpolate", [[8, 5]], {"axes": [2, 3], "mode": "nearest"}, X.repeat(2, 2)[..., [0, 1, 1, 2, 3]]),
        ("Interpolate", [[3], [0.75], [3]], SIMPLE, X[..., [0, 2, 3]]),
        ("Interpolate", [[4, 2]], {"axes": [2, 3], "mode": "linear"}, (X[..., ::2] + X[..., 1::2]) / 2),
        ("Interpolate", [[4, 2]], {"axes": [2, 3], "mode": "linear", "align_corners": 1}, X[..., ::3]),
        (
            "Interpolate",
            [[9], [0.5], [3]],
            OPSET4 | {"mode": "linear_onnx", "shape_calculation_mode": "scales"},
            (X[..., ::2] + X[..., 1::2]) / 2,
        ),
        ("Convolution", [W, [1.0] * 3], NCHW | {"stride": [1, 1, 2, 1]}, CONVOLVED[:, :, ::2] + 1),
        ("Convolution", [W.ravel()], NCHW | {"reshape_kernel": True, "output": 3, "kernel_spatial": [1, 2]}, CONVOLVED),
        (
            "Convolution",
            [np.ones((1, 1, 4, 1))],
            {"op": "Conv2D", "spatial_dims": [1, 2], "input_feature_channel": 2, "output_feature_channel": 3},
            X.sum(3, keepdims=True),
        ),
        ("Pooling", [], POOL | {"pool_method": "avg", "exclude_pad": "false"}, PAIRS.mean(4)),
        (
            "Pooling",
            [],
            POOL | {"pool_method": "avg", "exclude_pad": False, "rounding_type": "ceil", "window": [1, 1, 1, 3]},
            np.stack([X[..., :2].sum(3), X[..., 1:].sum(3), X[..., 3]], 3) / 3,
        ),
        ("Pooling", [], POOL | {"pool_method": "avg", "exclude_pad": True}, PAIRS.sum(4) / np.float32([1, 2, 1])),
        (
            "Pooling",
            [],
            NCHW | {"pool_method": "max", "window": [1, 1, 1, 3], "stride": [1, 1, 1, 3], "rounding_type": "ceil"},
            np.stack([X[..., :3].max(3), X[..., 3]], 3),
        ),
        ("Pooling", [], NCHW | {"pool_method": "max", "global_pool": True}, X.max((2, 3), keepdims=True)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_meaning(tmp_path, name, constants, attributes, want):
    assert_computes(convert(tmp_path, name, [INPUT, *constants], attributes), [X], [want.astype(np.float32)])


def test_a_range_has_its_output_type(tmp_path):
    graph = convert(tmp_path, "Range", [1, 6, 2], {"output_type": np.float32})
    assert_computes(graph, [X], [np.float32([1, 3, 5])])


@pytest.mark.parametrize(
    ("name", "constants", "attributes", "message"),
    [
        ("Crop", [], {"axis": [2], "offset": [3], "dim": [2]}, "crops up to 5"),
        ("Pad", [[0] * 4, [1] * 4], {"mode": "symmetric"}, "mode 'symmetric'"),
        ("Split", [3], {"num_splits": 3}, "no 3 equal parts"),
        ("Broadcast", [[1, 2, 4, 4]], {"mode": "pdpd"}, "mode 'pdpd'"),
        ("Interpolate", [[2, 2]], {"axes": [2, 3], "mode": "area"}, "mode 'area'"),
        ("Interpolate", [[2, 2]], {"axes": [2, 3], "mode": "linear", "antialias": 1}, "'antialias'"),
        ("Interpolate", [[2, 8], [0.5, 2], [2, 3]], SIMPLE, "nearest_mode 'simple'"),
        ("Convolution", [W], NCHW | {"type": "Deconvolution"}, "type 'Deconvolution'"),
        ("Pooling", [], NCHW | {"pool_method": "max", "window": [1, 2, 1, 1]}, "window reaches over"),
    ],
)
def test_refusals_name_the_cause(tmp_path, name, constants, attributes, message):
    with pytest.raises(mo.Error, match=message):
        mo.save_model(convert(tmp_path, name, [INPUT, *constants], attributes), tmp_path / "out.xml")


@pytest.mark.parametrize("root", ["mo", "extensions", "openvino.tools.mo"])
def test_a_folder_imports_its_own_ops_as_the_old_tools(tmp_path, root):
    files = {
        "ops/mine.py": "from mo.ops.activation_ops import Abs\nPad = Abs",
        "ops/crop.py": "Crop = None\nEXTRA = 1",
        "front/swap.py": f"""
            from mo.front.common.replacement import FrontReplacementOp
            from {root}.ops.crop import EXTRA, Crop
            from {root}.ops.mine import Pad

            class Swap(FrontReplacementOp):
                op = "ReLU"

                def replace_op(self, graph, node):
                    cropped = Crop(graph, dict(axis=[1], offset=[0], dim=[EXTRA])).create_node([node.in_node(0)])
                    return [Pad(graph, dict()).create_node([cropped]).id]
        """,
    }
    model = write_model(tmp_path, [node("Relu", ["x"], ["y"])])
    assert_computes(mo.convert_model(model, extensions=write_plugin(tmp_path / "plugin", files)), [X], [abs(X[:, :1])])
