import operator
import random

import pytest

from mo.graph import dims
from mo.graph.dims import broadcast, ceil_div, differ, maximum, mentions, minimum, unknown
from mo.utils.error import ShapeError


def value_of(dim, sizes):
    """Works out an expression, or gives None where it was replaced by a new unknown."""
    if isinstance(dim, int):
        return dim
    total = 0
    for monomial, factor in dim.terms.items():
        for atom, power in monomial:
            operands = [value_of(operand, sizes) for operand in atom.operands]
            if None in operands or not (operands or atom.label):
                return None
            apply = {"floor": operator.floordiv, "min": min, "max": max}.get(atom.kind)
            factor *= (apply(*operands) if operands else sizes[atom.label]) ** power
        total += factor
    return total


@pytest.mark.parametrize("seed", range(200))
def test_expressions_and_their_bounds_agree_with_integers(seed):
    choose = random.Random(seed)
    sizes = {name: choose.randint(1, 40) for name in "abc"}
    pool = [(unknown(name, low=1), size) for name, size in sizes.items()] + [(n, n) for n in (-3, 1, 2, 3, 8)]
    operations = [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod, minimum, maximum]
    for _ in range(12):
        (a, a_value), (b, b_value), operation = choose.choice(pool), choose.choice(pool), choose.choice(operations)
        if b_value == 0:
            continue
        dim, want = operation(a, b), operation(a_value, b_value)
        assert dims.lowest(dim) <= want <= dims.highest(dim)
        assert value_of(dim, sizes) in (want, None)
        assert not (differ(a, b) and a_value == b_value)
        pool.append((dim, want))


def test_equal_sizes_are_proven_equal_in_any_spelling():
    a, b = unknown(low=1), unknown(low=1)
    assert (a * b * 12) // (a * 4) == 3 * b
    assert ((a + 1) * b) // (a + 1) == b
    assert ceil_div(ceil_div(a, 2), 2) == ceil_div(a, 4)
    assert broadcast((a,), (minimum(a, 512),)) == (a,)
    assert broadcast((a,), (b,), (a,)) == broadcast((b,), (a,))


def test_a_label_is_no_proof():
    a, b = unknown("n"), unknown("n")
    assert a != b
    assert not differ(a, b)
    assert mentions(a // 2 + 1, a)
    assert not mentions(a // 2 + 1, b)


def test_sizes_that_cannot_broadcast():
    with pytest.raises(ShapeError, match="2 and 3"):
        broadcast((2, 1), (3, 4))
