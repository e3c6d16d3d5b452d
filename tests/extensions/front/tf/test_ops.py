"""Each row is a family of uses of some ops, with its inputs. TensorFlow says what is right."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

import mo
from mo.testing import op_types
from tests.support.arrays import noise
from tests.support.runtimes import run_as
from tests.support.tf_models import assert_runs, check_function, ints, raw

X, Y, IMAGE, VOLUME = noise(3, 4), noise(3, 4, seed=1), noise(2, 7, 6, 4), noise(1, 4, 5, 4, 2)
CUBE = noise(3, 4, 5)
DIVISORS = np.array([[3, -3, 2, -2]], np.int32)
CORNERS = np.abs(noise(2, 12, 3, 2)) / 2
BOXES = np.concatenate([CORNERS, CORNERS + 0.5], -1)
SCORES = noise(2, 12, 3)
SEGMENTS = [0, 0, 3]
PADDINGS = ("SAME", "VALID")


def each(names, *operands, module=tf.math, **attributes):
    return [getattr(module, name)(*operands, **attributes) for name in names.split()]


def fused_batch_norms(x):
    scale, offset, mean, variance = np.abs(noise(4, 4))
    norm = {"x": x, "scale": scale, "offset": offset, "mean": mean, "variance": variance}
    return [
        raw.FusedBatchNorm(**norm, is_training=False)[0],
        raw.FusedBatchNormV3(**norm, epsilon=0.1)[:3],
        raw.FusedBatchNormV3(**norm, exponential_avg_factor=0.25)[:3],
        raw.FusedBatchNormV3(**norm | {"x": tf.transpose(x, [0, 3, 1, 2])}, data_format="NCHW")[0],
    ]


def transposed_convolutions(x):
    def output_shape(height, width, channels):
        return [tf.shape(x)[0], height, width, channels]

    w, explicit = noise(3, 2, 5, 4), [[0, 0], [2, 0], [0, 1], [0, 0]]
    return [
        tf.nn.conv2d_transpose(x, w, output_shape(*tf.unstack(tf.shape(x)[1:3] * 2), 5), 2),
        tf.nn.conv2d_transpose(x, w, output_shape(13, 11, 5), 2),
        tf.nn.conv2d_transpose(x, w, output_shape(16, 13, 5), 2, "VALID"),
        tf.nn.conv2d_transpose(x, noise(1, 1, 5, 4), output_shape(21, 17, 5), 3),
        tf.nn.conv2d_transpose(x, w, output_shape(13, 11, 5), 2, explicit),
        tf.nn.depthwise_conv2d_backprop_input(output_shape(14, 11, 2), noise(3, 3, 2, 2), x, [1, 2, 2, 1], "SAME"),
    ]


def resized(x, kinds, sizes=([10, 4], [1, 13])):
    modes = ({}, {"align_corners": True}, {"half_pixel_centers": True})
    return [kind(images=x, size=size, **mode) for kind in kinds for mode in modes for size in sizes]


def lstm_weights(seed):
    names, shapes = ("w", "wci", "wcf", "wco", "b"), ([5 + 3, 12], [3], [3], [3], [12])
    return {name: noise(*shape, seed=seed + i) for i, (name, shape) in enumerate(zip(names, shapes))}


def block_lstms(x, state):
    given = {"seq_len_max": 3, "x": x, "cs_prev": state, "h_prev": -state}
    cell = {"x": x[0], "cs_prev": state, "h_prev": -state}
    gru = {"w_ru": noise(8, 6), "w_c": noise(8, 3), "b_ru": noise(6), "b_c": noise(3)}
    return [
        raw.BlockLSTM(**given, **lstm_weights(0), cell_clip=0.5, use_peephole=True),
        raw.BlockLSTMV2(**given | {"seq_len_max": 2}, **lstm_weights(1))[1::5],
        raw.LSTMBlockCell(**cell, **lstm_weights(2), forget_bias=0.5),
        raw.GRUBlockCell(x=x[0], h_prev=state, **gru),
    ]


CASES = {
    "unary": (
        lambda x: each(
            "abs asinh atan ceil cos cosh erf erfc exp floor negative reciprocal rint round sigmoid sign sin sinh "
            "softplus square tan tanh is_finite is_inf is_nan",
            x,
        ),
        X,
    ),
    "unary in a domain": (lambda x: [each("acos asin atanh log rsqrt sqrt", x), tf.acosh(x + 1)], np.abs(X) / 4),
    "near zero": (lambda x: each("log1p expm1", x * 1e-6) + each("log1p expm1", tf.abs(x)), X),
    "activations": (
        lambda x: each("relu relu6 elu selu softsign leaky_relu gelu silu softmax log_softmax", x * 4, module=tf.nn),
        X,
    ),
    "binary": (
        lambda x, y: [
            each("add subtract multiply divide maximum minimum floordiv floormod squared_difference atan2", x, y),
            each("less less_equal greater greater_equal equal not_equal", x, y),
            [tf.abs(x) ** y, tf.add_n([x, y, x]), tf.truncatemod(x, y), tf.clip_by_value(x, y - 1, y)],
        ],
        X,
        Y,
    ),
    "zero operands": (
        lambda x, y: each("divide_no_nan multiply_no_nan atan2", y, x) + each("xdivy xlogy xlog1py", x, x * x),
        np.maximum(X, 0),
        Y,
    ),
    "integer division": (
        lambda x, y: [x // y, x % y, tf.truncatediv(x, y), tf.truncatemod(x, y), tf.reduce_mean(x, 1)],
        ints(5, 4, low=-9, high=9),
        DIVISORS,
    ),
    "bits": (
        lambda x, y: [*each("bitwise_and bitwise_or bitwise_xor", x, y, module=tf.bitwise), tf.bitwise.invert(x)],
        ints(5, 4, low=-9, high=9),
        DIVISORS,
    ),
    "shifts": (lambda x: each("left_shift right_shift", x, x % 4, module=tf.bitwise), ints(9, high=256).astype("u1")),
    "logic": (
        lambda x, y: [
            *each("logical_and logical_or logical_xor", x > 0, y > 0),
            tf.where(x > 0, x, y[0]),
            raw.Select(condition=x[:, 0] > 0, x=x, y=y),
            tf.where(x > 0),
            tf.cast(x * 3, tf.int32),
            tf.cast(tf.nn.relu(x), tf.bool),
            raw.Bucketize(input=x, boundaries=[-1.0, 0.0, 0.5]),
        ],
        X,
        Y,
    ),
    "reductions": (
        lambda x: [
            each("reduce_sum reduce_mean reduce_prod reduce_max reduce_min reduce_euclidean_norm", x, axes, keep)
            + each("reduce_any reduce_all", x > 0.5, axes, keep)
            for axes, keep in ((None, False), ([-1, 0], True), ([], False))
        ],
        CUBE,
    ),
    "running totals": (
        lambda x: [each("cumsum cumprod", x, 1, *how) for how in itertools.product((False, True), repeat=2)],
        X,
    ),
    "searches": (
        lambda x: [
            *each("argmax argmin", x, 1),
            tf.argmax(x, output_type=tf.int32),
            tf.math.top_k(x, 2),
            raw.NthElement(input=x, n=1),
            tf.unravel_index(tf.argmax(x) * 2, [2, 3]),
            tf.math.in_top_k([0, 1, 2], x, 2),
            [tf.searchsorted(tf.sort(x), x, side) for side in ("left", "right")],
        ],
        X,
    ),
    "sets": (lambda x: [tf.unique_with_counts(x), raw.ListDiff(x=x, y=[1, 2])], ints(9)),
    "losses": (
        lambda x, y: [
            tf.nn.l2_loss(x),
            tf.nn.softmax_cross_entropy_with_logits(tf.nn.softmax(y), x),
            tf.nn.sparse_softmax_cross_entropy_with_logits([1, 0, 3], x),
        ],
        X,
        Y,
    ),
    "products": (
        lambda x, c: [
            tf.matmul(x, Y, transpose_a=True),
            tf.matmul(x, Y, transpose_b=True),
            tf.matmul(c, c, adjoint_b=True),
            tf.matmul(x, c),
            tf.einsum("ab,abc->ca", x, c),
            tf.linalg.cross(x[:, :3], x[:, 1:]),
        ],
        X,
        CUBE,
    ),
    "shapes": (
        lambda x: [
            tf.shape_n([x, x[0]]),
            raw.Size(input=x),
            raw.Rank(input=x),
            tf.reshape(x, [tf.shape(x)[1], -1]),
            tf.squeeze(tf.expand_dims(x, -2), [2]),
            tf.transpose(x, [2, 0, 1]),
            tf.broadcast_to(x[:1], tf.shape(x)),
            tf.broadcast_dynamic_shape(tf.shape(x[:, :1]), [4, 1]),
            tf.fill(tf.shape(x), x[0, 0, 0]),
            raw.OnesLike(x=x),
            tf.range(1, tf.shape(x)[1]),
            raw.LinSpace(start=x[0, 0, 0], stop=2.0, num=4),
            tf.ensure_shape(tf.stop_gradient(x), [3, None, 5]),
        ],
        CUBE,
    ),
    "one-hot": (lambda x: [tf.one_hot(x, 3), tf.one_hot(x, 4, 5, -1, axis=0)], ints(3, 4, low=-2, high=5)),
    "joining": (
        lambda x: [
            tf.concat([x, -x], -2),
            tf.stack([x, -x], -1),
            tf.unstack(x, axis=-1),
            tf.split(x, 2, 1),
            tf.split(x, [1, -1, 2], 2),
            tf.tile(x, [2, 1, 3]),
        ],
        CUBE,
    ),
    "padding": (
        lambda x: [
            tf.pad(x, [[1, 0], [2, 3]], constant_values=2.5),
            *(tf.pad(x, [[n, 0], [1, n]], mode) for mode in ("CONSTANT", "REFLECT", "SYMMETRIC") for n in (1, 2)),
        ],
        X,
    ),
    "reordering": (
        lambda x: [
            tf.reverse(x, [0, -1]),
            tf.reverse_sequence(x, [1, 5, 3, 2], seq_axis=2, batch_axis=1),
            tf.roll(x, [2, -6], [0, 2]),
            tf.math.invert_permutation(tf.argsort(x[0, 0])),
        ],
        CUBE,
    ),
    "blocks": (
        lambda x: [
            tf.nn.depth_to_space(x, 2),
            tf.nn.space_to_depth(x[:, 1:], 2),
            tf.space_to_batch(x, [2, 3], [[1, 0], [2, 1]]),
            tf.batch_to_space(x, [2], [[1, 2]]),
            raw.SpaceToBatch(input=x, paddings=[[0, 1], [0, 0]], block_size=2),
        ],
        IMAGE,
    ),
    "diagonals": (
        lambda x: [
            [tf.linalg.band_part(x, *band) for band in ((-1, 0), (1, 2), (tf.shape(x)[0] - 4, 1))],
            tf.linalg.diag(x),
            tf.linalg.tensor_diag(x[0]),
            tf.linalg.tensor_diag_part(x[0, :, :4]),
            tf.linalg.diag_part(x),
            tf.linalg.set_diag(x, x[..., 0] * 2),
        ],
        CUBE,
    ),
    "slices": (
        lambda x: [
            *(x[1:, ::2], x[..., -1], x[None, 1, ..., None, ::-2], x[-1, 3:0:-1], x[:, -9::-1], x[:, -2::-1, 9:]),
            *(x[tf.shape(x)[0] - 1], x[: tf.shape(x)[0] - 1, None]),
            tf.slice(x, [1, 0, 2], [-1, 2, 2]),
            tf.slice(x, [0, 1, 0], tf.shape(x) - [1, 1, 6]),
            raw.TensorStridedSliceUpdate(input=x, begin=[1, 0], end=[3, 4], strides=[1, 2], value=x[:2, :2]),
        ],
        CUBE,
    ),
    "gathering": (
        lambda x, i: [
            tf.gather(x, i, axis=1),
            *(tf.gather(x, i, axis=axis, batch_dims=1) for axis in (1, 2)),
            tf.gather_nd(x, i),
            tf.boolean_mask(x, i[:, 0] > 0),
        ],
        CUBE,
        ints(3, 2, high=3),
    ),
    "scattering": (
        lambda x, y: [
            tf.tensor_scatter_nd_update(x, [[2], [0]], y[:2]),
            *(getattr(tf, f"tensor_scatter_nd_{how}")(x, [[2], [0], [2]], y) for how in ("add", "sub", "min", "max")),
            tf.scatter_nd([[4], [1], [4]], x, [5, 4]),
            raw.SparseToDense(
                sparse_indices=[[0, 1], [1, 0]], output_shape=[2, 2], sparse_values=x[0, :2], default_value=7.0
            ),
            tf.dynamic_partition(x, [1, 0, 1], 2),
            tf.dynamic_stitch([[0, 3, 1], [2, 1, 4]], [x, y]),
        ],
        X,
        Y,
    ),
    "segments": (
        lambda x: [
            each("segment_sum segment_mean segment_prod segment_min segment_max", x, SEGMENTS),
            each("unsorted_segment_sum unsorted_segment_prod unsorted_segment_max", x, [1, -1, 1], 3),
            each("segment_sum segment_mean segment_sqrt_n", x, [2, 0, 2], SEGMENTS, module=tf.sparse),
            tf.sparse.segment_mean(x, [2, 0, 2], SEGMENTS, 6),
        ],
        X,
    ),
    "counts": (lambda x: [tf.math.bincount(x, maxlength=3), tf.math.bincount(x, noise(9), minlength=6)], ints(9)),
    "counts by row": (lambda x: tf.math.bincount(x, axis=-1, binary_output=True), ints(3, 5)),
    "convolutions": (
        lambda x: [
            *(tf.nn.conv2d(x, noise(3, 2, 4, 5), [2, 1], padding) for padding in PADDINGS),
            tf.nn.conv2d(x, noise(3, 2, 4, 5), 1, [[0, 0], [1, 2], [0, 3], [0, 0]], dilations=2),
            tf.nn.conv2d(x, noise(3, 3, 2, 6), 1, "SAME"),
            tf.nn.depthwise_conv2d(x, noise(2, 3, 4, 2), [1, 2, 2, 1], "SAME"),
            tf.nn.conv1d(x[0], noise(3, 4, 2), 2, "SAME"),
            tf.nn.bias_add(x, noise(4)),
            raw.Conv(input=x, filter=noise(2, 2, 4, 3), strides=[1, 2, 1, 1], padding="SAME"),
        ],
        IMAGE,
    ),
    "transposed convolutions": (transposed_convolutions, IMAGE),
    "volumes": (
        lambda x: [
            tf.nn.conv3d(x, noise(2, 3, 2, 2, 3), [1, 2, 1, 2, 1], "SAME"),
            tf.nn.conv3d_transpose(x, noise(2, 3, 3, 3, 2), [1, 8, 9, 8, 3], 2),
            each("max_pool3d avg_pool3d", x, 3, 2, "SAME", module=tf.nn),
        ],
        VOLUME,
    ),
    "pools": (
        lambda x: [
            [each("max_pool2d avg_pool2d", x, [3, 2], [2, 3], padding, module=tf.nn) for padding in PADDINGS],
            tf.nn.max_pool2d(x, 3, 2, [[0, 0], [1, 2], [0, 1], [0, 0]]),
            raw.MaxPoolV2(input=x, ksize=[1, 2, 2, 1], strides=[1, 1, 2, 1], padding="SAME"),
        ],
        IMAGE,
    ),
    "patches": (
        lambda x: [
            *(tf.image.extract_patches(x, [1, 2, 3, 1], [1, 3, 2, 1], [1, 2, 1, 1], pad) for pad in PADDINGS),
            tf.nn.dilation2d(x, noise(2, 3, 4), [1, 2, 1, 1], "SAME", "NHWC", [1, 1, 2, 1]),
        ],
        IMAGE,
    ),
    "batch norms": (fused_batch_norms, IMAGE),
    "local norms": (lambda x: [tf.nn.lrn(x), tf.nn.lrn(x, 1, 2.0, 0.3, 0.75), tf.image.adjust_contrast(x, 2)], IMAGE),
    "simulated quantisation": (
        lambda x: [
            tf.quantization.fake_quant_with_min_max_args(x),
            tf.quantization.fake_quant_with_min_max_vars(x, -0.3, 1.1, num_bits=4, narrow_range=True),
            tf.quantization.fake_quant_with_min_max_vars(x, 0.0, 0.0),
            tf.quantization.fake_quant_with_min_max_vars_per_channel(x, [-1, 0.1, -2, -3], [1, 2, -0.5, 0.7]),
        ],
        IMAGE,
    ),
    "rounding to levels": (
        lambda x: [
            tf.quantization.quantize_and_dequantize_v2(x, -1.0, 2.0),
            tf.quantization.quantize_and_dequantize_v2(x, 0.0, 2.0, False, 4, True, "HALF_UP"),
            tf.quantization.quantize_and_dequantize_v2(x, [0.0] * 4, [0.0] * 4, narrow_range=True, axis=1),
        ],
        X,
    ),
    "quantised weights": (
        lambda x: [
            x + tf.quantization.dequantize(tf.constant(ints(3, 4, high=127), dtype), -0.7, 1.9, mode)
            for dtype in (tf.quint8, tf.qint8)
            for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED")
        ],
        X,
    ),
    "spectra": (
        lambda x: [
            tf.abs(tf.signal.stft(x, 8, 3, 16)),
            each("real imag", tf.signal.rfft(x, [10])),
            tf.signal.irfft(tf.signal.rfft(x)),
        ],
        noise(2, 32),
    ),
    "resampling": (
        lambda x: [
            tf.image.resize(tf.ensure_shape(x, [None, 7, 6, 4]), size, method, antialias=antialias)
            for method in ("bilinear", "bicubic", "area", "lanczos3", "lanczos5", "gaussian", "mitchellcubic")
            for size, antialias in (([3, 11], True), ([9, 4], method in ("bilinear", "bicubic")))
        ],
        IMAGE,
    ),
    "resizing": (lambda x: resized(x, [raw.ResizeBilinear, raw.ResizeNearestNeighbor]), IMAGE),
    "cropping": (
        lambda x, boxes: [
            tf.image.crop_and_resize(x, boxes, [0, 1, 1], size, method, 9.0)
            for method in ("bilinear", "nearest")
            for size in ([3, 4], [1, 2])
        ],
        IMAGE,
        np.array([[0.1, 0.2, 0.85, 0.7], [0.9, -0.2, 0.3, 1.3], [0, 0, 1, 1]], np.float32),
    ),
    "suppression": (
        lambda boxes, scores: [
            raw.NonMaxSuppressionV2(boxes=boxes, scores=scores, max_output_size=20, iou_threshold=0.3),
            tf.image.non_max_suppression(boxes, scores, 3, 0.3, -0.5),
            tf.image.non_max_suppression_with_scores(boxes, scores, 9, 0.3, -0.5),
            raw.NonMaxSuppressionV4(
                boxes=boxes,
                scores=scores,
                max_output_size=15,
                iou_threshold=0.2,
                score_threshold=0.0,
                pad_to_max_output_size=True,
            ),
        ],
        BOXES[0, :, 0],
        SCORES[0, :, 0],
    ),
    "suppression of all classes": (
        lambda boxes, scores: [
            tf.image.combined_non_max_suppression(boxes[:, :, :1], scores, 3, 5, 0.3, 0.1),
            tf.image.combined_non_max_suppression(
                tf.ensure_shape(boxes, BOXES.shape), scores, 4, 50, 0.2, 0, True, False
            ),
        ],
        BOXES,
        SCORES,
    ),
    "recurrent cells": (block_lstms, noise(3, 2, 5), noise(2, 3)),
}


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("name", CASES)
def test_ops_give_what_tensorflow_gives(name, dynamic):
    check_function(*CASES[name], dynamic=dynamic)


def test_channels_first_gives_what_channels_last_gives():
    """TensorFlow cannot run all of these channels first on a CPU."""

    def layers(x, layout):
        def by_axis(height, width, others):
            return [{"H": height, "W": width}.get(letter, others) for letter in layout]

        window, padding = {"strides": by_axis(2, 1, 1), "data_format": layout}, by_axis([1, 2], [0, 1], [0, 0])
        return [
            tf.nn.bias_add(tf.nn.conv2d(x, noise(3, 2, 4, 5), padding=padding, **window), noise(5), layout),
            tf.nn.depthwise_conv2d(x, noise(3, 2, 4, 2), [1] * 4, "SAME", layout),
            tf.nn.conv2d_transpose(x, noise(3, 2, 2, 4), by_axis(13, 6, 2), **window),
            tf.nn.convolution(x, noise(2, 2, 4, 3), padding="SAME", dilations=[2, 3], data_format=layout),
            *each("max_pool2d avg_pool2d", x, by_axis(3, 2, 1), padding="SAME", module=tf.nn, **window),
            tf.nn.depth_to_space(x, 2, layout),
        ]

    x, function = IMAGE.transpose(0, 3, 1, 2), tf.function(lambda x: layers(x, "NCHW"), autograph=False)
    want = [np.transpose(y, (0, 3, 1, 2)) for y in layers(tf.constant(IMAGE), "NHWC")]
    assert_runs(mo.convert_model(function, input_shape=x.shape), [x], want)


def test_each_column_is_rounded_within_its_own_range():
    """TensorFlow takes only one range on a CPU."""
    round_within, ranges = tf.quantization.quantize_and_dequantize_v2, (-np.abs(Y[0]), np.abs(Y[1]))
    function = tf.function(lambda x: round_within(x, *ranges, range_given=True, axis=1), autograph=False)
    want = [round_within(column, low, high, range_given=True) for column, low, high in zip(X.T, *ranges)]
    assert_runs(mo.convert_model(function, input_shape=X.shape), [X], [np.stack(want, 1)])


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: tf.nn.atrous_conv2d(x, noise(3, 3, 4, 2), 2, "SAME"),
        lambda x: tf.nn.convolution(x, noise(2, 3, 4, 2), padding="VALID", dilations=[3, 2]),
        lambda x: tf.compat.v1.nn.depthwise_conv2d(x, noise(3, 3, 4, 2), [1] * 4, "SAME", [2, 2]),
        lambda x: tf.nn.convolution(x[0], noise(3, 4, 2), padding="SAME", dilations=[2]),
    ],
)
def test_a_convolution_over_blocks_becomes_one_dilated_convolution(function, dynamic):
    graph = check_function(function, IMAGE, dynamic=dynamic)
    assert set(op_types(graph)) <= {"Conv", "Transpose", "Gather", "Squeeze", "Unsqueeze", "Reshape"}
    assert [max(node.op.dilations) > 1 for node in graph.walk() if node.kind == "Conv"] == [True]


def test_a_strided_convolution_over_blocks_is_not_a_dilated_one():
    def function(x):
        blocks = tf.space_to_batch(x, [2, 2], [[1, 0], [0, 0]])
        return tf.batch_to_space(tf.nn.conv2d(blocks, noise(2, 2, 4, 3), 2, "VALID"), [2, 2], [[0, 0], [0, 0]])

    check_function(function, IMAGE)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: tf.image.non_max_suppression_with_scores(x, x[:, 0], 2, soft_nms_sigma=0.5), "soft suppression"),
        (lambda x: tf.linalg.diag_part(x, k=1), "main diagonal"),
        (lambda x: tf.nn.max_pool2d(x[None, None], [1, 1, 1, 2], [1, 1, 1, 2], "VALID"), "the channels"),
        (lambda x: tf.cast(x, tf.complex64), "complex64"),
    ],
)
def test_what_the_op_set_cannot_express_is_refused(function, reason, tmp_path):
    graph = mo.convert_model(tf.function(function, input_signature=[tf.TensorSpec([3, 4])], autograph=False))
    with pytest.raises(mo.Error, match=reason):
        mo.save_model(graph, tmp_path / "model.xml")


def test_random_numbers_have_tensorflows_distributions():
    function = tf.function(lambda x: [tf.random.uniform(tf.shape(x), 1, 3), tf.random.normal(tf.shape(x), 2, 3)])
    uniform, normal = run_as(".xml", mo.convert_model(function, input_shape=[-1]), [noise(20_000)])
    assert 1 <= uniform.min() < 1.01 < 2.99 < uniform.max() <= 3
    assert (normal.mean(), normal.std()) == pytest.approx((2, 3), abs=0.15)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("with_batch", [False, True])
@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_indices_of_maxima_count_through_nhwc(padding, with_batch, dynamic):
    def pooled(x):
        return tuple(tf.nn.max_pool_with_argmax(x, (3, 2), 2, padding, include_batch_in_index=with_batch))

    check_function(pooled, np.maximum(noise(2, 7, 5, 3), 0), dynamic=dynamic)


@pytest.mark.parametrize("dtype", [np.int32, np.int8])
def test_floor_division_at_the_limits_of_the_type(dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    numbers = np.array([least, least + 1, -100, -7, 2, 7, 100, most - 1, most], dtype)
    check_function(lambda a, b: (a // b, a % b), numbers[:, None], numbers)
