"""What several targets require of inputs and outputs."""

import shlex

from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.structure import ConstOp, Parameter
from mo.opset import Identity
from mo.utils.error import Unsupported


def require_input_rank(input: Value, runtime: str) -> None:
    if input.type.dims is None:
        flag = f"--input {shlex.quote(input.producer.id + '[?,?]')}"
        raise Unsupported(
            f"The rank of the input '{input.producer.id}' is not known, and {runtime} needs it. "
            f"Add {flag}, with a size or ? for each axis."
        )


def separate_outputs(graph: Graph, *, is_body: bool = False, from_constants: bool = False) -> None:
    """Gives each output a tensor of its own, for a format that names tensors. An input of that name is its own."""
    names: dict[Value, str] = {} if is_body else {value: value.name for value in graph.inputs}
    for result, value in zip(graph.results, graph.outputs):
        name, op = result.op.name, value.producer.op
        if not is_body and names.get(value) == name:
            continue
        if value in names or isinstance(op, Parameter) or (from_constants and isinstance(op, ConstOp)):
            # Not through a builder, which would fold it.
            value = graph.add(name, Identity(), [value], [value.type.without_elements()], value.producer.lineage).output
            graph.set_input(result, 0, value)
        names[value] = name
