"""Counts of n-grams in sequences of integers."""

from functools import reduce

import numpy as np

from mo.opset import positions
from mo.plugin import FLOAT32, INT64, Array, Builder, Error, Unsupported, Value

from .dialect import onnx

# Each length and each skip takes nodes of its own.
MOST_PATTERNS = 1000


@onnx.translates("TfIdfVectorizer")
def tf_idf(
    g: Builder,
    x: Value,
    *,
    mode: str,
    min_gram_length: int,
    max_gram_length: int,
    max_skip_count: int,
    ngram_counts: tuple[int, ...],
    ngram_indexes: tuple[int, ...],
    pool_int64s: tuple[int, ...],
    weights: tuple[float, ...] = (),
) -> Value:
    if mode not in ("TF", "IDF", "TFIDF"):
        raise Error(f"'{mode}' is no mode of weighting")
    if len(ngram_counts) * (max_skip_count + 1) > MOST_PATTERNS:
        raise Unsupported(f"it has more than {MOST_PATTERNS} combinations of length and skip")
    x, counts, seen = g.cast(x, INT64), [], 0
    counted: list[int] = []
    for length, pool in enumerate(np.split(np.array(pool_int64s, INT64), ngram_counts)[1:], 1):
        grams = pool.reshape(-1, length)
        if len(grams) and min_gram_length <= length <= max_gram_length:
            strides = range(1, 2 + (max_skip_count if length > 1 else 0))
            counts.append(reduce(g.Add, (_count(g, x, grams, stride) for stride in strides)))
            counted += range(seen, seen + len(grams))
        seen += len(grams)
    result = g.ConstantOfShape(g.vector(g.Shape(x, end=-1), max(ngram_indexes) + 1))
    if counts:
        found = g.Concat(*counts, axis=-1)
        found = g.Min(found, 1) if mode == "IDF" else found
        found = g.Mul(found, np.take(weights, counted)) if weights and mode != "TF" else found
        places = g.Expand(np.take(ngram_indexes, counted), g.Shape(found))
        result = g.ScatterElements(result, places, found, axis=-1, reduction="add")
    return result


def _count(g: Builder, x: Value, grams: Array, stride: int) -> Value:
    """How often each n-gram occurs with its items this far apart."""
    offsets = np.arange(grams.shape[1]) * stride
    starts = positions(g, g.Max(g.Sub(g.dim(x, -1), offsets[-1]), 0), trailing=2)
    matches = g.cast(g.Equal(g.Gather(x, g.Add(starts, offsets), axis=-1), grams), FLOAT32)
    return g.ReduceSum(g.ReduceMin(matches, [-1], keepdims=0), [-2], keepdims=0)
