"""Up to release 20260114, these layers skip part of a blob of four axes without a word. So they get one of three."""

from mo.opset import Erf, HardSigmoid, HardSwish, Log, Pow, PRelu, Softplus
from mo.plugin import Builder, Operation, Value, rule
from mo.toolkit import product

from .blobs import MOST_BLOB_AXES, as_rows, is_blob, view
from .layer import number
from .ops import Decode, Exceeds, Repeat, RunningSum, Scale


def _has_four_axes(x: Value) -> bool:
    return is_blob(x) and x.rank > MOST_BLOB_AXES


@rule(Decode, Erf, Exceeds, HardSigmoid, HardSwish, Log, Pow, PRelu, Scale, Softplus)
def merge_last_axes(g: Builder, node: Operation) -> Value | None:
    """The other operands are constants: one number, or one for each channel."""
    x, *others = node.operands
    is_binary_op = isinstance(node.op, Pow) and number(others[0]) is None
    if not _has_four_axes(x) or is_binary_op or not all(other.is_constant for other in others):
        return None
    image = view(g, x, (*x.shape[:3], product(x.shape[3:])))
    result = g.apply(node.op, image, *(g.Reshape(other, [1, -1, 1, 1]) for other in others))
    return view(g, result, node.output.shape, x)


@rule(Repeat, RunningSum)
def work_along_rows(g: Builder, node: Operation[Repeat | RunningSum]) -> Value | None:
    [x] = node.operands
    if not _has_four_axes(x):
        return None
    return view(g, g.apply(node.op.replace(axis=2), as_rows(g, x, node.op.axis)), node.output.shape, x)
