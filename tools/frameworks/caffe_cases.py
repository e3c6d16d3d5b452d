"""The layers of Caffe 1.0, over varied fields."""

from collections.abc import Iterator
from typing import Any

from mo.plugin import Array

from .case import Case, between, floats, grid, normal, whole

X = normal(2, 4, 7, 6)
_BLOCKS = {"BatchNorm": "batch_norm", "InnerProduct": "inner_product", "Deconvolution": "convolution"}
_BLOCKS |= {"Im2col": "convolution", "LSTM": "recurrent", "RNN": "recurrent"}

_SAME_SIZE = [
    ("LRN", {"norm_region": 1}),
    ("InnerProduct", {"num_output": 6, "axis": 3}),
    *(("Pooling", {"pool": pool, "kernel_size": 3, "pad": 1}) for pool in (0, 1)),
    *(
        (type, {"num_output": 4, "kernel_size": size, "pad": size // 2})
        for type in ("Convolution", "Deconvolution")
        for size in (1, 3)
    ),
]


def _spelled(fields: dict[str, Any]) -> str:
    pairs = (
        (name, item) for name, value in fields.items() for item in (value if isinstance(value, tuple) else [value])
    )
    return " ".join(f"{name} {{ {_spelled(x)} }}" if isinstance(x, dict) else f"{name}: {x}" for name, x in pairs)


def layer(type: str, bottoms: str, tops: str, more: str = "", /, **fields: Any) -> str:
    """Each letter of `bottoms` and `tops` names a blob."""
    ends = [*(f'bottom: "{name}"' for name in bottoms), *(f'top: "{name}"' for name in tops)]
    block = _spelled({f"{_BLOCKS.get(type, type.lower())}_param": fields}) if fields else ""
    return f'layer {{ name: "{type}_{tops}" type: "{type}" {" ".join(ends)} {block} {more} }}\n'


def each(type: str, *arrays: Array, tops: int = 1, most: int = 1000, **choices: Any) -> Iterator[Case]:
    for fields in grid(most, **choices):
        yield Case(layer(type, "abcd"[: len(arrays)], "wxyz"[:tops], **fields), arrays)


def _activations() -> Iterator[Case]:
    for type in ("AbsVal", "BNLL", "Sigmoid", "TanH", "Dropout", "ELU", "Softmax"):
        yield from each(type, X * 30)
    yield from each("ReLU", X, negative_slope=[None, 0.2, -1, 3])
    yield from each("ELU", X, alpha=[0, 0.3, -2])
    yield from each("Threshold", whole(-2, 2, 2, 9), threshold=[None, 1, -0.5])
    yield from each("Power", X, power=[None, 0, 2, 3, -1, 0.5], scale=[None, 0, -0.5], shift=[None, 4])
    yield from each("Exp", X, base=[None, 2, 0.5], scale=[None, -0.5], shift=[None, 1])
    yield from each("Log", between(0.1, 9, 2, 5), base=[None, 10], scale=[None, 2], shift=[None, 1])
    for x in (X, normal(3, 5), normal(2, 3, 4), normal(1, 2, 3, 4, 5), normal(5)):
        yield from each("PReLU", x, channel_shared=[None, True])
        yield from each("Softmax", x, axis=[0, 1, -1])
        yield from each("BatchNorm", x, use_global_stats=[None, False], eps=[None, 0.1])
        yield from each("MVN", x, normalize_variance=[None, False], across_channels=[None, True], eps=[0.1])
        yield from each(
            "ArgMax", whole(0, 3, *x.shape), axis=[None, -1, 0], top_k=[None, 2], out_max_val=[0, 1], most=7
        )
    for fields in grid(use_global_stats=[None, True]):
        yield Case(layer("BatchNorm", "a", "y", "phase: TRAIN", **fields), (X,))
    yield from each("LRN", X, local_size=[1, 3, 9], beta=[None, 0.4], k=[None, 2], norm_region=[0, 1])
    yield from each("Eltwise", X, X**2, -X, operation=["PROD", "MAX", 1])
    yield from each("Eltwise", X, X**2, coeff=[(1, -1), (-1, 0), (0.5, 2)])
    for type in ("Scale", "Bias"):
        yield from each(type, X, axis=[None, 0, -1, 2], num_axes=[None, 0, 2, -1])
        for axis, other in ((0, normal(2, 4)), (1, normal(4)), (-2, normal(7, 6))):
            yield from each(type, X, other, axis=[axis])
    yield from each("Scale", X, axis=[1, 2], num_axes=[0, 1, 2], bias_term=[True])
    yield from each("Scale", X, normal(4, 7), bias_term=[True])


def _windows() -> Iterator[Case]:
    common = {"num_output": [4], "bias_term": [None, False], "group": [None, 2, 4]}
    geometry = {"kernel_size": [1, 2, 3, (3, 1)], "stride": [None, 2, (1, 3)], "pad": [None, 1, (0, 2)]}
    for type in ("Convolution", "Deconvolution"):
        yield from each(type, X, most=30, **common, **geometry, dilation=[None, 2, (2, 1)])
        yield from each(type, X, most=3, **common, kernel_h=[1], kernel_w=[3], stride_h=[2], stride_w=[1], pad_w=[1])
        for x in (normal(2, 4, 9), normal(1, 4, 4, 5, 3)):
            yield from each(type, x, most=3, **common, kernel_size=[2, 3], stride=[1, 2], pad=[0, 1])
        yield from each(type, X, -X, tops=2, num_output=[3], kernel_size=[3])
    yield from each("Im2col", X, most=10, **geometry, dilation=[None, 2])
    pools = {"pool": ["MAX", "AVE"], "kernel_size": [1, 2, 3, 5], "stride": [1, 2, 3, 4], "pad": [0, 1, 2]}
    for x in (X - 2, normal(1, 3, 4, 9)):
        yield from each("Pooling", x, most=60, **pools)
        yield from each("Pooling", x, pool=[0, 1], global_pooling=[True])
        yield from each("SPP", x, pool=[0, 1], pyramid_height=[1, 2, 3])
    oblong = {"kernel_h": [2, 3], "kernel_w": [1, 4], "stride_h": [1, 3], "stride_w": [2, 3], "pad_h": [0, 1]}
    yield from each("Pooling", X, most=24, pool=[0, 1], **oblong, pad_w=[0])
    yield from each("Pooling", whole(0, 3, 2, 2, 7, 6), tops=2, kernel_size=[2, 3], stride=[1, 2], pad=[0, 1])


def _tensors() -> Iterator[Case]:
    yield from each("InnerProduct", X, num_output=[3], axis=[None, 0, 2, -1], transpose=[0, 1], bias_term=[0, 1])
    yield from each("Embed", whole(0, 4, 2, 3), num_output=[4], input_dim=[5], bias_term=[None, False])
    yield from each("Concat", X, -X, axis=[None, 0, -1])
    yield from each("Concat", X, -X, concat_dim=[0, 2])
    yield from each("Slice", X, tops=2, axis=[None, 0, -1], slice_point=[None, 1])
    yield from each("Slice", X, tops=3, slice_dim=[2, 3], slice_point=[(1, 4)])
    yield from each("Split", X, tops=2)
    yield from each("Flatten", X, axis=[None, 0, -2], end_axis=[None, 2])
    shapes = [{"dim": dims} for dims in ((0, -1), (-1,), (1, -1, 1), (), (0, 0, -1, 1))]
    yield from each("Reshape", X, most=40, shape=shapes, axis=[None, 1, -1, -3], num_axes=[None, 0, 2])
    yield from each("Tile", X, axis=[None, 0, -1], tiles=[1, 3])
    yield from each("Crop", X, normal(2, 2, 4, 3), axis=[None, 0, 1, -1], offset=[None, 1, (3, 2)])
    yield from each("BatchReindex", X, floats(1, 0, 1))
    yield from each("Filter", normal(3, 2), floats(1, 0, 2))
    yield from each("Reduction", X, operation=[1, 2, "SUMSQ", "MEAN"], axis=[None, 1, -1], coeff=[-2])
    yield Case(layer("Parameter", "", "p", shape={"dim": (2, 4, 7, 6)}) + layer("Eltwise", "ap", "y"), (X,))
    filler = 'dummy_data_param { shape { dim: [2, 4, 7, 6] } data_filler { type: "constant" value: 3 } }'
    yield Case(layer("DummyData", "", "p", filler) + layer("Eltwise", "ap", "y"), (X,))
    steps, markers = normal(4, 2, 3), floats([0, 0], [1, 1], [1, 0], [1, 1])
    for type, states in (("LSTM", 2), ("RNN", 1)):
        yield from each(type, steps, markers, num_output=[5])
        yield from each(type, normal(4, 2, 3, 2), markers, normal(2, 3), num_output=[5])
        first = [normal(1, 2, 5) for _ in range(states)]
        yield from each(type, steps, markers * 0 + 1, *first, tops=1 + states, num_output=[5], expose_hidden=[True])
    yield from each("LSTMUnit", normal(1, 2, 3), normal(1, 2, 12), floats([0, 1]), tops=2)


def _nets() -> Iterator[Case]:
    """Layers that write in place into memory that other blobs may share, and the V1 format."""
    views = [layer(type, "p", "v") for type in ("Split", "Flatten", "Concat", "Slice", "Dropout", "Power")]
    views += [layer("Reshape", "p", "v", shape={"dim": (0, 2, -1)}), layer("Tile", "p", "v", tiles=1)]
    views += [layer("Split", "p", "uz") + layer("Flatten", "u", "v"), layer("Crop", "pa", "v")]
    start, read = layer("Power", "a", "p", scale=2), layer("TanH", "p", "x") + layer("Sigmoid", "v", "y")
    for view in views:
        yield Case(start + view + layer("ReLU", "v", "v") + read, (X,))
        yield Case(start + layer("AbsVal", "p", "w") + view + layer("Scale", "v", "v") + read, (X,))
        twice = layer("ReLU", "v", "v") + layer("Exp", "p", "w") + layer("Scale", "v", "v")
        yield Case(start + view + twice + read, (X,))
    yield Case(start + layer("Split", "p", "uv") + layer("ReLU", "u", "u"), (X,))
    for type in ("ReLU", "PReLU", "ELU", "BatchNorm", "Scale", "Bias", "Softmax", "Exp", "BNLL", "MVN", "LRN"):
        yield Case(start + layer(type, "p", "p"), (X,))
    for type, fields in _SAME_SIZE:
        yield Case(start + layer(type, "p", "p", **fields), (X,))
    for operation in ("SUM", "PROD", "MAX"):
        yield Case(start + layer("Eltwise", "pb", "p", operation=operation), (X, X**2))
    for type in (2, 3, 6, 8, 15, 18, 19, 20, 22, 23, 26, 30, 31, 33, 34, 35, 38, "ABSVAL", "ARGMAX", "TANH", "MVN"):
        yield Case(f'layers {{ name: "y" type: {type} bottom: "a" top: "y" }}', (X,))
    for type in (4, 11, 39, "IM2COL", "DECONVOLUTION"):
        block = "convolution_param { num_output: 2 kernel_size: 2 }"
        yield Case(f'layers {{ name: "y" type: {type} bottom: "a" top: "y" {block} }}', (X,))


def cases() -> list[Case]:
    return [*_activations(), *_windows(), *_tensors(), *_nets()]
