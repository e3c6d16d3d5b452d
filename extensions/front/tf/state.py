"""Refuses a model that changes its variables as it runs. Its results would be those of a model that does not."""

from collections import defaultdict

from mo.plugin import BOOL, Builder, Error, FrontReplacementPattern, Graph, Operation, Value

from .dialect import add_node, controls_of, tf

_UPDATES = (
    *(f"Assign{how}{form}" for how in ("", "Add", "Sub") for form in ("", "VariableOp")),
    *(f"{form}Scatter{how}" for form in ("", "Resource") for how in ("Update", "Add", "Sub", "Mul", "Min", "Max")),
    *(f"{form}ScatterNd{how}" for form in ("", "Resource") for how in ("Update", "Add", "Sub")),
    *("StridedSliceAssign", "ResourceStridedSliceAssign"),
)
_RELAYS = ("NoOp", "Identity", "IdentityN")


class KeepVariableUpdates(FrontReplacementPattern):
    """Keeps each update of a variable that an output waits for, so that it is refused unless its branch is dead."""

    before_cut = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        updates = [node for node in graph.operations.values() if _updates(node)]
        waiting: dict[Operation, list[Operation]] = defaultdict(list)
        for node in graph.operations.values() if updates else ():
            for control in controls_of(graph, node):
                waiting[control].append(node)
        awaited: dict[Operation, list[Value]] = defaultdict(list)
        for update in updates:
            for node in _waiting_for(update, waiting):
                awaited[node].append(update.port(0))
        for node, effects in awaited.items():
            for port, value in enumerate(node.operands):
                graph.set_input(node, port, add_node(graph, node, "_After", [value, *effects]).port(0))


def _updates(node: Operation) -> bool:
    return node.kind in _UPDATES or any(inner.kind in _UPDATES for body in node.op.bodies for inner in body.walk())


def _waiting_for(update: Operation, waiting: dict[Operation, list[Operation]]) -> list[Operation]:
    """The nodes with a control input that leads to the update."""
    found: dict[Operation, None] = {}
    pending, met = [update], {update}
    while pending:
        node = pending.pop()
        found |= dict.fromkeys(waiting[node])
        for reader in (*waiting[node], *(reader for value in node.outputs for reader in value.consumers)):
            if reader.kind in _RELAYS and reader not in met:
                met.add(reader)
                pending.append(reader)
    return list(found)


@tf.translates("_After", virtual=True)
def after(g: Builder, x: Value, *effects: Value) -> Value:
    return x


@tf.translates(*_UPDATES, ignores=("*",))
def update(g: Builder, *operands: Value) -> Value:
    """Not `Unsupported`, since nothing may read the node, and then it would vanish."""
    switches = [x.producer.id for x in g.graph.inputs if x.dtype == BOOL and x.type.dims in (None, (), (1,))]
    cure = f"freeze its switch, as in --input '{switches[0]}->False'" if switches else "export it with training=False"
    raise Error(
        "it changes a variable, but a converted model keeps no state. If that is part of training, as random "
        f"augmentation is, {cure}. Otherwise make the state an input and an output"
    )
