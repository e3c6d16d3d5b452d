"""What stands in the way of a conversion, and the command that gets round it."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from mo.back.lowering import Blocker
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.structure import Parameter
from mo.graph.types import BOOL, FLOAT32, UNKNOWN, TensorType, is_float
from mo.options.grammar import InputSpec
from mo.survey import Survey
from mo.utils.model_analysis import AnalyzeAction
from mo.utils.text import listing

from . import spelling
from .cuts import Cut, find_cut

# By a scalar input's name, its value at inference.
_BOOLEAN_SWITCHES = {r"train|learning_phase|^phase$": False, r"(is|phase)_?(test|infer|eval)": True}
_DROPOUT_SWITCHES = {r"keep_?(prob|rate)": 1.0, r"drop(out)?_?(prob|rate|ratio)": 0.0}
# Their files never hold an input's shape, so it is the user's to give even where the model converts without.
_SHAPELESS_FORMATS = ("mxnet",)
# Each cut may bare further blockers, which an unknown op had hidden.
_MOST_CUTS = 3


class BlockersAnalysis(AnalyzeAction):
    """Names every node that the chosen target lacks, and any other error that a conversion would meet."""

    explains_failure = False  # the error says the same

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        _, blockers, error = Survey.of(graph).verdict
        groups: dict[str, list[Blocker]] = defaultdict(list)
        for blocker in blockers:
            source = graph.operations.get(blocker.node.origin)
            groups[(source if source and not source.op.bodies else blocker.node).kind].append(blocker)
        unsupported = {kind: list(dict.fromkeys(b.node.origin for b in group)) for kind, group in groups.items()}
        kinds = [kind + (first.reason and f" ({first.reason})") for kind, (first, *_) in sorted(groups.items())]
        target = graph.context.registry.writers[graph.context.options.output_format].title
        lacking = f"These ops cannot be converted to {target}: {', '.join(kinds)}." if kinds else None
        return {"unsupported": dict(sorted(unsupported.items()))}, error or lacking


class TrainingPhaseAnalysis(AnalyzeAction):
    """Names the inputs that switch between training and inference, and the values that freeze them."""

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        inputs = Survey.of(graph).settled.inputs
        known = _switches(inputs)
        lines = [
            f"The input '{spec.name}' looks like a training switch. For inference, freeze it: {_flag([spec])}."
            for spec in known
        ]
        lines += [
            f"The input '{spec.name}' is a boolean. If it switches training on, freeze it: {_flag([spec])}."
            for spec in _other_booleans(inputs)
        ]
        return None, "\n".join(lines) or None


def _switches(inputs: Iterable[Value]) -> list[InputSpec]:
    specs = []
    for value in filter(_may_be_scalar, inputs):
        table = _BOOLEAN_SWITCHES if value.dtype == BOOL else _DROPOUT_SWITCHES if is_float(value.dtype) else {}
        fitting = [setting for name, setting in table.items() if re.search(name, value.producer.id, re.IGNORECASE)]
        specs += [InputSpec(value.producer.id, value=setting) for setting in fitting[-1:]]
    return specs


def _other_booleans(inputs: Iterable[Value]) -> list[InputSpec]:
    booleans = (value for value in inputs if value.dtype == BOOL and _may_be_scalar(value))
    return [InputSpec(value.producer.id, value=False) for value in booleans if not _switches([value])]


def _may_be_scalar(value: Value) -> bool:
    return value.type.dims in (None, (), (1,))


def _flag(specs: Iterable[InputSpec]) -> str:
    return f"--input {shlex.quote(spelling.inputs(specs))}"


class CommandAnalysis(AnalyzeAction):
    """Suggests a command, found by trial, that converts the model or else the largest part of it."""

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        plan = _Plan(Survey.of(graph))
        plan.freeze_switches()
        plan.fix_sizes()
        plan.cut_around_blockers()
        plan.ask_for_shapes()
        more = graph.context.metadata.get("suggested_flags", ())
        command = spelling.command(graph.context.options, plan.flags, more)
        return {"suggested_command": command}, "\n".join(plan.notes) or None


class _Plan:
    """Changes to the user's flags, as text, and the survey of a conversion with them."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.flags: dict[str, str] = {}
        self.notes: list[str] = []

    def freeze_switches(self) -> None:
        inputs = self.survey.settled.inputs
        if switches := _switches(inputs):
            self._adopt(self._frozen(switches))
        if not self.survey.verdict.converts and (others := _other_booleans(inputs)):
            self._adopt_if_it_converts(self._frozen(others))

    def fix_sizes(self) -> None:
        """Some ops, and some targets, need sizes that the model leaves open."""
        inputs = self.survey.typed.inputs if self.survey.typed else []
        if self.survey.verdict.converts or any(value.type.dims is None for value in inputs):
            return
        if batched := [value for value in inputs if value.rank and not isinstance(value.shape[0], int)]:
            single = {x: x.type.with_shape((1, *x.shape[1:])) if x in batched else x.type for x in inputs}
            if self._adopt_if_it_converts(self._fed(_spec(x.producer.id, type) for x, type in single.items())):
                self.notes.append("The model converts only with a fixed batch, so the suggested command sets it to 1.")
                return
        open_ended = [value.producer.id for value in inputs if not value.type.is_static]
        if open_ended and any(blocker.reason for blocker in self.survey.verdict.blockers):
            self.notes.append(f"A fixed shape for {listing(open_ended)}, given with --input_shape, may help.")

    def cut_around_blockers(self) -> None:
        before, cuts = (self.survey, dict(self.flags)), list[Cut]()
        while len(cuts) < _MOST_CUTS and self.survey.verdict.blockers and (cut := find_cut(self.survey)):
            self._adopt(self._around(cut))
            cuts.append(cut)
        if cuts and (self.survey.verdict.converts or (self._unranked() and not self.survey.verdict.blockers)):
            flags = " ".join(f"--{k} {shlex.quote(self.flags[k])}" for k in ("input", "output") if self.flags.get(k))
            share = f"{cuts[-1].kept_ops} of {cuts[0].all_ops} ops"
            self.notes.append(f"A cut leaves out what cannot be converted, and keeps {share}: {flags}")
            return
        self.survey, self.flags = before
        if self.survey.verdict.blockers and not self.survey.verdict.error:
            self.notes.append("No cut gets round the ops that cannot be converted. Add them with --extensions.")

    def ask_for_shapes(self) -> None:
        survey = self.survey
        shapeless = [value.producer.id for value in survey.settled.inputs if value.type.dims is None]
        if survey.loaded.context.framework not in _SHAPELESS_FORMATS and not (needed := self._unranked()):
            if shapeless:
                self.notes.append(f"The model holds no shape for {listing(shapeless)}. --input_shape gives one.")
            return
        needed = shapeless if survey.loaded.context.framework in _SHAPELESS_FORMATS else needed
        if len(needed) == len(survey.settled.inputs) and not survey.options.input and needed:
            self.flags["input_shape"] = ",".join(f"[<shape of {name}>]" for name in needed)
        elif needed:
            kept = (self._as_fed(value) for value in survey.settled.inputs if value.producer.id not in needed)
            self.flags |= self._fed([*kept, *(InputSpec(f"{name}[<shape>]") for name in needed)])
        if needed:
            self.notes.append(
                f"The model holds no shape for {listing(needed)}, and only you know it. In the suggested command, "
                "replace the placeholder in angle brackets by sizes such as 1,3,224,224, with ? for a dynamic one."
            )

    def _unranked(self) -> list[str]:
        """The inputs whose unknown rank may be what stops the conversion."""
        inputs = (self.survey.typed or self.survey.settled).inputs
        return [] if self.survey.verdict.converts else [x.producer.id for x in inputs if x.type.dims is None]

    def _around(self, cut: Cut) -> dict[str, str]:
        options = self.survey.options
        inner = any(not isinstance(value.producer.op, Parameter) for value in cut.inputs)
        flags = self._fed(map(self._as_fed, cut.inputs)) if inner or options.input or options.input_shape else {}
        return flags | ({"output": ",".join(cut.outputs)} if cut.outputs else {})

    def _as_fed(self, value: Value) -> InputSpec:
        if isinstance(value.producer.op, Parameter):
            return _spec(value.producer.id, value.type)
        return _spec(value.name, self.survey.types.get(value.name, TensorType()))

    def _fed(self, specs: Iterable[InputSpec]) -> dict[str, str]:
        frozen = (spec for spec in self.survey.options.input if spec.value is not None)
        return {"input": spelling.inputs([*specs, *frozen]), "input_shape": ""}

    def _frozen(self, specs: Sequence[InputSpec]) -> dict[str, str]:
        options, names = self.survey.options, {spec.name for spec in specs}
        if not options.input and not options.input_shape:
            return {"input": spelling.inputs(specs)}
        others = (value for value in self.survey.settled.inputs if value.producer.id not in names)
        return self._fed([*map(self._as_fed, others), *specs])

    def _adopt(self, flags: dict[str, str]) -> None:
        self.survey, self.flags = self.survey.varied(**flags), self.flags | flags

    def _adopt_if_it_converts(self, flags: dict[str, str]) -> bool:
        trial = self.survey.varied(**flags)
        if trial.verdict.converts:
            self.survey, self.flags = trial, self.flags | flags
        return trial.verdict.converts


def _spec(name: str, type: TensorType) -> InputSpec:
    return InputSpec(name, spelling.bounds_of(type), None if type.dtype in (UNKNOWN, FLOAT32) else type.dtype)
