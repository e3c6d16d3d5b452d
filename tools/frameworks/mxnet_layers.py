"""MXNet's layers, resizes and detection heads, over varied attributes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mo.plugin import Array

from .case import Case, between, each, floats, grid, normal, whole

X = normal(2, 4, 7, 6)
TRUTHS = [False, True]
SIZES = (1, 2, 3, 5, 7, 10, 19, 33, 128)


def _windows() -> Iterator[Case]:
    geometry = {
        "kernel": [(1, 1), (2, 2), (3, 3), (3, 1)],
        "stride": [None, (2, 2), (1, 3)],
        "pad": [None, (1, 1), (1, 0)],
    }
    common = {"num_filter": [4], "num_group": [None, 2, 4], "no_bias": [None, False, True]}
    for op in ("Convolution", "Convolution_v1"):
        yield from each(op, X, most=20, **geometry, **common, dilate=[None, (2, 2), (2, 1)])
    yield from each("Deconvolution", X, most=24, **geometry, **common, dilate=[None, (2, 1)], adj=[None, (0, 1)])
    targets = [(14, 12), (13, 11), (15, 10)]
    yield from each("Deconvolution", X, kernel=[(3, 3), (4, 4)], stride=[(2, 2)], num_filter=[2], target_shape=targets)
    for x, kernel in ((X[0], (3,)), (normal(1, 2, 4, 5, 4), (2, 3, 2))):
        for op in ("Convolution", "Deconvolution"):
            yield from each(op, x, kernel=[kernel], num_filter=[3], stride=[None, (2,) * len(kernel)])
        yield from each(
            "Pooling", x, kernel=[kernel], stride=[kernel], pool_type=["max", "avg"], pooling_convention=["full"]
        )
    pools = {"pool_type": ["max", "avg", "sum"], "pooling_convention": ["valid", "full"]}
    geometry["stride"] += [(4, 4)]
    yield from each("Pooling", X - 2, most=70, **geometry, **pools, count_include_pad=[None, False])
    yield from each("Pooling_v1", X - 2, most=50, **geometry, **pools)
    yield from each("Pooling", X, most=12, **geometry, pool_type=["lp"], p_value=[1, 2, 3])
    yield from each("Pooling", X, most=4, **geometry, **pools, layout=["NHWC"])
    for op in ("Pooling", "Pooling_v1"):
        yield from each(
            op, X - 3, kernel=[(2, 2)], pad=[None, (1, 1)], global_pool=[True], pool_type=pools["pool_type"]
        )


def _layers() -> Iterator[Case]:
    yield from each("FullyConnected", X, num_hidden=[3], no_bias=TRUTHS, flatten=TRUTHS)
    for x in (X, X[0], X[0, 0]):
        for op in ("BatchNorm", "BatchNorm_v1"):
            yield from each(op, x, most=3, fix_gamma=[None, False], eps=[None, 1e-8], use_global_stats=TRUTHS)
        yield from each("BatchNorm", x, axis=[0, -1], fix_gamma=[False])
        yield from each("SyncBatchNorm", x, key=["bn"], fix_gamma=TRUTHS)
        yield from each("LayerNorm", x, axis=[None, 1], eps=[0.1])
        yield from each("InstanceNorm", x, eps=[None, 0.1])
        yield from each("L2Normalization", x, mode=["instance", "channel", "spatial"], eps=[0.1])
        yield from each("LeakyReLU", x, act_type=["prelu"])
    yield from each("GroupNorm", X, num_groups=[1, 2, 4])
    yield from each("LRN", X, nsize=[1, 3], alpha=[0.5], beta=[None, 0.4], knorm=[None, 1])
    steps, lengths = normal(5, 3, 12), floats(2, 5, 1)
    modes = ["lstm", "gru", "rnn_tanh", "rnn_relu"]
    yield from (
        Case(f"RNN(a, state_size=3, **{attributes})", (steps / 4,))
        for attributes in grid(16, mode=modes, num_layers=[1, 2], bidirectional=TRUTHS, state_outputs=TRUTHS)
    )
    for cell in ("LSTMCell(3)", "GRUCell(3)", "RNNCell(3)", "FusedRNNCell(3, get_next_state=True)"):
        yield Case(
            f"(lambda y, states: [y, *states])(*mx.rnn.{cell}.unroll(5, a, layout='TNC', merge_outputs=True))", (steps,)
        )
    for op in ("SequenceMask", "SequenceLast", "SequenceReverse"):
        yield from each(op, steps)
        yield from each(op, steps, lengths, use_sequence_length=[True])
        yield from each(op, steps.swapaxes(0, 1).copy(), lengths, use_sequence_length=[True], axis=[1])
    yield from each("interleaved_matmul_selfatt_qk", steps, heads=[1, 2])
    yield from each("interleaved_matmul_selfatt_valatt", steps, normal(6, 5, 5), heads=[2])
    yield from each("interleaved_matmul_encdec_qk", normal(4, 3, 6), steps, heads=[2])
    yield from each("interleaved_matmul_encdec_valatt", steps, normal(6, 4, 5), heads=[2])


def _sweep(template: str, x: Array, values: Any) -> Case:
    return Case(f"[{template} for n in {values}]", (x,))


def _resizes() -> Iterator[Case]:
    for height, width in zip(SIZES, SIZES[3:] + SIZES[:3]):
        x, image = normal(1, 2, height, width), between(0, 255, height, width, 3)
        for corners in TRUTHS:
            yield _sweep(f"BilinearResize2D(a, height=n, width=n, align_corners={corners})", x, SIZES)
            scaled = f"BilinearResize2D(a, scale_height=n, scale_width=n, align_corners={corners}, mode="
            for mode in ("size", "odd_scale"):
                yield _sweep(f"{scaled}'{mode}')", x, [n for n in (0.3, 0.7, 1.1, 2, 2.9) if n * min(x.shape[2:]) >= 1])
        yield _sweep("UpSampling(a, scale=n, sample_type='nearest')", x, (1, 2, 3, 5, 7, 11))
        yield _sweep("UpSampling(a, scale=n, sample_type='bilinear', num_filter=2)", x, (1, 2, 3, 4))
        yield _sweep("AdaptiveAvgPooling2D(a, output_size=n)", x, SIZES)
        for interp in (0, 1):
            yield _sweep(f"mx.sym.image.resize(a, size=n, interp={interp})", image, SIZES)
    modes = [f"to_{parity}_{way}" for parity in ("even", "odd") for way in ("up", "down")]
    yield from each("BilinearResize2D", X, mode=modes, align_corners=TRUTHS)
    yield from each("BilinearResize2D", X, normal(2, 1, 2, 9), mode=["like"], align_corners=TRUTHS)
    yield from each("BilinearResize2D", X, scale_height=[None, 2], scale_width=[None, 0.5], height=[3], width=[4])
    yield from each(
        "UpSampling", X, normal(2, 4, 14, 12), scale=[2, 4], sample_type=["nearest"], multi_input_mode=["concat", "sum"]
    )
    yield from each("BilinearSampler", X, between(-1.3, 1.3, 2, 2, 3, 5))
    yield from each("Crop", X, h_w=[(4, 3)], offset=[None, (1, 2)], center_crop=TRUTHS)
    yield from each("Crop", X, X[:, :, :2, :5], center_crop=TRUTHS)
    yield from each(
        "Pad", X, mode=["constant", "edge", "reflect"], pad_width=[(0, 0, 0, 0, 1, 2, 3, 0)], constant_value=[2]
    )
    yield from each("depth_to_space", normal(2, 8, 3, 2), block_size=[2])
    yield from each("space_to_depth", normal(2, 2, 6, 4), block_size=[2])
    for image in (np.uint8(whole(0, 255, 6, 8, 3)), between(0, 255, 2, 5, 7, 3)):  # MXNet flips only even sizes wholly
        for op in ("to_tensor", "flip_left_right", "flip_top_bottom"):
            yield from each(f"mx.sym.image.{op}", image)
        yield from each("mx.sym.image.crop", image, x=[1], y=[2], width=[4], height=[3])
        yield from each("mx.sym.image.resize", image, size=[9, (4, 6)], keep_ratio=TRUTHS, interp=[0, 1])
    for x in (X[:, :3], X[0, :3], X[0, :1]):
        yield from each("mx.sym.image.normalize", x, mean=[0.5, (1, 2, 3)], std=[2, (2, 3, 4)])


def _boxes(*shape: int) -> Array:
    low = between(0, 0.6, *shape, 2)
    return np.concatenate([low, low + between(0.1, 0.4, *shape, 2)], -1)


def _detection() -> Iterator[Case]:
    ratios, steps = [None, (1, 2, 0.5), (2, 3)], [None, (0.2, 0.1)]
    yield from each("MultiBoxPrior", X, most=8, sizes=[(0.3, 0.6)], ratios=ratios, clip=TRUTHS, steps=steps)
    heads = between(0, 1, 2, 4, 30), normal(2, 120), _boxes(1, 30)
    limits = {"threshold": [None, 0.7], "nms_threshold": [0.2, 0.5, -1], "nms_topk": [None, 8]}
    yield from each("MultiBoxDetection", *heads, most=12, **limits, clip=TRUTHS, force_suppress=TRUTHS)
    rows = np.concatenate([whole(-1, 2, 2, 30, 1), between(-0.2, 1, 2, 30, 1), _boxes(2, 30)], -1)
    limits = {"overlap_thresh": [0.1, 0.4], "valid_thresh": [None, 0.4], "topk": [None, 9], "id_index": [None, 0]}
    yield from each("box_nms", rows, most=16, **limits, background_id=[None, 1], force_suppress=TRUTHS)
    yield from each("box_nms", rows[0], in_format=["center"], out_format=["center"])
    yield from each(
        "box_decode", normal(2, 9, 4), _boxes(1, 9), std2=[None, 0.2], clip=[None, 0.5], format=["center", "corner"]
    )
    regions = np.concatenate([whole(0, 1, 200, 1), np.round(_boxes(200) * 70 - 6) / 2], 1)
    ended = np.concatenate([regions[:3], floats([-1, 0, 0, 9, 9], [2, 0, 0, 9, 9], [1, 20, 20, 3, 3]), regions[3:5]])
    for rois in (regions, ended):
        yield from each("ROIPooling", X, rois, pooled_size=[(2, 3), (7, 7)], spatial_scale=[0.25, 0.3])
    yield from each(
        "ROIAlign",
        X,
        regions,
        most=4,
        pooled_size=[(2, 3)],
        spatial_scale=[0.25],
        sample_ratio=[-1, 2],
        aligned=TRUTHS,
    )
    for group, pooled in ((None, 3), (3, 7), (3, 2)):
        sizes = {"output_dim": [2], "pooled_size": [pooled], "group_size": [group]}
        yield from each("PSROIPooling", normal(2, 18, 7, 6), regions, spatial_scale=[0.25, 0.3, 1], **sizes)
    # Boxes that score -1 come in no defined order, so these limits keep them out.
    settings = {
        "rpn_pre_nms_top_n": [40, 90],
        "rpn_post_nms_top_n": [9, 120],
        "threshold": [None, 0.3],
        "iou_loss": TRUTHS,
    }
    settings |= {"scales": [(2, 3.5)], "ratios": [None, (0.3, 1, 1.7)], "feature_stride": [8], "rpn_min_size": [4, 12]}
    for op, batch in (("Proposal", 1), ("MultiProposal", 2)):
        heads = between(0, 1, batch, 12, 7, 9), normal(batch, 24, 7, 9) / 3, floats([56, 72, 1], [45, 60, 0.8])[-batch:]
        yield from each(op, *heads, most=10, **settings, output_score=TRUTHS)


def cases() -> list[Case]:
    return [*_windows(), *_layers(), *_resizes(), *_detection()]
