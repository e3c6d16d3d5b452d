"""The driver that applies rules from a worklist, folding constants and dropping dead nodes as it goes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from mo.graph.builder import Builder
from mo.graph.folding import defer, would_duplicate_weights
from mo.graph.graph import Graph
from mo.graph.inference import as_tuple, infer, is_computable
from mo.graph.op import padded
from mo.graph.operation import Operation, Value
from mo.graph.patterns import Match
from mo.graph.rules import Rule, Skip
from mo.graph.structure import ConstOp, Parameter, SourceOp
from mo.graph.types import TensorType
from mo.utils.error import Error, NotKnown, Unsupported, describe

# Rules that undo each other would never stop.
_REWRITES_PER_NODE = 200
_MOST_CONSUMERS_REVISITED = 4


def rewrite(graph: Graph, rules: Sequence[Rule]) -> None:
    """Applies the rules until none fits. Where several fit a node, the first in the list wins."""
    Rewriter(graph, rules).run_everywhere()


def fold_constants(graph: Graph) -> None:
    """Folds whatever can be folded, in the graph and its bodies."""
    for each in graph.nested():
        Rewriter(each).run(node for node in each.ordered() if is_computable(node.op, node.input_types))


class Rewriter:
    """Owns the worklist. A pass that is not made of rules calls `replace` and then `run`, to get the same upkeep."""

    def __init__(self, graph: Graph, rules: Sequence[Rule] = ()) -> None:
        self.graph = graph
        self.rules: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            for kind in rule.roots:
                self.rules[kind].append(rule)
        # The nodes at which a rule gave up by raising `Unsupported`, with its reason.
        self.failures: dict[Operation, str] = {}
        self._admitting: dict[tuple[str | None, ...], list[Rule]] = {}
        self._pending: dict[Operation, None] = {}  # a stack without repeats
        self._rewrites_left = _REWRITES_PER_NODE * (len(graph) + 50)

    def run_everywhere(self) -> None:
        self.run(operation for operation in self.graph.ordered() if operation.op.kind in self.rules)

    def run(self, operations: Iterable[Operation] = ()) -> None:
        self._push(operations)
        while self._pending:
            node, _ = self._pending.popitem()
            self.failures.pop(node, None)
            if self.graph.holds(node) and node.outputs and not self._fold(node):
                for rule in self._candidates(node):
                    if self._apply(rule, node):
                        break

    def replace(self, root: Operation, values: Sequence[Value | None], created: Sequence[Operation] = ()) -> None:
        """Lets `values` stand for the outputs of `root`, and queues what may match or fold as a result."""
        pairs = [(old, new) for old, new in zip(root.outputs, values) if new is not None and new is not old]
        consumers = [consumer for old, _ in pairs for consumer, _ in old.uses]
        for old, new in pairs:
            if new.type.contradicts(old.type):
                raise Error(f"it would replace {old.type} by {new.type}")
            if new.producer in created and not new.is_constant:
                new.type = _better_known(old.type, new.type)
            self.graph.replace(old, new, except_in=created)
        relieved = self.graph.remove_unread([*created, root])
        # A value with fewer consumers may no longer block a match, whose root is a step or two further on.
        freed = [node for value in relieved if len(value.uses) <= _MOST_CONSUMERS_REVISITED for node, _ in value.uses]
        self._push([*created, *consumers, *freed, *_next_steps([*consumers, *freed])])

    def _candidates(self, node: Operation) -> list[Rule]:
        """The rules that the types of a node and its first producers leave possible. Most nodes have none."""
        kinds = (node.op.kind, *[value.producer.op.kind if value else None for value in node.inputs[:2]])
        if kinds not in self._admitting:
            self._admitting[kinds] = [rule for rule in self.rules.get(node.op.kind, ()) if rule.admits(*kinds)]
        return self._admitting[kinds]

    def _push(self, operations: Iterable[Operation]) -> None:
        # One that waits already keeps its place, so that the graph is still visited from inputs to outputs.
        self._pending.update(dict.fromkeys(reversed(list(operations))))

    def _fold(self, node: Operation) -> bool:
        if not is_computable(node.op, inputs := node.input_types):
            return False
        try:
            types = as_tuple(infer(node.op, inputs))
        except Exception as error:
            raise Error(f"Node '{node.origin}' ({node.kind}) cannot be computed: {describe(error)}") from error
        constants = [type.constant for type in types if type.constant]
        if len(constants) < len(types):
            for value, type in zip(node.outputs, types):
                value.type = _better_known(value.type, type)
            constants = defer(node.op, inputs, types) or []
            if not constants or would_duplicate_weights(node):
                return False
        g = Builder(self.graph, node.id, (node.lineage, *(value.producer.lineage for value in node.operands)))
        values = [g.const(constant) for constant in constants]
        self.replace(node, values, g.created)
        g.name_producer(values[0])
        self.graph.context.journal.folded.append(node.lineage)
        return True

    def _apply(self, rule: Rule, root: Operation) -> bool:
        try:
            for match in rule.matches(root):  # noqa: SIM110, since trying has effects
                if self._try(rule, root, match):
                    return True
            return False
        except NotKnown:  # a pattern's condition needs a fact that is not known
            return False
        except Exception as error:
            message = f"Rule '{rule.name}' failed at node '{root.origin}' ({root.kind}): {describe(error)}"
            raise Error(message) from error

    def _try(self, rule: Rule, root: Operation, match: Match) -> bool:
        journal = self.graph.context.journal
        lineage = tuple(node.lineage for node in reversed(match.operations))
        if not rule.shared and (escaping := _escaping(match)):
            journal.skipped(rule.name, lineage, f"'{escaping.name}' has another consumer")
            return False
        g = Builder(self.graph, root.id, lineage)
        try:
            replacement = rule.build(g, match)
        except Unsupported as error:
            self.failures[root] = str(error)
            replacement = Skip(str(error))
        if isinstance(replacement, Skip):
            journal.skipped(rule.name, lineage, replacement.reason)
        values = () if replacement is None or isinstance(replacement, Skip) else as_tuple(replacement)
        if all(new is None or new is old for old, new in zip(root.outputs, values)):
            self.graph.remove_unread(g.created)
            return False
        if any(old.uses and new is None for old, new in zip(root.outputs, padded(values, len(root.outputs)))):
            raise Error("it gave no replacement for an output that is read")
        self._rewrites_left -= 1
        if self._rewrites_left < 0:
            raise Error("the rules of this pass never stop rewriting")
        self.replace(root, values, g.created)
        g.name_producer(next(value for value in values if value is not None))
        journal.applied(rule.name, lineage)
        return True


def _escaping(match: Match) -> Value | None:
    covered = set(match.operations)
    for node in match.operations:
        if node is not match.operations[0] and not isinstance(node.op, ConstOp | Parameter):
            for value in node.outputs:
                if any(consumer not in covered for consumer, _ in value.uses):
                    return value
    return None


def _next_steps(operations: Iterable[Operation]) -> list[Operation]:
    values = (value for node in operations if not isinstance(node.op, SourceOp) for value in node.outputs[:1])
    return [consumer for value in values for consumer, _ in islice(value.uses, _MOST_CONSUMERS_REVISITED)]


def _better_known(old: TensorType, new: TensorType) -> TensorType:
    """One type from two that describe the same tensor. Old dims win ties: other types are written in their terms."""
    if old.dims is None or new.dims is None:
        return new if old.dims is None else old.without_elements()
    dims = (b if isinstance(b, int) else a for a, b in zip(old.dims, new.dims))
    return TensorType(new.dtype, dims, symbols=new.symbols if old.symbols is None else old.symbols)
