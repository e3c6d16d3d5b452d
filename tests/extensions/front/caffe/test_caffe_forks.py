"""Layers that forks of Caffe add or change, against their arithmetic."""

import numpy as np
import pytest

import mo
from mo import testing
from tests.support import arithmetic as ref
from tests.support.arithmetic import per_channel
from tests.support.arrays import floats, noise, positive
from tests.support.caffe_models import check_layer, convert, input_layer, layer, one_layer
from tests.support.runtimes import assert_close, run_as

X = noise(2, 4, 5, 6)
MEAN, VARIANCE, GAMMA, BETA = noise(4), positive(4, seed=1) / 1e5, noise(4, seed=2), noise(4, seed=3)
BY_STORED = (X - per_channel(MEAN)) / np.sqrt(per_channel(VARIANCE) + 1e-5)
BY_BATCH = ref.standardise(X, (0, 2, 3), 1e-5)
NVIDIA = [MEAN, VARIANCE, floats(7), GAMMA, BETA]
PSPNET = [vector.reshape(1, 4, 1, 1) for vector in (GAMMA, BETA, MEAN, VARIANCE)]


def scaled(x):
    return x * per_channel(GAMMA) + per_channel(BETA)


@pytest.mark.parametrize(
    ("type", "settings", "blobs", "want"),
    [
        ("BatchNorm", "phase: TRAIN", NVIDIA[:3], BY_BATCH),
        ("BatchNorm", "phase: TRAIN batch_norm_param { use_global_stats: true }", NVIDIA[:2], BY_STORED),
        ("BatchNorm", "batch_norm_param { scale_bias: true eps: 1e-9 use_global_stats: 0 }", NVIDIA, scaled(BY_STORED)),
        ("BatchNorm", "batch_norm_param { scale_filler { value: 1 } }", NVIDIA, scaled(BY_STORED)),
        ("BatchNorm", "", [GAMMA, BETA, MEAN, VARIANCE, floats(7)], scaled(BY_STORED)),
        ("BN", "bn_param { momentum: 0.9 }", PSPNET, scaled(BY_STORED)),
        ("BN", "phase: TRAIN", PSPNET, scaled(BY_BATCH)),
        ("BN", "phase: TRAIN bn_param { frozen: true }", PSPNET, scaled(BY_STORED)),
        ("BN", "bn_param { bn_mode: INFERENCE }", PSPNET[:2], scaled(X)),
        ("BN", "", PSPNET[:2], scaled(ref.standardise(X, (0, 2, 3), 1e-9))),
        ("ELU", "elu_param { alpha: 0.5 lambda: 2 }", [], 2 * np.where(X > 0, X, 0.5 * np.expm1(X))),
    ],
)
def test_variants(type, settings, blobs, want):
    check_layer(type, settings, X, blobs=blobs, want=want)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (layer("y", "Dropout", "x", "phase: TRAIN"), "at random"),
        (layer("y", "BN", "x", "bn_param { var_eps: 0.1 }"), "var_eps"),
        (layer("y", "LRN", "x", tops="x"), "in place"),
        (layer("z", "TanH", "x") + layer("y", "Eltwise", "z x", tops="z"), "in place"),
    ],
)
def test_what_is_random_or_depends_on_the_fork_is_refused(text, message):
    with pytest.raises(mo.Error, match=message):
        run_as(".onnx", convert(input_layer("x", X.shape) + text), [X])


@pytest.mark.parametrize("size", [(9, 11), (10, 12)])
def test_interp_zooms_by_the_rule_that_fits_the_net(size):
    other = noise(2, 1, *size)
    text = input_layer("x", X.shape) + input_layer("other", other.shape)
    text += layer("up", "Interp", "x", "interp_param { zoom_factor: 2 }") + layer("y", "Concat", "up other")
    want = np.concatenate([ref.interpolate(X, *size), other], 1, dtype=np.float32)
    assert_close(testing.evaluate(convert(text), X, other), [want])


@pytest.mark.parametrize("shapes", [None, "[1,1,?,?],[1,1,?,?]"])
def test_clustered_default_boxes(shapes):
    settings = "prior_box_param { width: [8, 20.5] height: [16, 12] flip: true }"
    centres = [(x, y) for y in (5, 15) for x in (5, 15, 25, 35)]
    boxes = [(x - w / 2, y - h / 2, x + w / 2, y + h / 2) for x, y in centres for w, h in ((8, 16), (20.5, 12))]
    want = np.stack([np.divide(boxes, [40, 20, 40, 20]).reshape(-1), np.full(64, 0.1)])[None]
    inputs = noise(1, 1, 2, 4), noise(1, 1, 20, 40)
    check_layer("PriorBoxClustered", settings, *inputs, want=want, input_shape=shapes)


@pytest.mark.parametrize(
    ("settings", "labels"),
    [
        ("", [[0, 0, 1, -1, -1], [1, -1, -1, -1, -1]]),
        ("ctc_decoder_param { blank_index: 0 ctc_merge_repeated: false }", [[2, 1, -1, -1, -1], [1, 1, -1, -1, -1]]),
    ],
)
def test_greedy_decoding_ends_before_the_next_marker_of_zero(settings, labels):
    scores = np.eye(3, dtype=np.float32)[[[0, 1], [0, 1], [2, 0], [0, 2], [1, 0]]]
    markers = floats([0, 1], [1, 1], [1, 0], [1, 1], [1, 1])
    want = [np.reshape(labels, (2, 5, 1, 1)), np.reshape([-5, -2], (2, 1, 1, 1))]
    check_layer("CTCGreedyDecoder", settings, scores, markers, want=want)


def test_a_kernel_is_not_taken_for_its_transpose():
    text = one_layer(
        "Convolution", "convolution_param { num_output: 1 kernel_h: 3 kernel_w: 1 bias_term: 0 }", [X[:, :1]]
    )
    with pytest.raises(mo.Error, match=r"is \[1, 1, 1, 3\], where it needs \[1, 1, 3, 1\]"):
        convert(text, {"y": [noise(1, 1, 1, 3)]})
