"""How a translator says that its op's result shares memory with its operand, and how a write gets back there."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from mo.plugin import Error, Graph, Value
from mo.toolkit import inverse

from ...load.torch.call import add_call
from .dialect import FunctionT, Node, aten


class Viewing(NamedTuple):
    """One result of a node, which is a view of the input at `port`."""

    graph: Graph
    node: Node
    result: int
    port: int

    def of(self, base: Value) -> Value:
        """The same view of another tensor."""
        node = self.node
        inputs = [base if port == self.port else x for port, x in enumerate(node.inputs)]
        return self.graph.add(f"{node.id}/again", node.op, inputs, [x.type for x in node.outputs]).outputs[self.result]

    def call(self, name: str, /, **arguments: Any) -> Value:
        return add_call(self.graph, f"{self.node.id}/{name}", f"aten.{name}", arguments).output


# Gives the base as it is once its view holds new values.
WriteBack: TypeAlias = Callable[[Viewing, Value, Value], Value]


def by_shape(view: Viewing, base: Value, new: Value) -> Value:
    if view.node.kind == "aten.view" and "dtype" in view.node.op.attrs:
        raise Error(f"The model writes through '{view.node.id}', a view of another element type. Clone it first.")
    return view.call("view_as", self=new, other=base)


def by_repeating(view: Viewing, base: Value, new: Value) -> Value:
    return view.of(new)


def by_inverse_order(view: Viewing, base: Value, new: Value) -> Value:
    order = view.node.op.attrs["dims"]
    return view.call("permute", self=new, dims=inverse([axis % len(order) for axis in order]))


def by_scatter(view: Viewing, base: Value, new: Value) -> Value:
    _, *others = view.node.op.named(view.node.inputs).items()
    return view.call(f"{view.node.kind.removeprefix('aten.')}_scatter", self=base, src=new, **dict(others))


def by_positions(view: Viewing, base: Value, new: Value) -> Value:
    """Serves any view: taken of the elements' positions, it says where each new value belongs."""
    positions = view.call("view_as", self=view.call("arange", end=view.call("sym_numel", self=base)), other=base)
    return view.call("put", self=base, index=view.of(positions), source=new)


def unless_copied(node: Node) -> bool:
    """For the ops that copy only if they must. The strides that the archive records tell whether they did."""
    before, after = node.op.input_layouts[0], node.op.output_layouts[0]
    if before is None or after is None:
        raise Error(f"The archive does not say whether '{node.id}' is a view or a copy.")
    is_alike = (before.dtype, before.device) == (after.dtype, after.device)
    return is_alike and not node.op.attrs.get("copy") and before.is_ordered_like(after)


class View(NamedTuple):
    write_back: WriteBack
    when: Callable[[Node], bool] | None = None


def view(
    *names: str, back: WriteBack = by_positions, when: Callable[[Node], bool] | None = None, **details: Any
) -> Callable[[FunctionT], FunctionT]:
    """Like `aten`, for ops whose results are views: always, or `when` that holds for the node."""

    def label(function: Any) -> Any:
        function.views = getattr(function, "views", {}) | {f"aten.{name}": View(back, when) for name in names}
        return aten(*names, **details)(function)

    return label
