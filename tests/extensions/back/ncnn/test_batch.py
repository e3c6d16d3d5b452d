"""Samples stay apart wherever the batch moves, and what mixes them is refused."""

import contextlib

import numpy as np
import pytest

import mo
from mo import testing
from tests.support.arrays import noise
from tests.support.ncnn_runtime import assert_runs, check, sample_inputs

BATCHES = [1, 2, 4, "n"]


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("length", [4, None])
def test_attention_with_time_first_and_heads_merged_into_the_batch(batch, length):
    def function(g, x):
        steps = g.Transpose(x, perm=[1, 0, 2])
        flat = g.Gemm(g.Reshape(steps, [-1, 8]), noise(8, 8), noise(8))
        heads = g.Transpose(g.Reshape(flat, g.vector(g.dim(x, 1), g.Mul(g.dim(x, 0), 2), 4)), perm=[1, 0, 2])
        mixed = g.MatMul(g.Softmax(g.MatMul(heads, g.Transpose(heads, perm=[0, 2, 1]))), heads)
        return g.Transpose(g.Reshape(g.Transpose(mixed, perm=[1, 0, 2]), g.Shape(steps)), perm=[1, 0, 2])

    check(function, x=[batch, length, 8])


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("width", [4, 2000])
def test_a_token_that_is_copied_for_each_sample(batch, width):
    def function(g, x):
        token = noise(1, 1, width)
        copies = g.Expand(token, g.vector(g.dim(x, 0), 1, 1)), g.Tile(token, g.vector(g.dim(x, 0), 1, 1))
        return g.Concat(*copies, g.ConstantOfShape(g.Shape(x)), x, axis=1)

    check(function, x=[batch, 3, width])


@pytest.mark.parametrize("batch", BATCHES)
def test_sizes_that_name_the_batch(batch):
    def function(g, x):
        whole = g.Slice(x, [0, 1], g.vector(g.dim(x, 0), 3))
        resized = g.Resize(x, None, None, g.vector(g.dim(x, 0), 3, 8, 8), mode="linear")
        return whole, resized, g.Expand(g.ReduceMax(x, [1]), g.Shape(x))

    check(function, x=[batch, 3, 4, 4])


def test_squeeze_without_axes_keeps_the_batch():
    check(lambda g, x: g.Softmax(g.Squeeze(x), axis=1), x=[2, 1, 5, 3, 1])


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("length", [4, None])
def test_a_mask_that_is_indexed_by_counting(batch, length):
    def function(g, x):
        rows, columns = (g.Range(0, g.Squeeze(g.dim(x, axis)), 1) for axis in (0, 1))
        rows, columns = g.Unsqueeze(rows, [1, 2]), g.Unsqueeze(columns, [0, 1])
        flat = g.Add(g.Mul(rows, g.dim(x, 1)), columns)
        pairs = g.Concat(*(g.Unsqueeze(g.Expand(each, g.Shape(flat)), [3]) for each in (rows, columns)), axis=3)
        return g.Gather(g.Reshape(x, [-1]), flat), g.GatherND(x, pairs)

    check(function, x=[batch, length])


MIXING = {
    "softmax": lambda g, x: g.Softmax(x, axis=0),
    "mean": lambda g, x: g.Sub(x, g.ReduceMean(x, [0])),
    "norm": lambda g, x: g.LayerNormalization(x, 1, axis=0),
    "running sum": lambda g, x: g.CumSum(x, 0),
    "pairs": lambda g, x: g.MatMul(x, g.Transpose(x)),
    "outer sum": lambda g, x: g.Add(g.ReduceSum(x, [1]), g.ReduceSum(x, [1], keepdims=0)),
    "reversal": lambda g, x: g.Slice(x, [-1], [-(2**62)], [0], [-1]),
    "shift": lambda g, x: g.Pad(x, [1, 0, -1, 0]),
    "reordering": lambda g, x: g.Gather(x, [1, 0, 3, 2]),
    "first sample": lambda g, x: g.Add(x, g.Slice(x, [0], [1])),
    "stacking": lambda g, x: g.Reshape(g.Concat(x, x, axis=0), [-1, 8]),
    "tiling": lambda g, x: g.Reshape(g.Tile(x, [2, 1]), [-1, 8]),
    "scrambling": lambda g, x: g.Reshape(g.Transpose(x), g.Shape(x)),
    "halving": lambda g, x: g.Reshape(g.Softmax(g.Reshape(x, [2, -1])), [-1, 4]),
    "merged two ways": lambda g, x: g.Reshape(g.Add(g.Reshape(x, [-1]), g.Reshape(g.Transpose(x), [-1])), [-1, 4]),
    "constant per sample": lambda g, x: g.Add(x, noise(4, 1)),
    "sample numbers": lambda g, x: g.Add(x, g.Unsqueeze(g.cast(g.Range(0, g.Squeeze(g.dim(x, 0)), 1), x.dtype), [1])),
    "lookup": lambda g, x: g.Gather(x, g.ArgMax(x, axis=1, keepdims=0)),
    "contraction": lambda g, x: g.MatMul(noise(4, 4), x),
}


@pytest.mark.parametrize("batch", [4, "n"])
@pytest.mark.parametrize("case", MIXING)
def test_mixing_is_refused(case, batch):
    with pytest.raises(mo.Error, match=r"Node '.*runs each sample alone|does not have the batch as its axis 0"):
        check(MIXING[case], x=[batch, 4])


@pytest.mark.parametrize(
    "function",
    [
        lambda g, x: g.Div(x, g.cast(g.dim(x, 0), x.dtype)),
        lambda g, x: g.Tile(x, g.vector(1, g.dim(x, 0))),
        lambda g, x: g.Slice(x, [0], g.dim(x, 0), [1]),
        lambda g, x: g.Add(x, g.Slice(noise(9), g.dim(x, 0), g.Add(g.dim(x, 0), 1))),
    ],
)
def test_the_size_of_a_dynamic_batch_is_no_number(function):
    check(function, x=[2, 4])
    with pytest.raises(mo.Error, match="runs each sample alone"):
        check(function, x=["n", 4])


def test_a_static_batch_size_stays_the_number_that_it_was():
    check(lambda g, x: g.Div(x, g.cast(g.ReduceProd(g.Shape(x)), x.dtype)), x=[3, None])


def test_a_lone_sample_may_use_axis_0_as_it_likes():
    for case in ("softmax", "mean", "norm", "running sum", "pairs", "reversal", "stacking", "tiling", "halving"):
        check(MIXING[case], x=[1, 4])


def test_a_refusal_names_the_node():
    graph = testing.build(lambda g, x: g.Relu(g.Softmax(x, axis=0)), x=[2, 4])
    graph.operations["Softmax"].lineage = "model/across"
    with pytest.raises(mo.Error, match=r"'model/across' \(Softmax\).*across the batch axis.*--batch 1"):
        assert_runs(graph)


@pytest.mark.parametrize("batch", [1, 2, "n"])
def test_an_output_needs_the_batch_first(batch):
    with pytest.raises(mo.Error, match=r"'y0'.*axis 0"):
        check(lambda g, x: g.Transpose(x), x=[batch, 3])


@pytest.mark.parametrize("other", [[1, 4], ["m", 4], [4]])
def test_inputs_need_one_batch(other):
    with pytest.raises(mo.Error, match="differ on axis 0"):
        check(lambda g, x, y: g.Add(x, y), x=[2, 4], y=other)


def random_step(g, random, pool):
    x, other = (pool[index] for index in (-1, random.integers(len(pool))))
    axis = int(random.integers(x.rank))
    factors = [-1, *random.choice([1, 2, 2, 3, 4], random.integers(0, 4)).tolist()]
    steps = [
        lambda: g.Transpose(x, perm=random.permutation(x.rank).tolist()),
        lambda: g.Reshape(x, random.permutation(factors)),
        lambda: g.Reshape(x, g.Shape(other)),
        lambda: g.Unsqueeze(x, [axis]),
        lambda: g.Softmax(x, axis=axis),
        lambda: g.CumSum(x, axis),
        lambda: g.Sub(x, g.ReduceMax(x, [axis])),
        lambda: g.Add(x, other),
        lambda: g.Mul(x, noise(x.type.static_dim(axis), *[1] * (x.rank - axis - 1))),
        lambda: g.Concat(x, g.Neg(x), axis=axis),
        lambda: g.Slice(x, [-1], [-99], [axis], [-1]),
        lambda: g.MatMul(x, noise(x.type.static_dim(-1), 2)),
    ]
    return steps[random.integers(len(steps))]()


def test_random_graphs_are_right_or_refused():
    converted = 0
    for seed in range(150):
        random = np.random.default_rng(seed)

        def function(g, x, random=random):
            pool = [x]
            while len(pool) < 5:
                with contextlib.suppress(mo.Error):
                    pool.append(random_step(g, random, pool))
            return g.Reshape(g.Transpose(pool[-1]) if random.random() < 0.3 else pool[-1], g.vector(g.dim(x, 0), -1))

        try:
            graph = testing.build(function, x=[[1, 2, 4, "n"][seed % 4], 2, 3, 4])
            testing.evaluate(graph, *sample_inputs(graph))
        except mo.Error:  # its sizes do not fit
            continue
        try:
            assert_runs(graph)
        except mo.Error as error:
            assert seed % 4, f"a lone sample is never refused: {error}"
            assert "sample" in str(error) or "axis 0" in str(error)
        else:
            converted += 1
    assert converted > 50
