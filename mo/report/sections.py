"""The sections of a report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mo.graph.graph import Graph
from mo.graph.journal import PassRecord
from mo.report.explanation import activity, fates
from mo.report.markup import Markup, bar, breakable, bullets, join, table, tag

if TYPE_CHECKING:
    from mo.verify.result import Verification

_LAYERS_CHARTED = 10
_REASONS_SHOWN = 5
_COSTS = {"params": "Parameters", "macs": "MACs", "flops": "FLOPs"}


def section(title: str, *content: object, wide: bool = False) -> Markup:
    return tag("section", tag("h2", title), *content, class_="wide" if wide else "")


def alarm(text: str) -> Markup:
    return tag("section", *(tag("p", line) for line in text.split("\n")), class_="wide alarm", role="alert")


def suggestion(command: str) -> Markup:
    heading = tag("h3", "Suggested command ", tag("button", "Copy", id="copy", type="button"))
    return join([heading, tag("pre", command, id="suggestion")])


def figures(items: Mapping[str, object]) -> Markup:
    return tag("dl", *(tag("div", tag("dt", label), tag("dd", value)) for label, value in items.items()))


def count(number: int | None) -> str:
    return "unknown" if number is None else f"{number:,}"


def shape(dims: Sequence[int] | None) -> str:
    return "[...]" if dims is None else f"[{','.join('?' if dim < 0 else str(dim) for dim in dims)}]"


def op_counts(columns: Mapping[str, Mapping[str, int]]) -> Markup:
    kinds = [kind for kind, _ in sum(map(Counter, columns.values()), Counter[str]()).most_common()]
    rows = ([kind, *(counts.get(kind, "") for counts in columns.values())] for kind in kinds)
    return section("Ops", table(["Op", *columns], rows, range(1, len(columns) + 1), id="ops"))


def cost_chart(cost: Mapping[str, Any] | None) -> Markup:
    if not cost or not cost.get("flops"):
        return section(
            "Cost per layer", tag("p", "Nothing could be counted. Give the inputs' sizes with --input_shape.")
        )
    layers, total = sorted(cost["layers"], key=lambda layer: -(layer["flops"] or 0)), cost["flops"]
    heaviest = [(layer["name"], layer["op"], layer["flops"] or 0) for layer in layers[:_LAYERS_CHARTED]]
    rows: list[Sequence[object]] = [
        (breakable(name), op, bar(flops / heaviest[0][2]), count(flops), f"{flops / total:.1%}")
        for name, op, flops in heaviest
    ]
    if rest := [layer["flops"] or 0 for layer in layers[_LAYERS_CHARTED:]]:
        rows.append((f"{len(rest):,} other layers", "", Markup(), count(sum(rest)), f"{sum(rest) / total:.1%}"))
    shapes = ", ".join(f"{name} {shape(dims)}" for name, dims in cost["input_shapes"].items())
    note = tag("p", f"For {shapes}. FLOPs are twice the MACs, plus the other ops' counts.")
    if uncounted := cost["uncounted"]:
        summary = f"{len(uncounted):,} layers are not counted, so the model costs at least this much."
        note = join([note, tag("details", tag("summary", summary), tag("div", bullets(uncounted), class_="scroll"))])
    return section("Cost per layer", table(["Layer", "Op", "", "FLOPs", "Share"], rows, (3, 4), id="cost"), note)


def passes(records: Sequence[PassRecord], turned_off: Sequence[str]) -> Markup:
    def skipped(record: PassRecord) -> Markup:
        reasons = Counter(f"{event.rule}: {event.reason}" for event in record.distinct_skips)
        shown = (f"{reason} ({times})" for reason, times in reasons.most_common(_REASONS_SHOWN))
        return tag("details", tag("summary", f"{reasons.total():,} times"), bullets(shown)) if reasons else Markup()

    active = [record for record in records if record.changed or record.skipped]
    rows = ((r.phase, r.name, f"{r.nodes_after - r.nodes_before:+,}", activity(r), skipped(r)) for r in active)
    idle = ", ".join(record.name for record in records if record not in active)
    remarks = [*(f"{name} was turned off. " for name in turned_off), idle and f"Found nothing to do: {idle}."]
    listing = table(["Phase", "Pass", "Nodes", "Did", "Skipped"], rows, (2,), id="passes")
    return section("Passes", listing, tag("p", *remarks), wide=True)


def verification(result: Verification) -> Markup:
    def verdict(word: str) -> Markup:
        return tag("span", word, class_="good" if word == "ok" else "bad")

    rows = [(breakable(name), verdict(word), error, most, remark) for name, error, most, word, remark in result.rows]
    sides = f"The source ran on {result.source}, the result on {result.result}. {result.inputs} "
    return section(
        "Verification",
        tag("p", result.conclusion, class_="" if result.passed else "bad"),
        table(["Output", "Verdict", "Error", "Tolerance", ""], rows, (2, 3), id="verification") if rows else Markup(),
        tag("p", sides if rows else "", " ".join(result.notes)),
        wide=True,
    )


def quality(result: Verification) -> Markup:
    outputs = [(breakable(name), *likeness.cells) for name, likeness in result.quality.items()]
    worst = list(result.layer_quality.items())[:_LAYERS_CHARTED]
    noises = [min(10 ** (-likeness.decibels / 20), 1) for _, likeness in worst]
    rows = [(breakable(name), bar(noise / noises[0]), *each.cells[:2]) for (name, each), noise in zip(worst, noises)]
    return section(
        "Loss by quantising",
        table(["Output", "Cosine", "Signal to noise", ""], outputs, (1, 2), id="quality"),
        table(["Layer by itself", "Noise", "Cosine", "Signal to noise"], rows, (2, 3), id="losses")
        if rows
        else Markup(),
        tag("p", f"Measured on {result.measured_on}. {result.advice}"),
        wide=True,
    )


def source_nodes(graph: Graph, cost: Mapping[str, Any] | None) -> Markup:
    costs = {layer["name"]: [count(layer[key]) for key in _COSTS] for layer in (cost or {}).get("layers", ())}
    rows = (
        (
            breakable(fate.name),
            fate.op,
            *costs.get(fate.name, [""] * len(_COSTS)),
            breakable(fate.became),
            "; ".join(fate.reasons),
        )
        for fate in fates(graph)
    )
    header = ["Node", "Op", *_COSTS.values(), "Became", "Why it still stands"]
    return searchable("Source nodes", table(header, rows, (2, 3, 4), id="nodes"))


def layers(cost: Mapping[str, Any] | None) -> Markup:
    rows = [
        (breakable(layer["name"]), layer["op"], shape(layer["shape"]), *(count(layer[key]) for key in _COSTS))
        for layer in (cost or {}).get("layers", ())
    ]
    header = ["Layer", "Op", "Shape", *_COSTS.values()]
    return searchable("Layers", table(header, rows, (3, 4, 5), id="nodes")) if rows else Markup()


def searchable(title: str, rows: Markup) -> Markup:
    search = tag("input", id="search", type="search", placeholder="Filter by name or op", aria_label="Filter")
    return section(title, tag("p", join([search, " ", tag("span", id="shown")])), rows, wide=True)
