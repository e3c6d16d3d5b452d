"""What a conversion prints when it ends."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from mo.context import context_of
from mo.graph.graph import Graph
from mo.pipeline import Saved
from mo.report.explanation import interface_rows, size_of
from mo.utils.tables import table
from mo.utils.text import printable

_OP_TYPES_SHOWN = 4


def summary(graph: Graph, saved: Saved) -> str:
    context = context_of(saved.graph)
    comparison = [
        ("", "Ops", "Size", "Most frequent"),
        _row(f"From {context.source.loader.title}", context.source.ops, context.source.files),
        _row(f"To {context.registry.writers[context.target].title}", saved.ops, saved.paths),
    ]
    closing = [*context.journal.notes, *(f"Wrote {path}" for path in saved.paths)]
    sections = (
        table(interface_rows(context.approximation.graph if context.approximation else graph), indent=""),
        table(comparison, right=(1, 2), indent=""),
        "\n".join(map(printable, closing)),
    )
    return "\n\n".join(filter(None, sections))


def _row(title: str, ops: Mapping[str, int], files: Iterable[Path]) -> tuple[object, ...]:
    frequent = ", ".join(f"{kind} {count}" for kind, count in list(ops.items())[:_OP_TYPES_SHOWN])
    return title, sum(ops.values()), size_of(files), frequent
