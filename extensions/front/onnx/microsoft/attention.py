"""The kinds of attention, and rotary embeddings."""

import math
from typing import Any

from mo.opset import Attention, join_heads, split_heads
from mo.plugin import INT64, Builder, Unsupported, Value
from mo.toolkit import differ, is_float, padded

from . import microsoft
from .fused import plus
from .quantized import matmul_integer_to_float


def _steps(g: Builder, x: Value, axis: int) -> Value:
    return g.Range(0, g.Gather(g.Shape(x), axis), 1)


def _allowed(g: Builder, mask: Value, batch: Value, count: Value) -> Value:
    """The keys that a padding mask allows.

    It holds a flag per key, or each sample's end. After the ends may come the starts, or for a packed batch
    `2 * batch + 2` offsets that say nothing more. A single column of flags hides nothing.
    """
    if mask.rank in (2, 3):
        flags = g.Greater(mask, 0)
        if mask.rank == 2 and not differ(mask.shape[1], 1):
            flags = g.Or(flags, g.Expand(g.Equal(g.dim(mask, 1), 1), g.vector(count)))
        return g.Unsqueeze(flags, range(1, 5 - mask.rank))
    if mask.rank != 1:
        raise Unsupported(f"its mask has rank {mask.rank}")
    bounds = g.Concat(g.cast(mask, INT64), g.Expand(0, batch), axis=0)
    both = g.Mul(batch, 2)
    rows = g.Reshape(g.Slice(bounds, [0], both), g.vector(2, batch, 1, 1, 1))
    ends, starts = g.Gather(rows, 0), g.Where(g.Equal(g.dim(mask, 0), both), g.Gather(rows, 1), 0)
    keys = g.Range(0, count, 1)
    return g.And(g.GreaterOrEqual(keys, starts), g.Less(keys, ends))


def _attend(
    g: Builder,
    q: Value,
    k: Value,
    v: Value,
    mask: Value | None,
    bias: Value | None,
    *past: Value | None,
    num_heads: int,
    mask_filter_value: float = -10000.0,
    scale: float = 0.0,
    unidirectional: int = 0,
    **unknown: Any,
) -> tuple[Value, ...]:
    """The result with its heads joined, all keys and all values."""
    if unknown:
        raise Unsupported(f"its attribute '{min(unknown)}' is not supported")
    q, k, v = (split_heads(g, x, num_heads) for x in (q, k, v))
    if mask is not None:
        count = plus(g, g.Gather(g.Shape(k), 2), g.Gather(g.Shape(past[0]), 2) if past and past[0] else None)
        allowed = _allowed(g, mask, g.dim(q, 0), count)
        bias = plus(g, g.Where(allowed, g.const(0, q.dtype), mask_filter_value), bias)
    y, keys, values, _ = g.emit(
        Attention(is_causal=unidirectional, scale=scale or None, plain_mask=bias is not None), q, k, v, bias, *past
    )
    return join_heads(g, y), keys, values


@microsoft.translates("Attention", ignores=("rotary_embedding_dim",))
def projecting_attention(
    g: Builder, x: Value, weights: Value, shift: Value | None = None, *others: Value | None, **attributes: Any
) -> tuple[Value, Value | None]:
    return _attend_to_itself(g, plus(g, g.MatMul(x, weights), shift), *others[:3], **attributes)


@microsoft.translates("QAttention")
def quantized_attention(
    g: Builder,
    x: Value,
    weights: Value,
    shift: Value,
    x_scale: Value,
    w_scale: Value,
    *others: Value,
    **attributes: Any,
) -> tuple[Value, Value | None]:
    mask, x_zero, w_zero, past = padded(others, 4)
    projected = matmul_integer_to_float(g, x, weights, x_scale, w_scale, x_zero, w_zero, shift)
    return _attend_to_itself(g, projected, mask, past, **attributes)


def _attend_to_itself(
    g: Builder,
    projected: Value,
    mask: Value | None = None,
    past: Value | None = None,
    bias: Value | None = None,
    *,
    do_rotary: int = 0,
    past_present_share_buffer: int = 0,
    qkv_hidden_sizes: tuple[int, ...] = (),
    **attributes: Any,
) -> tuple[Value, Value | None]:
    """For queries, keys and values that lie side by side. The cache is keys and values, stacked."""
    if do_rotary or past_present_share_buffer:
        raise Unsupported("it rotates its keys, or updates its cache in place")
    sizes = qkv_hidden_sizes or [projected.type.static_dim(2) // 3] * 3
    q, k, v = g.Split(projected, sizes, axis=2)
    cache = [g.Gather(past, 0), g.Gather(past, 1)] if past else []
    y, *present = _attend(g, q, k, v, mask, bias, *cache, **attributes)
    return y, g.Concat(*(g.Unsqueeze(each, [0]) for each in present), axis=0) if sizes[1] == sizes[2] else None


@microsoft.translates("MultiHeadAttention")
def multi_head_attention(
    g: Builder,
    q: Value,
    k: Value | None = None,
    v: Value | None = None,
    shift: Value | None = None,
    mask: Value | None = None,
    bias: Value | None = None,
    past_key: Value | None = None,
    past_value: Value | None = None,
    **attributes: Any,
) -> tuple[Value, ...]:
    def unpacked(x: Value, count: int) -> list[Value]:
        return [g.Reshape(g.Gather(x, index, axis=3), [0, 0, -1]) for index in range(count)]

    parts = unpacked(q, 3) if k is None else [q, *unpacked(k, 2)] if v is None else [q, k, v]
    if shift is not None:  # keys and values that come by head have had theirs
        width = g.dim(parts[0], 2)
        shifts = g.Split(shift, g.vector(width, width, g.Sub(g.dim(shift, 0), g.Mul(width, 2))))
        parts = [g.Add(part, own) if part.rank == 3 else part for part, own in zip(parts, shifts)]
    q, k, v = parts
    return _attend(g, q, k, v, mask, bias, past_key, past_value, **attributes)


@microsoft.translates("GroupQueryAttention")
def group_query_attention(
    g: Builder,
    q: Value,
    *others: Value | None,
    num_heads: int,
    kv_num_heads: int,
    causal: int = 1,
    do_rotary: int = 0,
    local_window_size: int = -1,
    qk_output: int = 0,
    rotary_interleaved: int = 0,
    scale: float = 0.0,
    smooth_softmax: int = 0,
    softcap: float = 0.0,
) -> tuple[Value, ...]:
    """Each sample's new keys go where its cached ones end, so the cache may be padded, or of a fixed size."""
    k, v, past_key, past_value, last, total, cos, sin, given_positions, bias = padded(others, 10)
    if any(others[10:]) or smooth_softmax == 1 or not causal or qk_output or last is None or total is None:
        raise Unsupported("only causal attention with a plain softmax and a plain cache is supported")
    if k is None or v is None:
        size = q.type.static_dim(2) // (num_heads + 2 * kv_num_heads)
        q, k, v = g.Split(q, [size * heads for heads in (num_heads, kv_num_heads, kv_num_heads)], axis=2)
    q, k, v = split_heads(g, q, num_heads), split_heads(g, k, kv_num_heads), split_heads(g, v, kv_num_heads)
    lengths = g.Add(g.Reshape(g.cast(last, INT64), [-1, 1]), 1)
    positions = g.Add(g.Max(g.Sub(lengths, g.dim(q, 2)), 0), _steps(g, q, 2))
    if do_rotary and cos is not None:
        rotation: dict[str, Any] = {
            "interleaved": rotary_interleaved,
            "rotary_embedding_dim": 2 * cos.type.static_dim(1),
        }
        q, k = (g.RotaryEmbedding(x, cos, sin, given_positions or positions, **rotation) for x in (q, k))
    places = g.Unsqueeze(positions, [1, 3])
    k, v = (_cached(g, past, new, places, g.vector(total)) for past, new in ((past_key, k), (past_value, v)))
    keys = _steps(g, k, 2)
    allowed = g.And(g.LessOrEqual(keys, places), g.Less(keys, g.Unsqueeze(lengths, [1, 2])))
    if local_window_size >= 0:
        allowed = g.And(allowed, g.Greater(keys, g.Sub(places, local_window_size)))
    mask = allowed if bias is None else g.Where(allowed, bias, -math.inf)
    op = Attention(scale=scale or None, softcap=softcap, plain_mask=is_float(mask.dtype))
    return join_heads(g, g.apply(op, q, k, v, mask)), k, v


def _cached(g: Builder, past: Value | None, new: Value, places: Value, total: Value) -> Value:
    if past is None:
        return new
    missing = g.Max(g.Sub(total, g.dim(past, 2)), 0)
    room = g.Expand(g.const(0, new.dtype), g.vector(g.Shape(new, end=2), missing, g.dim(new, 3)))
    return g.ScatterElements(g.Concat(past, room, axis=2), g.Expand(places, g.Shape(new)), new, axis=2)


@microsoft.translates("RotaryEmbedding")
def rotary_embedding(
    g: Builder,
    x: Value,
    positions: Value,
    cos: Value,
    sin: Value,
    *,
    interleaved: int = 0,
    is_packed_batching: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    scale: float = 1.0,
) -> Value:
    if is_packed_batching or scale != 1:
        raise Unsupported("it has a packed batch, or a scale")
    if positions.rank < 2:  # only the first position is given
        positions = g.Expand(g.Add(positions, _steps(g, x, -2)), g.vector(g.dim(x, 0), 1))
    heads = None if x.rank == 4 else num_heads or x.type.static_dim(2) // (2 * cos.type.static_dim(1))
    return g.RotaryEmbedding(
        x, cos, sin, positions, interleaved=interleaved, num_heads=heads, rotary_embedding_dim=rotary_embedding_dim
    )
