"""A filled tensor may leave sizes open, as a recurrent state does its batch. MXNet infers those backwards."""

from collections.abc import Iterator, Sequence

from mo.plugin import Dim, FrontReplacementPattern, Graph, Operation, SourceOp, TensorType, Value, translate
from mo.toolkit import unknown

from .arithmetic import SAME_SHAPE_OPS
from .dialect import ints
from .shapes import FILLERS, fill_type


class InferOpenSizes(FrontReplacementPattern):
    """Gives a filled tensor, for each size of 0, the tensor further on whose size it must match."""

    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        fillers = [node for node in graph.operations.values() if _open_axes(node)]
        if not fillers:
            return
        dims = {(node.id, axis): unknown(low=1) for node in fillers for axis in _open_axes(node)}
        peers = _peers(graph, fillers, dims)
        for node in fillers:
            # A peer that is computed from the filler itself would close a cycle.
            usable = (
                next((peer for peer in peers[node.id, axis] if node not in graph.ancestors([peer[0].producer])), None)
                for axis in _open_axes(node)
            )
            found = [peer for peer in usable if peer]
            graph.set_inputs(node, [value for value, _ in found])
            graph.set_op(node, node.op.replace(attrs=node.op.attrs | {"peer_axes": tuple(axis for _, axis in found)}))


def _open_axes(node: Operation) -> list[int]:
    if not isinstance(node.op, SourceOp) or node.kind not in FILLERS or node.inputs:
        return []
    return [axis for axis, size in enumerate(ints(node.op.attrs.get("shape"))) if size < 1]


def _peers(
    graph: Graph, fillers: Sequence[Operation], dims: dict[tuple[str, int], Dim]
) -> dict[tuple[str, int], list[tuple[Value, int]]]:
    """For each open size, the axes that must equal it. Those that depend on no open size come first."""
    joins = [node for node in graph.ordered() if node.kind in (*SAME_SHAPE_OPS, "Concat", "concat", "stack", "RNN")]
    types = _types(graph, fillers, dims, [value for node in joins for value in node.operands])
    keys = {dim: key for key, dim in dims.items()}
    peers: dict[tuple[str, int], list[tuple[Value, int]]] = {key: [] for key in dims}
    for node in joins:
        for (own, axis), (other, other_axis) in _matched_axes(node, types):
            if key := keys.get(types[own].shape[axis]):
                peers[key].append((other, other_axis))

    def is_open(peer: tuple[Value, int]) -> bool:
        return any(dim in keys for dim in (types[peer[0]].dims or ())[peer[1] :][:1])

    return {key: sorted(found, key=is_open) for key, found in peers.items()}


def _types(
    graph: Graph, fillers: Sequence[Operation], dims: dict[tuple[str, int], Dim], values: Sequence[Value]
) -> dict[Value, TensorType]:
    """The types that these values have if the fillers are inputs with those dims."""
    trial = graph.copy()
    for index, value in enumerate(values):
        trial.add_output(str(index), trial.operations[value.producer.id].outputs[value.index])
    for node in fillers:
        shape = [dims.get((node.id, axis), size) for axis, size in enumerate(ints(node.op.attrs["shape"]))]
        twin = trial.operations[node.id]
        trial.replace(twin.output, trial.add_input(node.id, TensorType(fill_type(node.op.attrs.get("dtype")), shape)))
        trial.remove(twin)
    return dict(zip(values, (y.type for y in translate(trial, lenient=True).outputs[len(graph.results) :])))


def _matched_axes(
    node: Operation[SourceOp], types: dict[Value, TensorType]
) -> Iterator[tuple[tuple[Value, int], tuple[Value, int]]]:
    """Pairs of axes of two operands that must have one size. The first of each pair has a known rank."""
    x, *_ = operands = node.operands
    for own in (value for value in operands if types[value].dims):
        rank = types[own].rank
        if node.kind == "RNN":
            yield from [((own, 1), (x, 1))] if rank == 3 and own is not x else []
            continue
        free = node.op.attrs.get("dim", 1) % rank if node.kind.lower() == "concat" else None
        for other in operands:
            if other is not own and len(types[other].dims or range(rank)) == rank:
                yield from (((own, axis), (other, axis)) for axis in range(rank) if axis != free)
