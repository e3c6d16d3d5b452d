"""Models in ONNX's text syntax, checked against ONNX Runtime."""

import tempfile
from pathlib import Path

import numpy as np
import onnx.parser

import mo
from mo import testing
from tests.support.onnx_models import convert
from tests.support.runtimes import assert_close, openvino_core, run_onnx


def parse(text, opset=21):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]> {text}')


def written(graph, **flags):
    """The graph as an ONNX message, which the checker has accepted."""
    with tempfile.TemporaryDirectory() as folder:
        [path] = mo.save_model(graph, Path(folder, "model.onnx"), **flags)
        onnx.checker.check_model(path, full_check=True)
        return onnx.load(path)


def check_runs(model, *runs, **flags):
    """Each run is a list of inputs. One compiled IR takes them in turn, so that state left by a run shows."""
    graph = convert(model, **flags)
    rewritten = written(graph)
    with tempfile.TemporaryDirectory() as folder:
        ir, _ = mo.save_model(graph, Path(folder, "model.xml"), compress_to_fp16=False)
        compiled = openvino_core().compile_model(str(ir), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        for run in runs:
            inputs = list(map(np.asarray, run))
            want = run_onnx(model, inputs)
            assert_close(testing.evaluate(graph, *inputs), want)
            results = compiled(inputs)
            assert_close([results[index] for index in range(len(want))], want)
            assert_close(run_onnx(rewritten, inputs), want)
    return graph
