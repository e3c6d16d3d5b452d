"""Which opset a conversion writes."""

from typing import Any

from mo.plugin import Context

from ...formats.onnx import STANDARD_DOMAIN, opsets_of, proto
from ...formats.onnx_schemas import NEWEST_OPSET

OLDEST_OPSET = 13
_USUAL_OPSET = 17
_FIRST_WITH_FOUR_BITS = 21
# On ONNX Runtime.
NEWEST_THAT_RUNS, _NEWEST_THAT_RUNS_QUANTISED = 28, 27
# The first opset of each version of the file format. Runtimes reject a version that is newer than they are.
_IR_VERSIONS = {13: 7, 15: 8, 19: 9, 21: 10, 23: 11, 24: 12, 25: 13, 28: 14}
_NO_SOURCE = proto.ModelProto()


def source_model(context: Context) -> Any:
    """The message of an ONNX source. For any other it is empty."""
    return context.source.metadata.get("onnx", _NO_SOURCE)


def source_opset(context: Context) -> int:
    return opsets_of(source_model(context)).get(STANDARD_DOMAIN, 1)


def opset_of(context: Context) -> int:
    if context.options.opset is not None:
        return int(context.options.opset)
    own = source_opset(context)
    usual = min(own, NEWEST_THAT_RUNS, NEWEST_OPSET) if own >= OLDEST_OPSET else _USUAL_OPSET
    if context.options.quantize is None:
        return usual
    least = _FIRST_WITH_FOUR_BITS if context.options.quantize == "int4-weights" else OLDEST_OPSET
    return min(max(usual, least), _NEWEST_THAT_RUNS_QUANTISED)


def ir_version_for(opset: int) -> int:
    return max(version for first, version in _IR_VERSIONS.items() if first <= opset)
