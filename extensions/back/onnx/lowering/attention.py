"""Attention and rotary embeddings, in the forms that ONNX Runtime's kernels take."""

from collections.abc import Sequence

import numpy as np

from mo.opset import Attention, RotaryEmbedding
from mo.plugin import FLOAT32, Builder, Operation, Value, context_of, rule
from mo.toolkit import differ

from ....formats.onnx_schemas import schema_of
from ..opsets import opset_of

_LOWEST = np.finfo(np.float32).min


def _is_in_opset(g: Builder, node: Operation) -> bool:
    return schema_of(node.kind, opset_of(context_of(g.graph))) is not None


@rule(Attention)
def fit_attention_to_its_kernel(g: Builder, node: Operation[Attention]) -> Sequence[Value] | None:
    """The runtime needs a whole mask, outputs for the past that it reads, and hides scores with a finite number."""
    op, (mask, past), (_, keys, values, scores) = node.op, node.inputs_at(3, 4), node.outputs
    if not _is_in_opset(g, node):
        return None
    drops_past = past is not None and not (keys.uses and values.uses)
    shows_hidden = scores.uses and op.qk_matmul_output_mode in (1, 2) and op.is_causal
    is_short = mask is not None and differ(mask.shape[-1], scores.shape[-1])
    if drops_past or shows_hidden or is_short or (op.plain_mask and mask and mask.dtype != FLOAT32):
        return op.expand(g, node.operands[0], *node.inputs[1:])
    shared, fitted = g.sharing(), mask
    if mask is not None and op.plain_mask:  # a row of the lowest float would give 0, and not the mean
        fitted = shared.Where(shared.Equal(mask, _LOWEST), np.nextafter(_LOWEST, 0, dtype=FLOAT32), mask)
    if mask is not None and (mask.rank < 2 or mask.shape[-2] == 1 != scores.shape[-2]):
        fitted = shared.Expand(fitted, shared.vector(shared.dim(node.operands[0], -2), 1))
    plain = op.replace(plain_mask=False, unguarded=False)
    if fitted is mask and plain == op:
        return None
    return g.emit(plain, *node.inputs[:3], fitted, *node.inputs[4:])


@rule(RotaryEmbedding)
def give_each_step_its_angles(g: Builder, node: Operation[RotaryEmbedding]) -> Value | None:
    """ONNX does not broadcast the tables."""
    x, cos, sin, *positions = node.operands
    rows = x.shape[0], x.shape[-2]
    if positions or node.op.per_element or not _is_in_opset(g, node):
        return None
    if not any(have == 1 != need for table in (cos, sin) for have, need in zip(table.shape, rows)):
        return None
    shared = g.sharing()
    sizes = shared.vector(shared.dim(x, 0), shared.dim(x, -2), 1)
    return g.apply(node.op, x, shared.Expand(cos, sizes), shared.Expand(sin, sizes))
