"""Writes plugin folders, and small models to try them on."""

import textwrap

import numpy as np
import onnx
from onnx import helper

from tests.support.onnx_models import make_model

node = helper.make_node
X = np.random.default_rng(0).standard_normal((1, 2, 4, 4)).astype(np.float32)

# A TensorFlow graph, as text.
FED_BY_QUEUE = """
    node { name: "batch" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
    node { name: "queue" op: "FIFOQueueV2"
            attr { key: "component_types" value { list { type: [DT_FLOAT, DT_INT64] } } }
            attr { key: "shapes" value { list { shape { dim { size: 8 } dim { size: 8 } dim { size: 3 } }
                                                   shape { dim { size: 5 } } } } } }
    node { name: "take" op: "QueueDequeueManyV2" input: ["queue", "batch"]
            attr { key: "component_types" value { list { type: [DT_FLOAT, DT_INT64] } } } }
    node { name: "one" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
            attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape {} float_val: 0.5 } } } }
    node { name: "keep_prob" op: "PlaceholderWithDefault" input: "one"
            attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "shape" value { shape {} } } }
    node { name: "scaled" op: "Mul" input: ["take", "keep_prob", "^one"]
            attr { key: "T" value { type: DT_FLOAT } } }
    node { name: "out" op: "Softmax" input: "scaled" attr { key: "T" value { type: DT_FLOAT } } }
"""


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
