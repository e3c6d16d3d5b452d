import numpy as np
import pytest

from tests.support.draws import NUMBERS, SIGNED, seeded
from tests.support.onnx_models import Weight, check_op

REDUCTIONS = ["none", "add", "mul", "max", "min"]


@seeded(8)
def test_gather(draw):
    x = draw.any_array(1)
    size = x.shape[axis := draw.axis(x.ndim)]
    draw.check(
        "Gather", x, draw.operand(draw.integers(-size, size - 1, draw.shape(0, 2), draw.one_of(*SIGNED))), axis=axis
    )


@seeded(8)
def test_gather_elements(draw):
    x = draw.any_array(1)
    size = x.shape[axis := draw.axis(x.ndim)]
    shape = [draw.one_of(dim, dim, draw.integer(1, dim)) for dim in x.shape]
    shape[axis] = draw.integer(1, 6)
    draw.check("GatherElements", x, draw.operand(draw.integers(-size, size - 1, shape)), axis=axis)


@seeded(8)
def test_gather_nd(draw):
    x = draw.any_array(1)
    batch = draw.integer(0, x.ndim - 1)
    sizes = np.array(x.shape[batch : draw.integer(batch + 1, x.ndim)])
    indices = draw.integers(-sizes, sizes - 1, (*x.shape[:batch], *draw.shape(0, 2), len(sizes)))
    draw.check("GatherND", x, draw.operand(indices), batch_dims=batch)


@seeded(3)
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_scatter_elements(draw, reduction):
    x = draw.any_array(1, NUMBERS)
    size = x.shape[axis := draw.axis(x.ndim)]
    shape = [draw.integer(1, dim) for dim in x.shape]
    indices = draw.integers(0, size - 1, shape)
    if reduction == "none":  # no place may be written twice
        indices = indices.argsort(axis)
    indices -= size * draw.integers(0, 1, shape)
    draw.check("ScatterElements", x, draw.operand(indices), draw.array(shape, x.dtype), axis=axis, reduction=reduction)


@seeded(3)
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_scatter_nd(draw, reduction):
    x = draw.any_array(1, NUMBERS)
    sizes = np.array(x.shape[: draw.integer(1, x.ndim)])
    indices = draw.integers(0, sizes - 1, (draw.integer(1, 5), len(sizes)))
    indices = np.unique(indices, axis=0) if reduction == "none" else indices
    indices -= sizes * draw.integers(0, 1, indices.shape)
    updates = draw.array((len(indices), *x.shape[len(sizes) :]), x.dtype)
    draw.check("ScatterND", x, draw.operand(indices), updates, reduction=reduction)


def test_scatter_by_its_old_name():
    check_op("Scatter", np.zeros((2, 3), np.float32), Weight([[2], [0]]), np.ones((2, 1), np.float32), axis=1, opset=9)


@seeded(6)
def test_one_hot(draw):
    indices, depth = draw.array(draw.shape(1, 3), np.int64, -6, 6), draw.operand(draw.integer(1, 5))
    values = draw.operand(draw.array(2, draw.one_of(np.float32, np.int64)))
    draw.check("OneHot", indices, depth, values, axis=draw.axis(indices.ndim + 1))


@seeded(12)
def test_top_k_with_ties(draw):
    x = draw.array((*draw.shape(0, 3), draw.one_of(3, 40)), draw.one_of(*NUMBERS)).round()
    k = draw.operand([draw.integer(1, x.shape[axis := draw.axis(x.ndim)])])
    draw.check("TopK", x, k, axis=axis, largest=draw.flag(), outputs=2)


def test_top_k_by_attribute():
    check_op("TopK", np.array([[1, 3, 2]], np.float32), k=2, outputs=2, opset=9)


@seeded(6)
@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
def test_extreme_with_ties(draw, op):
    x = draw.array((*draw.shape(0, 3), draw.one_of(3, 40)), draw.one_of(np.float32, np.int32, np.uint8)).round()
    draw.check(op, x, axis=draw.axis(x.ndim), keepdims=draw.flag(), select_last_index=draw.flag())


@seeded(5)
def test_non_zero(draw):
    draw.check("NonZero", draw.any_array(1, (np.float32, np.int64, np.uint8, bool)).clip(0))


@seeded(5)
def test_compress(draw):
    x = draw.any_array(1)
    axis = draw.one_of({}, {"axis": draw.axis(x.ndim)})
    condition = draw.array(draw.integer(1, x.shape[axis["axis"]] if axis else x.size), bool)
    draw.check("Compress", x, draw.operand(condition), **axis)


@seeded(8)
def test_unique(draw):
    x = draw.array(draw.shape(1, 3), draw.one_of(np.float32, np.int64), 0, 2).round()
    axis = draw.one_of({}, {"axis": draw.axis(x.ndim)})
    draw.check("Unique", x, sorted=draw.flag(), outputs=draw.one_of(1, 4), **axis)


@seeded(6)
def test_n_grams(draw):
    bigrams = np.unique(draw.integers(0, 3, (5, 2)), axis=0)
    count, least = 3 + len(bigrams), draw.integer(1, 2)
    draw.check(
        "TfIdfVectorizer",
        draw.integers(0, 3, (*draw.shape(0, 1), draw.integer(1, 9))),
        mode=draw.one_of("TF", "IDF", "TFIDF"),
        min_gram_length=least,
        max_gram_length=draw.integer(least, 2),
        max_skip_count=draw.integer(0, 3),
        pool_int64s=[0, 1, 3, *bigrams.ravel().tolist()],
        ngram_counts=[0, 3],
        ngram_indexes=draw.random.permutation(count).tolist(),
        weights=draw.random.uniform(1, 2, count).tolist(),
    )
