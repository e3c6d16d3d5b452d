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
    comparison = [
        ("", "Ops", "Size", "Most frequent"),
        _row(context.loader.title, context.source_ops, context.source_files),
        _row(context.registry.writers[context.target].title, count_ops(saved.graph), saved.paths),
    ]
    closing = [*context.journal.notes, *(f"Wrote {path}" for path in saved.paths)]
    sections = (
        table(interface_rows(graph), indent=""),
        table(comparison, right=(1, 2), indent=""),
        "\n".join(map(printable, closing)),
    )
    return "\n\n".join(filter(None, sections))


def interface_rows(graph: Graph) -> list[tuple[str, str, str, str]]:
    """Each input and output with its type, and how it differs from the source's."""
    ports = [("Input", value.name, value) for value in graph.inputs]
    ports += [("Output", name, value) for name, value in zip(graph.output_names, graph.outputs)]
    return [(side, name, str(value.type), str(graph.context.contracts.get(name, ""))) for side, name, value in ports]


def _row(title: str, ops: dict[str, int], files: Iterable[Path]) -> tuple[object, ...]:
    frequent = ", ".join(f"{kind} {count}" for kind, count in list(ops.items())[:_OP_TYPES_SHOWN])
    return title, sum(ops.values()), size_of(files), frequent


def size_of(files: Iterable[Path]) -> str:
    size = sum(file.stat().st_size for file in set(files))
    return byte_size(size) if size else ""
