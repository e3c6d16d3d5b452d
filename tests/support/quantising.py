"""Small models to quantise, and their results on every runtime."""

import numpy as np

import mo
from mo.testing import evaluate
from tests.support.ncnn_runtime import run_ncnn
from tests.support.onnx_text import parse
from tests.support.runtimes import run_ir, run_onnx, run_tflite


def numbers(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def model(text, **weights):
    """A node has the name of its result."""
    from onnx import numpy_helper

    made = parse(text)
    made.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    for node in made.graph.node:
        node.name = node.output[0]
    return made


def network():
    """Its first channels differ tenfold in strength."""
    return model(
        """net (float[N,3,12,12] x) => (y) {
            stem = Conv <pads = [1,1,1,1]> (x, w1, b1)
            active = Relu (stem)
            pooled = MaxPool <kernel_shape = [2,2], strides = [2,2]> (active)
            wide = Conv (pooled, w2)
            each = Conv <pads = [1,1,1,1], group = 16> (wide, w3, b3)
            sum = Add (wide, each)
            block = Relu (sum)
            flat = Flatten (block)
            y = Gemm <transB = 1> (flat, w4, b4)
        }""",
        w1=numbers(8, 3, 3, 3) * np.geomspace(0.1, 1, 8, dtype=np.float32)[:, None, None, None],
        b1=numbers(8) / 10,
        w2=numbers(16, 8, 1, 1),
        w3=numbers(16, 1, 3, 3) / 3,
        b3=numbers(16),
        w4=numbers(10, 576),
        b4=numbers(10),
    )


def language_model():
    """Its head shares the embedding's table."""
    return model(
        """net (int64[N,T] tokens) => (y) {
            embedded = Gather (table, tokens)
            up = MatMul (embedded, w1)
            active = Tanh (up)
            down = MatMul (active, w2)
            head = Transpose (table)
            y = MatMul (down, head)
        }""",
        table=numbers(500, 128),
        w1=numbers(128, 192) / 12,
        w2=numbers(192, 128),
    )


def run_file(path, graph, inputs):
    if path.suffix != ".param":
        return {".xml": run_ir, ".onnx": run_onnx, ".tflite": run_tflite}[path.suffix](path, inputs)
    return run_ncnn(path, {x.name: array for x, array in zip(graph.inputs, inputs)}, graph.output_names, True)


def decibels(got, want):
    return 10 * np.log10(np.square(want).sum() / np.square(got - want).sum())


def saved_quality(path, source, inputs, **flags):
    """Saves it, and gives the signal-to-noise ratio of its first output."""
    graph = mo.convert_model(source)
    mo.save_model(graph, path, **flags)
    return decibels(run_file(path, graph, inputs)[0], evaluate(graph, *inputs)[0])
