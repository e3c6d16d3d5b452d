"""Scaled dot-product attention."""

import re
from collections.abc import Sequence

from mo.opset import Attention, Div, Einsum, Expand, MatMul, Mul, Reshaping, Sub, Tile, Where, may_hide_every_key
from mo.plugin import Builder, Graph, Operation, Skip, Unsupported, Value, Var, p, rule
from mo.toolkit import (
    broadcast,
    fill_of,
    first_operand,
    holds_floats,
    is_enlarged,
    move_axis,
    number,
    reshaped,
    transposed,
)

from .attention_frames import Frame
from .attention_steps import Scores, Step, factor_of, is_computed, path_to_scores

# Adding any score to a number below this leaves it as it is.
_ABSORBING = -1e20
_FLOAT32_CODE = 1
_TRUST_ADVICE = "If input dims of the same name are always equal, --trust_dim_names gives a faster attention."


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
    axes = [*batch, *rows, *columns]
    if (len(batch), len(summed)) != (2, 1) or len({*left, *right}) != 5 or sorted(axes) != sorted(set(result)):
        return None
    if a.shape[left.index(summed[0])] != b.shape[right.index(summed[0])]:  # a size of 1 would broadcast
        return None
    a = transposed(g, a, [left.index(each) for each in (*batch, *rows, *summed)])
    b = transposed(g, b, [right.index(each) for each in (*batch, *summed, *columns)])
    return transposed(g, g.MatMul(a, b), [axes.index(each) for each in result])


@rule(MatMul)
def fuse_attention(g: Builder, node: Operation[MatMul]) -> Value | Skip | None:
    """softmax(q @ k.T * scale + mask) @ v"""
    shares, v = node.operands
    if not is_computed(v) or (path := path_to_scores(shares)) is None:
        is_mirrored = is_computed(shares) and path_to_scores(v) is not None
        return Skip("the values are the first factor of its last product") if is_mirrored else None
    scores, first = Scores(path), path[0].scores.producer
    if len(shares.uses) > 1:
        return Skip(f"'{shares.name}' has another consumer")
    (q, on_q), (keys, on_k) = map(_unscaled, first.operands)
    if min(q.rank, keys.rank, v.rank) < 2:
        return Skip("one of its operands is a vector")
    g.lineage = (first.lineage, *(step.node.lineage for step in path), g.lineage)
    frame = Frame(g, [first.output, *(step.node.output for step in path), node.output])
    k = move_axis(g, keys, -1, -2)
    q, k, v = _alike(g, frame.take(q, first.output), frame.take(k, first.output), frame.take(v, node.output))
    mask = None
    for step in scores.masking:
        q, mask = _masked(g, frame, step, q, mask)
    op = Attention(
        scale=scores.scale * on_q * on_k,
        softcap=scores.softcap,
        softmax_precision=_FLOAT32_CODE if scores.widens else None,
        plain_mask=mask is not None,
        unguarded=mask is not None and not scores.is_guarded and may_hide_every_key(mask),
    )
    return frame.give(g.apply(op, q, k, v, mask and _for_every_key(g, mask, v)), node.output)


def _unscaled(x: Value) -> tuple[Value, float]:
    node = x.producer
    for operand in node.operands if len(node.inputs) == 2 and len(x.uses) == 1 else ():
        if not operand.is_constant and operand.type.dims == x.shape and (factor := factor_of(Step(node, operand))):
            return operand, factor
    return x, 1.0


def _alike(g: Builder, q: Value, k: Value, v: Value) -> list[Value]:
    """The products broadcast over batch and heads, where Attention only lets the heads of the query share a key."""

    def enlarged(x: Value, *others: Value, axes: Sequence[int] = (0, 1)) -> Value:
        for other in others:
            grown = [axis for axis in axes if broadcast(x.shape[:2], other.shape[:2])[axis] != x.shape[axis]]
            x = g.Expand(x, g.vector(*(g.dim(other, i) if i in grown else 1 for i in range(4)))) if grown else x
        return x

    query, axes = enlarged(q, k, v), [0] if k.shape[1] == v.shape[1] == 1 else [0, 1]
    operands = [query, enlarged(k, query, axes=axes), enlarged(v, query, axes=axes)]
    if operands != [q, k, v] and _has_unproven_namesakes(g.graph):
        g.graph.context.journal.note(_TRUST_ADVICE)
    return operands


def _has_unproven_namesakes(graph: Graph) -> bool:
    named = {dim for x in graph.inputs for dim in x.type.dims or () if not isinstance(dim, int) and dim.label}
    return len({dim.label for dim in named}) < len(named)


def _masked(g: Builder, frame: Frame, step: Step, q: Value, mask: Value | None) -> tuple[Value, Value]:
    """The queries and the sum of the masks, after one more step."""
    op, stage, g = step.node.op, step.node.output, g.sharing()
    if mask is not None and isinstance(op, Mul | Div):
        return q, g.apply(op, mask, number(step.other))
    if is_enlarged(step.scores, stage):
        raise Unsupported("the mask enlarges the scores")
    if not isinstance(op, Where):
        addend = frame.take(g.Neg(step.other) if isinstance(op, Sub) else step.other, stage)
        return q, addend if mask is None else g.Add(mask, addend)
    condition, fill = frame.take(first_operand(step.node), stage), g.const(fill_of(step.other), q.dtype)
    keeps = step.node.operands[1] is step.scores
    if number(fill) > _ABSORBING:  # a query that sees no key takes the mean of the values, whatever its scores
        q = g.Where(g.ReduceMax(condition if keeps else g.Not(condition), [-1]), q, 0)
    earlier = mask or g.const(0, q.dtype)
    return q, g.Where(condition, earlier, fill) if keeps else g.Where(condition, fill, earlier)


def _for_every_key(g: Builder, mask: Value, v: Value) -> Value:
    """Attention would pad a mask of length 1, not broadcast it."""
    return mask if mask.shape[-1] == v.shape[2] else g.Expand(mask, g.dim(v, 2))


@rule(Attention)
def share_keys_between_heads(g: Builder, node: Operation[Attention]) -> Value | None:
    """Exporters repeat each head of the keys and values for its group of queries."""
    q, k, v = node.operands[:3]
    if q.rank != 4 or node.input(4) or any(y.uses for y in node.outputs[1:]):
        return None
    keys, values = _before_repeating(g, k), _before_repeating(g, v)
    if keys is None or values is None or keys.shape[1] != values.shape[1]:
        return None
    return g.apply(node.op, q, keys, values, *node.inputs[3:])


def _before_repeating(g: Builder, x: Value) -> Value | None:
    repeat = first_operand(x.producer).producer if isinstance(x.producer.op, Reshaping) else x.producer
    if not isinstance(repeat.op, Expand | Tile) or x.rank != 4:
        return None
    single, (batch, heads, *rest) = first_operand(repeat), x.shape
    shared = single.shape[1] if single.rank > 3 else 0
    if not isinstance(shared, int) or not isinstance(heads, int) or not shared:
        return None
    grouped = ((batch, shared, 1, *rest), (batch, shared, heads // shared, *rest))
    if (single.shape, repeat.output.shape) not in (grouped, ((batch, 1, *rest), x.shape)):
        return None
    return reshaped(g, single, (batch, shared, *rest))
