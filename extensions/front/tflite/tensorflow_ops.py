"""Ops that TensorFlow's translators serve: Flex ops, and the built-in ops that mean what one of its ops does."""

from collections.abc import Sequence
from typing import Any

from mo.plugin import Builder, NoTranslator, Operation, SourceOp, Value, context_of

from ...formats.tflite import dtype_of
from ...load.tflite.operators import FLEX, Operator
from ..tf import arithmetic, assembly, diagonals, images, reduction, scattering, shapes, slicing, spectra
from .dialect import activated, tflite

_TRANSLATORS = {
    translator.op_type: translator
    for module in (arithmetic, assembly, diagonals, images, reduction, scattering, shapes, slicing, spectra)
    for function in vars(module).values()
    for translator in getattr(function, "translators", ())
}

# TensorFlow spells these without the underscores.
_SAME_WORDS = """
    ABS ADD ADD_N ARG_MAX ARG_MIN ATAN2 BITWISE_XOR BROADCAST_ARGS BROADCAST_TO BUCKETIZE CEIL COS CUMSUM DEPTH_TO_SPACE
    DIV ELU EQUAL EXP EXPAND_DIMS FILL FLOOR FLOOR_DIV FLOOR_MOD GATHER_ND GREATER GREATER_EQUAL LEAKY_RELU LESS
    LESS_EQUAL LOG LOGICAL_AND LOGICAL_NOT LOGICAL_OR LOG_SOFTMAX MATRIX_DIAG MATRIX_SET_DIAG MAXIMUM MEAN MINIMUM
    MIRROR_PAD MUL NEG NOT_EQUAL ONE_HOT PACK PAD POW RANGE RANK RELU RELU6 RESIZE_NEAREST_NEIGHBOR REVERSE_SEQUENCE
    REVERSE_V2 RIGHT_SHIFT ROUND RSQRT SCATTER_ND SEGMENT_SUM SELECT SELECT_V2 SHAPE SIGN SIN SLICE SPACE_TO_DEPTH
    SPARSE_TO_DENSE SPLIT SPLIT_V SQRT SQUARE SQUARED_DIFFERENCE SUB SUM TANH TILE TRANSPOSE UNIQUE UNPACK
    UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM WHERE
""".split()
_NAMES = {name: name.title().replace("_", "") for name in _SAME_WORDS}
_NAMES |= {f"REDUCE_{name.upper()}": name for name in ("All", "Any", "Max", "Min", "Prod")}
_NAMES |= {"BATCH_TO_SPACE_ND": "BatchToSpaceND", "SPACE_TO_BATCH_ND": "SpaceToBatchND"}
_NAMES |= {"LOGISTIC": "Sigmoid", "PADV2": "PadV2"}

_ATTRIBUTES = {"num_splits": "num_split", "idx_out_type": "out_idx", "values_count": "N"}


def as_tensorflow(g: Builder, node: Operation, op_type: str, *operands: Any, **attrs: Any) -> tuple[Value, ...]:
    """The outputs of a TensorFlow op in this node's place."""
    twin = Operation(node.id, SourceOp(dialect="tf", op_type=op_type, attrs=attrs), node.lineage)
    twin.outputs = node.outputs
    return tuple(_TRANSLATORS[op_type](g, twin, operands))


@tflite.translates(*_NAMES)
def namesake(
    g: Builder, *operands: Value | None, node: Operation[Operator], activation: str = "NONE", **options: Any
) -> list[Value]:
    attrs = {
        _ATTRIBUTES.get(name, name): dtype_of(value) if name.endswith("_type") else value
        for name, value in options.items()
    }
    return [activated(g, y, activation) for y in as_tensorflow(g, node, _NAMES[node.kind], *operands, **attrs)]


@tflite.translates(FLEX, ignores=("*",), virtual=True)
def flex(g: Builder, *operands: Any, node: Operation[SourceOp]) -> Sequence[Any]:
    translators = context_of(g.graph).registry.translators("tf").get(("tf", node.kind))
    if not translators:
        raise NoTranslator
    return translators[0](g, node, operands)
