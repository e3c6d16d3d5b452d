"""Scaled dot-product attention."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, Shape, agree, differ, product, unknown_shape
from mo.graph.op import Cost, Op, padded
from mo.graph.operation import Value
from mo.graph.types import BOOL, FLOAT32, TensorType
from mo.opset.masks import may_hide_every_key
from mo.opset.shape import Transpose
from mo.utils.error import ShapeError


def shape_by_head(x: TensorType, heads: int | None) -> Shape:
    """`[batch, heads, steps, size]`, which an operand has already or gets by splitting its last axis."""
    if x.rank == 4:
        return x.shape
    if x.rank != 3 or not heads or heads < 0 or differ(x.shape[2] % heads, 0):
        raise ShapeError("an operand must have rank 4, or rank 3 and a number of heads that divides its last axis")
    return x.shape[0], heads, x.shape[1], x.shape[2] // heads


def _by_head(x: Array, heads: int | None) -> Array:
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads or 1, -1).swapaxes(1, 2)


def _joined(x: Array) -> Array:
    return x.swapaxes(1, 2).reshape(len(x), x.shape[2], -1)


def split_heads(g: Builder, x: Value, heads: int | None) -> Value:
    """`[batch, steps, heads * size]` as `[batch, heads, steps, size]`."""
    if x.rank == 4:
        return x
    size = shape_by_head(x.type, heads)[3]
    return g.Transpose(g.Reshape(x, [0, 0, heads, size if isinstance(size, int) else -1]), perm=(0, 2, 1, 3))


def join_heads(g: Builder, x: Value) -> Value:
    width = x.shape[1] * x.shape[3]
    return g.Reshape(g.Transpose(x, perm=(0, 2, 1, 3)), [0, 0, width if isinstance(width, int) else -1])


def _length(g: Builder, x: Value) -> Value:
    return g.Gather(g.Shape(x), 2)


class Prepared(NamedTuple):
    """Attention's operands by head, with a key and a value for each head of the query, and all masks as one addend.

    `blind` marks the queries that see no key, unless there can be none.
    """

    query: Value
    key: Value
    value: Value
    bias: Value | None
    blind: Value | None
    present_key: Value
    present_value: Value


class Attention(Op):
    """`softmax(query @ key.T * scale + mask) @ value` for each head. A query that may see no key gives 0.

    Operands: query, key, value, a mask to add or of the keys allowed, past keys, past values, and the number of valid
    keys of each sample. Keys beyond the end of the mask are hidden. Several heads of the query may share a key.
    Outputs: the result, all keys, all values, and the scores at the stage that `qk_matmul_output_mode` names.
    """

    is_causal: int = 0
    kv_num_heads: int | None = None
    left_window_size: int = -1
    # Not ONNX's. The source added the mask itself, so that its lowest finite value is a number like any other.
    plain_mask: bool = False
    q_num_heads: int | None = None
    qk_matmul_output_mode: int = 0
    right_window_size: int = -1
    scale: float | None = None
    softcap: float = 0.0
    # Not ONNX's. A query that may see no key gives NaN, as it does in a softmax.
    unguarded: bool = False
    # Any type asked for is met by computing in float32 at least.
    softmax_precision: int | None = None
    same_dtype = (0, 1, 4)
    reads_weights = True

    def infer(self, q: TensorType, k: TensorType, v: TensorType, *others: TensorType | None) -> tuple[TensorType, ...]:
        mask, past_key, past_value = padded(others, 3)
        batch, heads, steps, size = shape_by_head(q, self.q_num_heads)
        keys, values = shape_by_head(k, self.kv_num_heads), shape_by_head(v, self.kv_num_heads)
        agree(size, keys[3], "queries and keys differ in size")
        agree(heads % keys[1], 0, "the heads of the query cannot share the keys evenly")
        if (past_key is None) != (past_value is None) or self.qk_matmul_output_mode not in range(4):
            raise ShapeError("it needs both past keys and past values or neither, and an output mode from 0 to 3")
        total = agree(keys[2], values[2], "there is not one value per key") + (past_key.shape[2] if past_key else 0)
        for have, need in zip(mask.shape[-2::-1] if mask else (), (steps, heads, batch)):
            if differ(have, 1):
                agree(have, need, "the mask does not fit the scores")
        return (
            q.with_shape((batch, heads, steps, values[3]) if q.rank == 4 else (batch, steps, heads * values[3])),
            k.with_shape((*keys[:2], total, keys[3])),
            v.with_shape((*values[:2], total, values[3])),
            q.with_shape((batch, heads, steps, total)),
        )

    def infer_unranked(self, q: TensorType, k: TensorType, v: TensorType, *others: Any) -> tuple[TensorType, ...]:
        return q.with_shape(q.dims and unknown_shape(q.rank)), *(x.with_shape(unknown_shape(4)) for x in (k, v, q))

    def label_axes(self, q: TensorType, k: TensorType, v: TensorType, *others: TensorType | None) -> Axes | None:
        """The other forms are judged by their expansion."""
        if {q.rank, k.rank, v.rank} != {4} or any(others[1:]):
            return None
        head, row = None if differ(q.shape[1], k.shape[1]) else "head", "row" if self.reach == (-1, -1) else None
        queries, keys = ["batch", head, row, None], ["batch", head, None, None]
        masks = ([x if size != 1 else None for x, size in zip(queries[4 - m.rank :], m.shape)] for m in others if m)
        return Axes([queries, keys, keys, *masks], [queries, keys, keys, queries])

    def equal_dims(self, q: TensorType, k: TensorType, v: TensorType, *others: Any) -> list[tuple[Dim, Dim]]:
        return [(k.shape[-2], v.shape[-2])]

    def cost(self, *inputs: Any) -> Cost:
        _, keys, values, scores = self.infer(*inputs)
        softmax: Dim = 0 if scores.shape[3] == 0 else 3 * scores.size - product(scores.shape[:3])
        return Cost(macs=scores.size * (keys.shape[3] + values.shape[3]), flops=softmax)

    @property
    def reach(self) -> tuple[int, int]:
        """How many keys before and after its own position a query may see; negative for any number."""
        return self.left_window_size, 0 if self.is_causal else self.right_window_size

    def evaluate(self, q: Array, k: Array, v: Array, *others: Array | None) -> tuple[Array, ...]:
        mask, past_key, past_value, valid = padded(others, 4)
        query = _by_head(q, self.q_num_heads).astype(np.promote_types(q.dtype, FLOAT32))
        k, v = _by_head(k, self.kv_num_heads), _by_head(v, self.kv_num_heads)
        if past_key is not None and past_value is not None:
            k, v = np.concatenate([past_key, k], 2), np.concatenate([past_value, v], 2)
        keys, values = (x.astype(query.dtype).repeat(query.shape[1] // x.shape[1], 1) for x in (k, v))
        raw = query @ keys.mT * (query.shape[3] ** -0.5 if self.scale is None else self.scale)
        capped = self.softcap * np.tanh(raw / self.softcap) if self.softcap > 0 else raw
        bias = self._bias(query.shape[2], k.shape[2], mask, past_key, valid).astype(query.dtype)
        masked = capped + bias
        powers = np.exp(masked - masked.max(-1, keepdims=True))
        is_blind = (bias.max(-1, keepdims=True) == -np.inf) & (not self.unguarded)
        shares = np.where(is_blind, 0, powers / powers.sum(-1, keepdims=True))
        y = shares @ values
        return y if q.ndim == 4 else _joined(y), k, v, (raw, capped, masked, shares)[self.qk_matmul_output_mode]

    def _bias(self, steps: int, total: int, mask: Array | None, past: Array | None, valid: Array | None) -> Array:
        keys, (before, after) = np.arange(total), self.reach
        valid = None if valid is None else valid.reshape(-1, 1, 1, 1)
        first = past.shape[2] if past is not None else 0 if valid is None else valid - steps
        ahead = keys - (np.arange(steps)[:, None] + first)
        allowed = ((before < 0) | (-ahead <= before)) & ((after < 0) | (ahead <= after))
        bias = np.where(allowed if valid is None else allowed & (keys < valid), 0, -np.inf)
        if mask is None:
            return bias
        addend = np.where(mask, 0, -np.inf) if mask.dtype == BOOL else mask.astype(np.float64)
        missing = [(0, 0)] * (mask.ndim - 1) + [(0, total - mask.shape[-1])]
        return np.add(bias, np.pad(addend, missing, constant_values=-np.inf))

    def prepare(self, g: Builder, q: Value, k: Value, v: Value, *others: Value | None) -> Prepared:
        mask, past_key, past_value, valid = padded(others, 4)
        g = g.sharing()
        q = split_heads(g, q, self.q_num_heads)
        k, v = split_heads(g, k, self.kv_num_heads), split_heads(g, v, self.kv_num_heads)
        if past_key is not None:
            k, v = g.Concat(past_key, k, axis=2), g.Concat(past_value, v, axis=2)
        bias = mask and self._build_addend(g, mask, k, may_be_short=valid is not None)
        may_be_blind = valid is not None or self.left_window_size >= 0 or (bias and may_hide_every_key(bias))
        if (allowed := self._build_allowed(g, q, k, past_key, valid)) is not None:
            bias = g.Where(allowed, bias or g.const(0, q.dtype), -math.inf)
        blind = g.Not(g.ReduceMax(g.Greater(bias, -math.inf), [-1])) if may_be_blind and not self.unguarded else None
        return Prepared(q, _shared(g, k, q), _shared(g, g.cast(v, q.dtype), q), bias, blind, k, v)

    @staticmethod
    def _build_addend(g: Builder, mask: Value, k: Value, may_be_short: bool) -> Value:
        addend = g.Where(mask, g.const(0, k.dtype), -math.inf) if mask.dtype == BOOL else g.cast(mask, k.dtype)
        # Dynamic lengths are seldom proven equal, and only a cache kept outside is a reason for them to differ.
        if differ(mask.shape[-1], k.shape[2]) or (may_be_short and mask.shape[-1] != k.shape[2]):
            missing = g.Sub(g.dim(k, 2), g.dim(mask, -1))
            hidden = g.Expand(g.const(-math.inf, k.dtype), g.vector(g.Shape(mask, end=-1), missing))
            return g.Concat(addend, hidden, axis=-1)
        return addend

    def _build_allowed(self, g: Builder, q: Value, k: Value, past: Value | None, valid: Value | None) -> Value | None:
        before, after = self.reach
        if before < 0 and after < 0 and valid is None:
            return None
        keys, positions = g.Range(0, _length(g, k), 1), g.Unsqueeze(g.Range(0, _length(g, q), 1), [1])
        valid = valid and g.Reshape(g.cast(valid, keys.dtype), [-1, 1, 1, 1])
        if past is not None:
            positions = g.Add(positions, _length(g, past))
        elif valid is not None:
            positions = g.Add(positions, g.Sub(valid, _length(g, q)))
        conditions = [] if valid is None else [g.Less(keys, valid)]
        if before >= 0:
            conditions.append(g.GreaterOrEqual(keys, g.Sub(positions, before)))
        if after >= 0:
            conditions.append(g.LessOrEqual(keys, g.Add(positions, after) if after else positions))
        return reduce(g.And, conditions)

    def expand(self, g: Builder, q: Value, *others: Any) -> tuple[Value, ...]:
        query, key, value, bias, blind, *present = self.prepare(g, q, *others)
        scale = g.Pow(g.cast(g.dim(query, 3), FLOAT32), -0.5) if self.scale is None else g.const(self.scale)
        raw = g.MatMul(query if self.scale == 1 else g.Mul(query, g.cast(scale, q.dtype)), _transposed(g, key))
        capped = g.Mul(g.Tanh(g.Div(raw, self.softcap)), self.softcap) if self.softcap > 0 else raw
        masked = capped if bias is None else g.Add(capped, bias)
        widen = self.softmax_precision is not None and q.dtype.itemsize < 4
        shares = g.cast(g.Softmax(g.cast(masked, FLOAT32) if widen else masked), q.dtype)
        shares = shares if blind is None else g.Where(blind, 0, shares)
        y = g.MatMul(shares, value)
        scores = (raw, capped, masked, shares)[self.qk_matmul_output_mode]
        return y if q.rank == 4 else join_heads(g, y), *present, scores


def _transposed(g: Builder, key: Value) -> Value:
    """With its last two axes swapped. A key has usually just been transposed, and one step can do for both."""
    node, swap = key.producer, (0, 1, 3, 2)
    if not isinstance(node.op, Transpose):
        return g.Transpose(key, perm=swap)
    x, order = node.operands[0], node.op.order(4)
    return x if order == swap else g.Transpose(x, perm=[order[axis] for axis in swap])


def _shared(g: Builder, x: Value, q: Value) -> Value:
    """Keys or values, with each head repeated for the heads of the query that share it."""
    if x.shape[1] == q.shape[1]:
        return x
    repeated = g.Expand(g.Unsqueeze(x, [2]), g.vector(1, 1, g.Div(g.dim(q, 1), g.dim(x, 1)), 1, 1))
    return g.Reshape(repeated, g.vector(0, g.dim(q, 1), -1, g.dim(x, 3)))
