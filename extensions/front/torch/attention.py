"""Scaled dot-product attention."""

from functools import reduce

from mo.plugin import Builder, Unsupported, Value
from mo.toolkit import differ, with_rank

from .dialect import aten
from .operands import reshape
from .shapes import flatten


@aten("scaled_dot_product_attention", "_scaled_dot_product_flash_attention_for_cpu", ignores=["enable_gqa"])
def attention(
    g: Builder,
    query: Value,
    key: Value,
    value: Value,
    *,
    attn_mask: Value | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
) -> Value:
    if dropout_p:
        raise Unsupported("it has dropout, which PyTorch applies even in evaluation mode")
    rank, mask = max(query.rank, key.rank, value.rank), attn_mask
    if mask and (not mask.rank or (mask.shape[-1] == 1 and key.shape[-2] != 1)):
        mask = g.Expand(mask, g.dim(key, -2))  # our op would hide the keys beyond its end
    operands = [with_rank(g, x, rank) for x in (query, key, value, mask) if x]
    # Heads may be shared, which is the op's own business. With three axes, the first may be the heads.
    if any(differ(a, b) for x in operands[1:3] for a, b in zip(x.shape[:-3], operands[0].shape)) or rank > 4:
        leading = reduce(g.Max, (g.Shape(x, end=-3) for x in operands))
        operands = [g.Expand(x, g.vector(leading, 1, 1, 1)) for x in operands]
    if rank > 2 and operands[0].shape[-3] == 1 and differ(operands[1].shape[-3], 1):
        operands[0] = g.Expand(operands[0], g.vector(g.dim(operands[1], -3), 1, 1))
    is_by_sample = rank == 3 and not any(differ(x.shape[0], operands[0].shape[0]) for x in operands[1:3])
    added = [1] if is_by_sample else range(4 - rank)
    by_head = [g.Unsqueeze(x, added) if added else flatten(g, x, end_dim=-4) for x in operands]
    if differ(by_head[1].shape[1], by_head[2].shape[1]):
        raise Unsupported("its keys and values differ in their number of heads")
    y, *_ = g.Attention(
        *by_head, is_causal=int(is_causal), scale=scale, plain_mask=mask is not None and mask.dtype != bool
    )
    if rank > 4:
        return reshape(g, y, g.Shape(operands[0], end=-3), g.Shape(y, start=1))
    return g.Squeeze(y, added) if added else y
