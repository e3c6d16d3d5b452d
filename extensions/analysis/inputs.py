"""What a model must be fed."""

from typing import Any, NamedTuple

from mo.graph.constants import Constant
from mo.graph.dims import unknown
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.types import TensorType
from mo.survey import Survey
from mo.utils.model_analysis import AnalyzeAction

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
    """An input's type, in which ONNX's zeros are dynamic: older exporters wrote an unknown size so."""
    type, context = input.type, graph.context
    if context.framework != "onnx" or input.producer.id in context.declared_inputs or type.dims is None:
        return type
    return type.with_shape(unknown(low=1) if dim == 0 else dim for dim in type.dims)


def described(type: TensorType) -> dict[str, Any]:
    return {"shape": type.listed_shape, "data_type": type.dtype_name}


def _with_defaults(survey: Survey) -> dict[str, Input]:
    """The placeholders with a constant default that the outputs need, and that the user has not frozen."""
    placeholders = [node for node in survey.loaded.operations.values() if node.kind == "PlaceholderWithDefault"]
    needed = (node for node in placeholders if node.id in survey.settled.operations)
    defaults = {node.id: _constant_behind(node) for node in needed}
    return {name: Input(TensorType.of(default), default) for name, default in defaults.items() if default}


def _constant_behind(placeholder: Operation) -> Constant | None:
    seen, values = set(), placeholder.operands
    while values and values[0].producer.kind == "Identity" and values[0] not in seen:
        seen.add(values[0])
        values = values[0].producer.operands
    return values[0].type.constant if values else None
