"""Finds inputs and outputs that leave a model's blockers outside, and as much as possible of the rest inside."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from mo.analysis.survey import Survey
from mo.plugin import ConstOp, Graph, Operation, Parameter, Result, TensorType, Value

# A cut that keeps less of the weights than this leaves nothing that a user came for.
_LEAST_SHARE = 0.1
# A constant of up to so many elements is a shape or a bound.
_MOST_SETTINGS = 8


class Cut(NamedTuple):
    """All the inputs of the part that is kept, its outputs if those change, and its share of the ops."""

    inputs: list[Value]
    outputs: list[str]
    kept_ops: int
    all_ops: int


def find_cut(survey: Survey) -> Cut | None:
    graph = survey.cleaned
    if graph is None or not (blockers := _blocking_source_nodes(survey, graph)):
        return None
    head, tail = _sides(graph, blockers)
    head |= {node for node in _reshapes_after(head, survey) if node not in tail}
    last = [value for value in graph.outputs if value.producer not in tail and value.producer not in head]
    ends = list(dict.fromkeys([*last, *_feeding(tail, graph, survey, head)]))
    kept = _reachable([value.producer for value in ends], upstream=True, barrier=head)
    if not (kept_ops := _count_ops(kept)) or _count_weights(kept) < _LEAST_SHARE * _count_weights(graph.ordered()):
        return None
    read = (value for node in graph.ordered() if node in kept for value in node.operands)
    entering = [value for value in dict.fromkeys(read) if value.producer in head]
    names = dict(zip(graph.outputs, graph.output_names))
    return Cut(
        [value for value in graph.inputs if value.producer in kept] + entering,
        [] if ends == graph.outputs else [names.get(value, value.name) for value in ends],
        kept_ops,
        _count_ops(graph.operations.values()),
    )


def _blocking_source_nodes(survey: Survey, source: Graph) -> list[Operation]:
    """A node with a blocker in its body counts as one."""
    judged, blockers, _ = survey.verdict
    origins = {blocker.node.origin for blocker in blockers}
    for node in judged.operations.values() if judged else ():
        if any(inner.origin in origins for body in node.op.bodies for inner in body.walk()):
            origins.add(node.origin)
    return [node for node in source.ordered() if node.origin in origins]


def _sides(graph: Graph, blockers: list[Operation]) -> tuple[set[Operation], set[Operation]]:
    """The blockers to cut off with all before them, and all nodes from the other blockers on. Each way loses least.

    Nodes are in running order, so the work on either side of a blocker is estimated by its place in that order.
    """
    work, done = {}, 0
    for node in graph.ordered():
        done += node.op.constant.size if isinstance(node.op, ConstOp) else 1
        work[node] = done
    tail = _reachable([node for node in blockers if 2 * work[node] > done], upstream=False)
    return {node for node in blockers if node not in tail}, tail


def _reshapes_after(head: Collection[Operation], survey: Survey) -> Iterator[Operation]:
    """An input needs a rank. What an unknown op gives has none, but a reshape that follows it has."""
    for value in (value for node in head for value in node.outputs):
        if survey.types.get(value.name, TensorType()).dims is None:
            yield from (node for node in value.consumers if node.kind == "Reshape" and node.inputs[0] is value)


def _feeding(tail: Collection[Operation], graph: Graph, survey: Survey, head: Collection[Operation]) -> list[Value]:
    """The tensors that the tail reads, without inputs, constants and shapes."""
    computed = _reachable([*graph.parameters, *head], upstream=False).difference(tail, head, graph.parameters)
    values = (value for node in graph.ordered() if node in tail for value in node.operands)
    typed = ((value, survey.types.get(value.name)) for value in values if value.producer in computed)
    return [value for value, type in typed if type and type.constant is None and type.symbols is None]


def _reachable(start: Iterable[Operation], *, upstream: bool, barrier: Collection[Operation] = ()) -> set[Operation]:
    pending = list(start)
    found = set(pending)
    while pending:
        node = pending.pop()
        before = (value.producer for value in node.operands)
        after = (consumer for value in node.outputs for consumer, _ in value.uses)
        for neighbour in before if upstream else after:
            if neighbour not in found and neighbour not in barrier:
                found.add(neighbour)
                pending.append(neighbour)
    return found


def _count_ops(nodes: Iterable[Operation]) -> int:
    return sum(not isinstance(node.op, ConstOp | Parameter | Result) for node in nodes)


def _count_weights(nodes: Iterable[Operation]) -> int:
    within = (inner for node in nodes for inner in (node, *(each for body in node.op.bodies for each in body.walk())))
    constants = (node.op.constant for node in within if isinstance(node.op, ConstOp))
    return sum(constant.size for constant in constants if constant.size > _MOST_SETTINGS)
