import numpy as np
import pytest

from mo import testing
from tests.support.arrays import noise
from tests.support.ncnn_runtime import assert_runs
from tests.support.optimising import ops_left, optimised


def counted(g, x, axis, shape, start=0):
    return g.Reshape(g.Range(start, g.Gather(g.Shape(x), axis), 1), shape)


def by_columns(g, x, start=0):
    """x[arange(batch)[:, None, None], arange(start, length)]"""
    rows, columns = counted(g, x, 0, [-1, 1, 1, 1]), counted(g, x, 1, [1, 1, -1, 1], start)
    whole = g.Shape(g.Add(rows, columns))
    return g.GatherND(x, g.Concat(g.Expand(rows, whole), g.Expand(columns, whole), axis=3))


def flattened(g, x):
    rows = g.Mul(counted(g, x, 0, [-1, 1, 1]), g.dim(x, 1))
    return g.Gather(g.Reshape(x, [-1]), g.Add(rows, counted(g, x, 1, [1, 1, -1])))


@pytest.mark.parametrize("model", [by_columns, flattened])
@pytest.mark.parametrize("shape", [["batch", "length"], [3, 5]])
def test_gather_that_only_counts_is_a_reshape(model, shape):
    graph = optimised(model, noise(3, 5), x=shape)
    assert {"GatherND", "Range"}.isdisjoint(testing.op_types(graph))
    assert_runs(graph, [noise(3, 5)])


def test_count_that_starts_later_stays():
    assert "GatherND" in ops_left(lambda g, x: by_columns(g, x, start=1), noise(3, 5), x=["batch", "length"])


def test_count_in_another_order_stays():
    assert "Gather" in ops_left(lambda g, x: g.Gather(x, np.arange(6).reshape(2, 3).T), x=[6])
