"""Writes docs/supported-ops.md from what is registered. Run it after adding an op, a translator or a table entry."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

from mo import pipeline
from mo.plugins.registry import Registry

PAGE = Path(__file__).parent.parent / "docs/supported-ops.md"

_INTRODUCTION = """\
# Supported ops

`tools/supported_ops.py` generates this page. `mo --list_ops FRAMEWORK` prints a source's list, plugins included.

An op that is listed may still be refused for a rare attribute or element type: `mo MODEL --analyze` answers for one
model and one target. A standard ONNX op that is not listed is expanded from its function body, where it has one.
"""
_LEGEND = """\
Every source is translated into these ops. *Yes* means that the target has the op or a rule that rewrites some of its
uses, and *expanded* that the op is written in simpler ones, which the target must have in turn.
"""


def page(registry: Registry) -> str:
    sections = [_INTRODUCTION]
    for framework, loader in registry.loaders.items():
        sections.append(f"## From {loader.title}\n")
        for dialect, kinds in registry.source_ops(framework).items():
            where = "" if dialect == framework else f" in `{dialect}`"
            text = f"{len(kinds)}{where}: " + ", ".join(f"`{kind}`" for kind in kinds)
            sections.append(textwrap.fill(text, 120, break_on_hyphens=False) + "\n")
    return "\n".join([*sections, "## To each target\n", _LEGEND, _targets(registry)])


def _targets(registry: Registry) -> str:
    def row(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    taken = [_taken_by(registry, target) for target in registry.writers]
    text = row(["Op", *(writer.title for writer in registry.writers.values())]) + row(["---"] * (1 + len(taken)))
    for name, op in sorted(registry.ops.items()):
        otherwise = "expanded" if hasattr(op, "expand") else ""
        text += row([f"`{name}`", *("yes" if name in kinds else otherwise for kinds in taken)])
    return text


def _taken_by(registry: Registry, target: str) -> set[str]:
    """A rule that is tried on every op says nothing of any."""
    rules = (
        rule for step in registry.passes("back", target) for rule in step.rules if registry.ops.keys() - rule.roots
    )
    return set(registry.table(target)).union(*(rule.roots for rule in rules))


if __name__ == "__main__":
    PAGE.write_text(page(pipeline.new_registry()), "utf-8")
