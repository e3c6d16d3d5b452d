"""A small decoder with grouped queries, rotary embeddings and a cache, written out as exporters write it."""

import numpy as np

from mo import testing
from mo.opset import join_heads
from tests.support.arrays import noise

HEADS, SHARED_HEADS, SIZE = 4, 2, 16
WIDTH = HEADS * SIZE
LOWEST = np.finfo(np.float32).min


def rms_norm(g, x):
    return g.Mul(g.Mul(x, g.Reciprocal(g.Sqrt(g.Add(g.ReduceMean(g.Pow(x, 2), [-1]), 1e-5)))), noise(WIDTH))


def angles(g, positions, interleaved=False):
    """Cosines and sines as `[batch, 1, steps, SIZE]`."""
    phases = g.Mul(g.Unsqueeze(g.cast(positions, np.float32), [1, 3]), np.geomspace(1, 0.01, SIZE // 2, dtype="f"))
    doubled = g.Gather(phases, np.arange(SIZE) // 2, axis=3) if interleaved else g.Concat(phases, phases, axis=3)
    return g.Cos(doubled), g.Sin(doubled)


def rotated(g, x, cos, sin, interleaved=False):
    if interleaved:
        a, b = (g.Slice(x, [first], [SIZE], [3], [2]) for first in (0, 1))
        turned = g.Reshape(g.Concat(g.Unsqueeze(g.Neg(b), [4]), g.Unsqueeze(a, [4]), axis=4), [0, 0, 0, SIZE])
    else:
        a, b = (g.Slice(x, [first], [first + SIZE // 2], [3]) for first in (0, SIZE // 2))
        turned = g.Concat(g.Neg(b), a, axis=3)
    return g.Add(g.Mul(x, cos), g.Mul(turned, sin))


def repeated(g, x):
    copies = g.Expand(g.Unsqueeze(x, [2]), [1, 1, HEADS // SHARED_HEADS, 1, 1])
    return g.Reshape(copies, g.vector(g.dim(x, 0), HEADS, g.dim(x, 2), SIZE))


def decoder(g, x, positions, *past, interleaved=False):
    """One layer. With past keys and values, it also gives the new ones."""

    def projected(heads, seed):
        y = g.MatMul(normalized, noise(WIDTH, heads * SIZE, seed=seed) / 8)
        return g.Transpose(g.Reshape(y, [0, 0, heads, SIZE]), perm=(0, 2, 1, 3))

    normalized, tables = rms_norm(g, x), angles(g, positions, interleaved)
    q, k = (rotated(g, projected(heads, heads), *tables, interleaved) for heads in (HEADS, SHARED_HEADS))
    present = [k, projected(SHARED_HEADS, 0)]
    present = [g.Concat(old, new, axis=2) for old, new in zip(past, present)] or present
    keys, values = (repeated(g, each) for each in present)
    visible = g.LessOrEqual(g.Range(0, g.Gather(g.Shape(present[0]), 2), 1), g.Unsqueeze(positions, [1, 3]))
    scores = g.Mul(g.MatMul(q, g.Transpose(keys, perm=(0, 1, 3, 2))), SIZE**-0.5)
    shares = g.Softmax(g.Add(scores, g.Where(visible, g.const(0.0), LOWEST)))
    y = g.Add(x, g.MatMul(join_heads(g, g.MatMul(shares, values)), noise(WIDTH, WIDTH) / 8))
    return (y, *present) if past else y


def input_types(batch="batch", with_cache=False):
    """Dims of one name are the same dim."""
    batch, steps, seen = testing.tensor([batch, "steps", "seen"]).shape
    floats, integers = testing.tensor([]), testing.tensor([], np.int64)
    past = floats.with_shape([batch, SHARED_HEADS, seen, SIZE])
    types = {"x": floats.with_shape([batch, steps, WIDTH]), "positions": integers.with_shape([batch, steps])}
    return types | ({"past_keys": past, "past_values": past} if with_cache else {})


def tokens(batch, steps):
    return [noise(batch, steps, WIDTH), np.tile(np.arange(steps), (batch, 1))]
