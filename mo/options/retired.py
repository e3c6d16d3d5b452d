"""Flags of the old Model Optimizer that have no work left to do. None is ignored in silence."""

from typing import Any, NamedTuple

from mo.options.flag import Flag, switch


class Retired(NamedTuple):
    """Flags that are accepted with a note, or `refused`, for one reason. A name that takes a value ends in `=`."""

    names: str
    reason: str
    refused: bool = False

    @property
    def flags(self) -> list[Flag]:
        def flag(name: str) -> Flag:
            aliases = (f"-{name[0]}",) if len(name) == 2 else ()
            return Flag(name.rstrip("="), "", _unchanged if name.endswith("=") else switch, aliases=aliases)

        return [flag(name) for name in self.names.split()]


def _unchanged(value: Any) -> Any:
    return value


RETIRED = [
    Retired("use_legacy_frontend use_new_frontend", "there is one pipeline, and it runs old plugins too"),
    Retired(
        "disable_fusing disable_gfusing finegrain_fusing= disable_resnet_optimization enable_concat_optimization",
        "fusions keep the results. To leave one out, see --list_passes and --disable_pass",
    ),
    Retired("static_shape keep_shape_ops", "shape arithmetic is folded wherever the inputs' sizes are fixed"),
    Retired("disable_nhwc_to_nchw", "inputs keep the model's axis order. To change it, use --layout"),
    Retired("move_to_preprocess", "means and scales always become part of the model"),
    Retired("disable_weights_compression", "quantised weights stay as the model stores them"),
    Retired("share_weights", "weights are always read straight from the source file"),
    Retired("progress stream_output", "long work shows its progress on a terminal"),
    Retired("log_level=", "--explain shows what each pass did, and --debug a traceback"),
    Retired("tensorboard_logdir=", "no TensorBoard log is written. Use --report, or open the model in Netron"),
    Retired("tensorflow_object_detection_api_pipeline_config=", "Object Detection API graphs need no config"),
    Retired("tensorflow_custom_layer_libraries=", "an unknown op needs no library to be read"),
    Retired(
        "caffe_parser_path= disable_omitting_optional enable_flattening_nested_params", "unknown layers load as is"
    ),
    Retired("legacy_mxnet_model", "old symbol files are recognised"),
    Retired("enable_ssd_gluoncv", "detectors convert as they stand, with their own outputs"),
    Retired(
        "tensorflow_custom_operations_config_update=",
        "no configuration needs updating. For a rewrite of your own, write a pass and add it with --extensions",
        refused=True,
    ),
    Retired("legacy_ir_generation generate_deprecated_IR_V7", "only IR v11 is written. Leave it out", refused=True),
    Retired("k=", "describe custom layers in a plugin, and add it with --extensions", refused=True),
    Retired(
        "nd_prefix_name= pretrained_model_name= save_params_from_nd",
        "save the .nd arrays as one .params file, and pass that as --input_model",
        refused=True,
    ),
    Retired("counts= remove_output_softmax remove_memory", "Kaldi is not read. Export the model to ONNX", refused=True),
]
