"""Scaled dot-product attention."""

import re

from mo.opset import Attention, Div, Einsum, Softmax, may_hide_every_key
from mo.plugin import Builder, Const, Operation, Pattern, Skip, Value, Var, p, rule
from mo.toolkit import differ, holds_floats, is_scalar, number, transposed


@rule(p.Einsum(Var("a", holds_floats), Var("b"), name="node"))
def multiply_by_head(g: Builder, a: Value, b: Value, node: Operation[Einsum]) -> Value | None:
    """Keras writes both products of attention as sums over subscripts, such as `btnh,bsnh->bnts`."""
    if not (found := re.fullmatch(r"([a-zA-Z]{4}),([a-zA-Z]{4})->([a-zA-Z]{4})", node.op.equation)):
        return None
    left, right, result = found.groups()
    if result[-1] not in right:
        a, b, left, right = b, a, right, left
    both = [letter for letter in left if letter in right]
    batch, summed = [each for each in both if each in result], [each for each in both if each not in result]
    rows, columns = ([each for each in term if each not in both] for term in (left, right))
    product = [*batch, *rows, *columns]
    if (len(batch), len(summed)) != (2, 1) or len({*left, *right}) != 5 or sorted(product) != sorted(set(result)):
        return None
    if a.shape[left.index(summed[0])] != b.shape[right.index(summed[0])]:  # a size of 1 would broadcast
        return None
    a = transposed(g, a, [left.index(each) for each in (*batch, *rows, *summed)])
    b = transposed(g, b, [right.index(each) for each in (*batch, *summed, *columns)])
    return transposed(g, g.MatMul(a, b), [product.index(each) for each in result])


_POSITIVE = Const(where=lambda value: is_scalar(value) and number(value) > 0)


def _scaled(x: Pattern, name: str) -> Pattern:
    return p.Mul(x, _POSITIVE, name=name) | p.Div(x, _POSITIVE, name=name) | x


_PRODUCT = p.MatMul(_scaled(Var("q", holds_floats), "on_q"), _scaled(p.Transpose(Var(), name="keys"), "on_k"))
_SCORES = _scaled(_PRODUCT, "on_scores")
_SHARES = p.Softmax(_SCORES | _SCORES + Var("mask"), name="softmax")


@rule(p.MatMul(_SHARES | p.Where(p.IsNaN(_SHARES), 0, _SHARES, name="guard"), Var("v")))
def fuse_attention(
    g: Builder,
    q: Value,
    keys: Operation,
    v: Value,
    mask: Value | None,
    softmax: Operation[Softmax],
    guard: Operation | None,
    on_q: Operation | None,
    on_k: Operation | None,
    on_scores: Operation | None,
) -> Value | Skip:
    """softmax(q @ k.T * scale + mask) @ v"""
    k = keys.output
    if {q.rank, k.rank, v.rank, softmax.output.rank} != {4} or softmax.op.axis not in (-1, 3):
        return Skip("its operands are not [batch, heads, steps, size]")
    if not q.shape[:2] == k.shape[:2] == v.shape[:2]:
        return Skip("queries, keys and values are not proven to have the same batch and heads")
    if mask is not None:
        scores = (*q.shape[:3], k.shape[3])
        if not mask.rank or any(need == 1 and have != 1 for have, need in zip(mask.shape[::-1], scores[::-1])):
            return Skip("the mask is a scalar, or enlarges the scores")
        if differ(mask.shape[-1], scores[3]):
            return Skip("the mask does not have one entry per key")
        if guard is None and may_hide_every_key(mask):
            return Skip("a query that the mask lets see no key gives NaN here, but 0 in Attention")
        if mask.shape[-1] != scores[3]:  # Attention would pad a mask of length 1, not broadcast it
            mask = g.Expand(mask, g.dim(v, 2))
    scale = 1.0
    for node in filter(None, (on_q, on_k, on_scores)):
        factor = number(next(operand for operand in reversed(node.operands) if is_scalar(operand)))
        scale *= 1 / factor if isinstance(node.op, Div) else factor
    return g.apply(Attention(scale=scale, plain_mask=mask is not None), q, g.Transpose(k, perm=(0, 1, 3, 2)), v, mask)
