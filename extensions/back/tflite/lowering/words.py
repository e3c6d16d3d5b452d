"""Keeps sizes and indices in int32, which every kernel and delegate takes, wherever that cannot overflow."""

from collections.abc import Sequence

from mo.opset import (
    Abs,
    Add,
    ArgMax,
    ArgMin,
    BitCast,
    Cast,
    Div,
    Equal,
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    Max,
    Min,
    Mod,
    Movement,
    Mul,
    Neg,
    Range,
    ReduceMax,
    ReduceMin,
    ReduceProd,
    ReduceSum,
    ScatterElements,
    ScatterND,
    Shape,
    Sub,
    TopK,
    Where,
)
from mo.plugin import INT32, INT64, Builder, Operation, Value
from mo.toolkit import first_operand, is_small

from ..operator import WORDS, data_ports

_CHOOSING = (Movement, Where, Min, Max, ReduceMin, ReduceMax, ArgMin, ArgMax, TopK, Mod, Div)
_COMPARING = (Equal, Less, LessOrEqual, Greater, GreaterOrEqual)
_COMPUTING = (Add, Sub, Mul, Neg, Abs, ReduceSum, ReduceProd)
# A product of sizes fits, since no tensor has more elements. With a factor beyond this, it may be no size.
_MOST_FACTOR = 1 << 12


def compute_in_words(g: Builder, node: Operation) -> Sequence[Value] | None:
    if not _stays_in_range(node):
        return None
    ports = data_ports(node)
    data = [x for port, x in enumerate(node.inputs) if x and port in ports]
    if not all(x.dtype == INT64 and is_word(x) for x in data) or all(x.is_constant for x in data):
        return None
    operands = (x and (_narrowed(g, x) if port in ports else x) for port, x in enumerate(node.inputs))
    return [g.cast(new, old.dtype) for old, new in zip(node.outputs, g.emit(node.op, *operands))]


def _stays_in_range(node: Operation) -> bool:
    op = node.op
    if isinstance(op, ScatterElements | ScatterND):
        return op.reduction == "none"
    if isinstance(op, _CHOOSING + _COMPARING):
        return op.foldable and not isinstance(op, BitCast | Range | Shape) and node.output.type.dims is not None
    if not isinstance(op, _COMPUTING) or node.output.type.symbols is None:
        return False
    most = _MOST_FACTOR if isinstance(op, Mul) else WORDS.max // 2
    return all(abs(number) <= most for x in node.operands for number in x.type.known_ints or ())


def is_word(x: Value) -> bool:
    """Whether its numbers are known to fit int32."""
    if x.is_constant:
        return not x.type.size or (is_small(x) and WORDS.min <= x.array.min() and x.array.max() <= WORDS.max)
    source = first_operand(x.producer) if isinstance(x.producer.op, Cast) else x
    return source.dtype == INT32 or (source.dtype.kind in "iub" and source.dtype.itemsize < INT32.itemsize)


def _narrowed(g: Builder, x: Value) -> Value:
    return g.cast(x if x.is_constant else first_operand(x.producer), INT32)
