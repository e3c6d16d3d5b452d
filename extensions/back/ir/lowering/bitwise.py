"""Operations on bits."""

from mo.opset import BitShift
from mo.plugin import INT32, Builder, Operation, Value, rule

from ..tensor_ops import ShiftWithinWord


@rule(BitShift)
def shift_by_any_amount(g: Builder, node: Operation[BitShift]) -> Value:
    """The CPU runtime shifts every type as a signed word of 32 bits, by the amount modulo 32."""
    x, amount = (g.cast(operand, INT32) for operand in node.operands)
    dtype, left = node.output.dtype, ShiftWithinWord(direction="LEFT")
    in_range = g.And(g.GreaterOrEqual(amount, 0), g.Less(amount, 32))
    amount = g.Where(in_range, amount, 31)
    result = g.apply(ShiftWithinWord(direction=node.op.direction), x, amount)
    if node.op.direction == "RIGHT" and dtype.kind == "i":
        return g.cast(result, dtype)
    if node.op.direction == "RIGHT" and dtype.itemsize >= 4:  # clears the copies of the top bit
        result = g.BitwiseAnd(result, g.BitwiseNot(g.apply(left, g.const(-2, INT32), g.Sub(31, amount))))
    if not (in_range.is_constant and in_range.array.all()):
        result = g.Where(in_range, result, 0)
    return g.cast(result, dtype)
