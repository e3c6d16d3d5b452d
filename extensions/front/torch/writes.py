"""An exported graph is not functional: an op may write to a tensor, and all views of that tensor see it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mo.plugin import ConstOp, Error, FrontReplacementPattern, Graph, Operation, Parameter, Value, context_of

from ...load.torch.call import Call, Port, add_call
from ...load.torch.program import stateful
from .dialect import Node
from .views import View, Viewing, by_positions

_IN_PLACE = re.compile(r"aten\.(?:__i(and|or|xor|lshift|rshift)__|(\w*[^\W_])_)")
_FILLS_ARGUMENTS = re.compile(r"(^|_)out$|^values|_values$|^dim_m(in|ax)$|^grad_input$|^output")


class ExplicitWrites(FrontReplacementPattern):
    """Turns in-place ops and writes through views into ops that give new tensors."""

    before_cut = True  # nothing reads the result of most writes, so a cut would drop them
    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        nodes = [node for node in graph.operations.values() if isinstance(node.op, Call)]
        memory = _Memory(graph)
        for node in nodes:
            memory.run(node)
        for result in graph.results:
            memory.refresh(result)


class _Base(NamedTuple):
    """What a view was taken of."""

    tensor: Value
    viewing: Viewing
    view: View


class _Memory:
    """Follows a graph in program order. A tensor goes by the value that first gave it."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.translators = graph, context_of(graph).registry.translators("torch")
        # For the result of an in-place op, the tensor that it wrote to.
        self.same: dict[Value, Value] = {}
        # For the result of an op that may give a view. Whether it did is worked out only where a write depends on it.
        self.bases: dict[Value, _Base] = {}
        self.views: dict[Value, list[Value]] = {}
        # What a tensor holds now, where that is not its first value. None once its base has changed.
        self.contents: dict[Value, Value | None] = {}

    def run(self, node: Node) -> None:
        tensors = [self.same.get(x, x) for x in node.operands]
        self.refresh(node)
        target = node.op.wired.get("out")
        if in_place := _IN_PLACE.fullmatch(node.kind):
            kind = f"aten.{in_place[2]}" if in_place[2] else f"aten.__{in_place[1]}__"
            self.graph.set_op(node, node.op.replace(op_type=kind))
            # `unsqueeze_` and `detach_` change how a tensor is read, and no element of it.
            target = None if self._view_of(node) and self._is_known(node) else node.op.wired.get(node.op.arguments[0])
        elif target:
            self.graph.set_op(node, node.op.replace(wired={k: v for k, v in node.op.wired.items() if k != "out"}))
        elif self._has_hidden_effect(node):
            raise Error(f"Node '{node.id}' ({node.kind}) may write to its arguments, which is not supported.")
        if isinstance(target, Port) and len(node.outputs) == 1:
            self._write(node, tensors[target.number], node.operands[target.number])
        elif target:
            raise Error(f"Node '{node.id}' ({node.kind}) writes to a list of tensors, which is not supported.")
        elif tensors and (view := self._view_of(node)):
            is_list = isinstance(node.op.wired.get(node.op.arguments[0]), list)
            for index, result in enumerate(node.outputs):
                if (port := index if is_list else 0) < len(tensors):
                    self.bases[result] = _Base(tensors[port], Viewing(self.graph, node, index, port), view)
                    self.views.setdefault(tensors[port], []).append(result)

    def refresh(self, node: Operation) -> None:
        """Makes a node read what its operands hold by now."""
        for port, x in enumerate(node.inputs):
            if x is not None and (now := self._read(self.same.get(x, x))) is not x:
                self.graph.set_input(node, port, now)

    def _read(self, tensor: Value) -> Value:
        stale = []
        while (now := self.contents.get(tensor, tensor)) is None:
            stale.append(tensor)
            tensor = self.bases[tensor].tensor
        for view in reversed(stale):
            self.contents[view] = now = self.bases[view].viewing.of(now)
        return now

    def _write(self, node: Node, tensor: Value, before: Value) -> None:
        new = add_call(self.graph, f"{node.id}/stored", "aten.type_as", {"self": node.output, "other": before}).output
        new.names, node.output.names = node.output.names, []
        self.same[node.output] = tensor
        written, is_certain = {tensor: new}, True
        while base := self._base_of(tensor):
            is_certain &= self._is_known(base.viewing.node)
            tensor, new = base.tensor, base.view.write_back(base.viewing, self._read(base.tensor), new)
            written[tensor] = new
        if is_certain and isinstance(tensor.producer.op, Parameter | ConstOp):
            what = "input" if isinstance(tensor.producer.op, Parameter) else "buffer"
            raise stateful(what, tensor.name, f"Node '{node.id}'")
        self.contents |= dict.fromkeys(self._views_within(tensor)) | written
        self.graph.context.journal.applied("explicit_write", node.lineage)

    def _base_of(self, tensor: Value) -> _Base | None:
        base = self.bases.get(tensor)
        return base if base and (base.view.when is None or base.view.when(base.viewing.node)) else None

    def _views_within(self, tensor: Value) -> Iterator[Value]:
        pending = [tensor]
        while pending:
            found = [view for view in self.views.get(pending.pop(), ()) if self._base_of(view)]
            yield from found
            pending += found

    def _is_known(self, node: Node) -> bool:
        return ("torch", node.kind) in self.translators

    def _view_of(self, node: Node) -> View | None:
        """An unknown ATen op may be a view. Taken for one, it is refused wherever that would matter."""
        if not self._is_known(node):
            return View(by_positions) if node.op.is_aten else None
        labelled = (getattr(each.function, "views", {}) for each in self.translators["torch", node.kind])
        return next((views[node.kind] for views in labelled if node.kind in views), None)

    def _has_hidden_effect(self, node: Node) -> bool:
        """ATen's names say which ops write. Any other op that nothing reads can only be there for its effect."""
        if node.op.is_aten:
            return bool(_FILLS_ARGUMENTS.search(node.op.overload))
        return bool(node.op.overload) and not node.is_read and not (self._is_known(node) and node.outputs)
