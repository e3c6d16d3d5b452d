"""Each runtime gets attention, rotary embeddings and RMS norms in a form for which it has one kernel."""

import itertools
from collections import Counter
from functools import partial

import numpy as np
import onnx
import onnxruntime
import pytest

from mo import testing
from tests.support import decoders
from tests.support.arrays import noise
from tests.support.ncnn_runtime import assert_runs
from tests.support.onnx_text import written
from tests.support.optimising import optimised
from tests.support.runtimes import assert_close, openvino_kernels, run_as

INPUTS = decoders.tokens(2, 5)


@pytest.fixture(params=[False, True], ids=["halves", "interleaved"])
def decoder(request):
    return optimised(partial(decoders.decoder, interleaved=request.param), *INPUTS, **decoders.input_types())


def onnx_runtime_kernels(graph, folder, **flags):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(folder / "compiled.onnx"), 3
    onnxruntime.InferenceSession(written(graph, **flags).SerializeToString(), options)
    return Counter(node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node)


def test_openvino(decoder):
    kernels = openvino_kernels(decoder)
    assert (kernels["RoPE"], kernels["RMS"], kernels["Softmax"]) == (2, 1, 0)
    assert_close(run_as(".xml", decoder, INPUTS), testing.evaluate(decoder, *INPUTS))


def test_onnx_runtime(decoder, tmp_path):
    kernels = onnx_runtime_kernels(decoder, tmp_path, opset=23)
    assert (kernels["RotaryEmbedding"], kernels["RMSNormalization"], kernels["Attention"]) == (2, 1, 1)
    for opset in 17, 23:
        assert_close(run_as(".onnx", decoder, INPUTS, opset=opset), testing.evaluate(decoder, *INPUTS))


def test_ncnn(decoder):
    layers = Counter(assert_runs(decoder, INPUTS))
    assert (layers["RotaryEmbed"], layers["RMSNorm"], layers["SDPA"]) == (2, 1, 1)


def test_older_ncnn(decoder):
    assert {"RotaryEmbed", "SDPA"}.isdisjoint(assert_runs(decoder, INPUTS, disable_pass="UseTransformerLayers"))


def test_tflite(decoder):
    assert_close(run_as(".tflite", decoder, INPUTS), testing.evaluate(decoder, *INPUTS))


def test_ncnn_tells_the_lowest_float_from_minus_infinity():
    def model(g, x, mask):
        return g.Attention(x, x, x, mask, plain_mask=True)[0]

    mask = np.float32([[decoders.LOWEST, -np.inf, decoders.LOWEST], [0, -np.inf, 1], [-np.inf] * 3])
    graph = testing.build(model, x=[1, 2, 3, 4], mask=[1, 1, 3, 3])
    assert "SDPA" in assert_runs(graph, [noise(1, 2, 3, 4), mask[None, None]])


@pytest.mark.parametrize(
    ("interleaved", "per_element", "rows", "width"), [*itertools.product((0, 1), (False, True), (1, 3), (0, 4))]
)
def test_rotation_behind_a_transpose(interleaved, per_element, rows, width):
    def model(g, x, cos, sin):
        by_head = g.Transpose(g.Tanh(x), perm=(0, 2, 1, 3))
        attributes = {"interleaved": interleaved, "per_element": per_element, "rotary_embedding_dim": width}
        return g.RotaryEmbedding(by_head, cos, sin, **attributes)

    table = [rows, 5, (width or 16) // (1 if per_element else 2)]
    graph = testing.build(model, x=[3, 5, 4, 16], cos=table, sin=table)
    want = testing.evaluate(graph, *(inputs := testing.random_inputs(graph)))
    assert_close(run_as(".xml", graph, inputs), want)
    assert_close(run_as(".onnx", graph, inputs, opset=23), want)


@pytest.mark.parametrize(("disabled", "fused"), [((), 0), ("KeepResidualsApart", 1)])
def test_onnx_runtime_does_not_fuse_a_residual_into_its_slow_norm(disabled, fused, tmp_path):
    graph = testing.build(lambda g, x: g.LayerNormalization(g.Add(x, g.Tanh(x)), noise(8), noise(8)), x=[2, 3, 8])
    assert onnx_runtime_kernels(graph, tmp_path, disable_pass=disabled)["SkipLayerNormalization"] == fused
