"""What the first release offered. Add to these lists; never take from them."""

import importlib
from pathlib import Path

import pytest

import mo
from mo import pipeline
from mo.cli.arguments import COMMANDS, read_arguments
from mo.plugins.moved import MOVED
from tests.support.command import run_mo
from tests.support.plugins import write_plugin

MODEL = Path(__file__).parents[1] / "examples/tiny.pbtxt"
NAMES = {
    "mo": "Error __version__ analyze convert_model save_model",
    "mo.plugin": """AnalyzeAction Array BackReplacementPattern Builder Const Constant Cost Dialect Error Finish Flag
        FrontReplacementPattern Graph Loader Maybe MiddleReplacementPattern OneOf Op Operation ShapeError Skip SourceOp
        Start Table TensorType Unsupported Value Var Writer p rule""",
    "mo.testing": "apply_pass assert_same_results build evaluate op_types random_inputs tensor",
    "mo.graph.graph": "Graph Node Port Connection rename_node rename_nodes",
    "mo.front.common.replacement": "FrontReplacementOp FrontReplacementSubgraph FrontReplacementPattern",
    "mo.middle.replacement": "MiddleReplacementPattern",
    "mo.back.replacement": "BackReplacementPattern",
    "mo.utils.model_analysis": "AnalyzeAction AnalysisResults graph_contains_scope",
    "mo.utils.error": "Error",
}
# By their paths under each root, within a plugin's folder.
OLD_NAMES = {path[3:]: names for path, names in NAMES.items() if path.count(".") > 1} | {
    "front.extractor": "FrontExtractorOp",
    "front.pass_separator": "FrontStart FrontFinish",
    "middle.pass_separator": "PreMiddleStart MiddleStart MiddleFinish PostMiddleStart",
    "back.pass_separator": "BackStart BackFinish",
    "analysis.inputs": "InputsAnalysis",
    "ops.op": "Op",
    "ops.any_module": """Const Result Cast Concat Gather MatMul PackOp Reshape Select Shape Softmax Squeeze StridedSlice
        Tile Transpose Unsqueeze UpsampleOp Add Sub Mul Div Pow Maximum Minimum ReLU Sigmoid Tanh ReduceSum
        ReduceMean""",
    "front.common.partial_infer.utils": "int64_array float32_array mo_array convert_tf_padding_to_str",
    "front.common.partial_infer.elemental": "copy_shape_infer",
    "front.tf.graph_utils": "create_op_with_const_inputs create_op_node_with_second_input",
    "front.onnx.extractors.utils": "onnx_attr",
    "front.tf.extractors.utils": "tf_dtype_extractor tf_tensor_shape tf_int_list",
    "front.mxnet.extractors.utils": "get_mxnet_layer_attrs",
}
MEMBERS = {
    "graph": """inputs outputs output_names operations ordered replace set_input context get_op_nodes stage unique_id
        remove_node""",
    "graph.context": "options target journal registry framework loader metadata source_files",
    "operation": "id kind op inputs outputs origins",
    "value": "producer consumers name type dtype shape rank is_constant",
    "node": """id name op has has_valid has_and_set soft_get in_node in_nodes out_node out_nodes get_inputs get_outputs
        in_port in_ports out_port out_ports""",
    "port": """node idx get_source get_destination get_destinations connect disconnect disconnected get_connection
        get_data_type set_data_type data""",
    "port.data": "get_shape get_value set_shape set_value",
    "port.get_connection()": """get_source set_source get_destination get_destinations set_destination add_destination
        insert_node remove""",
}
FLAGS = """analyze json list_passes list_ops explain verify verify_inputs tolerance report debug input_model framework
    output_format output_dir model_name compress_to_fp16 data_type silent input input_shape batch output
    freeze_placeholder_with_value mean_values scale_values scale reverse_input_channels layout source_layout
    target_layout extensions disable_pass use_legacy_frontend use_new_frontend disable_fusing disable_gfusing
    finegrain_fusing disable_resnet_optimization enable_concat_optimization static_shape keep_shape_ops
    disable_nhwc_to_nchw move_to_preprocess disable_weights_compression share_weights progress stream_output log_level
    example_input tensorboard_logdir tensorflow_object_detection_api_pipeline_config tensorflow_custom_layer_libraries
    caffe_parser_path disable_omitting_optional enable_flattening_nested_params legacy_mxnet_model enable_ssd_gluoncv
    transformations_config tensorflow_use_custom_operations_config tensorflow_custom_operations_config_update transform
    legacy_ir_generation generate_deprecated_IR_V7 k nd_prefix_name pretrained_model_name save_params_from_nd counts
    remove_output_softmax remove_memory input_proto mean_file mean_file_offsets input_symbol saved_model_dir
    saved_model_tags saved_model_signature input_meta_graph input_checkpoint input_model_is_text allow_keras_lambda
    integer_kernels opset""".split()
ALIASES = {"-m": "input_model", "-w": "input_model", "-o": "output_dir", "-n": "model_name", "-b": "batch"}
ALIASES |= {"-ms": "mean_values", "-s": "scale", "-k": "k", "-d": "input_proto", "-mf": "mean_file"}
ALIASES |= {"-mo": "mean_file_offsets"}
STEPS = """InputsAnalysis OutputsAnalysis OpsAnalysis IntermediatesNodesAnalysis BlockersAnalysis
    TrainingPhaseAnalysis CommandAnalysis CostAnalysis Simplify RebuildSizes MergeTwins FuseActivations FindMoments
    FuseNorms FuseGroupNorms ChooseNormLayers FuseShuffles CancelTransposes FuseIntoLayers FuseAttention FoldScales
    TidyUp JoinSlices ExplainNorms SoftmaxInputPruning FeedQueuesAndIterators SettleDefaults KeepVariableUpdates
    MarkScopes
    BuildBodies FillRepeatedValues RestoreDilations CheckInterface LowerToIr SeparateOutputs FoldWeights UnrollLoops
    RunPerSample SpellSizes LowerToNcnn DecodeIntegers FuseLayers LowerToOnnx ANALYSIS_JSON_PRINT""".split()


@pytest.mark.parametrize("path", NAMES)
def test_import_paths(path):
    exec(f"from {path} import {', '.join(NAMES[path].split())}", scope := {})
    assert scope.keys() >= set(NAMES[path].split())


@pytest.mark.parametrize("path", MOVED)
def test_moved_modules(path):
    assert importlib.import_module(path) is importlib.import_module(MOVED[path])


@pytest.mark.parametrize("root", ["mo", "extensions", "openvino.tools.mo"])
def test_old_import_paths(root, tmp_path):
    lines = [f"from {root}.{path} import {', '.join(names.split())}" for path, names in OLD_NAMES.items()]
    lines += ["class Found(AnalyzeAction):", "    def analyze(self, graph): return {'found': True}, None"]
    assert mo.analyze(MODEL, extensions=write_plugin(tmp_path, "\n".join(lines)))["found"]


@pytest.mark.parametrize("subject", MEMBERS)
def test_members(subject):
    graph = mo.convert_model(MODEL)
    node = graph.get_op_nodes(op="SoftMax")[0]
    scope = {"graph": graph, "operation": graph.outputs[0].producer, "value": graph.outputs[0], "node": node}
    item = eval(subject, scope | {"port": node.in_port(0)})
    assert [name for name in MEMBERS[subject].split() if not hasattr(item, name)] == []


def test_every_flag_and_every_prefix_keeps_its_meaning(tmp_path):
    plugin = """
        from mo.plugin import Flag, MiddleReplacementPattern
        class Flagged(MiddleReplacementPattern):
            flags = [Flag("banana", ""), Flag("analysis_depth", "")]
    """
    flags = pipeline.all_flags(pipeline.new_registry(write_plugin(tmp_path, plugin)))
    names = [*FLAGS, "help", "version"]
    for name in FLAGS:
        prefixes = [name[:end] for end in range(1, len(name))]
        own = [prefix for prefix in prefixes if sum(other.startswith(prefix) for other in names) == 1]
        assert list(read_arguments([f"--{prefix}=1" for prefix in (name, *own)], flags)) == [name]
    for alias, name in ALIASES.items():
        assert read_arguments([alias, "1"], flags) == {name: "1"}
    assert set(FLAGS) == {flag.name for flag in (*COMMANDS, *flags) if flag.precedence == 0}


def test_pass_names():
    pipeline.new_registry().check_pass_names(STEPS)
    assert set(run_mo("--list_passes").out.split()) >= set(STEPS) - {"ANALYSIS_JSON_PRINT"}
