"""Each layer against OpenCV or, where that lacks it or departs from Caffe, against Caffe's arithmetic."""

import numpy as np
import pytest

import mo
from mo import testing
from tests.support import arithmetic as ref
from tests.support.arithmetic import per_channel
from tests.support.arrays import floats, noise, positive
from tests.support.caffe_models import check_layer, convert, input_layer, layer, one_layer
from tests.support.runtimes import assert_computes, run_as

X, Y, Z = (noise(2, 4, 5, 6, seed=seed) for seed in range(3))
MEAN, VARIANCE, GAMMA, BETA = noise(4), positive(4, seed=1), noise(4, seed=2), noise(4, seed=3)


@pytest.mark.parametrize(
    ("type", "settings"),
    [
        *((type, "") for type in ("AbsVal", "BNLL", "Sigmoid", "TanH", "ReLU", "ELU", "Softmax", "Flatten", "Dropout")),
        ("ReLU", "relu_param { negative_slope: 0.1 engine: CUDNN }"),
        ("ELU", "elu_param { alpha: 0.3 }"),
        ("Exp", "exp_param { base: 2 scale: 0.5 shift: 1 }"),
        ("Power", "power_param { power: 2 scale: 0.5 shift: 1 }"),
        ("Softmax", "softmax_param { axis: -1 }"),
        ("Dropout", "dropout_param { dropout_ratio: 0.3 scale_train: false }"),
        ("LRN", "lrn_param { local_size: 3 alpha: 0.5 beta: 0.6 }"),
        ("LRN", "lrn_param { local_size: 3 alpha: 0.5 norm_region: WITHIN_CHANNEL }"),
        ("MVN", ""),
        ("MVN", "mvn_param { across_channels: true normalize_variance: false }"),
        ("Flatten", "flatten_param { axis: 1 end_axis: 2 }"),
        ("Reshape", "reshape_param { shape { dim: 0 dim: -1 dim: 3 } }"),
        ("Reshape", "reshape_param { shape { dim: 2 dim: 2 } axis: 1 num_axes: 1 }"),
        ("Permute", "permute_param { order: 0 order: 2 order: 3 order: 1 }"),
        ("Pooling", "pooling_param { kernel_size: 3 stride: 2 }"),
        ("Pooling", "pooling_param { pool: AVE kernel_size: 3 stride: 2 pad: 1 }"),
        ("Pooling", "pooling_param { pool: AVE kernel_size: 2 stride: 2 pad: 1 }"),
        ("Pooling", "pooling_param { pool: AVE kernel_h: 2 kernel_w: 3 stride_h: 2 stride_w: 1 pad_h: 0 pad_w: 1 }"),
        ("Pooling", "pooling_param { kernel_size: 3 stride: 2 ceil_mode: false }"),
        ("Pooling", "pooling_param { pool: AVE global_pooling: true }"),
        ("Pooling", "pooling_param { pool: MAX global_pooling: true }"),
    ],
)
def test_layers_without_weights_match_opencv(type, settings):
    check_layer(type, settings, X)


@pytest.mark.parametrize(
    ("type", "settings", "shapes"),
    [
        ("Convolution", "num_output: 6 kernel_size: 3 pad: 1 stride: 2 group: 2", [(6, 2, 3, 3), (6,)]),
        ("Convolution", "num_output: 3 kernel_h: 1 kernel_w: 3 pad_h: 0 pad_w: 2 bias_term: false", [(3, 4, 1, 3)]),
        ("Convolution", "num_output: 3 kernel_size: [2, 3] stride: [1, 2] dilation: 2", [(3, 4, 2, 3), (3,)]),
        ("Deconvolution", "num_output: 6 kernel_size: 4 stride: 2 pad: 1 group: 2", [(4, 3, 4, 4), (6,)]),
    ],
)
def test_convolutions_match_opencv(type, settings, shapes):
    check_layer(type, f"convolution_param {{ {settings} }}", X, blobs=[noise(*shape) for shape in shapes])


@pytest.mark.parametrize(
    ("type", "settings", "blobs"),
    [
        ("InnerProduct", "inner_product_param { num_output: 3 }", [noise(3, 120), noise(3)]),
        ("InnerProduct", "inner_product_param { num_output: 3 axis: 2 bias_term: false }", [noise(3, 30)]),
        ("PReLU", "", [GAMMA]),
        ("PReLU", "prelu_param { channel_shared: true }", [floats(0.3)]),
        ("BatchNorm", "batch_norm_param { eps: 0.1 }", [MEAN, VARIANCE, floats(7)]),
        ("Scale", "scale_param { bias_term: true }", [GAMMA, BETA]),
        ("Scale", "scale_param { axis: 2 num_axes: 2 }", [noise(5, 6)]),
        ("Normalize", "norm_param { across_spatial: false channel_shared: false }", [GAMMA]),
        ("Normalize", "norm_param { across_spatial: true }", [floats(3)]),
    ],
)
def test_layers_with_weights_match_opencv(type, settings, blobs):
    check_layer(type, settings, X, blobs=blobs)


@pytest.mark.parametrize(
    ("type", "settings", "inputs"),
    [
        ("Eltwise", "", [X, Y]),
        ("Eltwise", "eltwise_param { coeff: 2 coeff: -1 coeff: 0.5 }", [X, Y, Z]),
        ("Eltwise", "eltwise_param { operation: PROD }", [X, Y, Z]),
        ("Eltwise", "eltwise_param { operation: 2 }", [X, Y]),
        ("Concat", "concat_param { axis: 2 }", [X, Y]),
        ("Crop", "crop_param { axis: 2 offset: 1 offset: 2 }", [X, noise(2, 4, 3, 3)]),
        (
            "ROIPooling",
            "roi_pooling_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.5 }",
            [X, floats([0, 0, 0, 9, 7], [1, 3, 1, 8, 5], [1, 4, 4, 4, 4])],
        ),
    ],
)
def test_layers_with_several_bottoms_match_opencv(type, settings, inputs):
    check_layer(type, settings, *inputs)


def shuffled(x):
    return x.reshape(2, 2, 2, 5, 6).swapaxes(1, 2).reshape(x.shape)


def lrn(x, k):
    squares = np.pad(x * x, [(0, 0), (1, 1), (0, 0), (0, 0)])
    return x * (k + (squares[:, :-2] + squares[:, 1:-1] + squares[:, 2:]) / 3) ** -0.75


def columns(x):
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    taps = [padded[:, :, i : i + 5 : 2, j : j + 5 : 2] for i in range(3) for j in range(3)]
    return np.stack(taps, 2).reshape(2, 36, 3, 3)


@pytest.mark.parametrize(
    ("type", "settings", "want"),
    [
        ("ReLU6", "", (4 * X).clip(0, 6)),
        ("ReLU6", "relu6_param { negative_slope: 0.5 }", np.minimum(np.maximum(4 * X, 2 * X), 6)),
        ("Clip", "clip_param { min: -1 max: 2.5 }", (4 * X).clip(-1, 2.5)),
        ("Threshold", "threshold_param { threshold: 1 }", 4 * X > 1),
    ],
)
def test_limits(type, settings, want):
    check_layer(type, settings, 4 * X, want=want)


@pytest.mark.parametrize(
    ("type", "settings", "want"),
    [
        ("Swish", "swish_param { beta: 2 }", X * ref.sigmoid(2 * X)),
        ("Mish", "", X * np.tanh(np.log1p(np.exp(X)))),
        ("Log", "log_param { base: 10 scale: 2 shift: 20 }", np.log10(2 * X + 20)),
        ("Exp", "", np.exp(X)),
        ("SoftmaxWithLoss", "loss_param { ignore_label: 255 }", ref.softmax(X, 1)),
        ("SigmoidCrossEntropyLoss", "", ref.sigmoid(X)),
        ("InfogainLoss", "infogain_loss_param { axis: 2 }", ref.softmax(X, 2)),
        ("LRN", "lrn_param { local_size: 3 k: 2 }", lrn(X, 2)),
        (
            "LRN",
            "lrn_param { local_size: 3 k: 9 norm_region: 1 }",
            X * (1 + ref.pool(X * X, "avg", (5, 6), 3, 1, 1)) ** -0.75,
        ),
        ("MVN", "mvn_param { eps: 0.5 }", (X - X.mean((2, 3), keepdims=True)) / (X.std((2, 3), keepdims=True) + 0.5)),
        ("Split", "", [X, X]),
        ("Slice", "", [X[:, :2], X[:, 2:]]),
        ("Slice", "slice_param { axis: -1 slice_point: 1 slice_point: 4 }", [X[..., :1], X[..., 1:4], X[..., 4:]]),
        ("Slice", "slice_param { slice_dim: 0 }", [X[:1], X[1:]]),
        ("Reshape", "reshape_param { shape { dim: 1 } axis: -2 num_axes: 0 }", X[:, :, :, None]),
        ("Reshape", "reshape_param { shape { dim: 0 dim: -1 } axis: 1 }", X.reshape(2, 4, 30)),
        ("Permute", "permute_param { order: 2 }", X.transpose(2, 0, 1, 3)),
        ("ShuffleChannel", "shuffle_channel_param { group: 2 }", shuffled(X)),
        ("Tile", "tile_param { axis: 2 tiles: 2 }", np.tile(X, (1, 1, 2, 1))),
        ("Reduction", "reduction_param { coeff: 2 }", 2 * X.sum()),
        ("Reduction", "reduction_param { operation: ASUM axis: 1 }", np.abs(X).sum((1, 2, 3))),
        ("Reduction", "reduction_param { operation: SUMSQ axis: -1 }", (X * X).sum(3)),
        ("Reduction", "reduction_param { operation: 4 axis: 2 }", X.mean((2, 3))),
        ("ArgMax", "", X.reshape(2, -1).argmax(1).reshape(2, 1, 1, 1)),
        ("ArgMax", "argmax_param { axis: 1 top_k: 2 }", np.argsort(-X, 1)[:, :2]),
        ("ArgMax", "argmax_param { axis: 1 out_max_val: true }", X.max(1, keepdims=True)),
        (
            "ArgMax",
            "argmax_param { top_k: 3 out_max_val: true }",
            np.stack([np.argsort(-X.reshape(2, -1)), -np.sort(-X.reshape(2, -1))], 1)[:, :, :3, None],
        ),
        ("Im2col", "convolution_param { kernel_size: 3 stride: 2 pad: 1 }", columns(X)),
        ("Pooling", "pooling_param { kernel_size: 2 stride: 2 round_mode: FLOOR }", ref.pool(X, "max", (2, 3), 2, 2)),
        ("Pooling", "pooling_param { pool: AVE kernel_size: 6 stride: 2 }", X.mean((2, 3), keepdims=True)),
        ("Pooling", "pooling_param { kernel_size: 1 stride: 2 }", ref.pool(X, "max", (3, 4), 1, 2)),
        ("SPP", "spp_param { pyramid_height: 1 }", X.max((2, 3), keepdims=True)),
        ("Interp", "interp_param { height: 7 width: 4 }", ref.interpolate(X, 7, 4)),
        ("Interp", "interp_param { zoom_factor: 2 }", ref.interpolate(X, 9, 11)),
        ("Interp", "interp_param { shrink_factor: 2 pad_end: -1 }", ref.interpolate(X[:, :, :4, :5], 2, 3)),
        ("Upsample", "upsample_param { scale: 3 }", X.repeat(3, 2).repeat(3, 3)),
    ],
)
def test_layers_match_their_arithmetic(type, settings, want):
    check_layer(type, settings, X, want=want)


def normalised(mean=MEAN, variance=VARIANCE, eps=1e-5):
    return (X - per_channel(mean)) / np.sqrt(per_channel(variance) + eps)


@pytest.mark.parametrize(
    ("type", "settings", "blobs", "want"),
    [
        ("BatchNorm", "", [MEAN, VARIANCE, floats(4)], normalised(MEAN / 4, VARIANCE / 4)),
        ("BatchNorm", "batch_norm_param { eps: 0.25 }", [MEAN, VARIANCE, floats(0)], 2 * X),
        ("BatchNorm", "", [MEAN, VARIANCE], normalised()),
        (
            "BatchNorm",
            "batch_norm_param { use_global_stats: false }",
            [MEAN, VARIANCE, floats(1)],
            ref.standardise(X, (0, 2, 3), 1e-5),
        ),
        (
            "BatchNorm",
            "batch_norm_param { scale_bias: true }",
            [MEAN, VARIANCE, floats(1), GAMMA, BETA],
            normalised() * per_channel(GAMMA) + per_channel(BETA),
        ),
        ("CuDNNBatchNorm", "", [MEAN.reshape(1, 4, 1, 1), VARIANCE.reshape(1, 4, 1, 1)], normalised()),
        ("CuDNNBatchNorm", "", [MEAN, VARIANCE, GAMMA], normalised() * per_channel(GAMMA)),
        (
            "CuDNNBatchNorm",
            "batch_norm_param { eps: 0.1 }",
            [MEAN, VARIANCE, GAMMA, BETA],
            normalised(eps=0.1) * per_channel(GAMMA) + per_channel(BETA),
        ),
        ("Scale", "scale_param { num_axes: 0 }", [np.array(3, np.float32)], 3 * X),
        ("Scale", "scale_param { axis: 0 num_axes: -1 bias_term: true }", [Y, Z], X * Y + Z),
        ("Bias", "bias_param { axis: -2 }", [noise(5)], X + noise(5)[:, None]),
        (
            "InnerProduct",
            "inner_product_param { num_output: 3 axis: -1 transpose: true }",
            [noise(6, 3), noise(3)],
            X @ noise(6, 3) + noise(3),
        ),
        (
            "ConvolutionDepthwise",
            "convolution_param { num_output: 4 kernel_size: 3 bias_term: false }",
            [noise(4, 1, 3, 3)],
            ref.convolve(X, noise(4, 1, 3, 3), group=4),
        ),
        (
            "DepthwiseConvolution",
            "convolution_param { num_output: 8 group: 4 kernel_size: 2 hole: 2 bias_term: false }",
            [noise(8, 1, 2, 2)],
            ref.convolve(X, noise(8, 1, 2, 2), dilation=2, group=4),
        ),
    ],
)
def test_layers_with_weights_match_their_arithmetic(type, settings, blobs, want):
    check_layer(type, settings, X, blobs=blobs, want=want)


def test_a_second_bottom_takes_the_place_of_a_blob():
    factor, shift = noise(2, 4), noise(2, 4, seed=1)
    want = X * factor[..., None, None] + shift[..., None, None]
    check_layer("Scale", "scale_param { axis: 0 bias_term: true }", X, factor, blobs=[shift], want=want)
    check_layer("Axpy", "", factor[..., None, None], X, Y, want=X * factor[..., None, None] + Y)
    check_layer("Bias", "", X, GAMMA, want=X + per_channel(GAMMA))
    check_layer("Interp", "", X, noise(1, 1, 8, 3), want=ref.interpolate(X, 8, 3))


@pytest.mark.parametrize("shape", [(2, 4, 7), (1, 4, 4, 5, 4)])
def test_convolution_over_one_or_three_axes_with_two_bottoms(shape):
    inputs, w = [noise(*shape, seed=seed) for seed in (0, 1)], noise(3, 4, *[3] * (len(shape) - 2))
    settings = "convolution_param { num_output: 3 kernel_size: 3 pad: 1 bias_term: false }"
    check_layer("Convolution", settings, *inputs, blobs=[w], want=[ref.convolve(x, w, pad=1) for x in inputs])


def test_arg_max_takes_the_last_of_equal_elements():
    x = floats([1, 3, 3, 0, 3])
    check_layer("ArgMax", "argmax_param { axis: 1 }", x, want=floats([4]))
    check_layer("ArgMax", "argmax_param { axis: 1 top_k: 2 }", x, want=floats([4, 2]))


def test_layers_that_pick_rows():
    table, bias, ids = noise(5, 3), noise(3), floats([4, 0], [2, 2])
    settings = "embed_param { num_output: 3 input_dim: 5 }"
    check_layer("Embed", settings, ids, blobs=[table, bias], want=table[ids.astype(int)] + bias)
    check_layer("BatchReindex", "", X, floats(1, 1, 0), want=X[[1, 1, 0]])
    check_layer("Filter", "", X, Y, floats([0], [2]), want=[X[1:], Y[1:]])


def test_spatial_pyramid():
    x = noise(2, 3, 7, 7)
    levels = [
        ref.pool(x, "avg", (bins, bins), kernel, kernel, pad) for bins, kernel, pad in ((1, 7, 0), (2, 4, 1), (4, 2, 1))
    ]
    want = np.concatenate([level.reshape(2, -1) for level in levels], 1)
    check_layer("SPP", "spp_param { pyramid_height: 3 pool: AVE }", x, want=want)


def test_unpooling_returns_each_maximum_to_its_place():
    text = input_layer("x", X.shape) + layer(
        "p", "Pooling", "x", "pooling_param { kernel_size: 2 stride: 2 }", "p mask"
    )
    text += layer("y", "Upsample", "p mask", "upsample_param { scale: 2 pad_out_h: true }")
    maxima = ref.pool(X, "max", (3, 3), 2, 2).repeat(2, 2).repeat(2, 3)[:, :, :5]
    assert_computes(convert(text), [X], [np.where(maxima == X, X, np.float32(0))])


def test_parameter_and_dummy_data_are_constants_beside_an_input():
    text = input_layer("x", [2, 3]) + layer("p", "Parameter", "", "parameter_param { shape { dim: 2 dim: 3 } }")
    text += layer("d", "DummyData", "", "dummy_data_param { shape { dim: 2 dim: 3 } data_filler { value: 5 } }")
    graph = convert(text + layer("y", "Eltwise", "x p d"), {"p": [noise(2, 3, seed=1)]})
    assert_computes(graph, [noise(2, 3)], [noise(2, 3) + noise(2, 3, seed=1) + 5])


@pytest.mark.parametrize(
    ("type", "settings"),
    [
        ("Pooling", "pooling_param { pool: AVE kernel_size: 3 stride: 2 pad: 1 }"),
        ("Interp", "interp_param { zoom_factor: 3 }"),
        ("Flatten", "flatten_param { axis: 1 end_axis: 2 }"),
        ("Reshape", "reshape_param { shape { dim: 2 dim: -1 } axis: 1 num_axes: 1 }"),
        ("ShuffleChannel", "shuffle_channel_param { group: 2 }"),
        ("Im2col", "convolution_param { kernel_size: 2 stride: 2 }"),
    ],
)
def test_dynamic_sizes_give_the_same_results_as_fixed_ones(type, settings):
    dynamic = convert(one_layer(type, settings, [X]), input_shape="[?,4,?,?]")
    for x in (X, noise(1, 4, 8, 7)):
        assert_computes(dynamic, [x], testing.evaluate(convert(one_layer(type, settings, [x])), x))


@pytest.mark.parametrize(
    ("type", "settings", "blobs", "message"),
    [
        ("BatchNorm", "", [MEAN], "needs 3 blobs"),
        ("BatchNorm", "", [MEAN, positive(5), floats(1)], r"blob 1 is \[5\], where it needs \[4\]"),
        ("CuDNNBatchNorm", "", [MEAN], "needs 2 blobs"),
        ("Scale", "scale_param { bias_term: true }", [GAMMA], "needs 2 blobs"),
        ("Convolution", "convolution_param { num_output: 2 kernel_size: 1 }", [], "has none"),
        ("InnerProduct", "inner_product_param { num_output: 3 }", [noise(120, 3), noise(3)], "blob 0"),
        ("Convolution", "convolution_param { num_output: 2 }", [], "no kernel"),
        ("Slice", "slice_param { slice_point: 9 }", [], "slice points"),
    ],
)
def test_a_layer_that_does_not_fit_is_named(type, settings, blobs, message):
    with pytest.raises(mo.Error, match=rf"'y' \({type}\).*{message}"):
        convert(one_layer(type, settings, [X]), {"y": blobs})


def test_a_crop_beyond_the_input_is_an_error():
    with pytest.raises(mo.Error, match="crops up to 7 on axis 2"):
        convert(one_layer("Crop", "crop_param { offset: 2 }", [X, X]))


@pytest.mark.parametrize(
    ("type", "settings", "message"),
    [
        ("Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 2 }", "STOCHASTIC"),
        ("Dropout", "dropout_param { sample_weights_test: true }", "at random"),
        ("Upsample", "upsample_param { mode: BILINEAR }", "'mode'"),
        ("Python", 'python_param { module: "m" layer: "L" }', "Python"),
    ],
)
def test_what_cannot_be_converted_is_refused(type, settings, message):
    with pytest.raises(mo.Error, match=message):
        run_as(".xml", convert(one_layer(type, settings, [X])), [X])
