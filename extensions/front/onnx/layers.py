"""Network layers whose ONNX form differs from the op set's."""

from typing import Any

from mo.opset import Gemm
from mo.plugin import Builder, Value

from ...formats.onnx import dtype_of
from .dialect import onnx


@onnx.translates("Gemm", since=29)
def gemm_of_any_rank(g: Builder, a: Value, b: Value, c: Value | None = None, **attributes: Any) -> Value:
    op = Gemm(**attributes)
    if a.type.dims is not None and a.rank == 2:
        return g.apply(op, a, b, c)
    if op.transA:
        a = g.Transpose(a, perm=(*range(a.rank - 2), *range(a.rank)[:-3:-1]))
    return op.finish(g, g.MatMul(a, g.Transpose(b) if op.transB else b), c)


@onnx.translates("QuantizeLinear")
def quantize(g: Builder, *inputs: Value | None, output_dtype: int = 0, precision: int = 0, **attributes: Any) -> Value:
    types = {name: dtype_of(code) for name, code in (("output_dtype", output_dtype), ("precision", precision)) if code}
    attributes.update(types)
    return g.QuantizeLinear(*inputs, **attributes)


@onnx.translates("DequantizeLinear")
def dequantize(g: Builder, *inputs: Value | None, output_dtype: int = 0, **attributes: Any) -> Value:
    return g.DequantizeLinear(*inputs, output_dtype=dtype_of(output_dtype) if output_dtype else None, **attributes)


@onnx.translates("GridSample", before=20)
def grid_sample_of_images(g: Builder, x: Value, grid: Value, *, mode: str = "bilinear", **attributes: Any) -> Value:
    return g.GridSample(x, grid, mode=mode.removeprefix("bi"), **attributes)


@onnx.translates("AffineGrid")
def affine_grid(g: Builder, theta: Value, size: Value, *, align_corners: int = 0) -> Value:
    count = size.type.static_dim(0) - 2
    grid = g.Unsqueeze(g.Gather(theta, count, axis=2), range(1, count + 1))
    for column in range(count):  # coordinates come last axis first
        length = g.Gather(size, -1 - column)
        doubled = g.cast(g.Range(g.Sub(1, length), length, 2), theta.dtype)
        coordinates = g.Div(doubled, g.cast(g.Max(g.Sub(length, 1), 1) if align_corners else length, theta.dtype))
        if align_corners:  # a single element lies at the first corner
            coordinates = g.Where(g.Equal(length, 1), -1, coordinates)
        direction = g.Unsqueeze(g.Gather(theta, column, axis=2), range(1, count + 1))
        grid = g.Add(grid, g.Mul(g.Unsqueeze(coordinates, range(1, column + 2)), direction))
    return grid


@onnx.translates("RoiAlign", before=16)
def roi_align_without_shift(g: Builder, *inputs: Value, **attributes: Any) -> Value:
    attributes.setdefault("coordinate_transformation_mode", "output_half_pixel")
    return g.RoiAlign(*inputs, **attributes)


@onnx.translates("DFT", before=20)
def dft_by_attribute(g: Builder, x: Value, length: Value | None = None, *, axis: int = 1, **attributes: Any) -> Value:
    return g.DFT(x, length, axis, **attributes)
