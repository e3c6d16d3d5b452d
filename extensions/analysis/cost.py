"""Counts parameters, multiply-accumulates and floating-point operations. docs/analysis.md has the convention."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mo.analysis.survey import Survey
from mo.plugin import AnalyzeAction, ConstOp, Error, Graph, Opaque, Operation, Parameter, Result, translate
from mo.toolkit import listing, lowest

from .inputs import as_meant
from .parameters import count_parameters
from .plan import Plan


class _Count(NamedTuple):
    macs: int
    flops: int


class CostAnalysis(AnalyzeAction):
    """Counts parameters, MACs and FLOPs, in total and for each of the source's layers."""

    needs_shapes = True
    explains_failure = False

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        survey = Survey.of(graph)
        plan = Plan.of(survey.loaded)
        tally = _tally(survey.cleaned or graph, graph)
        if tally.uncounted and plan.survey is not survey and plan.survey.cleaned and plan.survey.typed:
            # An unknown op hides the sizes behind it, but the suggested cut knows them.
            tally = tally.completed_by(_tally(plan.survey.cleaned, plan.survey.typed))
        layers = sorted(tally.layers.values(), key=lambda layer: (-(layer["flops"] or 0), -layer["params"]))
        cost = {
            "params": sum(layer["params"] for layer in layers),
            **{key: sum(layer[key] or 0 for layer in layers) if tally.fits else None for key in _Count._fields},
            "input_shapes": tally.input_shapes,
            "uncounted": tally.uncounted,
            "layers": layers,
        }
        names = listing(tally.dynamic_inputs)
        if tally.fits:
            note = f"The cost counts each dynamic dim of {names} as 1. --input_shape gives other sizes."
        else:
            note = (
                "" if plan.placeholders else f"Counting MACs and FLOPs needs the shape of {names}: add --input_shape."
            )
        return {"cost": cost}, note if names else None


class _Tally(NamedTuple):
    """The layers by name. They have counts only if the model `fits` a size of 1 for each dynamic dim."""

    layers: dict[str, dict[str, Any]]
    input_shapes: dict[str, list[int] | None]
    dynamic_inputs: list[str]
    fits: bool

    @property
    def uncounted(self) -> list[str]:
        return [name for name, layer in self.layers.items() if self.fits and layer["macs"] is None]

    def completed_by(self, other: "_Tally") -> "_Tally":
        found = {
            name: layer for name in self.uncounted if (layer := other.layers.get(name)) and layer["macs"] is not None
        }
        if not found:
            return self
        dynamic = list(dict.fromkeys([*self.dynamic_inputs, *other.dynamic_inputs]))
        return _Tally(self.layers | found, self.input_shapes | other.input_shapes, dynamic, self.fits)


def _tally(source: Graph, typed: Graph) -> _Tally:
    dynamic = [value.producer.id for value in typed.inputs if not as_meant(typed, value).is_static]
    sized = _with_least_sizes(source, typed) if dynamic else typed
    graph, fits = sized or typed, sized is not None
    shapes = {value.producer.id: value.type.listed_shape for value in graph.inputs}
    return _Tally(_layers(source, graph, counting=fits), shapes, dynamic, fits)


def _with_least_sizes(source: Graph, typed: Graph) -> Graph | None:
    """The graph translated with 1 for each dynamic dim, or None where that does not fit the model."""
    if any(value.type.dims is None for value in typed.inputs):
        return None
    fixed = source.copy()
    for value in fixed.inputs:
        least = [dim if isinstance(dim, int) else int(max(lowest(dim), 1)) for dim in as_meant(fixed, value).shape]
        fixed.set_input_type(value, value.type.with_shape(least))
    try:
        sized = translate(fixed, lenient=True)
    except Error:
        return None
    return sized if _untranslated(sized) <= _untranslated(typed) else None


def _untranslated(graph: Graph) -> set[str]:
    return {node.origin for node in graph.walk() if isinstance(node.op, Opaque)}


def _layers(source: Graph, typed: Graph, *, counting: bool) -> dict[str, dict[str, Any]]:
    groups: dict[str, list[Operation]] = defaultdict(list)
    for node in _at_run_time(typed):
        groups[node.origin].append(node)
    parameters = count_parameters(source, groups)
    kinds = {node.origin: node.kind for node in source.operations.values()}

    def layer(name: str, nodes: list[Operation]) -> dict[str, Any]:
        last = named if (named := typed.operations.get(name)) in nodes else nodes[-1]
        count = _total(nodes) if counting else None
        return {
            "name": name,
            "op": kinds.get(name, last.kind),
            "shape": last.output.type.listed_shape if last.outputs else None,
            "params": parameters.get(name, 0),
            **(count._asdict() if count else dict.fromkeys(_Count._fields)),
        }

    return {name: layer(name, nodes) for name, nodes in groups.items()}


def _at_run_time(graph: Graph) -> Iterator[Operation]:
    """The computing nodes, without those that work on constants alone."""
    constant: set[Operation] = set()
    for node in graph.ordered():
        fixed = node.inputs and not node.op.random and all(x.producer in constant for x in node.operands)
        if isinstance(node.op, ConstOp) or fixed:
            constant.add(node)
        elif not isinstance(node.op, Parameter | Result):
            yield node


def _total(nodes: Iterable[Operation]) -> _Count | None:
    macs = flops = 0
    for node in nodes:
        if (count := _count(node)) is None:
            return None
        macs, flops = macs + count.macs, flops + count.flops
    return _Count(macs, flops)


def _count(node: Operation) -> _Count | None:
    if not hasattr(node.op, "cost"):
        return None
    try:
        macs, flops = node.op.cost(*node.input_types)
    except Error:
        return None
    return _Count(macs, 2 * macs + flops) if isinstance(macs, int) and isinstance(flops, int) else None
