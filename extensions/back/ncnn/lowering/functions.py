"""Functions that only new releases of ncnn have."""

from mo.opset import Sign
from mo.plugin import FLOAT32, Builder, Operation, Value, rule
from mo.toolkit import IN_EXPONENTIALS

from ..ops import Exceeds


def _sign(g: Builder, x: Value) -> Value:
    return g.Sub(*(g.Cast(g.apply(Exceeds(), side), to=FLOAT32) for side in (x, g.Neg(x))))


_SPELLINGS = IN_EXPONENTIALS | {Sign: _sign}


@rule(*_SPELLINGS)
def spell_in_older_functions(g: Builder, node: Operation) -> Value:
    [x] = node.operands
    return g.cast(_SPELLINGS[type(node.op)](g, g.cast(x, FLOAT32)), x.dtype)
