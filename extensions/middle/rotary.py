"""Rotary position embeddings, which turn each pair `(a, b)` into `(a * cos - b * sin, b * cos + a * sin)`."""

from itertools import accumulate

import numpy as np

from mo.opset import Concat, Elementwise, Expand, Gather, Reshaping, RotaryEmbedding, Slice, Split, Tile
from mo.plugin import Builder, Operation, Pattern, Skip, Value, Var, p, rule
from mo.toolkit import aligned, any_reshape, broadcast, first_operand, highest, holds_floats, walk, with_rank

from .slices import sole_cut
from .spellings import negated

_MOST_STEPS_BACK = 12
_MOST_ELEMENTS_READ = 1 << 24

_A, _B = (Var(name, lambda part: isinstance(part.producer.op, Slice | Split) and holds_floats(part)) for name in "ab")
_COS, _SIN = Var("cos"), Var("sin")


def _joined(first: Pattern, second: Pattern) -> Pattern:
    """One after the other, or in turns."""
    stacked = p.Concat(any_reshape(first, "first"), any_reshape(second, "second"), name="concat")
    return p.Concat(first, second, name="concat") | any_reshape(stacked, "flat")


@rule(Var("x") * _COS + _joined(negated(_B), _A) * _SIN)
def fuse_rotation_of_whole(
    g: Builder, x: Value, a: Value, b: Value, cos: Value, sin: Value, concat: Operation[Concat], flat: Operation | None
) -> Value | Skip | None:
    """x * cos + concat(-b, a) * sin"""
    if _whole(a, b, concat, flat) is not x or (flat or concat).output.shape != x.shape:
        return None
    return _rotated(g, RotaryEmbedding(interleaved=int(flat is not None), per_element=True), x, cos, sin)


@rule(_joined(_A * _COS - _B * _SIN, _B * _COS + _A * _SIN))
def fuse_rotation_of_parts(
    g: Builder, a: Value, b: Value, cos: Value, sin: Value, concat: Operation[Concat], flat: Operation | None
) -> Value | Skip | None:
    """concat(a * cos - b * sin, b * cos + a * sin)"""
    if (x := _whole(a, b, concat, flat)) is None or (flat and flat.output.shape != x.shape):
        return None
    return _rotated(g, RotaryEmbedding(interleaved=int(flat is not None)), x, cos, sin)


def _whole(a: Value, b: Value, concat: Operation[Concat], flat: Operation | None) -> Value | None:
    """The tensor whose last axis the two parts share out, in the way in which they are joined again."""
    x = first_operand(a.producer)
    if first_operand(b.producer) is not x or not _acts_on_last_axis(concat, Concat):
        return None
    size = x.shape[-1]
    if not isinstance(size, int) or size % 2 or (flat and any(part.shape != (*a.shape, 1) for part in concat.operands)):
        return None
    wanted = (range(0, size, 2), range(1, size, 2)) if flat else (range(size // 2), range(size // 2, size))
    return x if (_span(a), _span(b)) == wanted else None


def _span(part: Value) -> range | None:
    node, last = part.producer, part.rank - 1
    if isinstance(node.op, Slice):
        cut = sole_cut(node)
        return cut[1] if cut and cut[0] == last else None
    ends = [*accumulate((each.type.static_dim(last) for each in node.outputs), initial=0)]
    return range(*ends[part.index : part.index + 2]) if _acts_on_last_axis(node, Split) else None


def _rotated(g: Builder, op: RotaryEmbedding, x: Value, cos: Value, sin: Value) -> Value | Skip:
    size = x.type.static_dim(-1)
    if x.rank != 4 or max(cos.rank, sin.rank) > 4:
        return Skip("its operand does not have four axes")
    shape = aligned(cos.shape, 4)
    head_axis = next((axis for axis in (1, 2) if shape[axis] == 1), None)
    if head_axis is None or cos.shape != sin.shape or shape[3] != (size if op.per_element else size // 2):
        return Skip("its cosines and sines are not one table for all heads")
    if broadcast(x.shape[:3], shape[:3]) != x.shape[:3]:
        x = g.Expand(x, g.vector(g.Shape(cos, end=-1), 1))
    cos, sin = (_as_table(g.sharing(), table, head_axis) for table in (cos, sin))
    if head_axis == 1:
        return g.apply(op, x, cos, sin)
    heads = x.type.static_dim(2)
    y = g.apply(op.replace(num_heads=heads), g.Reshape(x, [0, 0, heads * size]), cos, sin)
    return g.Reshape(y, [0, 0, heads, size])


def _as_table(g: Builder, table: Value, head_axis: int) -> Value:
    return g.Squeeze(with_rank(g, table, 4), [head_axis])


@rule(RotaryEmbedding)
def keep_one_angle_per_pair(g: Builder, node: Operation[RotaryEmbedding]) -> Value | None:
    """That is the form which ONNX and ncnn have."""
    op, (x, *tables) = node.op, node.operands
    if not op.per_element or not all(_is_doubled(table, bool(op.interleaved)) for table in tables):
        return None
    size = tables[0].type.static_dim(2)
    end, step = (size, 2) if op.interleaved else (size // 2, 1)
    return g.apply(op.replace(per_element=False), x, *(g.sharing().Slice(t, [0], [end], [2], [step]) for t in tables))


def _is_doubled(table: Value, interleaved: bool) -> bool:
    """Whether both elements of each pair are proven equal."""
    *_, x = walk([table], _same_columns, _MOST_STEPS_BACK)
    node = x.producer
    if x.is_constant:
        if highest(x.type.size) > _MOST_ELEMENTS_READ:
            return False
        return np.array_equal(*((x.array[..., ::2], x.array[..., 1::2]) if interleaved else np.split(x.array, 2, -1)))
    if not interleaved:
        return _is_concat_of_twins(node)
    if _acts_on_last_axis(node, Gather):
        return node.operands[1].rank == 1 and _is_doubled(node.operands[1], interleaved)
    pairs = first_operand(node).producer if isinstance(node.op, Reshaping) else node
    repeats = isinstance(pairs.op, Expand | Tile) and first_operand(pairs).shape[-1:] == (1,)
    return pairs is not node and pairs.output.shape[-1] == 2 and (repeats or _is_concat_of_twins(pairs))


def _is_concat_of_twins(node: Operation) -> bool:
    return _acts_on_last_axis(node, Concat) and len(node.inputs) == 2 and node.inputs[0] is node.inputs[1]


def _same_columns(y: Value) -> list[Value]:
    """The tensor from which `y` is computed column by column, in the same way for each."""
    node = y.producer
    if isinstance(node.op, Elementwise):
        varying = [x for x in node.operands if x.shape[-1:] not in ((), (1,))]
        return varying if len(varying) == 1 else []
    if not isinstance(node.op, Reshaping | Expand | Slice | Gather) or first_operand(node).shape[-1:] != y.shape[-1:]:
        return []
    x = first_operand(node)
    if isinstance(node.op, Slice):
        return [x] if node.input(4) is None or set(node.operands[-1].ints) == {1} else []
    return [] if _acts_on_last_axis(node, Gather) else [x]


def _acts_on_last_axis(node: Operation, op: type[Concat | Gather | Split]) -> bool:
    return isinstance(node.op, op) and node.op.axis in (-1, first_operand(node).rank - 1)
