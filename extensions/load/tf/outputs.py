"""Chooses the outputs of a graph that does not say which they are."""

import re
from collections.abc import Iterable

from mo.toolkit import walk

from .nodes import Node
from .variables import VARIABLES

# Ops whose results are not what a model is run for.
_BOOKKEEPING = re.compile(
    r"NoOp|Assert|Print(V2)?|Const|Placeholder.*|Variable.*|Var(Handle|IsInitialized)Op|IsVariableInitialized"
    r"|(Save|Restore|Sharded|Assign|(Resource)?(Sparse)?Apply|ResourceScatter|InitializeTable|LookupTableImport).*"
    r"|MergeV2Checkpoints|Scatter(Add|Sub|Update)|.*(Queue|Iterator|Dataset|HashTable).*|StackPush.*|ControlTrigger"
    r"|(Ref)?(Switch|Enter|NextIteration)|LoopCond|TensorArray(Write|Scatter|Close)?V3"
)
# Nodes that only watch a model. What they read may still be an output.
_WATCHING_OPS = re.compile(r".*Summary(V2)?")
_WATCHING_SCOPES = re.compile(r"(.*/)?(gradients|gradient_tape|report_uninitialized_\w+)(_\d+)?/.+|save(_\d+)?/.+")
# Training code leaves many of these unread.
_MEASURES = ("Shape", "ShapeN", "Size", "Rank")
_FEEDS = re.compile(r"Placeholder.*|IteratorGetNext.*|QueueDequeue.*")


def default_outputs(nodes: dict[str, Node]) -> list[str]:
    """The nodes that nothing reads, leaving out those that train, save, initialise, check or log the model."""
    readers: dict[str, list[str]] = {id: [] for id in nodes}
    for node in nodes.values():
        for source in (*(port.node for port in node.inputs), *node.controls):
            readers.setdefault(source, []).append(node.id)
    trains = any(node.op_type in VARIABLES for node in nodes.values())
    watching = _downstream(readers, (node for node in nodes.values() if _watches(node, trains)))
    fed = _downstream(readers, (node for node in nodes.values() if _FEEDS.fullmatch(node.op_type)))
    ends = [
        node
        for id, node in nodes.items()
        if id not in watching
        and watching.issuperset(readers[id])
        and (id in fed and node.op_type not in _MEASURES if trains else id in fed or not id.endswith("/read"))
        and not _BOOKKEEPING.fullmatch(node.op_type)
        and not _marks_a_branch(node, nodes)
    ]
    # A loop has an Exit for each of its variables, wanted or not.
    return [node.id for node in ends if node.op_type != "Exit"] or [node.id for node in ends]


def _watches(node: Node, trains: bool) -> bool:
    return bool(_WATCHING_OPS.fullmatch(node.op_type) or (trains and _WATCHING_SCOPES.fullmatch(node.id)))


def _marks_a_branch(node: Node, nodes: dict[str, Node]) -> bool:
    """TensorFlow 1 adds these to every conditional, whether or not anything hangs on them."""
    switched = any(port.node in nodes and nodes[port.node].op_type == "Switch" for port in node.inputs)
    return node.op_type == "Identity" and (switched or node.id.endswith("/pred_id"))


def _downstream(readers: dict[str, list[str]], roots: Iterable[Node]) -> set[str]:
    return set(walk((node.id for node in roots), readers.__getitem__))
