"""The pass behind `--quantize`, and its flags. Every run imports this, so the work is imported when it is asked for."""

from os import PathLike
from typing import Any

from mo.plugin import (
    CompressReplacementPattern,
    Context,
    Flag,
    Graph,
    Unsupported,
    UsageError,
    context_of,
    names,
    path,
    switch,
)

MODES = ("int8-weights", "int4-weights", "int8")
# The flags that go with one mode only.
_MODE_OF = {"calibration": "int8", "integer_io": "int8", "group_size": "int4-weights"}


def _mode(value: str) -> str:
    if (mode := value.strip().lower().replace("_", "-")) not in MODES:
        raise ValueError(f"expected one of {', '.join(MODES)}")
    return mode


def _data(value: Any) -> Any:
    return path(str(value)) if isinstance(value, str | PathLike) else value


def _group_size(value: int | str) -> int:
    if not str(value).strip().isdecimal() or int(value) < 2:
        raise ValueError("expected a whole number from 2 upwards")
    return int(value)


class Quantize(CompressReplacementPattern):
    """Rounds weights, and with calibration data also activations, to integers."""

    run_not_recursively = True
    flags = tuple(
        flag._replace(group="quantisation", precedence=2)
        for flag in (
            Flag("quantize", f"one of {', '.join(MODES)}; the last needs --calibration", _mode, None, "MODE"),
            Flag("calibration", "samples: an .npz file, or a folder of arrays or pictures", _data, None, "DATA"),
            Flag("group_size", "how many 4-bit weights share a scale (default: 64)", _group_size, 64, "N"),
            Flag("keep_float", "source nodes to leave alone, separated by commas; takes * and ?", names, (), "NAMES"),
            Flag("integer_io", "with int8, make the inputs and outputs integers too", switch, False),
        )
    )

    def find_and_replace_pattern(self, graph: Graph) -> None:
        context = context_of(graph)
        _check_flags(context)
        if context.options.quantize is None or context.survey:
            return
        if context.options.quantize == "int8":
            from .activations import quantize_layers

            quantize_layers(graph)
        else:
            from .weights_only import quantize_weights

            quantize_weights(graph)


def _check_flags(context: Context) -> None:
    options, writer = context.options, context.registry.writers[context.target]
    for name, mode in _MODE_OF.items():
        if options.given.get(name, False) is not False and options.quantize != mode:
            raise UsageError(f"--{name} goes with --quantize {mode}.")
    if options.quantize is None:
        if options.keep_float:
            raise UsageError("--keep_float goes with --quantize.")
    elif options.quantize not in (modes := writer.quantization.modes):
        advice = f"It takes {' or '.join(modes)}" if modes else "It takes no quantised model"
        raise Unsupported(f"--quantize {options.quantize} cannot be written for {writer.title}. {advice}.")
    elif options.quantize == "int8" and options.calibration is None:
        raise UsageError("--quantize int8 needs samples. Give them with --calibration, or use int8-weights.")
    elif options.integer_io and not writer.quantization.has_integer_ports:
        raise Unsupported(f"--integer_io cannot be written for {writer.title}, whose inputs and outputs are floats.")
