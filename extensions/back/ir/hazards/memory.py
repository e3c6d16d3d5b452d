"""Tensors whose memory the runtime shares, although one of them is then overwritten or moved."""

from collections import Counter
from collections.abc import Sequence

from mo.opset import Cast, Concat, Elementwise, Reshaping, ScatterElements, ScatterND, Shape, Transpose
from mo.plugin import FLOAT32, INT32, Operation, Parameter, Result, Value
from mo.toolkit import first_operand, is_float, is_reshape

from ..neighbours import VIEWS, producers, readers_through_views
from .hazard import hazard

_MOVES_ITS_OPERAND = Concat | ScatterElements | ScatterND | Result


@hazard(Transpose)
def transposes_shared_memory(node: Operation, x: Value) -> bool:
    """The runtime may make the transpose a view, and then move its operand to where another reader wants it."""
    if is_reshape(node):
        return False
    *views, _ = producers(x, VIEWS)
    origin = first_operand(views[-1]) if views else x
    readers = [reader for reader in origin.consumers if not isinstance(reader.op, Result)]
    if any(is_reshape(reader) and reader not in views for reader in readers):
        return True
    return any(isinstance(each.op, _MOVES_ITS_OPERAND) for each in readers_through_views(readers))


@hazard(Reshaping | Transpose)
def overwrites_shared_memory(node: Operation, x: Value) -> bool:
    """Older releases let an elementwise op work in place on a view, also of a tensor that has another reader."""
    if not is_reshape(node) or not is_float(x.dtype):
        return False
    if sum(not isinstance(reader.op, Shape) for reader in x.consumers) < 2:
        return False
    readers = (each for each in readers_through_views([node]) if isinstance(each.op, Elementwise))
    return any(each.output.type.size == x.type.size for each in readers)


def output_needs_copy(y: Value) -> bool:
    """An output that shares an input's memory is lost when their size changes between runs."""
    return any(isinstance(node.op, Parameter) and not node.output.type.is_static for node in producers(y, VIEWS))


def outputs_that_share_names(outputs: Sequence[Value]) -> set[Value]:
    """The runtime drops casts between types that it holds alike, and gives one output the names of both."""
    origins = {y: [*producers(y, Cast)][-1] for y in outputs if isinstance(y.producer.op, Cast)}
    counts = Counter(origins.values())
    return {y for y, origin in origins.items() if counts[origin] > 1 and y.dtype in (FLOAT32, INT32)}
