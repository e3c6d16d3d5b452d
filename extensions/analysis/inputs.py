"""What a model must be fed."""

from typing import Any

from mo.graph.dims import unknown
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.structure import Const
from mo.graph.types import TensorType
from mo.survey import Survey
from mo.utils.model_analysis import AnalyzeAction

# A larger default would swamp the report. Such an input stays one in the converted model, so it is listed without.
_MOST_ELEMENTS_LISTED = 1 << 16


class InputsAnalysis(AnalyzeAction):
    """Lists the real inputs with their shapes, types and default values."""

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        settled = Survey.of(graph).settled
        types = {value.producer.id: as_meant(settled, value) for value in settled.inputs}
        defaults = {node.id: node for node in _with_defaults(graph, settled)}
        inputs = {name: _entry(type, defaults.pop(name, None)) for name, type in types.items()}
        return {"inputs": inputs | {name: _entry(_declared(node), node) for name, node in defaults.items()}}, None


def as_meant(graph: Graph, input: Value) -> TensorType:
    """An input's type, in which ONNX's zeros are dynamic: older exporters wrote an unknown size so."""
    type, context = input.type, graph.context
    if context.framework != "onnx" or input.producer.id in context.declared_inputs or type.dims is None:
        return type
    return type.with_shape(unknown(low=1) if dim == 0 else dim for dim in type.dims)


def described(type: TensorType) -> dict[str, Any]:
    return {"shape": type.listed_shape, "data_type": type.dtype_name}


def _entry(type: TensorType, with_default: Operation | None) -> dict[str, Any]:
    default = with_default.operands[0].type if with_default else None
    listed = default and default.constant and default.constant.size <= _MOST_ELEMENTS_LISTED
    return described(type) | {"value": default.array.tolist() if default and listed else None}


def _with_defaults(loaded: Graph, settled: Graph) -> list[Operation]:
    """The placeholders with a constant default that the outputs need, and that the user has not frozen."""
    options = loaded.context.options
    frozen = {spec.name for spec in (*options.input, *options.freeze_placeholder_with_value) if spec.value is not None}
    placeholders = [
        node
        for node in loaded.operations.values()
        if node.kind == "PlaceholderWithDefault" and node.operands and isinstance(node.operands[0].producer.op, Const)
    ]
    live = {origin for node in settled.operations.values() for origin in node.origins} if placeholders else set()
    return [node for node in placeholders if node.id in live and frozen.isdisjoint([node.id, node.output.name])]


def _declared(placeholder: Operation) -> TensorType:
    default, shape = placeholder.operands[0].type, placeholder.op.attrs.get("shape")
    return default.with_shape(shape) if isinstance(shape, tuple) else default
