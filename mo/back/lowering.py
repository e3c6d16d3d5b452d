"""Lowers a graph until a target's table takes every op, and says what is left when it cannot."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

from mo.back.table import Entry
from mo.context import Context, context_of
from mo.graph.builder import Builder
from mo.graph.graph import Graph
from mo.graph.operation import Operation
from mo.graph.rewrite import Rewriter
from mo.graph.rules import Replacement, Rule, rule
from mo.graph.structure import ConstOp, Opaque, Parameter, Result, SourceOp
from mo.graph.types import UNKNOWN
from mo.passes.steps import BackReplacementPattern
from mo.utils.error import Unsupported


class Lowering(BackReplacementPattern):
    """Applies the target's `rules`, and expands each op that its table still declines."""

    required = True
    run_not_recursively = True  # it recurses by itself, outermost first, since lowering may make new bodies
    rules: ClassVar[Sequence[Rule]] = ()
    # The rules avoid faults of the runtime that the table does not know of, so a node at which one fails is refused.
    rules_are_workarounds: ClassVar[bool] = False

    def find_and_replace_pattern(self, graph: Graph) -> None:
        context = context_of(graph)
        table = context.registry.table(context.target)

        def expand(g: Builder, node: Operation) -> Replacement:
            return None if declined(table, node, context) is None else node.op.expand(g, *node.inputs)

        present = (type(node.op) for node in graph.operations.values())
        expandable = {op for op in (*context.registry.ops.values(), *present) if hasattr(op, "expand")}
        rewriter = Rewriter(graph, [*self.rules, rule(*expandable)(expand)])
        rewriter.run_everywhere()
        if self.rules_are_workarounds:
            for node, reason in rewriter.failures.items():
                # Without ranks, a rule cannot even tell whether it applies.
                is_ranked = all(value.type.dims is not None for value in (*node.operands, *node.outputs))
                if is_ranked and graph.holds(node) and declined(table, node, context) is None:
                    node.op = _unwritable(node, reason)
        for body in [body for node in graph.operations.values() for body in node.op.bodies]:
            self.find_and_replace_pattern(body)


def _unwritable(node: Operation, reason: str) -> Opaque:
    types = tuple(value.type for value in node.outputs)
    return Opaque(source=SourceOp(dialect="mo", op_type=node.kind, attrs={}), types=types, reason=reason)


def declined(table: dict[str, Entry], node: Operation, context: Context) -> str | None:
    """Why a table does not take a node, which is empty if it does not know the op at all. None if it takes it."""
    if node.op.kind not in table:
        return None if isinstance(node.op, Parameter | ConstOp | Result) else ""
    try:
        table[node.op.kind](node, context)
    except Unsupported as error:
        return str(error)
    return None


class Blocker(NamedTuple):
    """A node that cannot be written. The reason is empty where the op is not known at all."""

    node: Operation
    reason: str


def find_blockers(graph: Graph) -> list[Blocker]:
    """The nodes of a lowered graph that its target lacks, without those that only suffer from an unknown op."""
    context = context_of(graph)
    table, writer = context.registry.table(context.target), context.registry.writers[context.target]()
    blockers = []
    for node in graph.walk():
        why = declined(table, node, context)
        if why is None:
            why = writer.objection(node) or None
        if why is not None:
            blockers.append(Blocker(node, why or _why_not_expanded(node, graph)))
    opaque = [Blocker(node, why or node.op.reason) for node, why in blockers if isinstance(node.op, Opaque)]
    if not opaque:
        return blockers
    causes = [blocker for blocker in opaque if not blocker.node.op.collateral] or opaque
    typed = [b for b in blockers if not isinstance(b.node.op, Opaque) and _has_typed_inputs(b.node)]
    return causes + typed


def _why_not_expanded(node: Operation, graph: Graph) -> str:
    if not hasattr(node.op, "expand"):
        return ""
    events = (event for record in reversed(graph.context.journal.passes) for event in record.skipped)
    return next((event.reason for event in events if event.lineage == (node.lineage,)), "")


def _has_typed_inputs(node: Operation) -> bool:
    return all(value.type.dims is not None and value.dtype != UNKNOWN for value in node.operands)


class Refusal(Unsupported):
    """One error that lists every blocker by type, with a count and an example."""

    def __init__(self, blockers: Iterable[Blocker], target: str) -> None:
        self.blockers = list(blockers)
        groups: dict[str, list[Blocker]] = defaultdict(list)
        for blocker in self.blockers:
            groups[blocker.node.kind].append(blocker)
        lines = [f"These ops cannot be converted to {target}:"]
        for kind, (first, *others) in sorted(groups.items()):
            where = f"{len(others) + 1} nodes, such as" if others else "1 node,"
            remark = first.reason or (first.node.op.source.advice if isinstance(first.node.op, Opaque) else "")
            lines.append(f"  {kind} ({where} '{first.node.origin}'){remark and ': '}{remark}")
        lines.append("Cut them off with --input or --output (--analyze shows where), or add them with --extensions.")
        super().__init__("\n".join(lines))
