"""What the delegates decline. Each such operator splits the graph, and runs on the plain kernels."""

from collections.abc import Iterator

from mo.plugin import FLOAT32, INT32, INT64, Context, Operation, Value
from mo.toolkit import name_of

from .kernels import ON_GPU, ON_XNNPACK, USUAL_RANK
from .layers.channels import is_weight
from .operator import Operator, data_ports, draft_of

_XNNPACK_RANK = 6


def objections(node: Operation, context: Context) -> Iterator[tuple[str, str]]:
    """Pairs of a delegate and its reason."""
    operator = draft_of(node, context)
    if operator is None or all(x.is_constant for x in node.operands):
        return
    if reason := _shared_objection(node, operator, ON_XNNPACK, _XNNPACK_RANK) or _xnnpack_objection(node, operator):
        yield "run_on_xnnpack", f"{operator.name} {reason}"
    if reason := _shared_objection(node, operator, ON_GPU, USUAL_RANK) or _gpu_objection(node):
        yield "run_on_gpu", f"{operator.name} {reason}"


def _tensors(node: Operation) -> list[Value]:
    return [value for value in (*node.operands, *node.outputs) if value.type.dims is not None and not value.is_constant]


def _shared_objection(node: Operation, operator: Operator, names: frozenset[str], most_rank: int) -> str | None:
    if operator.name not in names:
        return "is not among its operators"
    if (rank := max((value.rank for value in _tensors(node)), default=0)) > most_rank:
        return f"has a tensor of rank {rank}"
    ports = data_ports(node)
    settings = [x for port, x in enumerate(node.inputs) if x and port not in ports and x.dtype == INT32]
    weights = node.operands[1:2] if operator.filter_axis is not None or operator.name == "PRELU" else []
    if operator.name != "GATHER" and not all(map(is_weight, weights + settings)):
        return "has weights or sizes that are computed at run time"
    return None


def _xnnpack_objection(node: Operation, operator: Operator) -> str | None:
    if not operator.scaling and node.output.dtype != FLOAT32:
        return f"works on {name_of(node.output.dtype)}"
    if operator.name == "STRIDED_SLICE" and set(operator.inputs[-1]) != {1}:
        return "takes steps other than 1"
    return None


def _gpu_objection(node: Operation) -> str | None:
    if any(value.dtype == INT64 for value in _tensors(node)):
        return "works on int64"
    return None if all(value.type.is_static for value in _tensors(node)) else "has sizes that are not fixed"
