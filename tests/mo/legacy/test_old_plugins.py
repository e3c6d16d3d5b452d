"""Plugins in the manner of the old Model Optimizer, one for each part of its interface."""

import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import mo
from mo import pipeline, testing
from mo.cli.main import main
from tests.support.plugins import X, node, unknown, write_model, write_plugin
from tests.support.runtimes import assert_close, assert_computes, run_as

IMPORTS = """
    import numpy as np
    from extensions.ops.activation_ops import Abs, Log, Sigmoid
    from extensions.ops.Cast import Cast
    from extensions.ops.elementwise import Add, Div, FloorMod, Less, Mul, Pow, Sub
    from extensions.ops.pack import PackOp
    from extensions.ops.ReduceOps import ReduceSum
    from extensions.ops.transpose import Transpose
    from extensions.ops.upsample import UpsampleOp
    from mo.back.replacement import BackReplacementPattern
    from mo.front.common.partial_infer.elemental import copy_shape_infer
    from mo.front.common.partial_infer.utils import int64_array
    from mo.front.common.replacement import FrontReplacementOp, FrontReplacementSubgraph
    from mo.front.extractor import FrontExtractorOp
    from mo.front.onnx.extractors.utils import onnx_attr
    from mo.front.tf.graph_utils import create_op_with_const_inputs
    from mo.graph.graph import Graph, Node
    from mo.middle.replacement import MiddleReplacementPattern
    from mo.ops.concat import Concat
    from mo.ops.const import Const
    from mo.ops.op import Op
    from mo.ops.reshape import Reshape
    from mo.ops.softmax import Softmax
    from mo.ops.strided_slice import StridedSlice
    from mo.ops.unsqueeze import Unsqueeze
    from mo.utils.error import Error
"""

STRETCH = {
    "ops/stretch.py": """
        from mo.ops.op import Op

        class Stretch(Op):
            op = "Stretch"
            enabled = False

            def __init__(self, graph, attrs):
                super().__init__(graph, {"type": "StretchLayer", "op": self.op, "infer": Stretch.infer}, attrs)

            def backend_attrs(self):
                return ["factor", "absent", ("Mode", "mode"), ("width", lambda node: node.in_node(0).shape[3])]

            @staticmethod
            def infer(node):
                node.out_node(0).shape = node.in_node(0).shape.copy()
                node.out_node(0).shape[2] *= node.factor
    """,
    "front/onnx/stretch_ext.py": """
        from mo.front.extractor import FrontExtractorOp
        from mo.front.onnx.extractors.utils import onnx_attr
        from ...ops.stretch import Stretch

        class StretchExtractor(FrontExtractorOp):
            op = "stretch"
            enabled = True

            @classmethod
            def extract(cls, node):
                factor = onnx_attr(node, "times", "i", default=1)
                Stretch.update_node_stat(node, {"factor": factor, "mode": onnx_attr(node, "mode", "s", "Soft")})
                return cls.enabled
    """,
}


@pytest.fixture
def convert(tmp_path):
    def convert(plugin, nodes, constants=None, **settings):
        folder = write_plugin(tmp_path / "mine", IMPORTS + plugin if isinstance(plugin, str) else plugin)
        return mo.convert_model(write_model(tmp_path, nodes, constants, **settings), extensions=folder)

    return convert


def layer_of(graph, path, type):
    mo.save_model(graph, path)
    return ElementTree.parse(path).find(f".//layer[@type='{type}']")


def dims(layer):
    return [int(dim.text) for dim in layer.find("output/port")]


@pytest.mark.parametrize("root", ["mo", "openvino.tools.mo"])
def test_a_custom_op_reaches_the_ir_with_a_warning(tmp_path, capsys, root):
    folder = write_plugin(
        tmp_path / "mine", {name: text.replace("from mo", f"from {root}") for name, text in STRETCH.items()}
    )
    model = write_model(tmp_path, [unknown("Stretch", outputs=["t"], times=3), node("Relu", ["t"], ["y"])])
    assert main([str(model), "--extensions", str(folder), "--output_dir", str(tmp_path)]) == 0
    assert "StretchLayer is a custom layer" in capsys.readouterr().err
    layer = ElementTree.parse(tmp_path / "model.xml").find(".//layer[@type='StretchLayer']")
    assert layer.get("version") == "extension"
    assert layer.find("data").attrib == {"factor": "3", "Mode": "Soft", "width": "4"}
    assert dims(layer) == [1, 2, 12, 4]
    assert mo.analyze(model, extensions=folder)["unsupported"] == {}
    assert mo.analyze(model, extensions=folder, output_format="onnx")["unsupported"] == {"Stretch": ["t"]}


def test_arithmetic_on_a_dynamic_dim_gives_a_dynamic_dim(convert, tmp_path):
    graph = convert(STRETCH, [unknown("Stretch", times=3)], dynamic={"x": (0, 2)})
    assert dims(layer_of(graph, tmp_path / "out.xml", "StretchLayer")) == [-1, 2, -1, 4]


def test_an_attribute_that_depends_on_a_dynamic_dim_is_refused(convert, tmp_path):
    with pytest.raises(mo.Error, match="attributes depend on its inputs' sizes"):
        mo.save_model(convert(STRETCH, [unknown("Stretch")], dynamic={"x": (3,)}), tmp_path / "out.xml")


@pytest.mark.parametrize("name", ["mine", "extensions"])
def test_a_folder_imports_itself_by_its_name_and_shadows_nothing(tmp_path, name):
    files = {path: text.replace("...ops", f"{name}.ops") for path, text in STRETCH.items()}
    files["middle/imports.py"] = (
        "import mo.ops.const\nfrom extensions.ops import elementwise\nelementwise.Add, mo.ops.const.Const"
    )
    graph = mo.convert_model(
        write_model(tmp_path, [unknown("Stretch")]), extensions=write_plugin(tmp_path / name, files)
    )
    assert graph.outputs[0].shape == X.shape
    assert not {name, "mo.ops"} & set(sys.modules)


def test_an_op_needs_no_extractor_and_may_name_a_standard_layer(convert):
    plugin = """
    class Ramp(Op):
        op = "Ramp"

        def __init__(self, graph, attrs):
            mandatory = {"type": "Elu", "op": "Ramp", "version": "opset1", "infer": copy_shape_infer}
            super().__init__(graph, mandatory, attrs)

        def supported_attrs(self):
            return ["alpha"]
    """
    graph = convert(plugin, [unknown("Ramp", alpha=0.5)])
    assert_close(run_as(".xml", graph, [X]), [np.where(X > 0, X, 0.5 * np.expm1(X))])
    assert graph.context.journal.warnings == []


def test_a_static_extractor_replaces_the_built_in_through_the_raw_message(convert):
    plugin = """
    class ReluExtractor(FrontExtractorOp):
        op = "Relu"

        @staticmethod
        def extract(node):
            Op.get_op_class_by_name("softmax").update_node_stat(node, {"axis": len(node.pb.input), "stray": 1})
            return True
    """
    assert_computes(convert(plugin, [node("Relu", ["x"], ["y"])]), [X], [np.exp(X) / np.exp(X).sum(1, keepdims=True)])


def test_a_bare_op_with_two_outputs_and_its_own_types(convert, tmp_path):
    plugin = """
    def infer(node):
        node.out_port(0).data.set_shape(node.in_port(0).data.get_shape()[:2])
        node.out_port(1).data.set_shape(node.in_port(1).data.get_value())

    class PairExtractor(FrontExtractorOp):
        op = "Pair"

        @classmethod
        def extract(cls, node):
            type_infer = lambda node: node.out_port(1).set_data_type(np.int32)
            Op.update_node_stat(node, {"type": "Pair", "infer": infer, "type_infer": type_infer})
    """
    graph = convert(plugin, [unknown("Pair", ["x", "size"], ["y", "z"])], {"size": [5, 6]}, outputs=["y", "z"])
    assert [str(value.type) for value in graph.outputs] == ["float32[1,2]", "int32[5,6]"]


def test_an_op_without_a_type_must_be_replaced(convert, tmp_path):
    files = {path: text.replace('"StretchLayer"', "None") for path, text in STRETCH.items()}
    with pytest.raises(mo.Error, match="no pass replaces it"):
        mo.save_model(convert(files, [unknown("Stretch")]), tmp_path / "out.xml")


@pytest.mark.parametrize(
    ("file", "line"), [("ops/stretch.py", "node.out_node(0).shape[2]"), ("front/onnx/stretch_ext.py", "factor = onnx")]
)
def test_an_error_names_the_plugin_file_and_line(convert, file, line):
    files = STRETCH | {file: STRETCH[file].replace(line, f"assert False, 'no luck'; {line}")}
    with pytest.raises(mo.Error, match=rf"no luck \(.*{re.escape(file)}, line \d+\)"):
        convert(files, [unknown("Stretch")])


SLICE = "begin_mask=[0, 1, 1], end_mask=[0, 1, 0], new_axis_mask=[0], shrink_axis_mask=[0, 1], ellipsis_mask=[0]"
GAP = "begin_mask=[0, 0, 1], end_mask=[0, 0, 1], new_axis_mask=[1], shrink_axis_mask=[0], ellipsis_mask=[0, 1]"


@pytest.mark.parametrize(
    ("made", "want"),
    [
        ("make(Add, x, 1)", X + 1),
        ("make(Sub, 1.5, x)", 1.5 - X),
        ("make(Div, make(Mul, x, [3.0]), 2)", X * 1.5),
        ("make(Log, make(Pow, make(Abs, x), 2))", np.log(X**2)),
        ("make(Sigmoid, x)", 1 / (1 + np.exp(-X))),
        ("make(Less, x, 0)", X < 0),
        ("make(FloorMod, x, 0.75)", X % 0.75),
        ("make(Div, make(Cast, make(Mul, x, 9), dst_type=np.int32), 2)", (X * 9).astype(np.int32) // 2),
        ("make(Reshape, x, [0, 0, -1])", X.reshape(1, 2, 16)),
        ("make(Concat, x, x)", np.concatenate([X, X], 1)),
        ("make(PackOp, x, x, axis=-1)", np.stack([X, X], -1)),
        ("make(Unsqueeze, x, 2)", X[:, :, None]),
        ("make(Transpose, x, order=int64_array([0, 2, 3, 1]))", X.transpose(0, 2, 3, 1)),
        ("make(Transpose, x, [3, 1, 0, 2])", X.transpose(3, 1, 0, 2)),
        ("make(ReduceSum, x, [1, 2])", X.sum((1, 2))),
        ("make(UpsampleOp, x, height_scale=2, width_scale=3, mode='nearest')", X.repeat(2, 2).repeat(3, 3)),
        (f"make(StridedSlice, x, [9, -1, 2], [9, 0, 9], [1, 1, -1], {SLICE})", X[:, -1, 2::-1]),
        (f"make(StridedSlice, x, [0, 0, 1], [0, 0, 3], {GAP})", X[None, ..., 1:3]),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_built_in_op_classes(convert, made, want):
    plugin = f"""
    class Replace(FrontReplacementOp):
        op = "Odd"

        def replace_op(self, graph: Graph, node: Node):
            def make(op, *inputs, **attrs):
                nodes = [x if isinstance(x, Node) else Const(graph, dict(value=x)).create_node() for x in inputs]
                return op(graph, dict(name=node.name, **attrs)).create_node(nodes)

            x = node.in_node(0)
            return [{made}.id]
    """
    assert_computes(convert(plugin, [unknown("Odd")]), [X], [want])


def test_replace_op_hands_over_each_output_with_its_name(convert):
    plugin = """
    class Replace(FrontReplacementOp):
        op = "Both"

        def replace_op(self, graph, node):
            source = node.in_port(0).get_source()
            return [Abs(graph, {}).create_node([(source.node, source.idx)]).id, (source.node.id, source.idx)]
    """
    nodes = [
        node("Split", ["x"], ["a", "b"], axis=1, num_outputs=2),
        unknown("Both", ["b"], ["c", "z"]),
        node("Exp", ["c"], ["y"]),
    ]
    graph = convert(plugin, nodes, outputs=["y", "z"])
    assert_computes(graph, [X], [np.exp(abs(X[:, 1:])), X[:, 1:]])
    assert [value.producer.kind for node in graph.ordered() for value in node.outputs if "c" in value.names] == ["Abs"]


@pytest.mark.parametrize(
    "rewiring",
    [
        """relu.in_port(0).get_source().connect(new.in_port(0))
            odd.out_port(0).get_connection().set_source(new.out_port(0))""",
        """relu.in_port(0).get_connection().set_destination(new.in_port(0))
            for end in odd.out_port(0).get_destinations():
                end.disconnect()
                end.connect(new.out_port(0))""",
        """relu.in_port(0).get_connection().insert_node(new)
            odd.out_port(0).get_connection().set_source(relu.in_port(0).get_source())""",
        """new.in_port(0).get_connection().set_source(relu.in_port(0).get_source())
            odd.out_port(0).get_connection().set_source(new.out_port(0))""",
    ],
    ids=["set_source", "set_destination", "insert_node", "set_source of an unconnected input"],
)
def test_a_subgraph_is_rewired_and_its_orphans_go(convert, rewiring):
    plugin = f"""
    class Fuse(FrontReplacementSubgraph):
        def pattern(self):
            return dict(
                nodes=[("relu", dict(op="ReLU")), ("odd", dict(op=lambda op: op.startswith("Od")))],
                edges=[("relu", "odd", {{"in": 0, "out": 0}})],
            )

        @staticmethod
        def replace_sub_graph(graph, match):
            relu, odd = match["relu"], match["odd"]
            assert relu.in_port(0).data.get_shape() is None and graph.stage == "front"
            new = create_op_with_const_inputs(graph, Mul, {{1: np.array(3.0)}}, {{"name": "triple"}})
            {rewiring}
    """
    graph = convert(plugin, [node("Relu", ["x"], ["t"]), unknown("Odd", ["t"])])
    assert_computes(graph, [X], [3 * X])


def test_edges_must_be_exactly_those_listed(convert):
    plugin = """
    class Seen(FrontReplacementSubgraph):
        def pattern(self):
            return dict(nodes=[("a", dict(op="Exp")), ("b", dict(op="Sub"))], edges=[("a", "b", {"in": 1})])

        def replace_sub_graph(self, graph, match):
            graph.graph.setdefault("seen", []).append(match["b"].name)
    """
    nodes = [
        node("Sub", inputs, [name]) for name, inputs in {"p": ["e", "x"], "q": ["e", "e"], "y": ["x", "e"]}.items()
    ]
    assert convert(plugin, [node("Exp", ["x"], ["e"]), *nodes], outputs="pqy").graph["seen"] == ["y"]


def test_convolution_attributes_are_edited_in_place(convert):
    plugin = """
    class Widen(FrontReplacementSubgraph):
        def pattern(self):
            return dict(nodes=[("conv", dict(op="Conv"))], edges=[])

        @staticmethod
        def replace_sub_graph(graph, match):
            conv = match["conv"]
            assert conv.pad.tolist() == [[0, 0], [0, 0], [0, 1], [0, 0]] and not conv.has_valid("kernel_spatial")
            conv.pad[3] = [2, 0]
            conv["stride"] = int64_array([1, 1, 2, 1])
            conv.in_node(1).value[...] *= 2
    """
    weights = {"w": np.eye(2, dtype=np.float32).reshape(2, 2, 1, 1)}
    graph = convert(plugin, [node("Conv", ["x", "w"], ["y"], pads=[0, 0, 1, 0])], weights)
    assert_computes(graph, [X], [2 * np.pad(X, [(0, 0), (0, 0), (0, 1), (2, 0)])[:, :, ::2]])


def test_an_edit_never_goes_missing_in_silence(convert):
    plugin = """
    class Edit(FrontReplacementOp):
        op = "SoftMax"

        def replace_sub_graph(self, graph, match):
            match["op"]["axis"] = 2
            match["op"]["temperature"] = 0.5
    """
    graph = convert(plugin, [node("Softmax", ["x"], ["y"])])
    assert_computes(graph, [X], [np.exp(X) / np.exp(X).sum(2, keepdims=True)])
    assert "'temperature'" in graph.context.journal.warnings[0]


@pytest.mark.parametrize("base", ["MiddleReplacementPattern", "BackReplacementPattern"])
@pytest.mark.parametrize(
    "pattern",
    [
        """nodes=[("relu", dict(op="ReLU")), ("exp", dict(kind="op", op="Exp"))], edges=[("relu", "exp")]""",
        """nodes=[("relu", {"op": "Relu"}), (1, {}), ("exp", {"type": "Exp"})], edges=[("relu", 1), (1, "exp")]""",
    ],
    ids=["ops", "with data"],
)
def test_later_passes_see_tensors_and_their_edits_are_inferred(convert, base, pattern):
    plugin = f"""
    class Double({base}):
        def pattern(self):
            return dict({pattern})

        def replace_pattern(self, graph, match):
            relu = match["relu"]
            assert relu.in_node(0).kind == "data" and relu.out_node().shape.tolist() == [1, 2, 4, 4]
            both = Concat(graph, dict(axis=0)).create_node([relu.in_node(0), relu])
            match["exp"].in_port(0).get_connection().set_source(both.out_port(0))
    """
    graph = convert(plugin, [node("Relu", ["x"], ["t"]), node("Exp", ["t"], ["y"])])
    assert pipeline.lower(graph, "ir").outputs[0].shape == (2, 2, 4, 4)
    for _ in range(2):  # saving leaves the graph as it was
        assert_close(run_as(".xml", graph, [X]), [np.exp(np.concatenate([X, np.maximum(X, 0)]))])


def test_a_middle_pass_changes_a_constant_after_the_built_in_passes(convert):
    plugin = """
    class Halve(MiddleReplacementPattern):
        force_clean_up = True

        def run_after(self):
            from extensions.middle.pass_separator import MiddleFinish
            return [MiddleFinish]

        def find_and_replace_pattern(self, graph):
            for node in graph.get_op_nodes(op="Mul"):
                node.in_port(1).data.set_value(node.in_port(1).data.get_value() / 2)
                node.name = "halved"
    """
    graph = convert(plugin, [node("Mul", ["x", "c"], ["y"])], {"c": np.float32(6)})
    assert graph.outputs[0].producer.id == "halved"
    assert_close(testing.evaluate(graph, X), [3 * X])


def test_a_front_plugin_may_give_an_input_another_rank(tmp_path):
    plugin = """
    class AddBatch(FrontReplacementOp):
        op = "Conv"

        def replace_sub_graph(self, graph, match):
            match["op"].in_port(0).get_connection().insert_node(create_op_with_const_inputs(graph, Unsqueeze, {1: 0}))
    """
    weights = {"w": np.eye(2, dtype=np.float32).reshape(2, 2, 1, 1)}
    model = write_model(tmp_path, [node("Conv", ["x", "w"], ["y"])], weights)
    graph = mo.convert_model(model, input_shape="[2,4,4]", extensions=write_plugin(tmp_path / "a", IMPORTS + plugin))
    assert_computes(graph, [X[0]], [X])
    late = write_plugin(tmp_path / "b", IMPORTS + "\n    class Late(MiddleReplacementPattern): pass")
    with pytest.raises(mo.Error, match="the shape given for it has 3 axes"):
        mo.convert_model(model, input_shape="[2,4,4]", extensions=late)
