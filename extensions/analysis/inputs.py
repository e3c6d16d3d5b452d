"""What a model must be fed."""

from typing import Any, NamedTuple

from mo.analysis.survey import Survey
from mo.plugin import AnalyzeAction, Constant, Graph, TensorType, Value, context_of

# A larger default would swamp the report. Such an input stays one in the converted model, so it is listed without.
_MOST_ELEMENTS_LISTED = 1 << 16


class InputsAnalysis(AnalyzeAction):
    """Lists the real inputs with their shapes, types and default values."""

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        inputs = real_inputs(Survey.of(graph)).items()
        return {"inputs": {name: described(x.type) | {"value": x.listed_default} for name, x in inputs}}, None


class Input(NamedTuple):
    type: TensorType
    default: Constant | None = None

    @property
    def listed_default(self) -> Any:
        return self.default.read().tolist() if self.default and self.default.size <= _MOST_ELEMENTS_LISTED else None


def real_inputs(survey: Survey) -> dict[str, Input]:
    """The converted model's inputs, and then those that it freezes to their defaults."""
    settled, defaulted = survey.settled, _with_defaults(survey)
    types = {value.producer.id: as_meant(settled, value) for value in settled.inputs}
    types |= {name: input.type for name, input in defaulted.items() if name not in types}
    return {name: defaulted.get(name, Input(type))._replace(type=type) for name, type in types.items()}


def as_meant(graph: Graph, input: Value) -> TensorType:
    context = context_of(graph)
    return input.type if input.producer.id in context.interface.declared else context.source.loader.as_meant(input.type)


def described(type: TensorType) -> dict[str, Any]:
    return {"shape": type.listed_shape, "data_type": type.dtype_name}


def _with_defaults(survey: Survey) -> dict[str, Input]:
    """The inputs with a constant default that the outputs need, and that the user has not frozen."""
    loader, needed = context_of(survey.loaded).source.loader, survey.settled.operations
    defaults = {id: loader.default_of(node) for id, node in survey.loaded.operations.items() if id in needed}
    return {name: Input(TensorType.of(default), default) for name, default in defaults.items() if default}
