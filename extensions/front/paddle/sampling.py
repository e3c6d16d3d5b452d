"""Resizing, and reading an image between its elements."""

from collections.abc import Sequence

import numpy as np

from mo.opset import Resize, SteppedResize
from mo.plugin import FLOAT32, Builder, ShapeError, Unsupported, Value
from mo.toolkit import resize_nearest

from .dialect import Node, name_of, translates
from .operands import channels_first, choice, vector

_MODES = {"nearest": "nearest", "linear": "linear", "bilinear": "linear", "trilinear": "linear", "bicubic": "cubic"}
# A size times a fraction with such a denominator is not rounded.
_MOST_DENOMINATOR = 64


@translates(*(f"{name}_interp" for name in _MODES), ignores=["interp_method"])
def resize(
    g: Builder,
    x: Value,
    out_size: Value | None = None,
    size_list: Sequence[Value] | None = None,
    scale_tensor: Value | None = None,
    *,
    node: Node,
    out_d: int = 0,
    out_h: int = 0,
    out_w: int = 0,
    scale: Sequence[float] | float = (),
    align_corners: bool = True,
    align_mode: int = 1,
    data_format: str = "NCHW",
) -> Value:
    """The first version of these ops has one number for its `scale`, which gives the sizes but not the positions."""
    mode, count = _MODES[name_of(node).removesuffix("_interp")], x.rank - 2
    factors = [] if size_list else _factors(scale_tensor.array if scale_tensor else scale, count)
    if align_corners:
        placing = "align_corners"
    else:
        placing = "half_pixel" if mode == "cubic" or (mode == "linear" and align_mode == 0) else "asymmetric"

    def layer(x: Value) -> Value:
        if given := size_list or out_size:
            sizes = vector(g, given)
        else:
            sizes = _scaled_sizes(g, x, factors) if factors else g.const([out_d, out_h, out_w][-count:])
        if any(isinstance(size, int) and size < 1 for size in sizes.type.elements):
            raise ShapeError(f"it cannot resize to {list(sizes.type.elements)}")
        if sizes.type.elements == x.shape[2:]:
            return x
        follows_sizes = align_corners or not isinstance(scale, Sequence)
        return _resized(g, x, sizes, [] if follows_sizes else factors, mode, placing)

    return channels_first(g, x, data_format, layer)


def _factors(stated: object, count: int) -> list[float]:
    """One for each axis, or none."""
    factors = np.ravel(np.asarray(stated, FLOAT32)).tolist()
    if not factors or min(factors) <= 0:
        return []
    if len(factors) not in (1, count):
        raise ShapeError(f"it has {len(factors)} scales for {count} axes")
    return list(factors * (count // len(factors)))


def _scaled_sizes(g: Builder, x: Value, factors: Sequence[float]) -> Value:
    sizes: list[Value | int] = []
    for axis, factor in enumerate(factors, 2):
        above, below = factor.as_integer_ratio()
        if isinstance(size := x.shape[axis], int):
            sizes.append(int(np.float32(size) * np.float32(factor)))
        elif below > _MOST_DENOMINATOR or 1 < factor < 1.5:  # a size that stays as it is turns the resizing off
            raise Unsupported(f"it needs fixed sizes to resize by {factor:g}")
        else:
            sizes.append(g.Div(g.Mul(g.dim(x, axis), above), below))
    return g.vector(*sizes)


def _resized(g: Builder, x: Value, sizes: Value, factors: Sequence[float], mode: str, placing: str) -> Value:
    """Factors decide the positions also where the sizes are rounded."""
    pairs = list(zip(x.shape[2:], sizes.type.elements, strict=True))
    is_exact = all(
        new * by.as_integer_ratio()[1] == old * by.as_integer_ratio()[0] for (old, new), by in zip(pairs, factors)
    )
    steps = tuple(1 / factor for factor in factors)
    if mode == "nearest":
        return resize_nearest(g, x, sizes, placing, steps)
    if placing == "half_pixel" and any(new == 1 and old != 1 for old, new in pairs):
        raise Unsupported("Paddle's versions disagree on where a single pixel is read")
    op = Resize(axes=tuple(range(2, x.rank)), mode=mode, coordinate_transformation_mode=placing)
    return g.apply(op if is_exact else SteppedResize(**op.attributes, steps=steps), x, None, None, sizes)


@translates("grid_sample")
def grid_sample(
    g: Builder,
    x: Value,
    grid: Value,
    *,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = True,
) -> Value:
    mode = choice({"bilinear": "linear", "nearest": "nearest"}, mode, "mode")
    return g.GridSample(x, grid, mode=mode, padding_mode=padding_mode, align_corners=int(align_corners))
