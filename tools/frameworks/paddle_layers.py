"""Paddle's layers, resizes and box ops, over varied attributes."""

from collections.abc import Iterator

import numpy as np

from mo.plugin import Array

from .case import Case, between, each, floats, grid, normal, whole

X, VOLUME = normal(2, 4, 7, 6), normal(2, 4, 5, 6, 4)
_FLOAT = "{'Out': 'float32'}"
_PADDINGS = [None, 1, [1, 0], [0, 1, 2, 1], "SAME", "VALID"]


def _layers(name: str, x: Array, most: int = 1000, /, **choices: object) -> Iterator[Case]:
    """Layers of `paddle.nn`, whose weights are saved."""
    for options in grid(most, **choices):
        yield Case(f"layer = nn.{name}(**{options})\nlayer.eval()\ny = paddle.utils.flatten(layer(a))", (x,))


def _windows() -> Iterator[Case]:
    shared = {"in_channels": [4], "out_channels": [4], "groups": [None, 2, 4], "stride": [None, 2]}
    planar = {"kernel_size": [1, 2, (3, 2)], "padding": _PADDINGS, "dilation": [None, 2], **shared}
    yield from _layers("Conv2D", X, 30, **planar)
    yield from _layers("Conv2DTranspose", X, 30, **planar)
    yield from _layers("Conv2DTranspose", X, 4, **shared | {"stride": [3]}, kernel_size=[2, 3], output_padding=[1, 2])
    for name in ("Conv2D", "Conv2DTranspose"):
        yield from _layers(name, normal(2, 7, 6, 4), 4, **planar, data_format=["NHWC"])
    for name in ("Conv3D", "Conv3DTranspose"):
        yield from _layers(name, VOLUME, 5, **shared, kernel_size=[2, 3], padding=[None, 1, [1, 0, 0, 1, 1, 1]])
    yield from _layers("Conv1D", X[:, :, 0], 3, **shared, kernel_size=[3], padding=[None, 1])
    yield Case("conv2d_transpose(a, full([4, 2, 3, 3], 0.5), stride=2, output_size=[16, 13])", (X,))
    pools = {
        "kernel_size": [2, 3, (3, 1)],
        "stride": [None, 1, 2, 3],
        "padding": _PADDINGS,
        "ceil_mode": [None, True],
    }
    yield from each("max_pool2d", X, most=40, **pools, data_format=[None, None, "NHWC"])
    yield from each("avg_pool2d", X, most=60, **pools, exclusive=[None, False])
    for op in ("max_pool3d", "avg_pool3d"):
        yield from each(op, VOLUME, most=4, kernel_size=[2, 3], stride=[1, 2], padding=[0, 1], ceil_mode=[None, True])
    for op in ("adaptive_avg_pool2d", "adaptive_max_pool2d"):
        yield from each(op, X, output_size=[1, (7, 3), (3, 4), (9, 1)])
    yield from each(
        "unfold", X, most=5, kernel_sizes=[[2, 3]], strides=[1, 2], paddings=[0, [1, 0, 2, 1]], dilations=[1, 2]
    )
    for mask in ("None", "c"):
        call = f"deform_conv2d(a, b, assign(np.float32(np.arange(48).reshape(4, 2, 3, 2) % 5)), groups=2, mask={mask})"
        yield Case(call, (X, normal(2, 12, 5, 5), between(0, 1, 2, 6, 5, 5))[: 2 + (mask == "c")])


def _overhangs() -> Iterator[Case]:
    """Windows that are larger than their axis."""
    yield from _layers("Conv2D", X, in_channels=[4], out_channels=[2], stride=[3], kernel_size=[7, 8])
    yield from each("max_pool2d", X, kernel_size=[7, 8], stride=[3], ceil_mode=[None, True])
    yield from each("avg_pool2d", X, kernel_size=[7], padding=[None, [1, 0]], exclusive=[None, False])


def _norms_and_products() -> Iterator[Case]:
    for layout, count in (("NCHW", 4), ("NHWC", 6)):
        vectors = ", ".join(f"assign(np.linspace({low}, 2, {count}, dtype='float32'))" for low in (-1, 0.1, 1, -2))
        yield Case(f"batch_norm(a, {vectors}, epsilon=0.001, data_format='{layout}')", (X,))
        yield from _layers("GroupNorm", X, num_groups=[1, 2], num_channels=[count], data_format=[layout])
    yield from _layers("BatchNorm2D", X, num_features=[4])
    yield from _layers("InstanceNorm2D", X, num_features=[4], epsilon=[None, 0.1])
    yield from _layers("LayerNorm", X, normalized_shape=[6, [7, 6]], bias_attr=[None, False])
    yield Case("layer_norm(a, [7, 6], b.flatten(), c.flatten())", (X, normal(7, 6), normal(7, 6)))
    yield from each("normalize", X, p=[1, 2], axis=[1, -1])
    yield Case("op('norm', dict(X=a), {'Out': 'float32', 'Norm': 'float32'}, axis=1, epsilon=0.1)[0]", (X,))
    yield Case(
        f"op('affine_channel', dict(X=a, Scale=b, Bias=c), {_FLOAT}, data_layout='NCHW')", (X, normal(4), normal(4))
    )
    flips = {"transpose_x": [None, True], "transpose_y": [None, True]}
    for a, b in (((2, 3, 3), (2, 3, 3)), ((2, 3, 3), (3,)), ((3,), (3, 3))):
        yield from each("matmul", normal(*a), normal(*b), **flips)
    square = normal(3, 3)
    yield from each("bmm", normal(2, 3, 4), normal(2, 4, 2))
    yield from each("dot", square, square.T)
    yield from each("addmm", square[:1], square, square, alpha=[None, 2.0], beta=[None, -1.0])
    yield from _layers("Linear", X, in_features=[6], out_features=[3])
    yield Case("paddle._C_ops.linear_v2(a, b, c, True)", (X, normal(3, 6), normal(3)))
    yield Case("einsum('bchw,bdhw->bcd', a, b)", (X, -X))
    yield Case(f"op('matmul', dict(X=a, Y=a), {_FLOAT}, transpose_Y=True, alpha=0.5)", (X,))
    yield Case(f"op('mul', dict(X=a, Y=b), {_FLOAT}, x_num_col_dims=2)", (X, normal(42, 3)))
    stacks = {"input_size": [6], "hidden_size": [3], "num_layers": [None, 2], "direction": [None, "bidirect"]}
    for name in ("LSTM", "GRU", "SimpleRNN"):
        yield from _layers(name, X[:, 0], 4, **stacks, time_major=[None, True])
    text = "layer = nn.GRU(6, 3, direction='bidirect')\nlayer.eval()\ny = layer(a, None, b)"
    yield Case(text, (X[:, 0], np.int32([7, 4])))


def _resizes() -> Iterator[Case]:
    placings = {"align_corners": [None, True], "align_mode": [None, 1]}
    for how in ({"size": [[14, 12], [3, 11], [10, 1], [7, 9]]}, {"scale_factor": [2, 0.5, 1.5, [1.7, 0.7]]}):
        yield from each("interpolate", X, **how, mode=["nearest"], data_format=["NCHW", "NHWC"])
        yield from each("interpolate", X, **how, mode=["bilinear", "bicubic"], **placings)
    yield from each("interpolate", X[:, :, 0], size=[[4], [13]], mode=["linear"], data_format=["NCW"], **placings)
    yield from each("interpolate", VOLUME, size=[[7, 3, 8]], mode=["trilinear"], data_format=["NCDHW"], **placings)
    yield Case("interpolate(a, shape(b)[2:], mode='bilinear')", (X, normal(2, 1, 9, 4)))
    yield Case("interpolate(a, [shape(a)[2] * 2, 5])", (X,))
    yield Case("interpolate(a, [1, 128])", (np.arange(1920, dtype=np.float32).reshape(1, 1, 1, -1),))
    for name, corners in (("nearest", False), ("nearest", True), ("bilinear", False)):
        options = f"interp_method='{name}', scale=1.5, align_corners={corners}"
        yield Case(f"op('{name}_interp', dict(X=a), {_FLOAT}, {options})", (X,))
    choices = {"mode": ["bilinear", "nearest"], "padding_mode": ["zeros", "border", "reflection"]}
    yield from each("grid_sample", X, between(-1.5, 1.5, 2, 3, 5, 2), **choices, align_corners=[True, False])


def _boxes(*shape: int) -> Array:
    low = between(0, 20, *shape, 2)
    return np.concatenate([low, low + between(1, 30, *shape, 2)], -1)


def _detection() -> Iterator[Case]:
    yolo = {"anchors": [[3, 4, 9, 6]], "class_num": [2], "conf_thresh": [0.4], "downsample_ratio": [8]}
    sizes = np.int32([[50, 60], [30, 20]])
    yield from each("yolo_box", normal(2, 14, 3, 4), sizes, **yolo, clip_bbox=[None, False], scale_x_y=[None, 1.2])
    yield from each("yolo_box", normal(2, 16, 3, 3), sizes, **yolo, iou_aware=[True], iou_aware_factor=[None, 0.3])
    priors = {"min_sizes": [[2.0, 4.0]], "max_sizes": [None, [5.0, 9.0]], "aspect_ratios": [[1.0], [2.0, 0.5, 3.0]]}
    priors |= {name: [None, True] for name in ("flip", "clip", "min_max_aspect_ratios_order")}
    yield from each(
        "prior_box", X, normal(2, 3, 20, 30), most=10, **priors, steps=[None, [3.0, 4.0]], offset=[None, 0.1]
    )
    for options in grid(box_normalized=[True, False], axis=[0, 1]):
        for variances in ("[0.1, 0.1, 0.2, 0.2]", "a / 50"):
            text = f"box_coder(a, {variances}, b, 'decode_center_size', **{options})"
            yield Case(text, (_boxes(3), normal(3, 3, 4)))
    yield from each("nms", _boxes(20), iou_threshold=[0.1, 0.5])
    limits = {"score_threshold": [0.3], "nms_top_k": [-1, 8], "keep_top_k": [-1, 9], "normalized": [True, False]}
    boxes, scores, counts = _boxes(2, 20), between(0, 1, 2, 3, 20), np.int32([12, 8])
    decays = {"post_threshold": [0.2], "use_gaussian": [None, True], "return_index": [True]}
    yield from each("matrix_nms", boxes, scores, most=10, **limits, **decays, background_label=[0, -1])
    for options in grid(8, **limits, nms_threshold=[0.2, 0.5], nms_eta=[1.0], background_label=[0, -1]):
        order = "score_threshold nms_top_k keep_top_k nms_threshold normalized nms_eta background_label".split()
        results = "dict(Out='float32', Index='int32', NmsRoisNum='int32')"
        for slots, arrays in (("", (boxes, scores)), (", RoisNum=c", (_boxes(20, 3), scores[0].T.copy(), counts))):
            yield Case(f"op('multiclass_nms3', dict(BBoxes=a, Scores=b{slots}), {results}, **{options})", arrays)
            operands = f"a, b, {'c' if slots else None}, *{[options[name] for name in order]}"
            yield Case(f"paddle._C_ops.multiclass_nms3({operands})", arrays)
    pooling = {"output_size": [(2, 3)], "spatial_scale": [0.1], "sampling_ratio": [None, 2], "aligned": [True, False]}
    yield from each("roi_align", X, _boxes(20), counts, **pooling)
    for offset in (False, True):
        text = f"y = distribute_fpn_proposals(a, 2, 4, 3, 16, {offset}, b)\ny = paddle.utils.flatten(y)"
        yield Case(text, (_boxes(20), counts))
    arrays = between(0, 1, 2, 3, 4, 5), normal(2, 12, 4, 5), floats([40, 50], [30, 30]), _boxes(4, 5, 3)
    proposals = {"pre_nms_top_n": [30], "post_nms_top_n": [6, 50], "min_size": [4.0], "return_rois_num": [True]}
    yield from each("generate_proposals", *arrays, whole(1, 2, 4, 5, 3, 4) / 9, **proposals, pixel_offset=[None, True])


def cases() -> list[Case]:
    overhangs = (case._replace(fixed_only=True) for case in _overhangs())
    return [*_windows(), *overhangs, *_norms_and_products(), *_resizes(), *_detection()]
