"""Layers written out in loops, as references for the frameworks that the tests cannot run."""

import numpy as np

from tests.support.arrays import noise


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def standardise(x, axes, eps):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + eps)


def per_channel(vector):
    return vector[:, None, None]


def convolve(x, w, stride=1, pad=0, dilation=1, group=1):
    x = np.pad(x, [(0, 0), (0, 0), *[(pad, pad)] * (x.ndim - 2)])
    extents = [(size - 1) * dilation + 1 for size in w.shape[2:]]
    y = np.zeros((len(x), len(w), *((size - extent) // stride + 1 for size, extent in zip(x.shape[2:], extents))))
    for image, channel, *place in np.ndindex(y.shape):
        first = channel // (len(w) // group) * w.shape[1]
        window = (slice(at * stride, at * stride + extent, dilation) for at, extent in zip(place, extents))
        y[image, channel, *place] = (x[image, first : first + w.shape[1], *window] * w[channel]).sum()
    return y


def deconvolve(x, w, stride, before=0, after=0, group=1):
    """`before` and `after` are cropped from the full result."""
    height, width = ((size - 1) * stride + length for size, length in zip(x.shape[2:], w.shape[2:]))
    y = np.zeros((len(x), w.shape[1] * group, height, width))
    for image, channel, row, column in np.ndindex(x.shape):
        first = channel // (len(w) // group) * w.shape[1]
        window = (slice(at * stride, at * stride + length) for at, length in zip((row, column), w.shape[2:]))
        y[image, first : first + w.shape[1], *window] += x[image, channel, row, column] * w[channel]
    return y[:, :, before : height - after, before : width - after]


def pool(x, kind, counts, kernel, stride, pad=0, count_padding=True):
    """`counts` windows along each axis. An average counts the padding, but never what lies beyond it."""
    y = np.zeros((*x.shape[:2], *counts))
    axes = tuple(range(2, x.ndim))
    for place in np.ndindex(*counts):
        starts = [at * stride - pad for at in place]
        area = np.prod([min(start + kernel, size + pad) - start for start, size in zip(starts, x.shape[2:])])
        cell = x[:, :, *(slice(max(start, 0), start + kernel) for start in starts)]
        if kind == "max":
            y[:, :, *place] = cell.max(axes, initial=np.finfo(np.float32).min)
        else:
            y[:, :, *place] = cell.sum(axes) / (1 if kind == "sum" else area if count_padding else cell[0, 0].size)
    return y


def interpolate(x, *sizes, align_corners=True):
    for axis, size in enumerate(sizes, 2):
        old = x.shape[axis]
        places = np.linspace(0, old - 1, size) if align_corners else (np.arange(size) + 0.5) * old / size - 0.5
        x = np.apply_along_axis(lambda line, places=places: np.interp(places, range(len(line)), line), axis, x)
    return x


def overlap(a, b):
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return shared and shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


def random_boxes(*shape, seed=0):
    corner = np.random.default_rng(seed).uniform(0, 0.6, (*shape, 2))
    return np.concatenate([corner, corner + 0.15 + np.abs(noise(*shape, 2, seed=seed)) / 6], -1).astype(np.float32)


def decode_boxes(anchors, shifts):
    size = anchors[..., 2:] - anchors[..., :2]
    centre = (anchors[..., :2] + anchors[..., 2:]) / 2 + shifts[..., :2] * size
    return np.concatenate([centre + side * np.exp(shifts[..., 2:]) * size for side in (-0.5, 0.5)], -1)
