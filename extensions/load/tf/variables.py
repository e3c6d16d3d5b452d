"""Finds the stored value of each variable. Checkpoint keys are not variable names, so it follows the restoring ops."""

from collections import defaultdict
from collections.abc import Iterator

from mo.plugin import Constant, Error
from mo.toolkit import listing

from .checkpoint import Checkpoint
from .nodes import Node, Port, upstream
from .tensors import TensorReader, read_shape

VARIABLES = ("Variable", "VariableV2", "VarHandleOp")


def stored_values(
    nodes: dict[str, Node], wanted: dict[str, Node], checkpoint: Checkpoint, restorer: str
) -> dict[str, Constant]:
    """By node id, the value of each variable among `wanted` that the checkpoint holds.

    A graph may have several savers, as when one restores moving averages. `restorer` names the op of the one that
    counts, if the file says so.
    """
    chosen = dict(_restorations(upstream(nodes, [Port.named(restorer).node]))) if restorer else {}
    offered: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for id, source in _restorations(nodes):
        offered[id].add(source)
    values = {}
    for id, node in wanted.items():
        if node.op_type in VARIABLES:
            key, part = chosen.get(id) or _only_source(id, offered[id], checkpoint)
            if key in checkpoint:
                values[id] = _fitting(node, _part_of(checkpoint.read(key), part))
    return values


def _only_source(id: str, offered: set[tuple[str, str]], checkpoint: Checkpoint) -> tuple[str, str]:
    held = sorted(source for source in offered if source[0] in checkpoint)
    if len(held) > 1:
        raise Error(
            f"Several savers restore the variable '{id}' from different tensors: {listing(key for key, _ in held)}. "
            "Convert the meta graph, which names the saver to use, or a frozen graph."
        )
    return held[0] if held else min(offered, default=(id, ""))


def _restorations(nodes: dict[str, Node]) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each variable that the graph restores, with its key and the part of that tensor which it takes."""
    tables: dict[str, list[tuple[str, str]]] = {}
    for node in nodes.values():
        if node.op_type in ("Assign", "AssignVariableOp") and len(node.inputs) == 2:
            variable, value = (_through_identities(nodes, port) for port in node.inputs)
            restore = nodes.get(value.node)
            if restore and restore.op_type in ("RestoreV2", "RestoreSlice"):
                if restore.id not in tables:
                    tables[restore.id] = list(zip(*(_strings(nodes[port.node]) for port in restore.inputs[1:3])))
                yield variable.node, tables[restore.id][value.number]


def _through_identities(nodes: dict[str, Node], port: Port) -> Port:
    for _ in nodes:  # a damaged graph may have a cycle
        if port.node not in nodes or nodes[port.node].op_type not in ("Identity", "IdentityN"):
            break
        port = nodes[port.node].inputs[port.number]
    return port


def _strings(node: Node) -> list[str]:
    return list(TensorReader().tensor(node.message.attr["value"].tensor).read().flat)


def _part_of(whole: Constant, part: str) -> Constant:
    """`part` is empty, or as in '10 4 0,5:-': the whole shape, then the start and length on each axis."""
    if not part:
        return whole
    extents = [None if text == "-" else tuple(map(int, text.split(","))) for text in part.split()[-1].split(":")]
    return Constant.of(
        whole.read()[tuple(slice(extent[0], sum(extent)) if extent else slice(None) for extent in extents)]
    )


def _fitting(variable: Node, value: Constant) -> Constant:
    shape = read_shape(variable.message.attr["shape"].shape)
    if shape and -1 not in shape and shape != value.shape:
        raise Error(
            f"The variable '{variable.id}' has the shape {list(shape)}, but the checkpoint holds {list(value.shape)}."
        )
    return value
