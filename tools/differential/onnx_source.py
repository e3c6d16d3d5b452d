"""Graphs of ONNX ops, which ONNX Runtime runs one at a time."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from mo.plugin import import_runtime

from .case import Case, Node, Tensor
from .draft import Draft, Kernel, Unfit, need

_OPSETS = (10, 11, 12, 13, 13, 14, 16, 17, 17, 18, 18, 19, 20, 21, 22, 23)


class Onnx(NamedTuple):
    opset: int

    def write(self, case: Case, folder: Path) -> dict[str, Any]:
        inputs = [_declared(x, x.shape) for x in case.inputs]
        graph = helper.make_graph([], "random", inputs, [_declared(y, [None] * y.rank) for y in case.outputs])
        for node in case.nodes:
            _add(graph, node, [f"{y.name}/unread" if y in case.starts else y.name for y in node.results])
        (path := folder / "source.onnx").write_bytes(self.serialised(graph))
        return {"input_model": path}

    def serialised(self, graph: onnx.GraphProto) -> bytes:
        return helper.make_model_gen_version(
            graph, opset_imports=[helper.make_opsetid("", self.opset)]
        ).SerializeToString()


def _declared(x: Tensor, shape: Sequence[int | None]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(x.name, helper.np_dtype_to_tensor_dtype(x.dtype), shape)


def _add(graph: onnx.GraphProto, node: Node, results: Sequence[str]) -> None:
    names = [x.name if isinstance(x, Tensor) else "" for x in node.operands]
    for port, x in enumerate(node.operands):
        if isinstance(x, np.ndarray):
            names[port] = f"{node.name}/{port}"
            graph.initializer.append(numpy_helper.from_array(x, names[port]))
    graph.node.append(helper.make_node(node.op, names, results, node.name, **node.attributes))


def _result_count(node: Node) -> int:
    if node.op == "Split":
        return node.attributes.get("num_outputs") or len(node.attributes.get("split", node.operands[-1]))
    return {"TopK": 2, "RNN": 2, "GRU": 2, "LSTM": 3}.get(node.op, 1)


class OnnxDraft(Draft):
    index_type = np.int64
    channel_axis = 1
    lone_port = ""

    def __init__(self, random: Random, rounding: float, spares_batch: bool) -> None:
        super().__init__(random, rounding, spares_batch)
        self.source = Onnx(self.pick(*_OPSETS))
        self.runtime = import_runtime("onnxruntime")
        self.options = self.runtime.SessionOptions()
        self.options.log_severity_level, self.options.intra_op_num_threads = 4, 1
        self.options.graph_optimization_level = self.runtime.GraphOptimizationLevel.ORT_DISABLE_ALL

    def node(self, name: str, op: str, operands: Sequence[Any], keywords: dict[str, Any]) -> Node:
        need(onnx.defs.has(op, self.source.opset))
        ports = [port.name for port in onnx.defs.get_schema(op, self.source.opset).inputs]
        given = {key: value for key, value in keywords.items() if value is not None}
        operands = [*operands, *(given.pop(port, None) for port in ports[len(operands) :])]
        while operands[-1] is None:
            operands.pop()
        return Node(name, op, list(map(self.operand, operands)), given)

    def kernel(self, node: Node) -> Kernel:
        graph = helper.make_graph([], "one", [], [])
        for x in dict.fromkeys(node.tensors):
            graph.input.append(_declared(x, x.shape))
        _add(graph, node, [graph.output.add(name=f"y{port}").name for port in range(_result_count(node))])
        try:
            session = self.runtime.InferenceSession(self.source.serialised(graph), self.options, enable_fallback=False)
        except Exception as error:
            raise Unfit from error

        def run(arrays: Sequence[np.ndarray | None]) -> list[np.ndarray]:
            feeds = {x.name: array for x, array in zip(node.operands, arrays) if isinstance(x, Tensor)}
            try:
                return session.run(None, feeds)
            except Exception as error:
                raise Unfit from error

        return run

    def cast(self, x: Tensor, dtype: Any) -> Tensor:
        return self.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), exact=True)

    def concat(self, parts: Sequence[Any], axis: int) -> Tensor:
        return self.op("Concat", *parts, axis=axis, exact=True)

    def gather(self, x: Any, indices: Any, axis: int) -> Tensor:
        return self.op("Gather", x, indices, axis=axis, exact=True)

    def matmul(self, a: Any, b: Any) -> Tensor:
        return self.op("MatMul", a, b)

    def reduce(self, kind: str, x: Tensor, axes: list[int], keep: bool) -> Tensor:
        return self.op(f"Reduce{kind}", x, axes=axes, keepdims=int(keep), exact=kind in ("Max", "Min"))

    def transpose(self, x: Tensor, order: list[int]) -> Tensor:
        return self.op("Transpose", x, perm=order, exact=True)

    def unsqueeze(self, x: Tensor, axis: int) -> Tensor:
        return self.op("Unsqueeze", x, axes=[axis], exact=True)
