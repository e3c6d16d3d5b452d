"""What the releases have offered. Add to these lists; never take from them."""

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
    "mo": "Error __version__ analyze convert_model explain save_model to_bytes verify_model write_report",
    "mo.plugin": """ANY_OP AnalyzeAction Approximation Array Axes BOOL BackReplacementPattern Blocker Builder
        CompressReplacementPattern Const ConstOp Constant Context Cost Curable DType Dialect Dim Error Expr FLOAT16
        FLOAT32 FLOAT64 Finish Flag FrontReplacementPattern Graph INT32 INT64 InputSpec LAST_RESORT Loader Lowering
        MOST_NESTING Match Maybe MiddleReplacementPattern NetworkFile NoTranslator NodeError NonTensor NotKnown
        OneOf Op OpPattern Opaque Operation Options Parameter Pattern Quantization Refusal Registry Rejection
        Reordering Replacement Result Retype Runner STRING Shape ShapeError Signature Skip SourceOp Span Staging
        Start Table TensorType TwoFileLoader UNKNOWN Unsupported UsageError VERSION Value Var WeightFile
        WeightPolicy Writer as_half context_of declined emit_with_bodies find_blockers import_runtime inline
        isolated lacks_weights map_file names opset p path read_text release_pages require_input_rank
        require_shapes retype rewrite rule rules_in separate_outputs stand_in stored_bytes stored_size switch
        toolkit translate""",
    "mo.toolkit": """BatchAnalysis BatchPosition CELLS Editor IN_EXPONENTIALS MOST_ELEMENTS_READ MOST_FOLDED_BYTES
        MOST_OUTPUTS MOST_RANK MixesSamples Namespace Order PACKED_BITS Proposals SMALL Scaling Weighted affine
        any_reshape as_constant as_reshape at_most average_to_size axis_after axis_groups broadcast
        cancel_transposes ceil_div constant_target crop dense differ dtype_named evaluate feeds_jump fill_of filled
        first_operand floor_divide fold_transpose_into_weights from_axis gathered_at_front highest holds_floats
        in_gate_order interpret inverse is_ascending is_float is_near is_reshape is_scalar is_small
        keep_small_losses listing lowest max_to_size maximum merge_axes merge_reshapes merge_transposes minimum
        move_axis name_of normal_axes normal_axis number on_every_axis order_of padded permuted pick_rows
        pool_keeping_empty_windows pool_regions product reach_infinity recurrent_layers reduced_axes repeat_pixels
        reshaped resize_as resize_linear resize_nearest roll softplus_up_to transposed type_of unknown
        unknown_shape unknowns unpacked varying_axes walk window_taps with_size without""",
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
SECOND_FLAGS = """calibration group_size input_cfg input_program integer_io keep_float output_model quantize
    tflite_signature verify_timeout""".split()
ALIASES = {"-m": "input_model", "-w": "input_model", "-o": "output_dir", "-n": "model_name", "-b": "batch"}
ALIASES |= {"-ms": "mean_values", "-s": "scale", "-k": "k", "-d": "input_proto", "-mf": "mean_file"}
ALIASES |= {"-mo": "mean_file_offsets"}
STEPS = """InputsAnalysis OutputsAnalysis OpsAnalysis IntermediatesNodesAnalysis BlockersAnalysis
    TrainingPhaseAnalysis CommandAnalysis CostAnalysis Simplify RebuildSizes MergeTwins FuseActivations FindMoments
    FuseNorms FuseGroupNorms ChooseNormLayers FuseShuffles CancelTransposes FuseIntoLayers FuseAttention FoldScales
    TidyUp JoinSlices ExplainNorms SoftmaxInputPruning FeedQueuesAndIterators SettleDefaults KeepVariableUpdates
    MarkScopes BuildBodies FillRepeatedValues RestoreDilations CheckInterface LowerToIr SeparateOutputs FoldWeights
    UnrollLoops RunPerSample SpellSizes LowerToNcnn DecodeIntegers FuseLayers LowerToOnnx ANALYSIS_JSON_PRINT
    ApplyTransformationsConfig AvoidEmptySlices AvoidFourAxes CheckKernels ChooseZoomRule ExplicitWrites
    FuseActivationsIntoLayers InferOpenSizes KeepArithmeticBeforeJumps KeepInfinities KeepStoredOrder
    KeepWeightsNarrow LowerToTflite MakeIntegerLayers MakeLayers MarkIntegerLayers NoteDelegates NoteScales
    PutChannelsLast Quantize SeparateHazards SeparateTfliteOutputs SpellOutQuantization UnshareMemory""".split()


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


@pytest.mark.parametrize(("released", "precedence"), [(FLAGS, 0), (FLAGS + SECOND_FLAGS, 2)])
def test_every_flag_and_every_prefix_keeps_its_meaning(released, precedence, tmp_path):
    plugin = """
        from mo.plugin import Flag, MiddleReplacementPattern
        class Flagged(MiddleReplacementPattern):
            flags = [Flag("banana", ""), Flag("analysis_depth", "")]
    """
    flags = pipeline.all_flags(pipeline.new_registry(write_plugin(tmp_path, plugin)))
    names = [*released, "help", "version"]
    for name in released:
        prefixes = [name[:end] for end in range(1, len(name))]
        own = [prefix for prefix in prefixes if sum(other.startswith(prefix) for other in names) == 1]
        assert list(read_arguments([f"--{prefix}=1" for prefix in (name, *own)], flags)) == [name]
    for alias, name in ALIASES.items():
        assert read_arguments([alias, "1"], flags) == {name: "1"}
    ranked = {flag.name for flag in (*COMMANDS, *flags) if flag.precedence <= precedence}
    assert ranked - {"banana", "analysis_depth"} == set(released)


def test_pass_names():
    pipeline.new_registry().check_pass_names(STEPS)
    assert set(run_mo("--list_passes").out.split()) >= set(STEPS) - {"ANALYSIS_JSON_PRINT"}
