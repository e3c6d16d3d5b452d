import numpy as np
import pytest

import mo
from tests.support import arithmetic as ref
from tests.support.arithmetic import per_channel, softmax, standardise
from tests.support.arrays import floats, noise, positive
from tests.support.mxnet_models import Stored, check_op, convert_op
from tests.support.runtimes import run_as

X = noise(2, 4, 5, 6)
GAMMA, BETA, MEAN, VARIANCE = noise(4), noise(4, seed=1), noise(4, seed=2), positive(4, seed=3)
STATISTICS = [Stored(vector) for vector in (GAMMA, BETA, MEAN, VARIANCE)]


def channels_last(x):
    return np.ascontiguousarray(np.moveaxis(x, 1, -1))


def test_convolution():
    w, bias = noise(6, 2, 3, 2), noise(6)
    attrs = {"kernel": (3, 2), "num_filter": 6, "num_group": 2, "stride": (2, 2), "pad": (1, 1), "dilate": (2, 2)}
    want = ref.convolve(X, w, 2, 1, 2, 2) + per_channel(bias)
    check_op("Convolution", X, Stored(w), Stored(bias), want=want, workspace=512, cudnn_tune=None, **attrs)
    operands = channels_last(X), Stored(channels_last(w)), Stored(bias)
    check_op("Convolution", *operands, layout="NHWC", want=channels_last(want), **attrs)


@pytest.mark.parametrize("shape", [(2, 4, 7), (1, 4, 3, 4, 5)])
def test_convolution_over_one_or_three_axes(shape):
    x, w = noise(*shape), noise(3, 4, *[2] * (len(shape) - 2))
    check_op("Convolution", x, Stored(w), kernel=w.shape[2:], num_filter=3, no_bias=True, want=ref.convolve(x, w))


@pytest.mark.parametrize(
    ("attrs", "before", "after"),
    [({}, 0, 0), ({"pad": (1, 1), "adj": (1, 1)}, 1, 0), ({"target_shape": (8, 10), "pad": (9, 9)}, 2, 1)],
)
def test_deconvolution(attrs, before, after):
    w = noise(4, 3, 3, 3)
    attrs = {"kernel": (3, 3), "stride": (2, 2), "num_filter": 6, "num_group": 2} | attrs
    check_op("Deconvolution", X, Stored(w), want=ref.deconvolve(X, w, 2, before, after, 2), **attrs)


WINDOW = {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)}
FULL = {"pooling_convention": "full"}


@pytest.mark.parametrize(
    ("attrs", "want"),
    [
        (WINDOW, ref.pool(X, "max", (3, 3), 3, 2, 1)),
        (WINDOW | FULL, ref.pool(X, "max", (3, 4), 3, 2, 1)),
        (WINDOW | FULL | {"pool_type": "avg"}, ref.pool(X, "avg", (3, 4), 3, 2, 1)),
        (WINDOW | {"pool_type": "avg", "count_include_pad": False}, ref.pool(X, "avg", (3, 3), 3, 2, 1, False)),
        (WINDOW | FULL | {"pool_type": "sum"}, ref.pool(X, "sum", (3, 4), 3, 2, 1)),
        (WINDOW | {"pool_type": "lp", "p_value": 2}, ref.pool(X * X, "sum", (3, 3), 3, 2, 1) ** 0.5),
        (WINDOW | FULL | {"kernel": (2, 2)}, ref.pool(X, "max", (4, 4), 2, 2, 1)),
        (WINDOW | FULL | {"kernel": (2, 2), "pool_type": "avg"}, ref.pool(X, "avg", (4, 4), 2, 2, 1)),
        ({"global_pool": True, "kernel": (9, 9)}, X.max((2, 3), keepdims=True)),
        ({"global_pool": True, "pool_type": "avg"} | WINDOW, X.mean((2, 3), keepdims=True)),
        ({"global_pool": True, "pool_type": "sum"}, X.sum((2, 3), keepdims=True)),
    ],
)
def test_pooling(attrs, want):
    check_op("Pooling", X, want=want, **attrs)


def test_pooling_over_one_axis_and_with_channels_last():
    x = noise(2, 3, 7)
    check_op("Pooling", x, kernel=(4,), stride=(3,), pooling_convention="same", want=ref.pool(x, "max", (3,), 4, 3))
    want = channels_last(ref.pool(X, "max", (3, 3), 3, 2, 1))
    check_op("Pooling", channels_last(X), layout="NHWC", want=want, **WINDOW)


@pytest.mark.parametrize("size", [(1, 1), (5, 2), (3, 4)])
def test_adaptive_pooling(size):
    want = np.zeros((2, 4, *size))
    for i, j in np.ndindex(size):
        cell = (slice(at * old // new, -(-(at + 1) * old // new)) for at, old, new in zip((i, j), (5, 6), size))
        want[:, :, i, j] = X[:, :, *cell].mean((2, 3))
    check_op("_contrib_AdaptiveAvgPooling2D", X, output_size=size, want=want)


def normalised(gamma, eps):
    return (X - per_channel(MEAN)) * per_channel(gamma / np.sqrt(VARIANCE + eps)) + per_channel(BETA)


def test_batch_norm_ignores_its_gamma_by_default():
    check_op("BatchNorm", X, *STATISTICS, want=normalised(1, 1e-3))
    check_op("_contrib_SyncBatchNorm", X, *STATISTICS, fix_gamma=False, eps=0.1, key="k", want=normalised(GAMMA, 0.1))
    want = channels_last(normalised(GAMMA, 1e-3))
    check_op("BatchNorm", channels_last(X), *STATISTICS, fix_gamma=False, axis=-1, want=want)


def test_norms_with_their_own_statistics():
    gamma, beta = per_channel(GAMMA), per_channel(BETA)
    check_op("InstanceNorm", X, *STATISTICS[:2], want=standardise(X, (2, 3), 1e-3) * gamma + beta)
    check_op("LayerNorm", X, *STATISTICS[:2], axis=1, eps=0.1, want=standardise(X, 1, 0.1) * gamma + beta)
    check_op(
        "LayerNorm", X, Stored(noise(6)), Stored(positive(6)), want=standardise(X, 3, 1e-5) * noise(6) + positive(6)
    )
    want = standardise(X.reshape(2, 2, -1), 2, 1e-5) * GAMMA[:2, None] + BETA[:2, None]
    check_op("GroupNorm", X, Stored(GAMMA[:2]), Stored(BETA[:2]), num_groups=2, want=want.reshape(X.shape))


def unit(axes, eps):
    return X / np.sqrt((X * X).sum(axes, keepdims=True) + eps)


def lrn():
    squares = np.pad(X * X, [(0, 0), (1, 1), (0, 0), (0, 0)])
    return X * (2 + 0.6 * (squares[:, :-2] + squares[:, 1:-1] + squares[:, 2:]) / 3) ** -0.75


@pytest.mark.parametrize(
    ("op", "attrs", "want"),
    [
        ("L2Normalization", {}, unit((1, 2, 3), 0)),
        ("L2Normalization", {"mode": "channel", "eps": 0.5}, unit(1, 0.5)),
        ("L2Normalization", {"mode": "spatial"}, unit((2, 3), 0)),
        ("LRN", {"nsize": 3, "alpha": 0.6}, lrn()),
        ("moments", {"axes": (0, 2)}, [X.mean((0, 2)), X.var((0, 2))]),
        ("moments", {"axes": (1,), "keepdims": True}, [X.mean(1, keepdims=True), X.var(1, keepdims=True)]),
        ("moments", {}, [floats(X.mean()), floats(X.var())]),
        ("softmax", {"axis": 1, "temperature": 2}, softmax(X / 2, 1)),
        ("log_softmax", {}, np.log(softmax(X, -1))),
        ("softmin", {}, softmax(-X, -1)),
        ("SoftmaxActivation", {}, softmax(X, -1)),
        ("SoftmaxActivation", {"mode": "channel"}, softmax(X, 1)),
        ("SoftmaxOutput", {}, softmax(X, (1, 2, 3))),
        ("SoftmaxOutput", {"multi_output": True, "use_ignore": True}, softmax(X, 1)),
        ("Softmax", {"preserve_shape": True}, softmax(X, -1)),
        ("LinearRegressionOutput", {"grad_scale": 2}, X),
        ("LogisticRegressionOutput", {}, ref.sigmoid(X)),
        ("UpSampling", {"scale": 3, "sample_type": "nearest", "num_args": 1}, X.repeat(3, 2).repeat(3, 3)),
        ("_contrib_BilinearResize2D", {"height": 8, "width": 4}, ref.interpolate(X, 8, 4)),
        ("_contrib_BilinearResize2D", {"scale_height": 1.5, "scale_width": 2}, ref.interpolate(X, 7, 12)),
        (
            "_contrib_BilinearResize2D",
            {"mode": "odd_scale", "scale_height": 2, "scale_width": 2},
            ref.interpolate(X, 9, 12),
        ),
        ("_contrib_BilinearResize2D", {"mode": "to_even_down"}, ref.interpolate(X, 4, 6)),
        ("_contrib_BilinearResize2D", {"mode": "to_odd_up"}, ref.interpolate(X, 5, 7)),
        (
            "_contrib_BilinearResize2D",
            {"height": 8, "width": 4, "align_corners": False},
            ref.interpolate(X, 8, 4, align_corners=False),
        ),
        ("Crop", {"h_w": (2, 3), "offset": (1, 2), "num_args": 1}, X[:, :, 1:3, 2:5]),
        ("Crop", {"h_w": (2, 3), "center_crop": True, "num_args": 1}, X[:, :, 1:3, 1:4]),
        ("_contrib_div_sqrt_dim", {}, X / 6**0.5),
    ],
)
def test_layers_without_weights(op, attrs, want):
    check_op(op, X, want=want, **attrs)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect"])
def test_pad(mode):
    want = np.pad(X, [(0, 0), (0, 0), (1, 2), (3, 0)], mode, **({"constant_values": 7} if mode == "constant" else {}))
    check_op("Pad", X, mode=mode, pad_width=(0, 0, 0, 0, 1, 2, 3, 0), constant_value=7, want=want)


def test_softmax_ends_at_each_length():
    x, lengths = noise(3, 4), np.int32([2, 4, 1])
    want = [np.pad(softmax(row[:length], 0), (0, 4 - length)) for row, length in zip(x, lengths)]
    check_op("softmax", x, Stored(lengths), use_length=True, want=np.stack(want))


def test_sizes_from_a_second_input():
    small = noise(2, 4, 3, 2)
    check_op("Crop", X, small, num_args=2, want=X[:, :, :3, :2], dynamic=(2, 3))
    check_op("_contrib_BilinearResize2D", small, X, mode="like", want=ref.interpolate(small, 5, 6), dynamic=(2, 3))


@pytest.mark.parametrize(("scale", "size", "crop"), [(2, 4, 1), (3, 5, 1), (4, 8, 2)])
def test_bilinear_upsampling_uses_its_stored_weights(scale, size, crop):
    w = noise(4, 1, size, size)
    want = ref.deconvolve(X, w, scale, crop, crop, 4)
    check_op("UpSampling", X, Stored(w), scale=scale, sample_type="bilinear", num_filter=4, num_args=2, want=want)


def test_nearest_upsampling_joins_its_inputs():
    other, attrs = noise(2, 4, 10, 12), {"scale": 2, "sample_type": "nearest", "num_args": 2}
    large = X.repeat(2, 2).repeat(2, 3)
    check_op("UpSampling", X, other, want=np.concatenate([large, other], 1), **attrs)
    check_op("UpSampling", X, other, multi_input_mode="sum", want=large + other, **attrs)


def test_bilinear_sampler():
    grid = np.stack(np.meshgrid(np.linspace(-1, 1, 4), np.linspace(-1, 1, 7)))
    check_op("BilinearSampler", X, np.float32([grid, grid]), want=ref.interpolate(X, 7, 4))


def test_fully_connected():
    w, bias = noise(3, 120), noise(3)
    check_op(
        "FullyConnected", X, Stored(w), Stored(bias), num_hidden=3, want=X.reshape(2, -1) @ w.T + bias, dynamic=[0]
    )
    check_op("FullyConnected", X, Stored(w[:, :6]), num_hidden=3, flatten=False, no_bias=True, want=X @ w[:, :6].T)


def test_embedding_clips_its_ids():
    table = noise(5, 3)
    check_op(
        "Embedding", floats([4, 0], [9, -2]), Stored(table), input_dim=5, output_dim=3, want=table[[[4, 0], [4, 0]]]
    )


def test_products():
    a, b, c = noise(2, 3, 4), noise(4, 5, 2), noise(2, 5, 4)
    check_op("dot", a, b, want=np.tensordot(a, b, 1))
    check_op("dot", a, b, transpose_a=True, transpose_b=True, want=np.tensordot(a, b, (0, 2)))
    check_op("dot", GAMMA, BETA, want=floats(GAMMA @ BETA))
    check_op("batch_dot", a, c, transpose_b=True, want=a @ c.mT)
    check_op("_linalg_gemm2", a, a + 1, transpose_a=True, alpha=2, want=2 * a.mT @ (a + 1))


def test_interleaved_attention():
    x, attention, other = noise(5, 2, 2 * 3 * 4), noise(4, 5, 5), noise(3, 2, 2 * 4)
    q, k, v = x.reshape(5, 4, 3, 4).transpose(2, 1, 0, 3)
    mixed = (attention @ v).swapaxes(0, 1).reshape(5, 2, 8)
    check_op("_contrib_interleaved_matmul_selfatt_qk", x, heads=2, want=q @ k.mT / 2)
    check_op("_contrib_interleaved_matmul_selfatt_valatt", x, attention, heads=2, want=mixed)
    memory = np.stack([k, v]).transpose(2, 1, 0, 3).reshape(5, 2, 16)
    want = other.reshape(3, 4, 4).swapaxes(0, 1) @ k.mT / 2
    check_op("_contrib_interleaved_matmul_encdec_qk", other, memory, heads=2, want=want)
    check_op("_contrib_interleaved_matmul_encdec_valatt", memory, attention, heads=2, want=mixed)


def test_a_weight_that_the_node_does_not_list_is_an_error():
    with pytest.raises(mo.Error, match="its bias is missing"):
        convert_op("FullyConnected", [X, Stored(noise(3, 120))], {"num_hidden": 3})


def test_a_weight_of_another_shape_is_named():
    with pytest.raises(mo.Error, match=r"'y' \(FullyConnected\).*'x1' is \[3, 100\], where it needs \[3, 120\]"):
        convert_op("FullyConnected", [X, Stored(noise(3, 100))], {"num_hidden": 3, "no_bias": True})


@pytest.mark.parametrize(
    ("op", "attrs", "message"),
    [
        ("Dropout", {"mode": "always"}, "at random"),
        ("relu", {"cap": 6}, "'cap'"),
        ("Custom", {"op_type": "x"}, "Custom"),
    ],
)
def test_what_cannot_be_converted_is_refused(op, attrs, message):
    with pytest.raises(mo.Error, match=message):
        run_as(".xml", convert_op(op, [X], attrs), [X])
