"""What inference claims about dynamic sizes holds at run time, and it claims what models need."""

import numpy as np
import pytest

from mo.graph.dims import highest, lowest
from mo.graph.interpreter import interpret
from mo.testing import build, tensor
from mo.utils.error import ShapeError
from tests.support.draws import seeded


def assert_claims_hold(graph, *inputs):
    """Each dim and symbolic element lies within its bounds, and those said to be equal are."""
    actual = {}

    def check(value, array):
        claims = list(zip(value.shape, array.shape, strict=True))
        if (elements := value.type.known_elements) is not None:
            claims += zip(elements.flat, array.ravel().tolist(), strict=True)
        for dim, size in claims:
            assert lowest(dim) <= size <= highest(dim), value
            assert actual.setdefault(dim, size) == size, value

    for value, array in zip(graph.inputs, inputs):
        check(value, array)
    interpret(graph, inputs, check)


def random_size(g, draw, x, depth=2):
    """Arithmetic on the sizes of `x`, as a vector of one element."""
    if not depth or not draw.integer(0, 3):
        return g.dim(x, draw.axis(x.rank)) if draw.integer(0, 2) else g.const([draw.integer(-4, 4)])
    a, b = (random_size(g, draw, x, depth - 1) for _ in range(2))
    divisor = g.Mul(g.Add(g.Abs(b), 1), draw.one_of(1, 1, -1))
    return draw.one_of(
        lambda: draw.one_of(g.Add, g.Sub, g.Mul, g.Min, g.Max)(a, b),
        lambda: g.Div(a, divisor),
        lambda: g.Mod(a, divisor, fmod=draw.flag()),
        lambda: g.Neg(g.cast(g.cast(a, np.int32), np.int64)),
        lambda: g.Where(draw.one_of(g.Equal, g.Less, g.LessOrEqual, g.Greater, g.GreaterOrEqual)(a, b), a, divisor),
        lambda: g.cast(g.Less(a, b), np.int64),
        lambda: g.ReduceSum(g.CumSum(g.vector(a, b), 0, reverse=draw.flag())),
        lambda: g.GatherND(g.ScatterND(g.vector(a, 3), [[draw.flag()]], b), [[draw.flag()]]),
    )()


def random_step(g, draw, x):
    a, b, axis = random_size(g, draw, x), random_size(g, draw, x), draw.axis(x.rank)
    count = g.Min(g.Abs(a), 4)
    return draw.one_of(
        lambda: g.Slice(x, a, b, [axis], [draw.one_of(1, 2, -1, -3)]),
        lambda: g.Slice(x, a, [draw.one_of(2**31 - 1, -(2**63))], [axis], [draw.one_of(1, 2, -1)]),
        lambda: g.Pad(x, g.vector(count, draw.integer(0, 2)), None, [axis]),
        lambda: g.Concat(x, x, axis=axis),
        lambda: g.Tile(x, g.vector(count, *[1] * (x.rank - 1))),
        lambda: g.Expand(g.ReduceSum(x, [-1]), count),
        lambda: g.Reshape(x, g.Gather(g.Shape(x), draw.random.permutation(x.rank)), allowzero=1),
        lambda: g.Flatten(x, axis=axis),
        lambda: g.Range(*(g.Squeeze(bound, [0]) for bound in (a, b)), draw.one_of(1, 2, -1, -3)),
        lambda: g.ConstantOfShape(g.vector(count, g.dim(x, axis))),
    )()


@seeded(60)
def test_claims_about_dynamic_sizes_hold(draw):
    def steps(g, x):
        return [x := random_step(g, draw, x) for _ in range(4)]

    graph = build(steps, x=["a", 3, "b"])
    for _ in range(6):
        assert_claims_hold(graph, np.zeros((draw.integer(1, 7), 3, draw.integer(1, 7)), np.float32))


def shapes(function, shape):
    graph = build(function, x=shape)
    return graph.inputs[0].shape, graph.outputs[0].shape


def test_slice_to_the_largest_int32_keeps_dynamic_sizes():
    (batch, _, _), result = shapes(lambda g, x: g.Slice(x, [0, 0, 0], [2**31 - 1, 1, 2**31 - 1]), ["n", "t", 768])
    assert result == (batch, 1, 768)


def test_reshape_follows_shape_arithmetic():
    (batch, steps, _), result = shapes(
        lambda g, x: g.Reshape(x, g.vector(g.Mul(g.dim(x, 0), 12), g.dim(x, 1), -1)), ["n", "t", 768]
    )
    assert result == (12 * batch, steps, 64)


def test_reshape_finds_its_one_unknown_size():
    graph = build(lambda g, x, rows: g.Reshape(x, g.vector(rows, 4)), x=[2, 3, 4], rows=tensor([], np.int64))
    assert graph.outputs[0].shape == (6, 4)


def test_expand_sees_through_the_test_for_minus_one():
    def expand(g, x, count):
        wanted = g.vector(g.dim(x, 0), -1, count)
        return g.Expand(x, g.Where(g.Equal(wanted, -1), 1, wanted))

    graph = build(expand, x=["n", 5, 1], count=tensor([], np.int64))
    assert graph.outputs[0].shape[:2] == graph.inputs[0].shape[:2]


def test_range_has_the_length_of_the_axis():
    (steps,), result = shapes(lambda g, x: g.Range(0, g.Gather(g.Shape(x), 0), 1), ["t"])
    assert result == (steps,)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda g, x: g.Reshape(x, [5, -1]), "cannot be reshaped"),
        (lambda g, x: g.Reshape(x, [-1, -1]), "no valid target"),
        (lambda g, x: g.Squeeze(x, [0]), "cannot be squeezed"),
        (lambda g, x: g.Gather(x, [2]), "out of range"),
        (lambda g, x: g.GatherND(x, [[0, 0, 0]]), "more than the data has axes"),
        (lambda g, x: g.ScatterND(x, [[0]], x), r"should be float32\[1,3\]"),
        (lambda g, x: g.TopK(x, [4]), "only 3 entries"),
        (lambda g, x: g.Split(x, [1, 3], axis=1), "do not add up"),
        (lambda g, x: g.Einsum(x, x, equation="ij,jk"), "do not broadcast"),
        (lambda g, x: g.Einsum(x, equation="ij->k"), "does not fit"),
        (lambda g, x: g.Det(x), "not square"),
    ],
)
def test_contradictions_are_named(function, cause):
    with pytest.raises(ShapeError, match=cause):
        build(function, x=[2, 3])


def test_padding_that_is_cropped_away_is_never_made():
    graph = build(lambda g, x: g.Pad(g.const([1.0, 2.0]), [10**15, -(10**15)], 7), x=[1])
    assert graph.outputs[0].array.tolist() == [7, 7]
