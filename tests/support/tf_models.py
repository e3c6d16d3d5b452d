"""Builds TensorFlow models, and compares what they become with TensorFlow's own results."""

import contextlib

import numpy as np
import tensorflow as tf

import mo
from tests.support.runtimes import assert_runs_everywhere

v1 = tf.compat.v1
raw = tf.raw_ops


def ints(*shape, low=0, high=4, seed=0):
    return np.random.default_rng([seed, *shape]).integers(low, high, shape).astype(np.int32)


def assert_runs(graph, inputs, want, tolerance=1e-4):
    """Some of TensorFlow's ops need opset 18."""
    assert_runs_everywhere(graph, inputs, want, tolerance, opset=18)


def check_function(function, *inputs, dynamic=False, tolerance=1e-4):
    """With `dynamic`, only the last axis of an input that has several is of fixed size."""
    inputs = [np.asarray(x) for x in inputs]
    shapes = [[None] * (x.ndim - 1) + [x.shape[-1]] if dynamic and x.ndim > 1 else x.shape for x in inputs]
    specs = [tf.TensorSpec(shape, x.dtype) for shape, x in zip(shapes, inputs)]
    traced = tf.function(function, autograph=False).get_concrete_function(*specs)
    graph = mo.convert_model(traced)
    assert_runs(graph, inputs, tf.nest.flatten(traced(*inputs)), tolerance)
    return graph


@contextlib.contextmanager
def old_graph():
    """A graph in which conditionals and loops are TensorFlow 1's."""
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        v1.enable_control_flow_v2()


def write(graph, folder, name="model.pb"):
    tf.io.write_graph(graph, str(folder), name, as_text=name.endswith("txt"))
    return folder / name


def check_graph(graph, folder, *runs, **flags):
    """Converts a frozen graph and compares it for each dict of inputs, which must be all that it takes."""
    converted = mo.convert_model(write(graph, folder), **flags)
    with v1.Session(graph=graph) as session:
        for feeds in runs:
            assert [x.name for x in converted.inputs] == list(feeds)
            inputs = [np.asarray(x) for x in feeds.values()]
            assert_runs(converted, inputs, session.run(converted.output_names, feeds))
    return converted
