"""How much each output may differ, by the arithmetic that leads to it."""

from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.types import is_float

FULL = 2e-4
# For FP16 weights, lossy passes, narrower floats and quantised activations, where rounding moves a value by a step.
COARSE = 5e-2
_FLOAT16 = 5e-3


def tolerances(graph: Graph) -> list[float]:
    reached: dict[Value, float] = {}
    for node in graph.ordered():
        tolerance = max([_own(node), *(reached[x] for x in node.operands)])
        reached |= dict.fromkeys(node.outputs, tolerance)
    return [reached[y] for y in graph.outputs]


def _own(node: Operation) -> float:
    if node.op.quantises:
        return COARSE
    narrow = [y.dtype for y in node.outputs if is_float(y.dtype) and y.dtype.itemsize < 4 and not y.is_constant]
    inner = (tolerance for body in node.op.bodies for tolerance in tolerances(body))
    return max([FULL, *inner, *(_FLOAT16 if dtype.name == "float16" else COARSE for dtype in narrow)])
