"""Finds the inner tensors to compare, where an output hides what comes before it."""

from collections.abc import Collection, Iterable, Iterator

from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.types import is_float
from mo.opset import If, Movement, Where
from mo.toolkit.walks import walk

# Of the tensors that choices read, so many of the first and of the last. And so many before an idle output.
_MOST_PROBES = 16
_MOST_VALUES_FOLLOWED = 256


def hidden_tensors(graph: Graph, idle: Collection[Value]) -> list[str]:
    """The source's names of the tensors before each choice, threshold or mask, and before each idle output."""
    last = {x.producer for x in walk(graph.outputs, _rearranged, _MOST_VALUES_FOLLOWED)}
    hiders = (node for node in graph.ordered() if _chooses(node) or (node in last and node.op.is_approximated))
    read = list(dict.fromkeys(x for node in hiders for operand in node.operands for x in _nearest_named(operand)))
    chosen = [*read[:_MOST_PROBES], *read[-_MOST_PROBES:]]
    for y in idle:
        chosen += [x for x in walk([y], _before, _MOST_VALUES_FOLLOWED) if _is_named(x)][: 2 * _MOST_PROBES]
    interface = {*graph.inputs, *graph.outputs}
    return list(dict.fromkeys(x.name for x in chosen if x not in interface and x.name not in graph.output_names))


def with_probes(graph: Graph, names: Iterable[str]) -> Graph:
    """A copy with a further output for each of these tensors that it has."""
    probed = graph.copy()
    values = named_values(probed)
    for name in names:
        if name in values and name not in probed.output_names:
            probed.add_output(name, values[name])
    return probed


def named_values(graph: Graph) -> dict[str, Value]:
    return {name: y for node in graph.operations.values() for y in node.outputs for name in y.names}


def _chooses(node: Operation) -> bool:
    return node.op.is_discontinuous or node.op.quantises or isinstance(node.op, Where | If)


def _rearranged(x: Value) -> list[Value]:
    return x.producer.operands if isinstance(x.producer.op, Movement) else []


def _before(x: Value) -> list[Value]:
    return [operand for operand in x.producer.operands if not operand.is_constant]


def _is_named(x: Value) -> bool:
    return bool(x.names) and is_float(x.dtype) and not x.is_constant and x.type.dims is not None


def _nearest_named(x: Value) -> Iterator[Value]:
    def unless_named(value: Value) -> list[Value]:
        return _before(value) if is_float(value.dtype) and not _is_named(value) else []

    return filter(_is_named, walk([x], unless_named, _MOST_PROBES))
