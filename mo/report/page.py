"""Puts a report's sections together, and writes the page."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mo import pipeline
from mo.analysis.report import analyze
from mo.context import Context, context_of
from mo.graph.graph import Graph
from mo.report import sections
from mo.report.explanation import interface_rows, size_of, turned_off
from mo.report.markup import Markup, bullets, table, tag
from mo.report.sections import alarm, count, section
from mo.utils.error import Error
from mo.utils.staging import staged
from mo.utils.text import listing
from mo.utils.version import VERSION

if TYPE_CHECKING:
    from mo.verify.result import Verification


def write_conversion_report(
    path: Path, command: str, graph: Graph, saved: pipeline.Saved, verification: Verification | None
) -> None:
    context = context_of(saved.graph)
    cost, source = analyze(pipeline.restarted(context_of(graph))).get("cost"), context.source
    verdicts = {"ok": "passed", "mismatch": tag("span", "failed", class_="bad")}
    verdict = "not run" if verification is None else verdicts.get(verification.verdict)
    headline = {
        "Ops": f"{sum(source.ops.values()):,} → {sum(saved.ops.values()):,}",
        "Size": f"{size_of(filter(Path.exists, source.files))} → {size_of(saved.paths)}",
        **_cost_figures(cost),
        "Verification": verdict or tag("span", "not verified", class_="bad"),
    }
    remarks = bullets([*context.journal.warnings, *context.journal.notes])
    _write(
        _Page(path, context, command, f"{source.loader.title} to {context.registry.writers[context.target].title}"),
        alarm(verification.conclusion) if verification and not verification.passed else Markup(),
        sections.figures(headline),
        section("Inputs and outputs", table(["", "Name", "Type", ""], interface_rows(graph)), remarks, wide=True),
        sections.verification(verification) if verification else Markup(),
        sections.quality(verification) if verification and verification.quality else Markup(),
        sections.cost_chart(cost),
        sections.op_counts({"Before": source.ops, "After": saved.ops}),
        sections.passes(context.journal.passes, turned_off(saved.graph)),
        sections.source_nodes(saved.graph, cost),
        keep=saved.paths,
    )


def write_analysis_report(path: Path, context: Context, command: str, report: Mapping[str, Any]) -> None:
    def ports(side: str) -> list[tuple[str, str, str]]:
        described = (report.get(f"{side.lower()}s") or {}).items()
        return [
            (side, name, f"{port.get('data_type') or 'unknown'}{sections.shape(port.get('shape'))}")
            for name, port in described
        ]

    cost, blockers = report.get("cost"), report.get("unsupported") or {}
    advice = [*report["messages"], *(f"{name} failed: {why}" for name, why in report["failed_analyzers"].items())]
    advice += [f"{op} is not supported: {listing(nodes, 3)}" for op, nodes in blockers.items()]
    suggestion = None if report.get("command_fails") else report.get("suggested_command")
    headline = {"Ops": count(sum(context.source.ops.values())), **_cost_figures(cost), "Unsupported ops": len(blockers)}
    _write(
        _Page(path, context, command, f"{context.source.loader.title}, analyzed"),
        sections.figures(headline),
        section("Inputs and outputs", table(["", "Name", "Type"], ports("Input") + ports("Output")), wide=True),
        section("Advice", bullets(advice), sections.suggestion(suggestion) if suggestion else Markup(), wide=True),
        sections.cost_chart(cost),
        sections.op_counts({"Count": context.source.ops}),
        sections.layers(cost),
    )


def write_failure_report(path: Path, context: Context, command: str, error: Error, advice: Sequence[str]) -> None:
    """So that no earlier page goes on saying that all is well."""
    named = [value for value in vars(context.options).values() if isinstance(value, Path)]
    _write(
        _Page(path, context, command, "Not converted"),
        alarm(f"The run failed, and wrote no model.\n{error}"),
        section("Advice", bullets(advice), wide=True) if advice else Markup(),
        keep=named,
    )


def _cost_figures(cost: Mapping[str, Any] | None) -> dict[str, str]:
    if not cost:
        return {}
    bound = "at least " if cost.get("uncounted") and cost.get("macs") is not None else ""
    return {"Parameters": count(cost.get("params")), "MACs": bound + count(cost.get("macs"))}


class _Page(NamedTuple):
    path: Path
    context: Context
    command: str
    subtitle: str


def _write(page: _Page, *content: Markup, keep: Sequence[Path] = ()) -> None:
    style, script = (Markup(files("mo.report").joinpath(name).read_text("utf-8")) for name in ("page.css", "page.js"))
    # The browser itself then refuses any request, and any script but ours.
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    source, model = page.context.source, page.context.options.input_model
    origin = source.files[0] if source.files else model if isinstance(model, Path) else Path("model")
    name = source.loader.default_name() if source.files else origin.stem
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{name}: {page.subtitle}"),
        tag("style", style),
    )
    made = tag("p", f"{page.subtitle} by mo {VERSION}, from {origin.name}:", tag("code", page.command, id="command"))
    body = tag("body", tag("header", tag("h1", name), made), tag("main", *content), tag("script", script))
    with staged(page.path, [*source.files, *keep]) as staging, staging.open(page.path) as file:
        file.write(f"<!doctype html>\n{tag('html', head, body, lang='en')}\n".encode())


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
