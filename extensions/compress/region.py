"""Decides which ops compute on integers: the layers, and what joins one to the next."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from mo import opset
from mo.plugin import FLOAT32, Graph, Operation, Quantization, Value
from mo.toolkit import first_operand, holds_floats

# Their results are some of their operand's elements, so the two share a scale.
_CHOOSING = opset.Reshaping | opset.Transpose | opset.MaxPool | opset.Slice | opset.DepthToSpace | opset.SpaceToDepth
_JOINING = (
    *(opset.Add, opset.Mul, opset.Concat, opset.AveragePool, opset.GlobalAveragePool, opset.Resize),
    *(opset.Sigmoid, opset.HardSwish, opset.LeakyRelu, opset.Softmax),
)


class Region(NamedTuple):
    # Each quantised tensor, with the nodes that read it so.
    readers: dict[Value, list[Operation]]
    # Those that take the scale of another.
    leaders: dict[Value, Value]


def region_of(
    graph: Graph, layers: Iterable[Operation], scheme: Quantization, is_kept: Callable[[Operation], bool], whole: bool
) -> Region:
    """What follows the last layers stays in floats, unless the `whole` graph is asked for.

    There, detectors join scores and pixels, which no one scale can hold.
    """
    region, weighted, results = Region({}, {}), set(layers), set[Value]()
    candidates = set(graph.operations.values()) if whole else graph.ancestors(weighted)
    for node in graph.ordered():
        operands = [x for x in node.operands[: 1 if node in weighted else None] if _is_data(x, node)]
        joins = scheme.joins_layers and node in candidates and isinstance(node.op, (_CHOOSING, *_JOINING))
        if node not in weighted and not (joins and operands and results.issuperset(operands) and not is_kept(node)):
            continue
        for x in operands:
            region.readers.setdefault(x, []).append(node)
        results.add(y := node.output if isinstance(node.op, _CHOOSING) else _after_fusions(node))
        if isinstance(node.op, _CHOOSING):
            region.leaders[y] = region.leaders.get(operands[0], operands[0])
    if scheme.quantises_results:
        ordered = (y for node in graph.ordered() for y in node.outputs if y in results)
        region.readers.update({y: y.consumers for y in ordered})
    return region


def _is_data(x: Value, reader: Operation) -> bool:
    return x.dtype == FLOAT32 and (x is first_operand(reader) or not isinstance(reader.op, opset.Resize))


def bias_of(node: Operation) -> tuple[Operation, int] | None:
    """The node and the port that take a layer's bias, if that is a constant for each channel or is missing."""
    if isinstance(node.op, opset.MatMul):
        adder = _sole_reader(node.output)
        if adder is None or not isinstance(adder.op, opset.Add):
            return None
        place, channels = (adder, 1 - adder.operands.index(node.output)), node.output.shape[-1]
    else:
        place, channels = (node, 2), node.output.shape[1]
    bias = place[0].input(place[1])
    is_vector = bias is None or (bias.is_constant and bias.shape == (channels,))
    is_scaled = isinstance(node.op, opset.Gemm) and (node.op.alpha, node.op.beta) != (1, 1)
    return place if is_vector and not is_scaled else None


def _after_fusions(node: Operation) -> Value:
    """An integer kernel adds its bias and clamps its result before it rounds."""
    place = bias_of(node) if isinstance(node.op, opset.MatMul) else None
    y = place[0].output if place else node.output
    reader = _sole_reader(y)
    clamps = reader and isinstance(reader.op, opset.Relu | opset.Clip) and holds_floats(y)
    return reader.output if reader and clamps and all(x.is_constant for x in reader.operands[1:]) else y


def _sole_reader(y: Value) -> Operation | None:
    return y.consumers[0] if len(y.uses) == 1 else None
