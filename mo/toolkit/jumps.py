"""Where a result jumps, the last bit of the arithmetic before it counts."""

from itertools import islice

from mo.graph.op import Op
from mo.graph.operation import Operation, Value
from mo.graph.types import is_float
from mo.toolkit.walks import walk

_MOST_VALUES_FOLLOWED = 64


def feeds_jump(x: Value, among: type[Op] = Op) -> bool:
    """Whether a comparison, a rounding or an index `among` some ops reads `x`, or what reproducible ops make of it."""

    def readers(value: Value) -> list[Operation]:
        return [node for node, _ in islice(value.uses, _MOST_VALUES_FOLLOWED)]

    def onward(value: Value) -> list[Value]:
        return [y for node in readers(value) if node.op.is_reproducible for y in node.outputs if is_float(y.dtype)]

    reached = (node.op for value in walk([x], onward, _MOST_VALUES_FOLLOWED) for node in readers(value))
    return any(op.is_discontinuous and isinstance(op, among) for op in reached)
