"""The facts that the terminal and the report both show: the interface, what each pass did, and each node's fate."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mo.context import context_of
from mo.front.interface import BEAM_INDICES
from mo.graph.graph import Graph
from mo.graph.journal import PassRecord
from mo.graph.operation import Operation, flatten
from mo.graph.structure import ConstOp, Parameter, Result
from mo.passes.schedule import is_enabled
from mo.utils.text import byte_size


class Fate(NamedTuple):
    """`outcome` is `became` without the new nodes' names. For a node that stands, `reasons` say why no rule took it."""

    name: str
    op: str
    became: str
    outcome: str
    reasons: list[str]


def activity(record: PassRecord) -> str:
    """The rules that a pass applied, with their counts."""
    applied = Counter(event.rule for event in record.applied)
    return ", ".join(f"{rule} {count}" for rule, count in applied.most_common()) or (
        "changed" if record.changed else ""
    )


def fates(graph: Graph) -> list[Fate]:
    """One entry per computing node of the source, given the graph that was written."""
    journal, heirs = graph.context.journal, defaultdict[str, list[Operation]](list)
    folded = set(flatten(tuple(journal.folded)))
    for node in graph.walk():
        if isinstance(node.op, ConstOp):
            folded.update(node.origins)
        elif not isinstance(node.op, Parameter | Result):
            for origin in node.origins:
                heirs[origin].append(node)
    ends = dict.fromkeys(flatten(tuple(journal.passed_on)), "no node: it only passes a tensor on")
    reasons, seen = defaultdict[str, dict[str, None]](dict), set[int]()
    rewrites = ((record, event) for record in reversed(journal.passes) for event in reversed(record.applied))
    removals = [(origin, f"removed by {r.name} ({e.rule})") for r, e in rewrites for origin in flatten(e.lineage, seen)]
    ends |= dict(reversed(removals)) | dict.fromkeys(folded, "folded into a constant")
    for event in (event for record in reversed(journal.passes) for event in record.distinct_skips):
        reasons[event.root][f"{event.rule}: {event.reason}"] = None

    def fate(name: str, op: str) -> Fate:
        if name not in heirs:
            end = ends.get(name, "removed: no output needs it")
            return Fate(name, op, end, end, [])
        became = ", ".join(f"{node.kind} '{node.id}'" for node in heirs[name])
        return Fate(name, op, became, ", ".join(node.kind for node in heirs[name]), list(reasons[name]))

    return [fate(name, op) for name, op in context_of(graph).source.nodes.items()]


def turned_off(graph: Graph) -> list[str]:
    context = context_of(graph)
    passes = context.registry.every_pass(context.source.framework, context.target)
    return [step.__name__ for step in passes if step.enabled and not is_enabled(step, context)]


def interface_rows(graph: Graph) -> list[tuple[str, str, str, str]]:
    """Each input and output with its type, and how it differs from the source's."""
    interface = context_of(graph).interface
    kept, hidden = (
        {state.input: state.output for state in interface.states},
        {state.output for state in interface.states},
    )
    ports = [("Input", value.name, value) for value in graph.inputs if value.name not in kept]
    ports += [("Output", name, value) for name, value in zip(graph.output_names, graph.outputs) if name not in hidden]
    rows = [(side, name, str(value.type), str(interface.adapters.get(name, ""))) for side, name, value in ports]
    if interface.reordered_state:
        rows.insert(len(graph.inputs) - len(kept), ("Input", BEAM_INDICES, "int32[?]", "whose cache each sample gets"))
    if states := [x for x in graph.inputs if x.name in kept]:
        first, others = states[0], f", and {len(states) - 1} more" * (len(states) > 1)
        rows.append(("State", first.name, str(first.type), f"fed from {kept[first.name]}{others}"))
    return rows


def size_of(files: Iterable[Path]) -> str:
    size = sum(file.stat().st_size for file in set(files))
    return byte_size(size) if size else ""
