"""The nodes of a TFLite graph, and their options."""

import struct
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from flatbuffers import flexbuffers

from mo.plugin import Error, SourceOp

from ...formats.flatbuffer import Record
from ...formats.tflite import IDENTIFIER, OPTIONS_OF, SCHEMA
from ..shared import as_written
from .tensors import Tensor

FLEX = "Flex"
# With float inputs, these take integer weights, and quantise the inputs as they run.
DYNAMIC_RANGE_OPS = (
    *("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", "BATCH_MATMUL"),
    "UNIDIRECTIONAL_SEQUENCE_LSTM",
)
# Larger custom options are data, such as a compiled program, and stay bytes.
MOST_OPTION_BYTES = 4096

_WINDOW = ("padding", "stride_w", "stride_h")
_POOL = (*_WINDOW, "filter_width", "filter_height", "activation")
# The custom ops whose options are no FlexBuffer, but a row of int32.
_PACKED_OPTIONS = {"Convolution2DTransposeBias": _WINDOW, "MaxPoolingWithArgmax2D": _POOL, "MaxUnpooling2D": _POOL}
_PACKED_ENUMS = {"padding": dict(enumerate(SCHEMA.enums["Padding"], 1))}
_PACKED_ENUMS["activation"] = dict(enumerate(SCHEMA.enums["Activation"]))


class Operator(SourceOp):
    """A built-in or a custom op. `operands` and `results` are what the file says of its inputs and outputs."""

    dialect: str = "tflite"
    operands: tuple[Tensor | None, ...] = ()
    results: tuple[Tensor, ...] = ()
    remark: str = ""

    @property
    def advice(self) -> str:
        return self.remark


class FlexOperator(Operator):
    """A TensorFlow op, which goes by TensorFlow's name for it."""

    op_type: str = FLEX
    name: str
    remark: str = "it is a TensorFlow op, held as a Flex op"

    @property
    def kind(self) -> str:
        return self.name


def builtin_options(op_type: str, operator: Record) -> dict[str, Any]:
    """As in LiteRT, the options of another op count as none."""
    if op_type == "STABLEHLO_COMPOSITE":
        table, given = "Composite", operator["more_options"]
    elif op_type in OPTIONS_OF:
        table, given = OPTIONS_OF[op_type], operator["options"]
    else:
        return {}
    fields = given[1] if given and given[0] == table else _defaults(table)
    return {name: _plain(value) for name, value in fields.items()}


@cache
def _defaults(table: str) -> Record:
    return SCHEMA.read(SCHEMA.write({}, table, IDENTIFIER), table)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return as_written(value)
    return tuple(value.tolist()) if isinstance(value, np.ndarray) else value


def custom_options(op_type: str, data: bytes) -> dict[str, Any]:
    """The entries of a FlexBuffer's map. Anything else is handed over whole, as `custom_options`."""
    if names := _PACKED_OPTIONS.get(op_type):
        if len(data) < 4 * len(names):
            raise Error("its options are cut short")
        numbers = zip(names, struct.unpack_from(f"<{len(names)}i", data))
        return {name: _PACKED_ENUMS.get(name, {}).get(number, number) for name, number in numbers}
    if 0 < len(data) <= MOST_OPTION_BYTES:
        with suppress(Exception):  # the library meets other data with any error
            entries = flexbuffers.GetRoot(data).AsMap
            return {key.AsKey: _flat(entries[key.AsKey]) for key in entries.Keys}
    return {"custom_options": data} if data else {}


def _flat(value: Any, *, is_nested: bool = False) -> Any:
    """A number, a text, or a tuple of those. Deeper values may be shared, and so unfold without end."""
    if not (value.IsVector or value.IsTypedVector or value.IsFixedTypedVector):
        return value.Value
    if is_nested or value.IsMap:
        raise ValueError
    items = (
        value.AsVector if value.IsVector else value.AsTypedVector if value.IsTypedVector else value.AsFixedTypedVector
    )
    return tuple(_flat(items[index], is_nested=True) for index in range(len(items)))


def flex_attributes(data: bytes) -> dict[str, Any]:
    """A Flex op's options are its name, and TensorFlow's record of the node."""
    from ..tf.schema import GraphDef
    from ..tf.tensors import TensorReader

    node = GraphDef().node.add()
    try:
        node.MergeFromString(bytes(flexbuffers.GetRoot(data).AsVector[1].AsStringBytes))
    except Exception as error:
        raise Error("its options are not those of a TensorFlow op") from error
    return {name: TensorReader().attribute(attribute) for name, attribute in sorted(node.attr.items())}
