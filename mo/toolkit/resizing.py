"""Resizing as TensorFlow, PyTorch, Caffe and MXNet compute it."""

from collections.abc import Sequence

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Value, type_of
from mo.opset import Resize, SteppedResize

# For each way of placing the nearest element: the transformation and rounding that are meant, and ONNX's usual pair.
_NEAREST = {
    "asymmetric": (("asymmetric", "floor"), ("asymmetric", "floor")),
    "half_pixel": (("tf_half_pixel_for_nn", "floor"), ("half_pixel", "round_prefer_ceil")),
    "align_corners": (("align_corners", "round_prefer_ceil"), ("align_corners", "round_prefer_ceil")),
}


def resize_linear(g: Builder, x: Value, sizes: Value | Sequence[int], coordinates: str = "align_corners") -> Value:
    """Bilinear resizing of the last two of four axes."""
    return g.Resize(x, None, None, sizes, axes=(2, 3), mode="linear", coordinate_transformation_mode=coordinates)


def repeat_pixels(g: Builder, x: Value, factors: Sequence[float]) -> Value:
    """Nearest-neighbour enlargement of the last two of four axes."""
    scales = g.const([1, 1, *factors], np.float32)
    return g.Resize(x, None, scales, mode="nearest", coordinate_transformation_mode="asymmetric", nearest_mode="floor")


def resize_nearest(
    g: Builder,
    x: Value,
    sizes: Value | Sequence[int],
    coordinates: str = "asymmetric",
    steps: Sequence[float] | None = None,
) -> Value:
    """Resizes the axes from 2 on. An axis's step is `float32(old / new)`, unless `steps` gives it.

    Element `i` is the input's `floor(i * step)`. With `coordinates` "half_pixel" it is `floor((i + 0.5) * step)`, and
    with "align_corners" `round(i * float32((old - 1) / (new - 1)))`.
    """
    sizes = sizes if isinstance(sizes, Value) else g.const(sizes)
    axes = tuple(range(2, 2 + sizes.type.static_dim(0) if x.type.dims is None else x.rank))
    (placing, rounding), (usual_placing, usual_rounding) = _NEAREST[coordinates]
    meant = SteppedResize(
        axes=axes, coordinate_transformation_mode=placing, nearest_mode=rounding, steps=tuple(steps) if steps else None
    )
    usual = Resize(axes=axes, coordinate_transformation_mode=usual_placing, nearest_mode=usual_rounding)
    return resize_as(g, meant, usual, x, None, sizes)


def resize_as(g: Builder, meant: Resize, usual: Resize, x: Value, scales: Value | None, sizes: Value | None) -> Value:
    """Applies `meant`, or where that makes no difference `usual`, for which runtimes have a layer."""
    is_same = x.type.dims is not None and meant.reads_like(usual, x.type, type_of(scales), type_of(sizes))
    return g.apply(usual if is_same else meant, x, None, scales, sizes)
