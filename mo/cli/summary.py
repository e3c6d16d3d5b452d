"""What a conversion prints when it ends."""

from collections.abc import Iterable
from pathlib import Path

from mo.cli.tables import table
from mo.graph.graph import Graph
from mo.pipeline import Saved, count_ops
from mo.utils.text import byte_size, printable

_OP_TYPES_SHOWN = 4


def summary(graph: Graph, saved: Saved) -> str:
    context = saved.graph.context
    interface = [("Input", value.name, value.type) for value in saved.graph.inputs]
    interface += [("Output", name, value.type) for name, value in zip(graph.output_names, graph.outputs)]
    comparison = [
        ("", "Ops", "Size", "Most frequent"),
        _row(context.loader.title, context.source_ops, context.source_files),
        _row(context.registry.writers[context.target].title, count_ops(saved.graph), saved.paths),
    ]
    closing = [*context.journal.notes, *(f"Wrote {path}" for path in saved.paths)]
    sections = (
        table(interface, indent=""),
        table(comparison, right=(1, 2), indent=""),
        "\n".join(map(printable, closing)),
    )
    return "\n\n".join(filter(None, sections))


def _row(title: str, ops: dict[str, int], files: Iterable[Path]) -> tuple[object, ...]:
    frequent = ", ".join(f"{kind} {count}" for kind, count in list(ops.items())[:_OP_TYPES_SHOWN])
    size = sum(file.stat().st_size for file in set(files))
    return title, sum(ops.values()), byte_size(size) if size else "", frequent
