"""Inputs that switch a model between training and inference."""

import re
import shlex
from typing import Any, NamedTuple

from mo.analysis.survey import Survey
from mo.plugin import BOOL, AnalyzeAction, Graph, InputSpec
from mo.toolkit import is_float

from . import spelling
from .inputs import real_inputs

# By a scalar input's name, its value at inference. The first that fits counts.
_BOOLEANS = {r"(is|phase)_?(test|infer|eval)": True, r"train|learning_phase|^phase$": False}
_DROPOUT = {r"keep_?(prob|rate)": 1.0, r"drop(out)?_?(prob|rate|ratio)": 0.0}


class TrainingPhaseAnalysis(AnalyzeAction):
    """Names the inputs that switch between training and inference, and the values that freeze them."""

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        return None, "\n".join(switch.advice for switch in switches(Survey.of(graph))) or None


class Switch(NamedTuple):
    """An input with its value at inference. It is `evident` if its name gives it away, and else just a boolean."""

    frozen: InputSpec
    evident: bool
    is_default: bool

    @property
    def advice(self) -> str:
        name, flag = self.frozen.name, f"--input {shlex.quote(spelling.inputs([self.frozen]))}"
        if self.is_default:
            return f"The input '{name}' looks like a training switch. It is frozen to its default, as by {flag}."
        if self.evident:
            return f"The input '{name}' looks like a training switch. For inference, freeze it: {flag}."
        return f"The input '{name}' is a boolean. If it switches training on, freeze it: {flag}."


def switches(survey: Survey) -> list[Switch]:
    found = []
    for name, input in real_inputs(survey).items():
        if input.type.dims in (None, (), (1,)):
            dtype = input.type.dtype
            table = _BOOLEANS if dtype == BOOL else _DROPOUT if is_float(dtype) else {}
            settings = [setting for pattern, setting in table.items() if re.search(pattern, name, re.IGNORECASE)]
            if settings or (dtype == BOOL and input.default is None):
                value = settings[0] if settings else False
                found.append(Switch(InputSpec(name, value=value), bool(settings), input.listed_default == value))
    return found
