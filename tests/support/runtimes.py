"""Runs files on the real runtimes, and compares their results."""

import functools
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from mo.extensions.formats.litert import litert_runner

import mo
from mo import testing


@functools.cache
def openvino_core():
    import openvino

    return openvino.Core()


def run_ir(path, feeds):
    """`feeds` is a dict by name, or a list in order. Returns the outputs in order."""
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    model = openvino_core().compile_model(str(path), "CPU", settings)
    results = model(feeds if isinstance(feeds, dict) else list(feeds))
    return [results[index] for index in range(len(model.outputs))]


def run_onnx(model, feeds):
    """`model` is a path or a ModelProto."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(model if isinstance(model, Path) else model.SerializeToString(), options)
    if not isinstance(feeds, dict):
        feeds = {port.name: array for port, array in zip(session.get_inputs(), feeds, strict=True)}
    return session.run(None, feeds)


def run_tflite(path, feeds):
    """XNNPACK, which is the default, must agree with the plain kernels."""
    from ai_edge_litert.interpreter import Interpreter

    if isinstance(feeds, dict):
        feeds = [feeds[port["name"]] for port in Interpreter(str(path)).get_input_details()]
    feeds = {str(index): np.asarray(x) for index, x in enumerate(feeds)}
    usual, plain = (litert_runner(str(path), list(feeds), plain=plain).run(feeds) for plain in (False, True))
    if all(y.dtype.kind != "i" or y.dtype.itemsize > 1 for y in usual):
        assert_close(plain, usual, 0.02)
    return usual


def run_as(suffix, graph, feeds, **flags):
    """Saves a graph as ".xml", ".onnx" or ".tflite", in FP32 unless told otherwise, and runs the file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model" + suffix)
        mo.save_model(graph, path, **{"compress_to_fp16": False} | flags)
        return {".xml": run_ir, ".onnx": run_onnx, ".tflite": run_tflite}[suffix](path, feeds)


def openvino_kernels(graph, **flags):
    """How many kernels of each type the runtime compiles the graph's IR to."""
    with tempfile.TemporaryDirectory() as folder:
        path, _ = mo.save_model(graph, Path(folder, "model.xml"), **flags)
        compiled = openvino_core().compile_model(path, "CPU").get_runtime_model()
        return Counter(node.get_rt_info()["layerType"].astype(str) for node in compiled.get_ops())


def assert_close(got, want, tolerance=1e-4):
    """Lists of tensors agree in shape and type, and within a tolerance relative to each one's largest value."""
    assert len(got) == len(want)
    for ours, theirs in zip(got, map(np.asarray, want)):
        if theirs.dtype.kind == "f":
            scale = max(float(np.abs(theirs[np.isfinite(theirs)]).max(initial=0)), 1e-6)
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * scale, strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True)


def assert_computes(graph, inputs, want, tolerance=1e-4):
    """The interpreter, which also checks each inferred type, and OpenVINO both give `want` for a list of inputs."""
    assert_close(testing.evaluate(graph, *inputs), want, tolerance)
    assert_close(run_as(".xml", graph, inputs), want, tolerance)


def assert_runs_everywhere(graph, inputs, want, tolerance=1e-4, **onnx_flags):
    """On the interpreter, OpenVINO and ONNX Runtime."""
    want = [np.asarray(y) for y in want]
    assert_computes(graph, inputs, want, tolerance)
    assert_close(run_as(".onnx", graph, inputs, **onnx_flags), want, tolerance)


def assert_gives(graph, inputs, **want):
    """The outputs have these names and numbers in the interpreter."""
    assert graph.output_names == list(want)
    assert_close(testing.evaluate(graph, *inputs), [np.float32(y) for y in want.values()])
