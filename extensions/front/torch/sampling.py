"""Resizing, and reading an image between its elements."""

from collections.abc import Sequence

import numpy as np

from mo.opset import GridSample, Resize, SteppedResize, positions
from mo.plugin import FLOAT32, Builder, ShapeError, Unsupported, Value
from mo.toolkit import resize_nearest

from .dialect import Ints, Node, aten, name_of
from .operands import as_type, reshape

_NEAREST = {
    **{f"upsample_nearest{count}d": "asymmetric" for count in (1, 2, 3)},
    **{f"_upsample_nearest_exact{count}d": "half_pixel" for count in (1, 2, 3)},
}
_INTERPOLATIONS = {
    **{f"upsample_{name}": Resize(mode="linear") for name in ("linear1d", "bilinear2d", "trilinear3d")},
    "upsample_bicubic2d": Resize(mode="cubic"),
    "_upsample_bilinear2d_aa": Resize(mode="linear", antialias=1, exclude_outside=1),
    "_upsample_bicubic2d_aa": Resize(mode="cubic", antialias=1, exclude_outside=1, cubic_coeff_a=-0.5),
}
# A size times a fraction with such a denominator is not rounded.
_MOST_DENOMINATOR = 64


@aten(*_NEAREST, *_INTERPOLATIONS)
def resize(
    g: Builder,
    x: Value,
    *,
    node: Node,
    output_size: Ints | None,
    align_corners: bool = False,
    scale_factors: Sequence[float] | None = None,
    scales: float | None = None,
    scales_d: float | None = None,
    scales_h: float | None = None,
    scales_w: float | None = None,
) -> Value:
    """Factors decide the positions also where the sizes are rounded, unless the corners are aligned."""
    name, factors = name_of(node), scale_factors or [each for each in (scales, scales_d, scales_h, scales_w) if each]
    sizes = g.vector(*output_size) if output_size else _scaled_sizes(g, x, factors)
    if factors and not align_corners:
        _require_one_meaning(x, factors, sizes)
    steps = tuple(1 / factor for factor in factors)
    if name in _NEAREST:
        if _NEAREST[name] == "half_pixel":
            _require_one_rounding(x, steps, sizes)
        return resize_nearest(g, x, sizes, _NEAREST[name], steps)
    op = _INTERPOLATIONS[name].replace(axes=range(2, x.rank))
    if align_corners:
        if op.antialias:
            raise Unsupported("it both smooths and aligns the corners")
        return g.apply(op.replace(coordinate_transformation_mode="align_corners"), x, None, None, sizes)
    if not factors:
        return g.apply(op, x, None, None, sizes)
    if not output_size and all(factor.as_integer_ratio()[1] <= _MOST_DENOMINATOR for factor in factors):
        return g.apply(op, x, None, g.const(factors, FLOAT32))
    if all(isinstance(old, int) and old * by == new for old, by, new in zip(x.shape[2:], factors, sizes.type.elements)):
        return g.apply(op, x, None, None, sizes)
    if op.antialias:
        raise Unsupported("it smooths, and its factors give no whole sizes. Give it a size")
    return g.apply(SteppedResize(**op.attributes, steps=steps), x, None, None, sizes)


def _scaled_sizes(g: Builder, x: Value, factors: Sequence[float]) -> Value:
    def scaled(axis: int, factor: float) -> Value | int:
        if isinstance(size := x.shape[axis], int):
            return int(size * factor)
        above, below = factor.as_integer_ratio()
        if below > _MOST_DENOMINATOR:
            raise Unsupported(f"a dynamic size times {factor} is rounded otherwise by each runtime. Give it a size")
        return g.Div(g.Mul(g.dim(x, axis), above), below)

    return g.vector(*(scaled(axis, factor) for axis, factor in enumerate(factors, 2)))


def _require_one_meaning(x: Value, factors: Sequence[float], sizes: Value) -> None:
    """Where a size stays or doubles, some of PyTorch's kernels pass over the factor and others do not."""
    for old, factor, new in zip(x.shape[2:], factors, sizes.type.elements, strict=True):
        if old != 1 and any(new == old * usual and factor != usual for usual in (1, 2)):
            raise Unsupported(f"PyTorch's kernels disagree on a resize from {old} to {new} by {factor}. Give it a size")


def _require_one_rounding(x: Value, steps: Sequence[float], sizes: Value) -> None:
    """A centre at the last float before 1 belongs to element 0 in some kernels, and to element 1 in others."""
    for axis, (old, new) in enumerate(zip(x.shape[2:], sizes.type.elements)):
        if isinstance(old, int) and isinstance(new, int) and 1 < old < new:
            step = np.float32(steps[axis] if steps else old / new)
            if np.float32(int(1 / step) + 0.5) * step == np.nextafter(np.float32(1), np.float32(0)):
                raise Unsupported(f"PyTorch's kernels disagree on a resize from {old} to {new}. Choose another size")


@aten("grid_sampler", "grid_sampler_2d", "grid_sampler_3d")
def grid_sample(g: Builder, x: Value, grid: Value, interpolation: int, padding: int, align_corners: bool) -> Value:
    if not {interpolation, padding} <= {0, 1, 2}:
        raise ShapeError("its modes are not known")
    modes = {"mode": ("linear", "nearest", "cubic")[interpolation]}
    modes["padding_mode"] = ("zeros", "border", "reflection")[padding]
    return g.apply(GridSample(**modes, align_corners=int(align_corners)), x, grid)


@aten("affine_grid_generator")
def affine_grid(g: Builder, theta: Value, size: Ints, align_corners: bool) -> Value:
    count = len(size) - 2
    grid = reshape(g, g.Gather(theta, count, axis=2), -1, *[1] * count, count)
    for column, length in enumerate(size[:1:-1]):
        steps = g.cast(positions(g, g.vector(length), trailing=column + 1), theta.dtype)
        total = as_type(g, length, theta.dtype)
        line = g.Div(g.Sub(g.Mul(steps, 2), g.Sub(total, 1)), g.Max(g.Sub(total, 1), 1) if align_corners else total)
        grid = g.Add(grid, g.Mul(line, reshape(g, g.Gather(theta, column, axis=2), -1, *[1] * count, count)))
    return grid
