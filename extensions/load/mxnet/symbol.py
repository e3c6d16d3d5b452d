"""Turns an MXNet symbol into a source graph."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mo.plugin import FLOAT32, Constant, Context, Error, Graph, Operation, SourceOp, TensorType, Value
from mo.toolkit import MOST_OUTPUTS, unknown

from ...formats.json_files import json_document
from ...formats.mxnet import dtype_of

_BATCH_NORMS = ("BatchNorm", "BatchNorm_v1", "CuDNNBatchNorm", "_contrib_SyncBatchNorm")
# The ops whose inputs after the first are learned. Of RNN's, only the second is.
_LAYERS = (
    *("Convolution", "Convolution_v1", "Deconvolution", "FullyConnected", "Embedding", "_contrib_SparseEmbedding"),
    *("LeakyReLU", "LayerNorm", "InstanceNorm", "GroupNorm", "RNN", *_BATCH_NORMS),
)
_WEIGHT_SUFFIXES = ("_weight", "_bias", "_gamma", "_beta")
_WORDS = {"None": None, "True": True, "true": True, "False": False, "false": False}
# Before this version, argmax and argmin wrote "all axes" as -1.
_NEGATIVE_AXES_SINCE = 905


class SymbolReader:
    """A weight that the file lacks is an omitted input, or a stand-in if its shape is stated. `missing` lists them."""

    def __init__(self, context: Context, path: Path, params: Mapping[str, Constant]) -> None:
        self.path, self.params = path, params
        self.graph = Graph(context)
        self.named_inputs = {"data", *(spec.name for spec in context.options.input)}
        self.variables: dict[str, Value] = {}
        self.operations: dict[int, Operation] = {}
        # By the id of a node that reads one, the name of a weight.
        self.missing: dict[str, str] = {}

    def read(self) -> Graph:
        with json_document(self.path, "an MXNet symbol") as self.symbol:
            self.nodes = self.symbol["nodes"]
            for index, node in enumerate(self.nodes):
                if node["op"] != "null":
                    self.operations[index] = self._add_node(node)
            heads = (self._output(at, "An output") or self._variable(self.nodes[at[0]]) for at in self.symbol["heads"])
            for value in dict.fromkeys(heads):
                self.graph.add_output(value.name, value)
        if not self.graph.results:
            raise Error(f"{self.path} has no outputs.")
        order = {node["name"]: index for index, node in enumerate(self.nodes) if node["op"] == "null"}
        self.graph.parameters.sort(key=lambda parameter: order.get(parameter.output.name, len(order)))
        return self.graph

    def _add_node(self, node: Mapping[str, Any]) -> Operation:
        name, kind = str(node["name"]), str(node["op"])
        attrs = {key: value for key, value in _attributes(node).items() if not key.startswith("__")}
        version = self.symbol.get("attrs", {}).get("mxnet_version", ["int", 800])[1]
        if kind in ("argmax", "argmin") and version < _NEGATIVE_AXES_SINCE and attrs.get("axis") == -1:
            del attrs["axis"]
        inputs = [self._output(entry, f"Node '{name}'") or self.nodes[entry[0]] for entry in node["inputs"]]
        if kind in _BATCH_NORMS and len(inputs) == 3:  # the oldest files leave the statistics out
            inputs += ({"name": f"{name}_moving_{statistic}"} for statistic in ("mean", "var"))
        op = SourceOp(dialect="mxnet", op_type=kind, attrs=attrs, message=partial(dict, node))
        # Variables come first, so that a node never takes an input's name.
        lacking = [x for port, x in enumerate(inputs) if not isinstance(x, Value) and self._lacks(x, op, port)]
        values = [
            x if isinstance(x, Value) else self._stand_in(x) if x in lacking else self._variable(x) for x in inputs
        ]
        operation = self.graph.add(name, op, values)
        operation.port(0).names.append(operation.id)
        if lacking:
            self.missing[operation.id] = lacking[0]["name"]
        return operation

    def _output(self, entry: list[int], reader: str) -> Value | None:
        """What an entry of `inputs` or `heads` points at. None for a variable."""
        index, port = entry[:2]
        if index in self.operations and 0 <= port < MOST_OUTPUTS:
            return self.operations[index].port(port)
        if not 0 <= index < len(self.nodes) or self.nodes[index]["op"] != "null":
            raise Error(f"{reader} reads output {port} of node {index}, which {self.path} does not define before it.")
        return None

    def _lacks(self, variable: Mapping[str, Any], reader: SourceOp, port: int) -> bool:
        """Whether a variable is a weight without values, rather than an input."""
        name = variable["name"]
        if name in self.params or name in self.named_inputs or _is_zero_state(variable):
            return False
        learned = port == 1 if reader.kind == "RNN" else port > 0 and reader.kind in _LAYERS
        return learned or name.endswith(_WEIGHT_SUFFIXES) or "__lr_mult__" in _attributes(variable)

    def _stand_in(self, variable: Mapping[str, Any]) -> Value | None:
        name, shape = variable["name"], _stated_shape(variable)
        if name not in self.variables and shape and min(shape) > 0:
            self.variables[name] = self.graph.add_const(name, Constant.of(np.broadcast_to(np.float32(0.5), shape)))
        return self.variables.get(name)

    def _variable(self, variable: Mapping[str, Any]) -> Value:
        name, shape = variable["name"], _stated_shape(variable)
        if name in self.variables:
            return self.variables[name]
        if name in self.params and name not in self.named_inputs:
            value = self.graph.add_const(name, self.params[name])
            value.names.append(name)
        elif shape and name not in self.named_inputs and _is_zero_state(variable):
            value = self.graph.add(name, SourceOp(dialect="mxnet", op_type="_zeros", attrs={"shape": shape})).port(0)
        else:
            code = _attributes(variable).get("__dtype__", -1)
            dims = [size if size > 0 else unknown(low=1) for size in shape] or None
            value = self.graph.add_input(name, TensorType(FLOAT32 if code == -1 else dtype_of(code), dims))
        self.variables[name] = value
        return value


def _attributes(node: Mapping[str, Any]) -> dict[str, Any]:
    """Where a file has `param`, its `attr` holds only the user's notes."""
    texts = node.get("param") or node.get("attrs") or ({} if "param" in node else node.get("attr")) or {}
    return {key: _parse(str(text)) for key, text in texts.items()}


def _stated_shape(variable: Mapping[str, Any]) -> tuple[int, ...]:
    shape = _attributes(variable).get("__shape__")
    return shape if isinstance(shape, tuple) and all(isinstance(size, int) for size in shape) else ()


def _is_zero_state(variable: Mapping[str, Any]) -> bool:
    """Unrolled recurrent cells declare their first state as a variable, which checkpoints may leave out."""
    return "begin_state" in variable["name"] and bool(_stated_shape(variable))


def _parse(text: str) -> Any:
    """A number, truth value, None or flat tuple, as Python 2 or 3 prints it. Anything else stays text."""
    text = text.strip()
    if re.fullmatch(r"[(\[][^()\[\]]*[)\]]", text):
        return tuple(_parse(item) for item in text[1:-1].split(",") if item.strip())
    if re.fullmatch(r"[+-]?\d{1,30}L?", text):
        return int(text.rstrip("L"))
    try:
        return float(text)
    except ValueError:
        return _WORDS.get(text, text)
