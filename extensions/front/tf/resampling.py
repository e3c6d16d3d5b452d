"""The kinds of resizing that the op set lacks. Each is one matrix for the rows and one for the columns."""

from collections.abc import Callable

import numpy as np

from mo.plugin import FLOAT32, Array, Builder, ShapeError, Unsupported, Value

from .dialect import tf
from .operands import channels_first

MOST_WEIGHTS = 1 << 24


def _lanczos(radius: int) -> Callable[[Array], Array]:
    return lambda x: np.where(x <= radius, np.sinc(x) * np.sinc(x / radius), 0)


def _cubic(near: list[float], far: list[float]) -> Callable[[Array], Array]:
    return lambda x: np.where(x < 1, np.polyval(near, x), np.where(x < 2, np.polyval(far, x), 0))


# How far each kernel reaches, and a pixel's weight by its distance.
_KERNELS: dict[str, tuple[float, Callable[[Array], Array]]] = {
    **{f"lanczos{radius}": (radius, _lanczos(radius)) for radius in (1, 3, 5)},
    "gaussian": (1.5, lambda x: np.where(x < 1.5, np.exp(-2 * x * x), 0)),
    "box": (1, lambda x: (1 - np.sign(x - 0.5)) / 2),
    "triangle": (1, lambda x: np.maximum(1 - x, 0)),
    "keyscubic": (2, _cubic([1.5, -2.5, 0, 1], [-0.5, 2.5, -4, 2])),
    "mitchellcubic": (2, _cubic([7 / 6, -2, 0, 8 / 9], [-7 / 18, 2, -10 / 3, 16 / 9])),
}


def _resample(g: Builder, x: Value, size: Value, weigh: Callable[[int, Array, Array], Array]) -> Value:
    """`weigh(axis, new, old)` gives the weights for a column of new positions and a row of old ones."""

    def matrix(axis: int) -> Array:
        old, new = x.type.static_dim(axis + 1), size.ints[axis]
        if not 0 < old * new <= MOST_WEIGHTS:
            raise Unsupported(f"it resizes an axis from {old} to {new}")
        weights = weigh(axis, np.arange(new, dtype=FLOAT32)[:, None], np.arange(old, dtype=FLOAT32))
        totals = weights.sum(1, keepdims=True)
        return np.asarray(weights / np.where(totals, totals, 1), FLOAT32)

    return channels_first(g, g.cast(x, FLOAT32), "NHWC", lambda x: g.MatMul(matrix(0), g.MatMul(x, matrix(1).T)))


@tf.translates("ScaleAndTranslate")
def scale_and_translate(
    g: Builder,
    x: Value,
    size: Value,
    scale: Value,
    translation: Value,
    *,
    kernel_type: str = "lanczos3",
    antialias: bool = True,
) -> Value:
    def weigh(axis: int, new: Array, old: Array) -> Array:
        step = 1 / scale.array[axis]
        width = max(step, np.float32(1)) if antialias else np.float32(1)
        centres = (new + 0.5) * step - step * translation.array[axis]
        radius, kernel = _KERNELS[kernel_type.lower()]
        # Some kernels jump at their radius, so the span is rounded as TensorFlow does.
        first, last = np.ceil(centres - radius * width - 0.5), np.floor(centres + radius * width - 0.5)
        spanned = (old >= np.minimum(first, len(old) - 1)) & (old <= np.maximum(last, 0))
        weights = kernel(np.abs((old + 0.5 - centres) * (1 / width)))
        return np.where(spanned & (centres >= 0) & (centres <= len(old)), weights, 0)

    if kernel_type.lower() not in _KERNELS:
        raise ShapeError(f"'{kernel_type}' is no kind of kernel")
    return _resample(g, x, size, weigh)


@tf.translates("ResizeArea")
def resize_by_area(g: Builder, x: Value, size: Value, *, align_corners: bool = False) -> Value:
    def overlap(axis: int, new: Array, old: Array) -> Array:
        step = len(old) / len(new)
        return np.asarray(np.maximum(np.minimum((new + 1) * step, old + 1) - np.maximum(new * step, old), 0))

    if align_corners:
        raise Unsupported("align_corners is not supported")
    return _resample(g, x, size, overlap)
