"""Resizing by interpolation, one axis after another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from mo.graph.axes import Axes, Reordering
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, Expr, lowest, unknown, unknown_shape
from mo.graph.op import Cost, Op, padded
from mo.graph.operation import Value, type_of
from mo.graph.types import FLOAT32, FLOAT64, INT64, TensorType, is_float, normal_axes
from mo.opset.resize_positions import (
    CROP,
    TRANSFORMATIONS,
    BuiltLine,
    Line,
    ResizedAxis,
    build_positions_on,
    positions_on,
)
from mo.utils.error import ShapeError

_CHOICES: dict[str, Sequence[str]] = {
    "mode": ("nearest", "linear", "cubic"),
    "nearest_mode": ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
    "keep_aspect_ratio_policy": ("stretch", "not_larger", "not_smaller"),
}
# A dynamic size is followed through a scale with such a denominator, since their product is not rounded.
_MOST_DENOMINATOR = 64
# So many positions stand for those of a dynamic axis. Longer axes repeat their roundings.
_LONG_AXIS = 1 << 16
_MOST_LISTED_POSITIONS = 1 << 22


class Resize(Op):
    """Operands: x, a region to crop (`tf_crop_and_resize` only), and either scales or sizes for each of `axes`."""

    antialias: int = 0
    axes: tuple[int, ...] | None = None
    coordinate_transformation_mode: str = "half_pixel"
    cubic_coeff_a: float = -0.75
    exclude_outside: int = 0
    extrapolation_value: float = 0.0
    keep_aspect_ratio_policy: str = "stretch"
    mode: str = "nearest"
    nearest_mode: str = "round_prefer_floor"

    transformations: ClassVar[Sequence[str]] = TRANSFORMATIONS
    # A position this close to the middle between two elements is a tie.
    tie_width: ClassVar[float] = 1e-6

    def listed_axes(self, rank: int) -> Sequence[int]:
        return range(rank) if self.axes is None else normal_axes(self.axes, rank)

    def resized(self, x: TensorType, scales: TensorType | None, sizes: TensorType | None) -> list[ResizedAxis]:
        """The axes that are not proven to stay as they are."""
        for name, choices in (_CHOICES | {"coordinate_transformation_mode": self.transformations}).items():
            if getattr(self, name) not in choices:
                raise ShapeError(f"its {name} '{getattr(self, name)}' is not known")
        axes, given = self.listed_axes(x.rank), sizes or scales
        if given is None or (scales and sizes) or given.contradicts(given.with_shape([len(axes)])):
            raise ShapeError(f"it needs either {len(axes)} scales or {len(axes)} sizes")
        old = [x.shape[axis] for axis in axes]
        targets = self._to_sizes(old, given) if sizes else _by_scales(old, given)
        found = (ResizedAxis(axis, place, *target) for place, (axis, target) in enumerate(zip(axes, targets)))
        return list(filter(self.may_change, found))

    def may_change(self, axis: ResizedAxis) -> bool:
        return axis.scale != 1 or self.coordinate_transformation_mode == CROP

    def for_first_axis(self, axis: ResizedAxis) -> Resize:
        """The op that does to a first axis what this one does to `axis`."""
        return self.replace(axes=[0])

    def reads_like(self, other: Resize, x: TensorType, scales: TensorType | None, sizes: TensorType | None) -> bool:
        """Whether both are known to read the same places of `x`, whatever sizes it has."""
        placings = {self.coordinate_transformation_mode, other.coordinate_transformation_mode}
        lines = [_covering_line(x.shape[each.axis], each, placings) for each in self.resized(x, scales, sizes)]
        return all(line and np.array_equal(self._places(line), other._places(line)) for line in lines)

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
        if roi is None and self.coordinate_transformation_mode == CROP:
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
            assert isinstance(size, int)
            old, trailing = x.shape[axis], (1,) * (x.ndim - axis - 1)
            line = Line(old, size, np.float32(scale), place, roi)
            positions = self._positions(line)
            if self.mode == "nearest":
                y = y.take(self._places(line), axis)
            else:
                taps = zip(*self._taps(positions, old, scale))
                y = np.add.reduce([y.take(at, axis, mode="clip") * share.reshape(-1, *trailing) for at, share in taps])
            if self.coordinate_transformation_mode == CROP:
                outside = (positions < 0) | (positions > old - 1)
                y = np.where(outside.reshape(-1, *trailing), self.extrapolation_value, y)
        if self.mode == "nearest" or is_float(x.dtype):
            return y
        return np.rint(y).clip(np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)

    def _positions(self, line: Line) -> Any:
        return positions_on(line, self.coordinate_transformation_mode)

    def _places(self, line: Line) -> Any:
        """The indices of the nearest elements, or else the positions between which it interpolates."""
        positions = self._positions(line)
        if self.mode != "nearest":
            return positions
        below = np.floor(positions)
        return (below + (positions - below > self._most_fraction_dropped)).astype(INT64).clip(0, line.old - 1)

    @property
    def _most_fraction_dropped(self) -> np.float32:
        """With a larger fraction, a position is rounded up."""
        if self.nearest_mode in ("floor", "ceil"):
            return np.float32(self.nearest_mode == "floor")
        upward = self.nearest_mode == "round_prefer_ceil"
        # The spacing of float32 halves below 0.5.
        spacing = 2.0**-25 if upward else 2.0**-24
        tied = self.tie_width // spacing
        return np.float32(0.5 - (tied + 1) * spacing if upward else 0.5 + tied * spacing)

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
        for each in self.resized(x.type, type_of(scales), type_of(sizes)):
            axis, trailing = each.axis, [1] * (x.rank - each.axis - 1)
            fixed = None if roi else _fixed_line(x.shape[axis], each)
            if fixed and self.mode == "nearest":
                y = g.Gather(y, self._places(fixed), axis=axis)
                continue
            line = _build_line(g, x, each, targets, factors, roi)
            positions = g.const(self._positions(fixed)) if fixed else self._build_positions(g, line)
            last = g.Sub(line.old, 1)
            if self.mode == "nearest":
                y = g.Gather(y, g.cast(g.Clip(self._build_nearest(g, positions), 0, last), INT64), axis=axis)
            else:
                indices, weights = self._build_taps(g, positions, last, line.scale)
                weights = g.cast(g.Reshape(weights, [0, 0, *trailing]), y.dtype)
                y = g.ReduceSum(g.Mul(g.Gather(y, indices, axis=axis), weights), [axis], keepdims=0)
            if self.coordinate_transformation_mode == CROP:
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

    def _build_positions(self, g: Builder, line: BuiltLine) -> Value:
        return build_positions_on(g, line, self.coordinate_transformation_mode)

    def _build_nearest(self, g: Builder, positions: Value) -> Value:
        if self.nearest_mode in ("floor", "ceil"):
            return g.Floor(positions) if self.nearest_mode == "floor" else g.Ceil(positions)
        below = g.Floor(positions)
        return g.Add(below, g.cast(g.Greater(g.Sub(positions, below), self._most_fraction_dropped), FLOAT32))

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


def _fixed_line(old: Dim, axis: ResizedAxis) -> Line | None:
    if isinstance(old, int) and isinstance(axis.size, int) and axis.scale and axis.size <= _MOST_LISTED_POSITIONS:
        return Line(old, axis.size, np.float32(axis.scale), axis.place)
    return None


def _covering_line(old: Dim, axis: ResizedAxis, placings: set[str]) -> Line | None:
    """A line that has every position that the axis can have, under each of these transformations."""
    if line := _fixed_line(old, axis):
        return line
    if placings & {"align_corners", "half_pixel_symmetric", CROP}:
        return None  # their positions depend on the sizes, and not on their ratio alone
    if placings > {"pytorch_half_pixel"} and lowest(axis.size) < 2:
        return None  # it places a lone element unlike any other
    factor = axis.size // old if isinstance(old, Expr) else None
    scale = axis.scale or (factor if isinstance(factor, int) and factor * old == axis.size else None)
    return Line(math.ceil(_LONG_AXIS / scale), _LONG_AXIS, np.float32(scale), axis.place) if scale else None


def _build_line(g: Builder, x: Value, axis: ResizedAxis, sizes: Value, scales: Value, roi: Value | None) -> BuiltLine:
    old = g.Gather(g.Shape(x), axis.axis)
    new = g.const(axis.size) if isinstance(axis.size, int) else g.Gather(sizes, axis.place)
    if not isinstance(axis.size, int) and axis.scale and (ratio := _exact_ratio(axis.scale)):
        new = g.Div(g.Mul(old, ratio[0]), ratio[1])  # in integers, so that the size is still followed
    scale = g.const(axis.scale, FLOAT32) if axis.scale else g.Gather(scales, axis.place)
    numbers = g.cast(g.Range(0, new, 1), FLOAT32)
    return BuiltLine(g.cast(old, FLOAT32), g.cast(new, FLOAT32), scale, axis.place, roi, numbers)


def cubic(distances: Array, a: float) -> Array:
    """Keys' interpolation kernel."""
    d = np.minimum(distances, 2)
    return np.where(d < 1, ((a + 2) * d - (a + 3)) * d * d + 1, a * (d - 1) * (d - 2) ** 2)


def _build_cubic(g: Builder, distances: Value, a: float) -> Value:
    d = g.Min(distances, 2)
    near = g.Add(g.Mul(g.Sub(g.Mul(d, a + 2), a + 3), g.Mul(d, d)), 1)
    rest = g.Sub(d, 2)
    return g.Where(g.Less(d, 1), near, g.Mul(g.Mul(g.Sub(d, 1), a), g.Mul(rest, rest)))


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
