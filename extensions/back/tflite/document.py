"""Turns a lowered graph into TFLite's tables."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from mo.plugin import (
    FLOAT16,
    FLOAT32,
    INT32,
    VERSION,
    Constant,
    ConstOp,
    Graph,
    Parameter,
    Result,
    TensorType,
    Value,
    WeightPolicy,
    context_of,
)
from mo.toolkit import Scaling, name_of

from ...formats.flatbuffer import Record
from ...formats.tflite import IDENTIFIER, LAST_SHORT_CODE, OPERATORS, OPTIONS_OF, SCHEMA, SCHEMA_VERSION
from .buffers import MOST_FLATBUFFER_BYTES, Buffers
from .kernels import KERNELS
from .operator import Operator, Scaled, operator_of

SIGNATURE = "serving_default"


def write_tflite(graph: Graph, file: BinaryIO) -> Counter[str]:
    """Returns the operators by name."""
    model = _Model(graph)
    tables = model.tables(model.buffers.records_within()) if model.buffers.size <= MOST_FLATBUFFER_BYTES else None
    if tables is None or len(tables) + model.buffers.size > MOST_FLATBUFFER_BYTES:
        size = len(model.tables(model.buffers.records_after(0)))
        tables = model.tables(model.buffers.records_after(size))
        graph.context.journal.note("The file is larger than 2 GB, so it needs LiteRT, or TFLite 2.14 or later.")
    file.write(tables)
    model.buffers.write(file)
    model.policy.report(graph.context.journal)
    return model.counts


class _Model:
    def __init__(self, graph: Graph) -> None:
        self.context, self.policy, self.buffers = context_of(graph), WeightPolicy.of(graph), Buffers()
        self.counts: Counter[str] = Counter()
        self.codes: dict[tuple[str, int], int] = {}
        self._subgraphs: list[Record] = []
        main = self._subgraphs[self.add_subgraph(graph, "main")]
        self._signature = {
            "key": SIGNATURE,
            "inputs": _ports([x.name for x in graph.inputs], main["inputs"]),
            "outputs": _ports(graph.output_names, main["outputs"]),
        }

    def add_subgraph(self, graph: Graph, name: str) -> int:
        number = len(self._subgraphs)
        self._subgraphs.append({"name": name})
        self._subgraphs[number] |= _Subgraph(self, graph).record
        return number

    def tables(self, buffers: list[Record]) -> bytes:
        codes = [(OPERATORS.index(name), version) for name, version in self.codes]
        record = {
            "version": SCHEMA_VERSION,
            "operator_codes": [
                {"short_code": min(code, LAST_SHORT_CODE), "code": code, "version": version} for code, version in codes
            ],
            "subgraphs": self._subgraphs,
            "description": f"mo {VERSION}",
            "buffers": buffers,
            "signatures": [self._signature],
        }
        return SCHEMA.write(record, "Model", IDENTIFIER)


def _ports(names: Sequence[str], tensors: Sequence[int]) -> list[Record]:
    return [{"name": name, "tensor": tensor} for name, tensor in zip(names, tensors)]


class _Subgraph:
    """A tensor bears one scaling or none, so a value has a tensor for each way in which it is read."""

    def __init__(self, model: _Model, graph: Graph) -> None:
        self._model = model
        self._tensors: list[Record] = []
        self._operators: list[Record] = []
        # The first of each value is the one that its node writes.
        self._views: dict[Value, dict[Scaling | None, int]] = {}
        nodes = [node for node in graph.ordered() if not isinstance(node.op, Parameter | ConstOp | Result)]
        operators = [operator_of(node, model.context) for node in nodes]
        scalings = dict(x for operator in reversed(operators) for x in operator.inputs if isinstance(x, Scaled))
        inputs = [self._add_view(x, scalings.get(x)) for x in graph.inputs]
        for node, operator in zip(nodes, operators):
            operands = [self._operand(x, node.id) for x in operator.inputs]
            self._add_operator(operator, operands, [self._add_view(y, operator.scaling) for y in node.outputs], node.id)
        outputs = [self._written(y) for y in graph.outputs]
        for name, tensor in zip(graph.output_names, outputs):
            self._tensors[tensor]["name"] = name
        self.record = {"tensors": self._tensors, "inputs": inputs, "outputs": outputs, "operators": self._operators}

    def _written(self, value: Value) -> int:
        return next(iter(self._views[value].values()))

    def _operand(self, operand: Any, reader: str) -> int:
        if not isinstance(operand, Value | Scaled):
            numbers = Constant.of(operand, None if isinstance(operand, np.ndarray) else INT32)
            return self._add_tensor(f"{reader}/{len(self._tensors)}", TensorType.of(numbers), stored=numbers)
        value, scaling = operand if isinstance(operand, Scaled) else (operand, None)
        if scaling in self._views.get(value, ()):
            return self._views[value][scaling]
        constant = value.type.constant
        if constant is None or not isinstance(value.producer.op, ConstOp):
            return self._convert("CAST", value.type, self._written(value), value, scaling)
        if value.dtype == FLOAT32 and self._model.policy.stored_dtype(value) == FLOAT16:
            half = value.type.with_dtype(FLOAT16)
            return self._convert(
                "DEQUANTIZE", half, self._add_tensor(f"{value.name}/half", half, stored=constant), value
            )
        return self._add_view(value, scaling, constant)

    def _convert(self, name: str, type: TensorType, source: int, value: Value, scaling: Scaling | None = None) -> int:
        tensor = self._add_view(value, scaling)
        self._add_operator(Operator(name, version=KERNELS[name].version_for(type.dtype) or 1), [source], [tensor])
        return tensor

    def _add_view(self, value: Value, scaling: Scaling | None, stored: Constant | None = None) -> int:
        tensor = self._views.setdefault(value, {})[scaling] = self._add_tensor(value.name, value.type, stored)
        if scaling:
            numbers = {"scale": scaling.scales, "zero_point": scaling.zeros, "axis": scaling.axis}
            self._tensors[tensor]["quantization"] = numbers
        return tensor

    def _add_tensor(self, name: str, type: TensorType, stored: Constant | None = None) -> int:
        sizes = type.listed_shape or []
        self._tensors.append(
            {
                "name": name,
                "type": name_of(type.dtype),
                "shape": list(map(abs, sizes)),
                "shape_signature": sizes if -1 in sizes else None,
                "has_rank": True,
                "buffer": self._model.buffers.add(stored, type.dtype) if stored and stored.size else 0,
            }
        )
        return len(self._tensors) - 1

    def _add_operator(self, operator: Operator, inputs: list[int], outputs: list[int], name: str = "") -> None:
        model, table = self._model, OPTIONS_OF.get(operator.name)
        bodies = {key: model.add_subgraph(body, f"{name}/{key}") for key, body in operator.bodies.items()}
        code = model.codes.setdefault((operator.name, operator.version), len(model.codes))
        options = table and (table, operator.options | bodies)
        self._operators.append({"code_index": code, "inputs": inputs, "outputs": outputs, "options": options})
        model.counts[operator.name] += 1
