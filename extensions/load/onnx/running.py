"""Runs the source, or a part of it, on ONNX Runtime."""

from collections.abc import Mapping, Sequence
from typing import Any

from mo.plugin import Rejection, Runner, TensorType, Unsupported, isolated
from mo.toolkit import Namespace

from ...formats.onnx import bodies_of, code_of, nested_nodes
from ...formats.onnx_runtime import onnx_runner
from .model import Model


def source_runner(model: Model, inputs: Mapping[str, TensorType], outputs: Sequence[str]) -> Runner:
    message = model.file.restored(model.message)
    _cut(message.graph, inputs, outputs)
    message.ir_version = max(message.ir_version, 4)  # before that, every weight had to be listed as an input
    serialised = message.SerializeToString()
    try:
        runner = isolated(model.context.options, onnx_runner, serialised, model.folder)
    except Rejection as error:
        raise Unsupported(f"ONNX Runtime cannot load it: {str(error).strip()}") from error
    distinct = list(dict.fromkeys(outputs))

    def run(feeds: Mapping[str, Any]) -> list[Any]:
        results = dict(zip(distinct, runner.run(feeds)))
        return [results[name] for name in outputs]

    return runner._replace(run=run)


def _cut(graph: Any, inputs: Mapping[str, TensorType], outputs: Sequence[str]) -> None:
    """Leaves the nodes between these tensors, and no declared shape that other inputs might contradict."""
    producers = {name: index for index, node in enumerate(graph.node) for name in node.output if name}
    needed, pending = set(), list(outputs)
    while pending:
        if (name := pending.pop()) not in inputs and name in producers and producers[name] not in needed:
            needed.add(producers[name])
            for node in nested_nodes([graph.node[producers[name]]]):
                pending += [*node.input, *(info.name for body in bodies_of(node) for info in body.output)]
    spare = Namespace([*producers, *inputs])
    for index in reversed(range(len(graph.node))):
        if index in needed:
            names = graph.node[index].output
            names[:] = [spare.claim(name) if name in inputs else name for name in names]
        else:
            del graph.node[index]
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name in inputs:
            del graph.initializer[index]
    for field in ("input", "output", "value_info"):
        graph.ClearField(field)
    for name, type in inputs.items():
        graph.input.add(name=name).type.tensor_type.elem_type = code_of(type.dtype)
    for name in dict.fromkeys(outputs):
        graph.output.add(name=name)
