"""Where Paddle's ops differ from their namesakes. `tools/frameworks` compares all of them with Paddle itself."""

import numpy as np
import pytest
import torch
from torch.nn import functional

import mo
from tests.support.arrays import noise
from tests.support.targets import assert_right_everywhere, write_files
from tools.mutation.paddle import JsonProgram, ProtobufProgram

X = noise(2, 3, 5, 7)


def by_torch(function, *arguments, **keywords):
    return function(torch.tensor(X), *arguments, **keywords).numpy()


JSON_CASES = {
    "dropout scales at inference": ("dropout", [], {"p": 0.25, "is_test": True}, X * 0.75),
    "bias before the factor": ("scale", [np.float32([2])], {"bias": 1.0, "bias_after_scale": False}, (X + 1) * 2),
    "0 copies a size": ("reshape", [[0, -1, 7]], {}, X.reshape(2, 15, 7)),
    "slope of the file": ("hardsigmoid", [], {"slope": 0.2, "offset": 0.5}, np.clip(X * 0.2 + 0.5, 0, 1)),
    "paddings from the top": (
        "conv2d",
        [noise(2, 3, 1, 1)],
        {"paddings": [1, 0, 0, 2]},
        by_torch(lambda x: functional.conv2d(functional.pad(x, (0, 2, 1, 0)), torch.tensor(noise(2, 3, 1, 1)))),
    ),
    "uneven windows": (
        "pool2d",
        [[2, 3]],
        {"pooling_type": "avg", "adaptive": True},
        by_torch(functional.adaptive_avg_pool2d, (2, 3)),
    ),
    "padding counts": (
        "pool2d",
        [[3, 3]],
        {"pooling_type": "avg", "strides": [2, 2], "paddings": [1, 1], "exclusive": False},
        by_torch(functional.avg_pool2d, 3, 2, 1),
    ),
    "half pixels": (
        "bilinear_interp",
        [],
        {"out_h": 8, "out_w": 4, "align_corners": False, "align_mode": 0, "interp_method": "bilinear"},
        by_torch(functional.interpolate, (8, 4), mode="bilinear"),
    ),
}


@pytest.mark.parametrize("case", JSON_CASES)
def test_json_form(tmp_path, case):
    kind, operands, attributes, want = JSON_CASES[case]
    net = JsonProgram()
    files = net.files(y=net.op(kind, net.input("x", X.shape), *operands, **attributes))
    assert_right_everywhere(mo.convert_model(write_files(tmp_path, files)), [X], [want])


BACKWARDS = {"axes": [2], "starts": [-1], "strides": [-1]}
PROTOBUF_CASES = {
    "aligned at an axis": ("elementwise_add", {"Y": noise(3, 5)}, {"axis": 1}, X + noise(3, 5)[..., None]),
    "rows are flattened": ("mul", {"Y": noise(35, 2)}, {"x_num_col_dims": 2}, X.reshape(2, 3, 35) @ noise(35, 2)),
    "a factor in the product": ("matmul", {"Y": noise(7, 2)}, {"alpha": 0.5}, X @ noise(7, 2) / 2),
    "a tensor overrides": ("scale", {"ScaleTensor": np.float32([3])}, {"scale": 2.0}, X * 3),
    "backwards to -1": ("strided_slice", {}, BACKWARDS | {"ends": [-1]}, X[:, :, ::-1]),
    "backwards beyond the axis": ("strided_slice", {}, BACKWARDS | {"ends": [-99]}, X[:, :, :0:-1]),
    "halves go away from 0": ("round", {}, {}, np.trunc(X + np.copysign(np.float32(0.5), X))),
}


@pytest.mark.parametrize("case", PROTOBUF_CASES)
def test_protobuf_form(tmp_path, case):
    kind, operands, attributes, want = PROTOBUF_CASES[case]
    net = ProtobufProgram()
    slot = "Input" if kind == "strided_slice" else "X"
    y = net.op(kind, {slot: net.input("x", X.shape), **operands}, {"Out": "y"}, **attributes)
    assert_right_everywhere(mo.convert_model(write_files(tmp_path, net.files(y))), [X], [want])


def test_embedding_gives_zeros_for_padding(tmp_path):
    net, table, tokens = JsonProgram(), noise(4, 3), np.array([[1, 2, 3]])
    files = net.files(y=net.op("embedding", net.input("x", [-1, -1], "int64"), table, padding_idx=2))
    want = np.where(tokens[..., None] == 2, np.float32(0), table[tokens])
    assert_right_everywhere(mo.convert_model(write_files(tmp_path, files)), [tokens], [want])


@pytest.mark.parametrize(
    ("kind", "attributes", "message"),
    [("dropout", {"p": 0.5, "is_test": False}, "training mode"), ("relu", {"leak": 0.1}, "leak")],
)
def test_refusals(tmp_path, kind, attributes, message):
    net = JsonProgram()
    files = net.files(y=net.op(kind, net.input("x", [2]), **attributes))
    with pytest.raises(mo.Error, match=message):
        mo.to_bytes(mo.convert_model(write_files(tmp_path, files)), "ir")
