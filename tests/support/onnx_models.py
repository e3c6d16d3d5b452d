"""Builds small ONNX models, and checks their conversion against ONNX Runtime."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

import mo
from tests.support.runtimes import assert_computes, run_onnx


def make_model(nodes, inputs, outputs, constants=None, opset=21, dynamic=None):
    """`inputs` and `constants` map names to arrays. `dynamic` maps an input's name to its dynamic axes."""

    def declare(name, array):
        shape = [f"d{axis}" if axis in (dynamic or {}).get(name, ()) else size for axis, size in enumerate(array.shape)]
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), shape)

    graph = helper.make_graph(
        nodes,
        "test",
        [declare(name, array) for name, array in inputs.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(np.asarray(array), name) for name, array in (constants or {}).items()],
    )
    domains = sorted({node.domain for node in nodes} - {""})
    imports = [helper.make_opsetid("", opset), *(helper.make_opsetid(domain, 1) for domain in domains)]
    return helper.make_model(graph, opset_imports=imports, ir_version=10)


def convert(model, **flags):
    # The graph maps the file, which outlives its name.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        onnx.save(model, Path(folder, "model.onnx"))
        return mo.convert_model(Path(folder, "model.onnx"), **flags)


class Weight:
    """Marks an operand of `check_op` as an initializer."""

    def __init__(self, numbers, dtype=None):
        self.array = np.asarray(numbers, dtype)


def check_op(op_type, *operands, outputs=1, opset=21, dynamic=(), tolerance=1e-4, **attributes):
    """One node gives ONNX Runtime's results in the interpreter and on OpenVINO. Returns its graph.

    An operand is an array (an input), a `Weight` or None. `dynamic` lists the first input's dynamic axes.
    """
    while operands and operands[-1] is None:  # ONNX Runtime mishandles an omitted last input
        operands = operands[:-1]
    names = ["" if operand is None else f"x{port}" for port, operand in enumerate(operands)]
    inputs = {name: np.asarray(x) for name, x in zip(names, operands) if name and not isinstance(x, Weight)}
    constants = {name: x.array for name, x in zip(names, operands) if isinstance(x, Weight)}
    results = [f"y{index}" for index in range(outputs)]
    node = helper.make_node(op_type, names, results, **attributes)
    model = make_model([node], inputs, results, constants, opset, {"x0": dynamic})
    graph = convert(model)
    assert_computes(graph, list(inputs.values()), run_onnx(model, inputs), tolerance)
    return graph
