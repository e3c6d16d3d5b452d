"""Writes plugin folders, and small ONNX models to try them on."""

import textwrap

import numpy as np
import onnx
from onnx import helper

from .onnx_models import make_model

node = helper.make_node
X = np.random.default_rng(0).standard_normal((1, 2, 4, 4)).astype(np.float32)


def write_plugin(folder, files):
    """`files` maps paths to source text, or is the text of a single module."""
    for name, text in ({"plugin.py": files} if isinstance(files, str) else files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"))
    return folder


def write_model(folder, nodes, constants=None, inputs=None, outputs=("y",), **settings):
    """The model reads `X` as "x", unless given other inputs."""
    onnx.save(make_model(nodes, inputs or {"x": X}, outputs, constants, **settings), folder / "model.onnx")
    return folder / "model.onnx"


def unknown(op_type, inputs=("x",), outputs=("y",), **attributes):
    return node(op_type, inputs, outputs, domain="com.example", **attributes)
