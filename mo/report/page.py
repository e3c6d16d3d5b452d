"""Puts a report's sections together, and writes the page."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mo import pipeline
from mo.analysis.report import analyze
from mo.context import Context, context_of
from mo.front.loading import count_ops
from mo.graph.graph import Graph
from mo.report import sections
from mo.report.explanation import interface_rows, size_of
from mo.report.markup import Markup, bullets, table, tag
from mo.report.sections import count, section
from mo.utils.staging import staged
from mo.utils.version import VERSION

if TYPE_CHECKING:
    from mo.verify.result import Verification


def write_conversion_report(path: Path, graph: Graph, saved: pipeline.Saved, verification: Verification | None) -> None:
    context, ops = context_of(saved.graph), count_ops(saved.graph)
    cost = analyze(pipeline.restarted(context_of(graph))).get("cost")
    source, target = context.source.loader.title, context.registry.writers[context.target].title
    headline = {
        "Ops": f"{sum(context.source.ops.values()):,} → {sum(ops.values()):,}",
        "Size": f"{size_of(context.source.files)} → {size_of(saved.paths)}",
        **_cost_figures(cost),
        "Verification": "not run" if verification is None else "passed" if verification.passed else "failed",
    }
    remarks = bullets([*context.journal.warnings, *context.journal.notes])
    _write(
        path,
        context,
        f"{source} to {target}",
        sections.figures(headline),
        section("Inputs and outputs", table(["", "Name", "Type", ""], interface_rows(graph)), remarks, wide=True),
        sections.verification(verification) if verification else Markup(),
        sections.cost_chart(cost),
        sections.op_counts({"Before": context.source.ops, "After": ops}),
        sections.passes(context.journal.passes),
        sections.source_nodes(saved.graph),
        keep=saved.paths,
    )


def write_analysis_report(path: Path, context: Context, report: Mapping[str, Any]) -> None:
    def ports(side: str) -> list[tuple[str, str, str]]:
        described = report.get(f"{side.lower()}s", {}).items()
        return [
            (side, name, f"{port.get('data_type') or 'unknown'}{sections.shape(port.get('shape'))}")
            for name, port in described
        ]

    cost, blockers = report.get("cost"), report.get("unsupported", {})
    advice = [*report["messages"], *(f"{name} failed: {why}" for name, why in report["failed_analyzers"].items())]
    advice += [
        f"{op} is not supported: {', '.join(nodes[:3])}{', ...' * (len(nodes) > 3)}" for op, nodes in blockers.items()
    ]
    _write(
        path,
        context,
        f"{context.source.loader.title}, analyzed",
        sections.figures(
            {"Ops": count(sum(context.source.ops.values())), **_cost_figures(cost), "Unsupported ops": len(blockers)}
        ),
        section("Inputs and outputs", table(["", "Name", "Type"], ports("Input") + ports("Output")), wide=True),
        section("Advice", bullets(advice), tag("pre", report.get("suggested_command") or ""), wide=True),
        sections.cost_chart(cost),
        sections.op_counts({"Count": context.source.ops}),
        sections.layers(cost),
    )


def _cost_figures(cost: Mapping[str, Any] | None) -> dict[str, str]:
    return {"Parameters": count(cost.get("params")), "MACs": count(cost.get("macs"))} if cost else {}


def _write(path: Path, context: Context, subtitle: str, *content: Markup, keep: list[Path] | None = None) -> None:
    style, script = (Markup(files("mo.report").joinpath(name).read_text("utf-8")) for name in ("page.css", "page.js"))
    # The browser itself then refuses any request, and any script but ours.
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    name = context.source.loader.default_name()
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{name}: {subtitle}"),
        tag("style", style),
    )
    header = tag("header", tag("h1", name), tag("p", f"{subtitle} by mo {VERSION}"))
    page = tag("html", head, tag("body", header, tag("main", *content), tag("script", script)), lang="en")
    with staged(path, [*context.source.files, *(keep or ())]) as staging, staging.open(path) as file:
        file.write(f"<!doctype html>\n{page}\n".encode())


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
