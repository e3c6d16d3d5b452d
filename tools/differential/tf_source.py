"""Graphs of TensorFlow ops, which TensorFlow runs eagerly."""

import inspect
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .case import Case, Node, Tensor
from .draft import Draft, Kernel, Unfit, need

_OTHER_NAMES = {"Add": "AddV2", "Div": "RealDiv", "Max": "Maximum", "Min": "Minimum", "Where": "SelectV2"}
_OTHER_NAMES |= {name: f"Logical{name}" for name in ("And", "Or", "Not")} | {"Expand": "BroadcastTo"}


@cache
def _tensorflow() -> Any:
    os.environ |= {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_ENABLE_ONEDNN_OPTS": "0"}
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    return tf


@cache
def _ports(op: str) -> dict[str, bool]:
    """Python's name for each operand, and whether it is a list."""
    from tensorflow.python.framework import op_def_registry

    names = inspect.signature(getattr(_tensorflow().raw_ops, op)).parameters
    return {name: bool(port.number_attr) for name, port in zip(names, op_def_registry.get(op).input_arg)}


def _call(node: Node, operands: Sequence[Any], **naming: str) -> list[Any]:
    tf, ports, rest = _tensorflow(), _ports(node.op), iter(operands)
    listed = len(operands) - len(ports) + 1
    given = {name: [next(rest) for _ in range(listed)] if is_list else next(rest) for name, is_list in ports.items()}
    results = tf.nest.flatten(getattr(tf.raw_ops, node.op)(**given, **node.attributes, **naming))
    return results[:1] if node.op.startswith("FusedBatchNorm") else results  # the others serve training


class TensorFlow:
    def write(self, case: Case, folder: Path) -> dict[str, Any]:
        tf = _tensorflow()
        with tf.Graph().as_default() as graph:
            made = {x: tf.compat.v1.placeholder(x.dtype, x.shape, x.name.partition(":")[0]) for x in case.inputs}
            for node in case.nodes:
                operands = [made[x] if isinstance(x, Tensor) else tf.constant(x) for x in node.operands]
                made = dict(zip(node.results, _call(node, operands, name=node.name))) | made
        (path := folder / "source.pb").write_bytes(graph.as_graph_def().SerializeToString())
        return {"input_model": path, "output": ",".join(y.name for y in case.outputs)}

    def __str__(self) -> str:
        return "TensorFlow"


class TfDraft(Draft):
    index_type = np.int32
    channel_axis = -1
    lone_port = ":0"
    source = TensorFlow()

    def node(self, name: str, op: str, operands: Sequence[Any], keywords: dict[str, Any]) -> Node:
        op = _OTHER_NAMES.get(op, op) if "keep_dims" not in keywords else op
        return Node(name, op, list(map(self.operand, operands)), keywords)

    def kernel(self, node: Node) -> Kernel:
        tf = _tensorflow()

        def run(arrays: Sequence[np.ndarray | None]) -> list[np.ndarray]:
            try:
                return [np.asarray(y.numpy()) for y in _call(node, list(map(tf.constant, arrays)))]
            except tf.errors.OpError as error:
                raise Unfit from error

        return run

    def cast(self, x: Tensor, dtype: Any) -> Tensor:
        return self.op("Cast", x, DstT=np.dtype(dtype).name, exact=True)

    def concat(self, parts: Sequence[Any], axis: int) -> Tensor:
        return self.op("ConcatV2", *parts, axis, exact=True)

    def gather(self, x: Any, indices: Any, axis: int) -> Tensor:
        return self.op("GatherV2", x, indices, axis, exact=True)

    def matmul(self, a: Any, b: Any) -> Tensor:
        ranks = {x.rank if isinstance(x, Tensor) else x.ndim for x in (a, b)}
        need(min(ranks) > 1)
        return self.op("MatMul" if ranks == {2} else "BatchMatMulV2", a, b)

    def reduce(self, kind: str, x: Tensor, axes: list[int], keep: bool) -> Tensor:
        return self.op(kind, x, axes, keep_dims=keep, exact=kind in ("Max", "Min"))

    def transpose(self, x: Tensor, order: list[int]) -> Tensor:
        return self.op("Transpose", x, order, exact=True)

    def unsqueeze(self, x: Tensor, axis: int) -> Tensor:
        return self.op("ExpandDims", x, axis, exact=True)
