"""Resizing by interpolation, one axis after another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mo.graph.axes import Axes, Reordering
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, unknown, unknown_shape
from mo.graph.op import Cost, Op, padded
from mo.graph.operation import Value, type_of
from mo.graph.types import FLOAT32, FLOAT64, INT64, TensorType, is_float, normal_axes
from mo.utils.error import ShapeError

_CROP = "tf_crop_and_resize"
_CHOICES = {
    "mode": ("nearest", "linear", "cubic"),
    "nearest_mode": ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
    "keep_aspect_ratio_policy": ("stretch", "not_larger", "not_smaller"),
    "coordinate_transformation_mode": (
        *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel"),
        *("align_corners", "asymmetric", _CROP),
    ),
}
# A dynamic size is followed through a scale with such a denominator, since their product is not rounded.
_MOST_DENOMINATOR = 64
_DIVISION_ERROR = 2.0**-22


class ResizedAxis(NamedTuple):
    """An axis that may change. `place` is its index in the operands, and `scale` is None if it is not known."""

    axis: int
    place: int
    size: Dim
    scale: float | None


class Resize(Op):
    """Operands: x, a region to crop (`tf_crop_and_resize` only), and either scales or sizes for each of `axes`.

    Positions are worked out in float32, as the frameworks do, since rounding decides which element is nearest.
    """

    antialias: int = 0
    axes: tuple[int, ...] | None = None
    coordinate_transformation_mode: str = "half_pixel"
    cubic_coeff_a: float = -0.75
    exclude_outside: int = 0
    extrapolation_value: float = 0.0
    keep_aspect_ratio_policy: str = "stretch"
    mode: str = "nearest"
    nearest_mode: str = "round_prefer_floor"

    def listed_axes(self, rank: int) -> Sequence[int]:
        return range(rank) if self.axes is None else normal_axes(self.axes, rank)

    def resized(self, x: TensorType, scales: TensorType | None, sizes: TensorType | None) -> list[ResizedAxis]:
        """The axes that are not proven to stay as they are."""
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ShapeError(f"its {name} '{getattr(self, name)}' is not known")
        axes, given = self.listed_axes(x.rank), sizes or scales
        if given is None or (scales and sizes) or given.contradicts(given.with_shape([len(axes)])):
            raise ShapeError(f"it needs either {len(axes)} scales or {len(axes)} sizes")
        old = [x.shape[axis] for axis in axes]
        targets = self._to_sizes(old, given) if sizes else _by_scales(old, given)
        found = (ResizedAxis(axis, place, *target) for place, (axis, target) in enumerate(zip(axes, targets)))
        return [each for each in found if each.scale != 1 or self.coordinate_transformation_mode == _CROP]

    def _to_sizes(self, old: Sequence[Dim], sizes: TensorType) -> list[tuple[Dim, float | None]]:
        new = sizes.as_shape if sizes.is_static else unknown_shape(len(old))
        ratios = list(map(_ratio, new, old))
        if self.keep_aspect_ratio_policy == "stretch":
            return list(zip(new, ratios))
        if None in ratios or not all(isinstance(size, int) for size in old):
            return [(unknown(), None) for _ in old]
        scale = (np.min if self.keep_aspect_ratio_policy == "not_larger" else np.max)(np.array(ratios, FLOAT32))
        return [(size, float(scale)) for size in (np.array(old, FLOAT32) * scale + 0.5).astype(INT64).tolist()]

    def infer(
        self,
        x: TensorType,
        roi: TensorType | None = None,
        scales: TensorType | None = None,
        sizes: TensorType | None = None,
    ) -> TensorType:
        if roi is None and self.coordinate_transformation_mode == _CROP:
            raise ShapeError("it has no region to crop")
        changed = {each.axis: each.size for each in self.resized(x, scales, sizes)}
        return x.with_shape(changed.get(axis, size) for axis, size in enumerate(x.shape))

    def cost(self, *inputs: Any) -> Cost:
        return Cost(flops=self.infer(*inputs).size)

    def label_axes(self, x: TensorType, *others: TensorType | None) -> Axes:
        roi, scales, sizes = padded(others, 3)
        changed = [each.axis for each in self.resized(x, scales, sizes)]
        how = Reordering(per_axis=[2, 3]) if roi is None and self.axes is None else None
        return Axes.across(changed, x, sizes=sizes and 3, sized_axes=self.listed_axes(x.rank), reordering=how)

    def evaluate(
        self, x: Array, roi: Array | None = None, scales: Array | None = None, sizes: Array | None = None
    ) -> Any:
        y = x
        types = [None if array is None else TensorType.holding(array) for array in (scales, sizes)]
        for axis, place, size, scale in self.resized(TensorType.holding(x), *types):
            old, trailing = x.shape[axis], (1,) * (x.ndim - axis - 1)
            region = (0, 1) if roi is None or not roi.size else roi.astype(FLOAT32).reshape(2, -1)[:, place]
            positions = self._positions(old, size, np.float32(scale), *region)
            if self.mode == "nearest":
                y = y.take(self._nearest(positions).astype(INT64), axis, mode="clip")
            else:
                taps = zip(*self._taps(positions, old, scale))
                y = np.add.reduce([y.take(at, axis, mode="clip") * share.reshape(-1, *trailing) for at, share in taps])
            if self.coordinate_transformation_mode == _CROP:
                outside = (positions < 0) | (positions > old - 1)
                y = np.where(outside.reshape(-1, *trailing), self.extrapolation_value, y)
        if self.mode == "nearest" or is_float(x.dtype):
            return y
        return np.rint(y).clip(np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)

    def _positions(self, old: int, new: Any, scale: Any, start: Any, end: Any) -> Any:
        """Where in the input each element of the result lies."""
        steps = np.arange(new, dtype=FLOAT32)
        match self.coordinate_transformation_mode:
            case "asymmetric":
                return steps / scale
            case "align_corners":
                return steps * (old - 1) / max(new - 1, 1)
            case "tf_crop_and_resize":
                span = (end - start) * (old - 1)
                return start * (old - 1) + (steps * span / (new - 1) if new > 1 else steps + span / 2)
            case "pytorch_half_pixel" if new == 1:
                return steps
            case "half_pixel_symmetric":
                return old / 2 * (1 - new / (scale * old)) + (steps + 0.5) / scale - 0.5
        return (steps + 0.5) / scale - 0.5

    def _nearest(self, positions: Array) -> Any:
        upward, shift = _ROUNDINGS[self.nearest_mode]
        return (np.ceil if upward else np.floor)(positions + shift)

    def _taps(self, positions: Array, old: int, scale: Any) -> tuple[Array, Array]:
        """The indices that each position reads and their weights, a row for each tap."""
        squeeze = min(scale, 1) if self.antialias and positions.size else 1
        reach = math.ceil(self._radius / squeeze)
        indices = np.floor(positions) + np.arange(1 - reach, reach + 1)[:, None]
        distances = np.abs(indices - positions) * squeeze
        weights = np.maximum(1 - distances, 0) if self.mode == "linear" else cubic(distances, self.cubic_coeff_a)
        if self.exclude_outside:
            weights *= (indices >= 0) & (indices < old)
        return indices.astype(INT64), weights / weights.sum(0)

    @property
    def _radius(self) -> int:
        return 1 if self.mode == "linear" else 2

    def expand(
        self, g: Builder, x: Value, roi: Value | None = None, scales: Value | None = None, sizes: Value | None = None
    ) -> Value:
        """Gathers along each axis. With fixed sizes, the indices and weights fold into constants."""
        y = x if self.mode == "nearest" or x.dtype == FLOAT64 else g.cast(x, FLOAT32)
        targets, factors = self._build_targets(g, g.Gather(g.Shape(x), self.listed_axes(x.rank)), scales, sizes)
        for axis, place, size, known_scale in self.resized(x.type, type_of(scales), type_of(sizes)):
            length, trailing = g.Gather(g.Shape(x), axis), [1] * (x.rank - axis - 1)
            count = g.const(size) if isinstance(size, int) else g.Gather(targets, place)
            if not isinstance(size, int) and known_scale and (ratio := _exact_ratio(known_scale)):
                count = g.Div(g.Mul(length, ratio[0]), ratio[1])  # in integers, so that the size is still followed
            old, scale = (
                g.cast(length, FLOAT32),
                g.const(known_scale, FLOAT32) if known_scale else g.Gather(factors, place),
            )
            positions, last = self._build_positions(g, old, count, scale, roi, place), g.Sub(old, 1)
            if self.mode == "nearest":
                upward, shift = _ROUNDINGS[self.nearest_mode]
                nearest = (g.Ceil if upward else g.Floor)(_snapped(g, g.Add(positions, shift)))
                y = g.Gather(y, g.cast(g.Clip(nearest, 0, last), INT64), axis=axis)
            else:
                indices, weights = self._build_taps(g, positions, last, scale)
                weights = g.cast(g.Reshape(weights, [0, 0, *trailing]), y.dtype)
                y = g.ReduceSum(g.Mul(g.Gather(y, indices, axis=axis), weights), [axis], keepdims=0)
            if self.coordinate_transformation_mode == _CROP:
                inside = g.Reshape(g.Equal(g.Clip(positions, 0, last), positions), [-1, *trailing])
                y = g.Where(inside, y, self.extrapolation_value)
        if y.dtype != x.dtype and not is_float(x.dtype):
            y = g.Clip(g.Round(y), np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
        return g.cast(y, x.dtype)

    def _build_targets(
        self, g: Builder, shape: Value, scales: Value | None, sizes: Value | None
    ) -> tuple[Value, Value]:
        """The new sizes and the scales."""
        old = g.cast(shape, FLOAT32)
        if sizes is None:
            factors = g.Cast(scales, to=FLOAT32)
            return g.cast(g.Mul(old, factors), INT64), factors
        ratios = g.Div(g.cast(sizes, FLOAT32), old)
        if self.keep_aspect_ratio_policy == "stretch":
            return g.cast(sizes, INT64), ratios
        scale = (g.ReduceMin if self.keep_aspect_ratio_policy == "not_larger" else g.ReduceMax)(ratios)
        return g.cast(g.Add(g.Mul(old, scale), 0.5), INT64), g.Expand(scale, g.Shape(old))

    def _build_positions(self, g: Builder, old: Value, count: Value, scale: Value, roi: Value | None, at: int) -> Value:
        steps, new = g.cast(g.Range(0, count, 1), FLOAT32), g.cast(count, FLOAT32)
        last, gaps, middles = g.Sub(old, 1), g.Max(g.Sub(new, 1), 1), g.Div(g.Add(steps, 0.5), scale)
        centred = g.Sub(middles, 0.5)
        match self.coordinate_transformation_mode:
            case "asymmetric":
                return g.Div(steps, scale)
            case "align_corners":
                return g.Div(g.Mul(steps, last), gaps)
            case "tf_crop_and_resize":
                bounds = g.Gather(g.Reshape(g.Cast(roi, to=FLOAT32), [2, -1]), at, axis=1)
                start, end = g.Split(bounds, num_outputs=2)
                shares = g.Where(g.Greater(new, 1), g.Div(steps, gaps), 0.5)
                return g.Mul(g.Add(start, g.Mul(shares, g.Sub(end, start))), last)
            case "pytorch_half_pixel":
                return g.Where(g.Greater(new, 1), centred, 0)
            case "half_pixel_symmetric":
                margin = g.Mul(g.Mul(old, 0.5), g.Sub(1, g.Div(new, g.Mul(scale, old))))
                return g.Sub(g.Add(margin, middles), 0.5)
        return centred

    def _build_taps(self, g: Builder, positions: Value, last: Value, scale: Value) -> tuple[Value, Value]:
        squeeze = g.Min(scale, 1) if self.antialias else g.const(1.0)
        reach = g.Ceil(g.Div(self._radius, squeeze))
        indices = g.Add(g.Floor(positions), g.Unsqueeze(g.Range(g.Sub(1, reach), g.Add(reach, 1), 1), [1]))
        distances, clamped = g.Mul(g.Abs(g.Sub(indices, positions)), squeeze), g.Clip(indices, 0, last)
        linear = self.mode == "linear"
        weights = g.Relu(g.Sub(1, distances)) if linear else _build_cubic(g, distances, self.cubic_coeff_a)
        if self.exclude_outside:
            weights = g.Where(g.Equal(indices, clamped), weights, 0)
        return g.cast(clamped, INT64), g.Div(weights, g.ReduceSum(weights, [0]))


# Whether to round upward, and what to add first.
_ROUNDINGS = {
    "floor": (False, 0),
    "ceil": (True, 0),
    "round_prefer_floor": (True, -0.5),
    "round_prefer_ceil": (False, 0.5),
}


def cubic(distances: Array, a: float) -> Array:
    """Keys' interpolation kernel."""
    d = np.minimum(distances, 2)
    return np.where(d < 1, ((a + 2) * d - (a + 3)) * d * d + 1, a * (d - 1) * (d - 2) ** 2)


def _build_cubic(g: Builder, distances: Value, a: float) -> Value:
    d = g.Min(distances, 2)
    near = g.Add(g.Mul(g.Sub(g.Mul(d, a + 2), a + 3), g.Mul(d, d)), 1)
    rest = g.Sub(d, 2)
    return g.Where(g.Less(d, 1), near, g.Mul(g.Mul(g.Sub(d, 1), a), g.Mul(rest, rest)))


def _snapped(g: Builder, x: Value) -> Value:
    """Restores whole numbers that a runtime misses because it divides by multiplying with the reciprocal."""
    if x.is_constant:
        return x
    whole = g.Round(x)
    return g.Where(g.Less(g.Abs(g.Sub(x, whole)), g.Mul(g.Add(g.Abs(x), 1), _DIVISION_ERROR)), whole, x)


def _ratio(new: Dim, old: Dim) -> float | None:
    if new == old:
        return 1.0
    return float(np.float32(new / old)) if isinstance(new, int) and isinstance(old, int) and old else None


def _by_scales(old: Sequence[Dim], scales: TensorType) -> list[tuple[Dim, float | None]]:
    if scales.constant is None:
        return [(unknown(), None) for _ in old]
    factors = scales.array.astype(FLOAT32).tolist()
    if not all(0 < factor < math.inf for factor in factors):
        raise ShapeError(f"its scales {factors} are not all positive")
    return [(_scaled(size, factor), factor) for size, factor in zip(old, factors)]


def _exact_ratio(scale: float) -> tuple[int, int] | None:
    ratio = scale.as_integer_ratio()
    return ratio if ratio[1] <= _MOST_DENOMINATOR else None


def _scaled(size: Dim, scale: float) -> Dim:
    if ratio := _exact_ratio(scale):
        return size * ratio[0] // ratio[1]
    return int(np.float32(size) * np.float32(scale)) if isinstance(size, int) else unknown()
