"""Inputs that switch a model between training and inference."""

import re
import shlex
from collections.abc import Iterable
from typing import Any

from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.types import BOOL, is_float
from mo.options.grammar import InputSpec
from mo.survey import Survey
from mo.utils.model_analysis import AnalyzeAction

from . import spelling

# By a scalar input's name, its value at inference. The first that fits counts.
_BOOLEANS = {r"(is|phase)_?(test|infer|eval)": True, r"train|learning_phase|^phase$": False}
_DROPOUT = {r"keep_?(prob|rate)": 1.0, r"drop(out)?_?(prob|rate|ratio)": 0.0}


class TrainingPhaseAnalysis(AnalyzeAction):
    """Names the inputs that switch between training and inference, and the values that freeze them."""

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        inputs = Survey.of(graph).settled.inputs
        advice = [(spec, "looks like a training switch. For inference") for spec in switches(inputs)]
        advice += [(spec, "is a boolean. If it switches training on") for spec in other_booleans(inputs)]
        lines = (
            f"The input '{spec.name}' {text}, freeze it: --input {shlex.quote(spelling.inputs([spec]))}."
            for spec, text in advice
        )
        return None, "\n".join(lines) or None


def switches(inputs: Iterable[Value]) -> list[InputSpec]:
    """The inputs whose names give them away, each with its value at inference."""
    specs = []
    for value in filter(_may_be_scalar, inputs):
        table = _BOOLEANS if value.dtype == BOOL else _DROPOUT if is_float(value.dtype) else {}
        fitting = [setting for name, setting in table.items() if re.search(name, value.producer.id, re.IGNORECASE)]
        specs += [InputSpec(value.producer.id, value=setting) for setting in fitting[:1]]
    return specs


def other_booleans(inputs: Iterable[Value]) -> list[InputSpec]:
    booleans = (value for value in inputs if value.dtype == BOOL and _may_be_scalar(value))
    return [InputSpec(value.producer.id, value=False) for value in booleans if not switches([value])]


def _may_be_scalar(value: Value) -> bool:
    return value.type.dims in (None, (), (1,))
