import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

import mo
from mo import pipeline
from mo.testing import evaluate
from tests.support.arrays import noise
from tests.support.runtimes import assert_close
from tests.support.tf_models import check_graph, old_graph, v1, write

X, FLOAT8 = noise(2, 3), tf.dtypes.experimental.float8_e5m2
INPUT = "node {name: 'x' op: 'Placeholder' attr {key: 'dtype' value {type: DT_FLOAT}}}"


def load(path, **flags):
    return pipeline.load(pipeline.new_context({"input_model": path, **flags}))


def text_model(folder, text):
    (folder / "model.pbtxt").write_text(text)
    return folder / "model.pbtxt"


def constant(tensor):
    return f"node {{name: 'c' op: 'Const' attr {{key: 'value' value {{tensor {{{tensor}}}}}}}}}"


def small_graph():
    with old_graph() as graph:
        hidden = tf.nn.leaky_relu(v1.placeholder(tf.float32, [None, 3], "x") @ noise(3, 500), 0.3, "hidden")
        tf.math.top_k(hidden, 2, name="best")
    return graph


@pytest.mark.parametrize("name", ["model.pb", "model.pbtxt"])
@pytest.mark.parametrize(
    "dtype", [np.float16, np.float64, np.int8, np.uint16, np.int64, np.uint32, bool, tf.bfloat16, FLOAT8]
)
def test_constants_are_read_in_every_encoding(dtype, name, tmp_path):
    def numbers(values):
        return np.array(values, tf.as_dtype(dtype).as_numpy_dtype)

    with old_graph() as graph:
        given = [tf.constant(numbers(values)) for values in (1, [0, 1] * 3000)]
        given += [v1.constant(numbers(values), shape=[2, 4]) for values in ([1], [1, 0, 1])]
        tf.identity_n([v1.placeholder(tf.float32), *given])
    nodes = load(write(graph, tmp_path, name)).operations
    for tensor in given:
        np.testing.assert_array_equal(nodes[tensor.op.name].output.array, tf.get_static_value(tensor), strict=True)


def test_nodes_keep_their_names_attributes_and_messages(tmp_path):
    node = load(write(small_graph(), tmp_path)).operations["hidden"]
    assert (node.kind, node.op.attrs) == ("LeakyRelu", {"T": np.float32, "alpha": 0.3})
    assert node.op.message().attr["alpha"].f == pytest.approx(0.3)


def test_a_bare_name_means_the_first_output(tmp_path):
    assert check_graph(small_graph(), tmp_path, {"x:0": X}).output_names == ["best:0", "best:1"]
    graph = check_graph(small_graph(), tmp_path, {"hidden:0": noise(2, 500)}, input="hidden", output="best:1,best")
    assert graph.output_names == ["best:1", "best:0"]


def test_a_frozen_graph_converts_without_tensorflow(tmp_path):
    script = "import sys, mo; mo.convert_model(sys.argv[1]); sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, write(small_graph(), tmp_path)]).returncode == 0


def test_fields_of_a_newer_tensorflow_are_passed_over(tmp_path):
    text = text_format.MessageToString(small_graph().as_graph_def()) + "novelty { of: [1, 2] }"
    assert load(text_model(tmp_path, text)).output_names == ["best:0", "best:1"]


def test_grapplers_fused_ops(tmp_path):
    with old_graph() as graph:
        x = v1.placeholder(tf.float32, [1, 4, 4, 3], "x")
        y = tf.nn.leaky_relu(tf.nn.bias_add(tf.nn.conv2d(x, noise(2, 2, 3, 5), 1, "SAME"), noise(5)), 0.1)
        y = tf.identity(tf.nn.relu(tf.nn.bias_add(tf.reshape(y, [16, 5]) @ noise(5, 2), noise(2))), "y")
    with v1.Session(graph=graph) as session:
        options, record = v1.RunOptions(output_partition_graphs=True), v1.RunMetadata()
        want = session.run(y, {x: noise(1, 4, 4, 3)}, options, record)
    [fused] = record.partition_graphs
    for node in fused.node:  # what a runtime adds, or a build for oneDNN renames
        node.op = node.op.replace("_MklNative", "_")
        for name in ("is_filter_const", "is_weight_const"):
            node.attr.pop(name, None)
    assert {"_FusedConv2D", "_FusedMatMul"} <= {node.op for node in fused.node}
    fed = next(node.name for node in fused.node if node.op == "_Arg")
    last = next(node.name for node in fused.node if node.op == "_FusedMatMul")
    converted = mo.convert_model(write(fused, tmp_path), input=f"{fed}[1,4,4,3]", output=last)
    assert_close(evaluate(converted, noise(1, 4, 4, 3)), [want])


def call_of(function, name="call"):
    return f"name: '{name}' op: 'PartitionedCall' attr {{key: 'f' value {{func {{name: '{function}'}}}}}}"


def calling(*functions):
    """Each function is its name, and the names of those that it calls."""
    bodies = {
        name: "".join(f"node_def {{{call_of(f, f'n{i}')}}}" for i, f in enumerate(calls)) for name, calls in functions
    }
    library = "".join(f"function {{signature {{name: '{name}'}} {body}}}" for name, body in bodies.items())
    return f"node {{{call_of(functions[0][0])}}} library {{{library}}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 1", "holds no graph"),
        ("node {", "not a TensorFlow graph"),
        (INPUT * 2, "two nodes named 'x'"),
        ("node {name: 'y' op: 'Relu' input: 'z'}", "'z:0', which nothing produces"),
        (INPUT + "node {name: 'y' op: 'Relu' input: 'x:1'}", "'x:1', which nothing produces"),
        (constant("dtype: DT_FLOAT tensor_shape {dim {size: 4000000000000}} float_val: 1"), "'c'.*larger than"),
        (constant("dtype: DT_FLOAT tensor_shape {dim {size: 2}} tensor_content: 'abc'"), "'c'.*3 bytes"),
        (constant("dtype: DT_FLOAT float_val: [1, 2]"), "'c'.*2 values"),
        ("node {name: 'y' op: 'Unpack' attr {key: 'num' value {i: 9000000000}}}", "outputs besides their first"),
        (calling(("f", ["g"])), "the function 'g'"),
        (calling(("f", ["f"])), "call themselves"),
        (calling(*((f"f{i}", [f"f{i + 1}"] * 9) for i in range(20)), ("f20", [])), "expand to more than"),
        (constant("dtype: DT_FLOAT"), "no output"),
    ],
)
def test_a_damaged_graph_is_refused(text, message, tmp_path):
    with pytest.raises(mo.Error, match=message):
        mo.convert_model(text_model(tmp_path, text))


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    path = write(small_graph(), tmp_path)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(mo.Error, match="cut short"):
        mo.convert_model(path)
