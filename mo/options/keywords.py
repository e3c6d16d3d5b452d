# Written by tools/stubs.py.
# fmt: off
# ruff: noqa
"""The keywords of the Python interface."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, TypedDict


class SavingKeywords(TypedDict, total=False):
    data_type: str | None
    silent: bool | str | None
    disable_pass: str | Sequence[str] | None
    use_legacy_frontend: bool | str | None
    use_new_frontend: bool | str | None
    disable_fusing: bool | str | None
    disable_gfusing: bool | str | None
    finegrain_fusing: Any
    disable_resnet_optimization: bool | str | None
    enable_concat_optimization: bool | str | None
    static_shape: bool | str | None
    keep_shape_ops: bool | str | None
    disable_nhwc_to_nchw: bool | str | None
    move_to_preprocess: bool | str | None
    disable_weights_compression: bool | str | None
    share_weights: bool | str | None
    progress: Callable[[str], object] | bool | None
    stream_output: bool | str | None
    log_level: Any
    tensorboard_logdir: Any
    tensorflow_object_detection_api_pipeline_config: Any
    tensorflow_custom_layer_libraries: Any
    caffe_parser_path: Any
    disable_omitting_optional: bool | str | None
    enable_flattening_nested_params: bool | str | None
    legacy_mxnet_model: bool | str | None
    enable_ssd_gluoncv: bool | str | None
    tensorflow_custom_operations_config_update: Any
    legacy_ir_generation: bool | str | None
    generate_deprecated_IR_V7: bool | str | None
    k: Any
    nd_prefix_name: Any
    pretrained_model_name: Any
    save_params_from_nd: bool | str | None
    counts: Any
    remove_output_softmax: bool | str | None
    remove_memory: bool | str | None
    integer_kernels: bool | str | None
    opset: int | str | None
    quantize: str | None
    calibration: Any
    group_size: int | str | None
    keep_float: str | Sequence[str] | None
    integer_io: bool | str | None


class Keywords(SavingKeywords, total=False):
    framework: str | None
    output_format: str | None
    output_dir: str | PathLike[str] | None
    model_name: str | None
    compress_to_fp16: bool | str | None
    verify_timeout: int | str | None
    input: Any
    input_shape: Any
    batch: int | str | None
    output: str | Sequence[str] | None
    freeze_placeholder_with_value: Any
    trust_dim_names: bool | str | None
    stateful: Any
    transform: Any
    mean_values: Any
    scale_values: Any
    scale: float | str | None
    reverse_input_channels: bool | str | None
    layout: Any
    source_layout: Any
    target_layout: Any
    extensions: Any
    input_proto: str | PathLike[str] | None
    mean_file: str | PathLike[str] | None
    mean_file_offsets: Any
    input_cfg: str | PathLike[str] | None
    input_symbol: str | PathLike[str] | None
    input_program: str | PathLike[str] | None
    saved_model_dir: str | PathLike[str] | None
    saved_model_tags: str | Sequence[str] | None
    saved_model_signature: str | None
    input_meta_graph: str | PathLike[str] | None
    input_checkpoint: str | PathLike[str] | None
    input_model_is_text: bool | str | None
    allow_keras_lambda: bool | str | None
    tflite_signature: str | None
    example_input: Any
    transformations_config: Any
    tensorflow_use_custom_operations_config: Any
