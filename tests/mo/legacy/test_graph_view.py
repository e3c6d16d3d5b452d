"""What an old analyzer sees of each source."""

import json

import numpy as np
import pytest

import mo
from mo.legacy.node import Node
from mo.plugin import AnalyzeAction
from tests.support.plugins import FED_BY_QUEUE, X, node, unknown, write_model, write_plugin


def loaded(model):
    class Keep(AnalyzeAction):
        def analyze(self, graph):
            graphs.append(graph)
            return None, None

    graphs = []
    mo.analyze(model, extensions=Keep)
    return graphs[0]


@pytest.fixture
def queue_model(tmp_path):
    (tmp_path / "model.pbtxt").write_text(FED_BY_QUEUE)
    return tmp_path / "model.pbtxt"


def test_onnx(tmp_path):
    nodes = [
        node("Split", ["x"], ["a", "b"], axis=1),
        node("Relu", ["b"], ["c"], name="relu"),
        node("Slice", ["b"], ["d"], starts=[0], ends=[1]),
        unknown("Odd", ["c", "", "d"]),
    ]
    graph = loaded(write_model(tmp_path, nodes, opset=9, dynamic={"x": [0]}))
    assert [(n.id, n.name, n.op) for n in graph.get_op_nodes()] == [
        ("x", "x", "Parameter"),
        ("a", "a", "Split"),
        ("relu", "relu", "ReLU"),
        ("d", "d", "AttributedSlice"),
        ("y", "y", "Odd"),
    ]
    x, split, odd = Node(graph, "x"), Node(graph, "a"), Node(graph, "y")
    assert (graph.stage, graph.graph["fw"], graph.graph["layout"]) == (None, "onnx", "NCHW")
    assert (x.shape.tolist(), x["data_type"]) == ([-1, *X.shape[1:]], np.float32)
    assert (x.has("value"), x.has_valid("value"), x.has_and_set("other"), x.soft_get("value")) == (
        True,
        False,
        False,
        "<UNKNOWN>",
    )
    assert split.out_nodes() == {1: Node(graph, "d")} and odd.out_nodes() == {}
    assert split.get_outputs({"out": 1}) == [("relu", {"in": 0, "out": 1}), ("d", {"in": 0, "out": 1})]
    assert list(odd.in_nodes()) == [0, 2] and odd.in_node(2).id == "d" and odd.pb.domain == "com.example"
    with pytest.raises(KeyError):
        x["other"]


def test_tensorflow(queue_model):
    graph = loaded(queue_model)
    [queue], [default] = graph.get_op_nodes(op="FIFOQueueV2"), graph.get_op_nodes(op="PlaceholderWithDefault")
    assert ([shape.tolist() for shape in queue.shapes], queue.types) == ([[1, 8, 8, 3], [5]], [np.float32, np.int64])
    take = queue.out_node(0)
    assert (take.op, take.in_node(1).op, list(take.out_nodes())) == ("QueueDequeueManyV2", "Parameter", [0])
    assert (default.shape.tolist(), default.data_type, default.in_node(0).value) == ([], np.float32, 0.5)
    assert (len(Node(graph, "scaled").in_nodes()), Node(graph, "out").op, graph.graph["layout"]) == (
        2,
        "SoftMax",
        "NHWC",
    )


def test_the_built_in_inputs_analysis_can_be_extended_by_its_old_path(queue_model, tmp_path):
    plugin = """
        from extensions.analysis import inputs
        from mo.front.tf.extractors.utils import *

        class InputsAnalysis(inputs.InputsAnalysis):
            def analyze(self, graph):
                results, _ = super().analyze(graph)
                [queue] = graph.get_op_nodes(op="FIFOQueueV2")
                return results | {"label": tf_tensor_shape(queue.pb.attr["shapes"].list.shape[1])}, None
    """
    report = mo.analyze(queue_model, extensions=write_plugin(tmp_path / "mine", {"analysis/inputs.py": plugin}))
    assert report["label"] == [5]
    assert report["inputs"] == {
        "take:0": {"shape": [-1, 8, 8, 3], "data_type": "float32", "value": None},
        "keep_prob": {"shape": [], "data_type": "float32", "value": 0.5},
    }


def test_mxnet(tmp_path):
    nodes = [
        {"op": "null", "name": "data", "inputs": []},
        {"op": "null", "name": "truth", "inputs": []},
        {"op": "Odd", "name": "odd", "inputs": [[0, 0, 0]], "attrs": {"kernel": "(3, 2)", "flag": "True"}},
        {"op": "SoftmaxOutput", "name": "out", "inputs": [[2, 0, 0], [1, 0, 0]]},
    ]
    (symbol := tmp_path / "net-symbol.json").write_text(json.dumps({"nodes": nodes, "heads": [[3, 0, 0]]}))
    [softmax] = loaded(symbol).get_op_nodes(op="SoftMax")
    assert (softmax.in_node(1).op, softmax.in_node(1).has_valid("shape")) == ("Parameter", False)
    plugin = """
        from mo.front.extractor import FrontExtractorOp
        from mo.front.mxnet.extractors.utils import get_mxnet_layer_attrs
        from mo.ops.softmax import Softmax

        class OddExtractor(FrontExtractorOp):
            op = "Odd"

            @classmethod
            def extract(cls, node):
                attrs = get_mxnet_layer_attrs(node.symbol_dict)
                assert attrs.bool("flag") and attrs.float("absent", 0.5) == 0.5
                Softmax.update_node_stat(node, {"axis": attrs.tuple("kernel", int)[1]})
    """
    graph = mo.convert_model(symbol, input_shape=[1, 2, 3], extensions=write_plugin(tmp_path / "mine", plugin))
    assert graph.operations["odd"].op.axis == 2


def test_caffe(tmp_path):
    (tmp_path / "net.prototxt").write_text("""
        input: "x" input_shape { dim: [1, 4] }
        layer { name: "odd" type: "Odd" bottom: "x" top: "y" odd_param { gain: 2.5 } }
        layer { name: "prob" type: "Softmax" bottom: "y" top: "prob" }
    """)
    [softmax] = loaded(tmp_path / "net.prototxt").get_op_nodes(op="SoftMax")
    assert softmax.in_node().pb.odd_param.gain == 2.5
