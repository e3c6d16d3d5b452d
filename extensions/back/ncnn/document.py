"""Writes a lowered graph for ncnn: a line of text for each layer, and weights streamed into the .bin."""

import os
import struct
from collections import Counter
from collections.abc import Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from mo.plugin import (
    FLOAT16,
    FLOAT32,
    Blocker,
    Constant,
    ConstOp,
    Graph,
    Operation,
    Parameter,
    Refusal,
    Result,
    Value,
    WeightFile,
    WeightPolicy,
    context_of,
)

from .blobs import is_sample
from .layer import BF16_STORAGE, FP16_ARITHMETIC, FP16_STORAGE, GPU, TURNED_OFF, Layer, Weights, blob_sizes
from .names import Names
from .precision import full_precision_nodes, numbers_read

_MAGIC = 7767517
_TYPE_TAGS = {FLOAT32: 0, FLOAT16: 0x01306B47, np.dtype(np.int8): 0x000D4B38}
_FIRST_ARRAY_KEY = -23300
# On the GPU, all blobs have one format.
_FULL_PRECISION = {TURNED_OFF: FP16_ARITHMETIC | FP16_STORAGE | BF16_STORAGE | GPU}


def write_ncnn(graph: Graph, param: BinaryIO, weights: BinaryIO) -> Counter[str]:
    [body] = graph.outputs[0].producer.op.bodies
    net = _Net(body)
    param.write((text := net.text()).encode())
    file, policy = WeightFile(weights, share=False), WeightPolicy.of(graph)
    for step in net.steps:
        for each in step.layer.weights:
            _store(file, each, policy)
    policy.report(graph.context.journal)
    return Counter(line.split()[0] for line in text.splitlines()[2:])


class _Blob:
    """ncnn lets one layer read a blob, and none if it is an output. So each reader has a name of its own for it."""

    def __init__(self, value: Value, *, is_fp32: bool) -> None:
        self.value, self.is_fp32 = value, is_fp32
        self.layers_reading = 0
        self.output_names: list[str] = []


class _Step(NamedTuple):
    name: str
    layer: Layer
    inputs: Sequence[_Blob]
    outputs: Sequence[_Blob]


class _Net:
    """The layers of the graph for one sample, and the blobs between them."""

    def __init__(self, graph: Graph) -> None:
        table = context_of(graph).registry.table("ncnn")
        self.steps: list[_Step] = []
        self._blobs: dict[Value, _Blob] = {}
        self._widened: dict[tuple[_Blob, int], _Blob] = {}
        self._in_fp32 = full_precision_nodes(graph)
        self._layer_names = Names()
        self._blob_names = Names([*(x.name for x in graph.inputs), *graph.output_names])
        self._lines: list[str] = []
        self._blob_count = 0
        for x in graph.inputs:
            sizes = blob_sizes(x.shape) if x.type.is_static else {}
            self._add(x.producer, Layer("Input", [], sizes))
        for node in graph.ordered():
            if not isinstance(node.op, Parameter | ConstOp | Result):
                self._add(node, table[node.op.kind](node, context_of(graph)))
        for name, y in zip(graph.output_names, graph.outputs):
            self._blob(y).output_names.append(name)

    def _add(self, node: Operation, layer: Layer) -> None:
        if not all(map(is_sample, node.outputs)):
            raise Refusal([Blocker(node, f"its result, {node.output.type}, is no blob")], "ncnn")
        in_fp32 = node in self._in_fp32
        if in_fp32 and layer.inputs:
            layer.parameters |= _FULL_PRECISION
        off = layer.parameters.get(TURNED_OFF, 0)
        exact = numbers_read(node) if off & BF16_STORAGE else []
        inputs = [self._fp32_blob(x, off & GPU) if x in exact else self._blob(x) for x in layer.inputs]
        if not layer.type:
            self._blobs[node.output] = inputs[0]
            return
        self._blobs |= {value: _Blob(value, is_fp32=in_fp32) for value in node.outputs}
        self._append(_Step(node.id, layer, inputs, [self._blobs[value] for value in node.outputs]))

    def _append(self, step: _Step) -> None:
        for blob in step.inputs:
            blob.layers_reading += 1
        self.steps.append(step)

    def _fp32_blob(self, value: Value, turned_off: int) -> _Blob:
        """A layer with 16 bits turned off takes them for FP32. ncnn widens them only for one that never has them."""
        if (blob := self._blob(value)).is_fp32:
            return blob
        if (key := (blob, turned_off)) not in self._widened:
            self._widened[key] = _Blob(value, is_fp32=True)
            copy = Layer("DeepCopy", [], {TURNED_OFF: turned_off})
            self._append(_Step(f"{value.producer.id}/fp32", copy, [blob], [self._widened[key]]))
        return self._widened[key]

    def _blob(self, value: Value) -> _Blob:
        """Constants become blobs when first read, since most are a layer's weights or parameters instead."""
        if value not in self._blobs:
            parameters = {**blob_sizes(value.shape), 21: 0}
            self._add(value.producer, Layer("MemoryData", [], parameters, [Weights(value)]))
        return self._blobs[value]

    def text(self) -> str:
        unread: dict[_Blob, list[str]] = {}
        for name, layer, inputs, outputs in self.steps:
            names = [self._name(blob) for blob in outputs]
            self._line(layer.type, name, [unread[blob].pop() for blob in inputs], names, layer.parameters)
            for blob, blob_name in zip(outputs, names):
                unread[blob] = self._share(blob, blob_name)[::-1]
        return "\n".join([str(_MAGIC), f"{len(self._lines)} {self._blob_count}", *self._lines, ""])

    def _name(self, blob: _Blob) -> str:
        if isinstance(blob.value.producer.op, Parameter) and blob is self._blobs[blob.value]:
            return blob.value.name
        if len(blob.output_names) == 1 and not blob.layers_reading:
            return blob.output_names[0]
        return self._blob_names.like(blob.value.name)

    def _share(self, blob: _Blob, name: str) -> list[str]:
        """The name by which each layer reads a blob, after a Split if it takes one."""
        if blob.output_names == [name] or (blob.layers_reading == 1 and not blob.output_names):
            return [name]
        names = [self._blob_names.like(f"{name}/split") for _ in range(blob.layers_reading)]
        # A blob that nothing reads would pass for an output.
        type = "Split" if names or blob.output_names else "Noop"
        exact = _FULL_PRECISION if blob.is_fp32 else {}
        self._line(type, f"{name}/{type}", [name], [*names, *blob.output_names], exact)
        return names

    def _line(self, type: str, name: str, inputs: list[str], outputs: list[str], parameters: dict[int, Any]) -> None:
        counts = f"{len(inputs)} {len(outputs)}"
        words = [f"{type:<24}", f"{self._layer_names.like(name):<24}", counts, *inputs, *outputs]
        self._lines.append(" ".join([*words, *(_parameter(*item) for item in parameters.items())]))
        self._blob_count += len(outputs)


def _parameter(key: int, value: Any) -> str:
    if isinstance(value, str):
        return f'{key}="{value}"'
    if isinstance(value, Sequence):
        return f"{_FIRST_ARRAY_KEY - key}={','.join(map(_number, [len(value), *value]))}"
    return f"{key}={_number(value)}"


def _number(value: float) -> str:
    """ncnn reads 15 characters of a number, which just hold the nine digits that tell all floats apart."""
    return f"{np.float32(value):.8e}" if isinstance(value, float) else str(int(value))


def _store(file: WeightFile, weights: Weights, policy: WeightPolicy) -> None:
    source, stream = weights.source, file.file
    constant: Constant = source.producer.op.constant if isinstance(source, Value) else source
    if weights.arrange or constant.dtype != weights.dtype:
        constant = Constant.deferred(weights.dtype, [constant.size], weights.arrange or np.asarray, constant)
    if not weights.tagged:
        file.store(constant)
        return
    start = stream.tell()
    stream.write(bytes(4))
    span = policy.store(file, source, constant) if isinstance(source, Value) else file.store(constant)
    stream.write(bytes(-span.size % 4))
    # Only now is it known whether FP16 held the numbers.
    stream.seek(start)
    stream.write(struct.pack("<I", _TYPE_TAGS[span.dtype]))
    stream.seek(0, os.SEEK_END)
