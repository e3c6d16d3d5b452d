"""What `--explain` prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mo.graph.graph import Graph
from mo.report.explanation import activity, fates
from mo.utils.tables import table

if TYPE_CHECKING:
    pass


def explanation_text(graph: Graph) -> str:
    records = graph.context.journal.passes
    passes = [(r.phase, r.name, r.nodes_before, r.nodes_after, activity(r) or "nothing") for r in records]
    nodes = fates(graph)
    held = [(fate.name, fate.op, reason) for fate in nodes for reason in fate.held_back]
    sections = [
        "Passes\n" + table([("Phase", "Pass", "Nodes", "After", "Did"), *passes], right=(2, 3)),
        "Source nodes\n" + table([("Node", "Op", "Became"), *(fate[:3] for fate in nodes)]),
        "Left standing\n" + table([("Node", "Op", "Why"), *held]) if held else "",
    ]
    return "\n\n".join(filter(None, sections))
