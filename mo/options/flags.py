"""The flags that every source and target share, in the order of `--help`."""

import os
from pathlib import Path
from typing import Any

from mo.options import grammar
from mo.options.flag import Flag, names, path, switch
from mo.options.image_grammar import channel_values, layout_changes, layouts, number
from mo.options.retired import RETIRED
from mo.options.state_grammar import state_pairs, transform

_LONGEST_PATH = 1000


def _model(value: Any) -> Any:
    """In Python a model may also be an object, which its loader recognises."""
    if isinstance(value, str) and ("\n" in value or len(value) > _LONGEST_PATH) and not os.path.exists(value):  # noqa: PTH110
        raise ValueError("expected a path. Give a model's own text as a file")
    return path(os.fspath(value)) if isinstance(value, str | os.PathLike) else value


def _extensions(value: Any) -> tuple[object, ...]:
    items = names(value) if isinstance(value, str) else value if isinstance(value, list | tuple) else [value]
    return tuple(path(item) if isinstance(item, str | Path) else item for item in items)


def _file_name(value: str) -> str:
    if not value.strip(".") or Path(value).name != value:
        raise ValueError("expected a file name without a folder. The folder is --output_dir")
    return value


def _positive(value: Any) -> int:
    if not str(value).strip().isdecimal() or not 0 < int(value) < 2**31:
        raise ValueError("expected a positive whole number")
    return int(value)


def _is_half(value: str) -> bool:
    if value.lower() not in ("fp16", "half", "fp32", "float"):
        raise ValueError("expected FP16 or FP32")
    return value.lower() in ("fp16", "half")


def _group(title: str, *flags: Flag) -> list[Flag]:
    return [flag._replace(group=title) for flag in flags]


EXTENSIONS = Flag("extensions", "plugin files or folders, separated by commas", _extensions, (), "PATHS")

FLAGS = [
    *_group(
        "model",
        Flag("input_model", "the model; may also be given without the flag", _model, None, "FILE", ("-m", "-w")),
        Flag("framework", "the source format, if the file's suffix does not tell", str.lower, None, "NAME"),
    ),
    *_group(
        "result",
        Flag("output_format", "the target format (default: ir)", str.lower, "ir", "NAME"),
        Flag("output_dir", "where to write (default: the working folder)", path, Path(), "DIR", ("-o",)),
        Flag("model_name", "the files' name (default: the source's)", _file_name, None, "NAME", ("-n",)),
        Flag("compress_to_fp16", "store weights as FP16 (default: on for IR, off otherwise)", switch),
        Flag("data_type", "", _is_half),
        Flag(
            "verify_timeout",
            "the time that --verify gives a runtime (default: 120)",
            _positive,
            120,
            "SECONDS",
            precedence=2,
        ),
        Flag("silent", "print no summary", switch, False),
    ),
    *_group(
        "inputs and outputs",
        Flag("input", "inputs or cuts, as in 'x[1,3,?,?]{f32},training->False'", grammar.inputs, (), "LIST"),
        Flag("input_shape", "shapes for the inputs in order, as in '[1,3,224,224],[1]'", grammar.shapes, (), "SHAPES"),
        Flag("batch", "the batch size, for axis 0 or the layout's N of every input", _positive, None, "N", ("-b",)),
        Flag("output", "tensors or nodes to end at; all that does not feed them is dropped", names, (), "NAMES"),
        Flag(
            "freeze_placeholder_with_value",
            "turn inputs into constants, as in 'training->False,k->[1 2]'",
            grammar.frozen_inputs,
            (),
            "LIST",
        ),
        Flag("trust_dim_names", "take dynamic dims of the same name to be equal", switch, False, precedence=3),
        Flag(
            "stateful",
            "keep inputs that are fed from outputs inside the IR, as in 'past_*=present_*'",
            state_pairs,
            (),
            "PAIRS",
            precedence=3,
        ),
        Flag("transform", "", transform),
    ),
    *_group(
        "preprocessing",
        Flag(
            "mean_values", "subtract these, as in '[123,117,104]' or 'a[1],b[2]'", channel_values, (), "LISTS", ("-ms",)
        ),
        Flag(
            "scale_values", "then divide by these; both are in the model's channel order", channel_values, (), "LISTS"
        ),
        Flag("scale", "divide every float input by this", number, None, "NUMBER", ("-s",)),
        Flag("reverse_input_channels", "take BGR where the model takes RGB, or the reverse", switch, False),
        Flag("layout", "name or change axes, as in 'nchw' or 'x(nchw->nhwc),y(nc)'", layout_changes, (), "LAYOUTS"),
        Flag("source_layout", "the layouts that the model has", layouts, (), "LAYOUTS"),
        Flag("target_layout", "the layouts that the converted model is to have", layouts, (), "LAYOUTS"),
    ),
    *_group(
        "passes and plugins",
        EXTENSIONS,
        Flag("disable_pass", "passes to leave out, separated by commas", names, (), "NAMES"),
        *(flag for retired in RETIRED for flag in retired.flags),
    ),
]


# Those that still take effect, or need none, when a converted graph is saved.
SAVING_FLAGS = {"compress_to_fp16", "data_type", "silent", *(flag.name for each in RETIRED for flag in each.flags)}
