"""The facts that the terminal and the report both show: the interface, what each pass did, and each node's fate."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mo.context import context_of
from mo.graph.graph import Graph
from mo.graph.journal import PassRecord
from mo.graph.operation import Lineage, flatten
from mo.graph.structure import ConstOp, Parameter, Result
from mo.utils.text import byte_size


class Fate(NamedTuple):
    """`held_back` gives, for a node that still stands, why each rule that looked at it did not apply."""

    name: str
    op: str
    became: str
    held_back: list[str]


def activity(record: PassRecord) -> str:
    """The rules that a pass applied, with their counts."""
    applied = Counter(event.rule for event in record.applied)
    return ", ".join(f"{rule} {count}" for rule, count in applied.most_common()) or (
        "changed" if record.changed else ""
    )


def fates(graph: Graph) -> list[Fate]:
    """One entry per computing node of the source, given the graph that was written."""
    heirs: dict[str, list[str]] = defaultdict(list)
    folded: set[str] = set()
    for node in graph.walk():
        if isinstance(node.op, ConstOp):
            folded.update(node.origins)
        elif not isinstance(node.op, Parameter | Result):
            for origin in node.origins:
                heirs[origin].append(f"{node.kind} '{node.id}'")
    last_rewrite: dict[str, str] = {}
    reasons: dict[str, dict[str, None]] = defaultdict(dict)
    seen: set[int] = set()
    for record in reversed(graph.context.journal.passes):
        for event in reversed(record.applied):
            for origin in flatten(event.lineage, seen):
                last_rewrite.setdefault(origin, f"{record.name} ({event.rule})")
        for event in record.skipped:
            reasons[_root(event.lineage)][f"{event.rule}: {event.reason}"] = None

    def became(name: str) -> str:
        if name in heirs:
            return ", ".join(heirs[name])
        if name in folded:
            return "folded into a constant"
        return (
            f"removed by {last_rewrite[name]}"
            if name in last_rewrite
            else "no node: it only passes a tensor on, or no output needs it"
        )

    nodes = context_of(graph).source.nodes.items()
    return [Fate(name, op, became(name), list(reasons[name]) if name in heirs else []) for name, op in nodes]


def _root(lineage: Lineage) -> str:
    """A match's root comes last in its lineage."""
    while lineage and not isinstance(lineage, str):
        lineage = lineage[-1]
    return lineage if isinstance(lineage, str) else ""


def interface_rows(graph: Graph) -> list[tuple[str, str, str, str]]:
    """Each input and output with its type, and how it differs from the source's."""
    ports = [("Input", value.name, value) for value in graph.inputs]
    ports += [("Output", name, value) for name, value in zip(graph.output_names, graph.outputs)]
    return [
        (side, name, str(value.type), str(context_of(graph).interface.adapters.get(name, "")))
        for side, name, value in ports
    ]


def size_of(files: Iterable[Path]) -> str:
    size = sum(file.stat().st_size for file in set(files))
    return byte_size(size) if size else ""
