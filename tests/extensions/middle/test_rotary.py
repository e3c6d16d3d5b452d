import numpy as np
import pytest

from tests.support.arrays import noise
from tests.support.decoders import SIZE, angles, rotated
from tests.support.optimising import only, ops_left, optimised, reasons

HEADS = ["batch", 2, 5, SIZE]
POSITIONS = np.arange(5)[None]


@pytest.mark.parametrize("interleaved", [False, True])
def test_tables_that_are_doubled_keep_one_angle_per_pair(interleaved):
    graph = optimised(lambda g, x: rotated(g, x, *angles(g, g.const(POSITIONS), interleaved), interleaved), x=HEADS)
    op = only(graph, "RotaryEmbedding").op
    assert (op.interleaved, op.per_element) == (interleaved, False)


@pytest.mark.parametrize("interleaved", [False, True])
def test_other_tables_keep_an_angle_per_element(interleaved):
    graph = optimised(lambda g, x: rotated(g, x, noise(5, SIZE), noise(5, SIZE, seed=1), interleaved), x=HEADS)
    assert only(graph, "RotaryEmbedding").op.per_element


def test_steps_before_heads():
    tables = noise(2, 5, 1, SIZE)
    assert "RotaryEmbedding" in ops_left(lambda g, x: rotated(g, x, *tables), x=["batch", 5, 2, SIZE])


@pytest.mark.parametrize(("sign", "fuses"), [("Sub", True), ("Add", False)])
def test_halves_that_are_rotated_apart(sign, fuses):
    def model(g, x):
        (a, b), (cos, sin) = g.Split(x, axis=3, num_outputs=2), map(g.const, noise(2, 5, SIZE // 2))
        return g.Concat(getattr(g, sign)(g.Mul(a, cos), g.Mul(b, sin)), g.Add(g.Mul(b, cos), g.Mul(a, sin)), axis=3)

    assert ("RotaryEmbedding" in ops_left(model, x=HEADS)) == fuses


@pytest.mark.parametrize("cuts", [[(0, 4), (4, 16)], [(8, 16), (0, 8)], [(0, 8), (0, 8)]])
def test_parts_that_are_not_the_two_halves(cuts):
    def model(g, x):
        a, b = (g.Slice(x, [start], [end], [3]) for start, end in cuts)
        return g.Add(g.Mul(x, noise(5, SIZE)), g.Mul(g.Concat(g.Neg(b), a, axis=3), noise(5, SIZE, seed=1)))

    assert "RotaryEmbedding" not in ops_left(model, x=HEADS)


def test_table_for_each_head_has_its_reason():
    graph = optimised(lambda g, x: rotated(g, x, *noise(2, 2, 5, SIZE)), x=HEADS)
    assert "not one table for all heads" in reasons(graph)
