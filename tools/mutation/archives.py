"""A small PyTorch archive, written without PyTorch."""

import io
import json
import math
import zipfile
from typing import Any

import numpy as np

_BATCH = {"as_expr": {"expr_str": "Symbol('s0', positive=True, integer=True)", "hint": {"as_int": 2}}}
_WEIGHTS = {"kernel": [4, 2, 3, 3], "matrix": [3, 36]}
_TENSORS = {"x": [_BATCH, 2, 6, 6], "flat": [_BATCH, 36], "pooled": [_BATCH, 4, 3, 3], "y": [_BATCH, 3], **_WEIGHTS}


def packed(members: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # without the time of day
    return data.getvalue()


def unpacked(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def seed() -> bytes:
    config = {name: {"path_name": name, "use_pickle": False, "tensor_meta": _meta(name)} for name in _WEIGHTS}
    documents = {
        "models/model.json": _program(),
        "data/weights/model_weights_config.json": {"config": config},
        "data/constants/model_constants_config.json": {"config": {}},
    }
    members = {"archive_format": b"pt2"} | {name: json.dumps(each).encode() for name, each in documents.items()}
    for name, shape in _WEIGHTS.items():
        members[f"data/weights/{name}"] = np.linspace(-1, 1, math.prod(shape), dtype=np.float32).tobytes()
    return packed({f"net/{name}": content for name, content in members.items()})


def _program() -> dict[str, Any]:
    nodes = [
        _node("conv2d.default", "conv", input="x", weight="kernel", stride=[1, 1], padding=[1, 1]),
        _node("relu_.default", "active", self="conv"),
        _node("upsample_nearest2d.vec", "large", input="active", output_size=[12, 12]),
        _node("max_pool2d.default", "pooled", self="large", kernel_size=[4, 4]),
        _node("flatten.using_ints", "flat", self="pooled", start_dim=1),
        _node("slice.Tensor", "part", self="flat", dim=1, start=2, end=8, step=1),
        _node("mul_.Tensor", "doubled", self="part", other=2),
        _node("linear.default", "y", input="flat", weight="matrix"),
        _node("repeat.default", "tiled", self="y", repeats=[1, 2]),
    ]
    graph = {"nodes": nodes, "outputs": [_argument("tiled")], "tensor_values": {name: _meta(name) for name in _TENSORS}}
    weights = [{"parameter": {"arg": {"name": name}, "parameter_name": name}} for name in _WEIGHTS]
    leaf = {"type": None, "context": None, "children_spec": []}
    results = {"type": "builtins.dict", "context": '["scores"]', "children_spec": [leaf]}
    module = {
        "graph": graph,
        "signature": {
            "input_specs": [*weights, {"user_input": {"arg": _argument("x")}}],
            "output_specs": [{"user_output": {"arg": _argument("tiled")}}],
        },
        "module_call_graph": [{"signature": {"out_spec": json.dumps([1, results])}}],
    }
    ranges = {"s0": {"min_val": 2, "max_val": 64}}
    return {"graph_module": module, "range_constraints": ranges, "schema_version": {"major": 8, "minor": 20}}


def _node(op: str, result: str, /, **arguments: Any) -> dict[str, Any]:
    return {
        "target": f"torch.ops.aten.{op}",
        "inputs": [{"name": name, "arg": _argument(argument)} for name, argument in arguments.items()],
        "outputs": [_argument(result)],
        "metadata": {"nn_module_stack": "L__self__,,Net;L__self__body,body,Body"},
    }


def _argument(argument: Any) -> dict[str, Any]:
    if isinstance(argument, str):
        return {"as_tensor": {"name": argument}}
    return {"as_ints" if isinstance(argument, list) else "as_int": argument}


def _meta(name: str) -> dict[str, Any]:
    shape = _TENSORS[name]
    return {
        "dtype": 7,
        "sizes": [size if size is _BATCH else _argument(size) for size in shape],
        "strides": [_argument(math.prod(shape[axis + 1 :])) for axis in range(len(shape))],
        "storage_offset": _argument(0),
        "device": {"type": "cpu"},
        "layout": 7,
    }
