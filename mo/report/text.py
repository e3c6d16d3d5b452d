"""What `--explain` prints."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from fnmatch import fnmatchcase
from typing import TypeVar

from mo.graph.graph import Graph
from mo.report.explanation import Fate, activity, fates, turned_off
from mo.utils.error import Error
from mo.utils.tables import table
from mo.utils.text import did_you_mean, shortened

T = TypeVar("T")


def explanation_text(graph: Graph, node: str | None = None) -> str:
    """Given the graph that was written. `node` is the name of a source node, and may hold wildcards."""
    nodes = fates(graph)
    if node is not None:
        if not (chosen := [fate for fate in nodes if fate.name == node or fnmatchcase(fate.name, node)]):
            names = (fate.name for fate in nodes)
            raise Error(f"The source has no node named '{shortened(node)}'.{did_you_mean(node, names)}")
        return "\n".join(map(_alone, chosen))
    records = graph.context.journal.passes
    passes = [
        *((r.phase, r.name, r.nodes_before, r.nodes_after, activity(r) or "nothing") for r in records),
        *(("", name, "", "", "was turned off") for name in turned_off(graph)),
    ]
    alike = _grouped(nodes, lambda fate: (fate.op, fate.outcome))
    became = [
        (len(group), group[0].name, group[0].op, group[0].outcome if group[1:] else group[0].became) for group in alike
    ]
    # Reasons that differ only in the names that they quote are the same reason.
    held = _grouped(
        ((fate, reason) for fate in nodes for reason in fate.reasons),
        lambda pair: (pair[0].op, re.sub("'[^']*'", "", pair[1])),
    )
    standing = [(len(group), fate.name, fate.op, reason) for group in held for fate, reason in group[:1]]
    sections = [
        "Passes\n" + table([("Phase", "Pass", "Nodes", "After", "Did"), *passes], right=(2, 3)),
        "Source nodes\n" + table([("Nodes", "First", "Op", "Became"), *became], right=(0,)),
        "Left standing\n" + table([("Nodes", "First", "Op", "Why"), *standing], right=(0,)) if standing else "",
        "--explain NAME tells of one node, and takes wildcards." if len(alike) < len(nodes) else "",
    ]
    return "\n\n".join(filter(None, sections))


def _alone(fate: Fate) -> str:
    rows = [
        ("Node", fate.name),
        ("Op", fate.op),
        ("Became", fate.became),
        *(("Why", reason) for reason in fate.reasons),
    ]
    return table(rows, indent="")


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
