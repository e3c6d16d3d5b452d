"""Convolutions and pools, whose attributes cover all axes, in whatever order the data has them."""

from typing import Any

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Value
from mo.graph.types import normal_axes
from mo.legacy.translators.dialect import alike, integers, is_set, old, require_among
from mo.opset import AveragePool, MaxPool
from mo.toolkit import inverse, pool_keeping_empty_windows, transposed
from mo.utils.error import ShapeError, Unsupported

_AUTO_PADS = {"explicit": "NOTSET", "valid": "VALID", "same_upper": "SAME_UPPER", "same_lower": "SAME_LOWER"}


def _channels_first(rank: int, spatial_dims: Any, batch_dims: Any, channel_dims: Any) -> tuple[int, ...]:
    """The batch's axis, the channels' and the others."""
    if spatial_dims is not None and (batch_dims is None or channel_dims is None):
        spatial = normal_axes(integers("spatial_dims", spatial_dims), rank)
        leading = [axis for axis in range(rank) if axis not in spatial]
    else:
        leading = integers("batch_dims", batch_dims) + integers("channel_dims", channel_dims)
    if len(leading) != 2:
        raise ShapeError("all axes but the batch and the channels must be spatial")
    return _leading(rank, leading)


def _leading(rank: int, first: list[int]) -> tuple[int, ...]:
    axes = normal_axes(first, rank)
    return (*axes, *(axis for axis in range(rank) if axis not in axes))


def _spatial(name: str, numbers: Any, order: tuple[int, ...], neutral: int = 1) -> tuple[int, ...]:
    listed = integers(name, numbers)
    if len(listed) != len(order):
        raise ShapeError(f"its {name} needs an entry for each of {len(order)} axes")
    if any(listed[axis] not in (0, neutral) for axis in order[:2]):
        raise Unsupported(f"its {name} reaches over the batch or the channels")
    return tuple(listed[axis] for axis in order[2:])


def _geometry(order: tuple[int, ...], stride: Any, dilation: Any, pad: Any, auto_pad: str | None) -> dict[str, Any]:
    require_among("auto_pad", auto_pad or "explicit", _AUTO_PADS)
    geometry: dict[str, Any] = {"auto_pad": _AUTO_PADS[auto_pad or "explicit"]}
    if stride is not None:
        geometry["strides"] = _spatial("stride", stride, order)
    if dilation is not None:
        geometry["dilations"] = _spatial("dilation", dilation, order)
    if pad is not None and geometry["auto_pad"] == "NOTSET":
        before, after = np.reshape(pad, (-1, 2)).T
        geometry["pads"] = _spatial("pad", before, order, 0) + _spatial("pad", after, order, 0)
    return geometry


# Extractors give these nodes the framework's op name.
@old.translates("Convolution", "Conv", "Conv2D", "Conv3D")
def convolution(
    g: Builder,
    x: Value,
    weights: Value,
    bias: Value | None = None,
    *,
    type: str,
    spatial_dims: Any = None,
    batch_dims: Any = None,
    channel_dims: Any = None,
    stride: Any = None,
    dilation: Any = None,
    pad: Any = None,
    auto_pad: str | None = None,
    group: int | None = None,
    output_feature_channel: int = 0,
    input_feature_channel: int = 1,
    reshape_kernel: Any = False,
    output: int | None = None,
    kernel_spatial: Any = None,
    weights_index: int = 1,
    get_group: Any = None,
) -> Value:
    require_among("type", type, ["Convolution"])
    require_among("weights_index", weights_index, [1])
    if get_group:
        raise Unsupported("its attribute 'get_group' is not supported")
    order = _channels_first(x.rank, spatial_dims, batch_dims, channel_dims)
    if is_set(reshape_kernel):
        weights = g.Reshape(weights, [*integers("output", output), -1, *integers("kernel_spatial", kernel_spatial)])
    weights = transposed(g, weights, _leading(weights.rank, [int(output_feature_channel), int(input_feature_channel)]))
    operands = alike(g, [transposed(g, x, order), weights, *([g.Reshape(bias, [-1])] if bias else [])])
    y = g.Conv(*operands, group=int(group or 1), **_geometry(order, stride, dilation, pad, auto_pad))
    return transposed(g, y, inverse(order))


@old.translates("Pooling", "MaxPool", "AvgPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool")
def pooling(
    g: Builder,
    x: Value,
    *,
    pool_method: str,
    spatial_dims: Any = None,
    batch_dims: Any = None,
    channel_dims: Any = None,
    window: Any = None,
    stride: Any = None,
    dilation: Any = None,
    pad: Any = None,
    auto_pad: str | None = None,
    global_pool: Any = False,
    exclude_pad: Any = True,
    rounding_type: str | None = None,
    pooling_convention: str | None = None,
) -> Value:
    require_among("pool_method", pool_method, ("max", "avg"))
    require_among("rounding_type", rounding_type, (None, "floor", "ceil"))
    order = _channels_first(x.rank, spatial_dims, batch_dims, channel_dims)
    x, settings = transposed(g, x, order), _geometry(order, stride, dilation, pad, auto_pad)
    if is_set(global_pool):
        if any(settings.get("pads", ())):
            raise Unsupported("its global_pool is not supported together with a pad")
        y = g.GlobalMaxPool(x) if pool_method == "max" else g.GlobalAveragePool(x)
        return transposed(g, y, inverse(order))
    rounds_up = settings["auto_pad"] == "NOTSET" and (rounding_type == "ceil" or pooling_convention == "full")
    settings |= {"kernel_shape": _spatial("window", window, order), "ceil_mode": int(rounds_up)}
    if pool_method == "avg" and set(settings.get("dilations", ())) - {1}:
        raise Unsupported("its dilation is not supported in an average")
    counts_pad = int(not is_set(exclude_pad))
    if pool_method == "avg" and counts_pad and rounds_up and any(pads := settings.get("pads", ())):
        # What a last window reaches beyond the padding counts as well.
        overhangs = np.subtract(settings.get("strides", 1), 1)
        before, after = np.reshape(pads, (2, -1))
        x = g.Pad(x, np.array([0, 0, *before, 0, 0, *(after + overhangs)]))
        settings |= {"pads": (), "ceil_mode": 0}
    op = MaxPool(**settings) if pool_method == "max" else AveragePool(**settings, count_include_pad=counts_pad)
    return transposed(g, pool_keeping_empty_windows(g, op, x), inverse(order))
