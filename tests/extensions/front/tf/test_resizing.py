"""Sizes at which a position is a whole number, or a tie, so that the last bit decides what is read."""

import numpy as np
import pytest
import tensorflow as tf

import mo
from mo import testing
from tests.support import ncnn_runtime
from tests.support.arrays import noise
from tests.support.tf_models import assert_runs, check_function, raw

MODES = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
WIDTHS = [(1920, 128), (2, 82), (2, 83), (20, 6), (14, 46), (26, 22), (2, 41), (1, 1)]


def numbered(width):
    return np.arange(2 * width, dtype=np.float32).reshape(1, 2, width, 1)


@pytest.mark.parametrize("mode", MODES)
def test_nearest_at_fixed_sizes(mode):
    def resized(*images):
        return [raw.ResizeNearestNeighbor(images=x, size=[3, new], **mode) for x, (_, new) in zip(images, WIDTHS)]

    images = [numbered(old) for old, _ in WIDTHS]
    ncnn_runtime.assert_runs(check_function(resized, *images, tolerance=0), images, tolerance=0)


@pytest.mark.parametrize("mode", MODES)
def test_nearest_at_dynamic_sizes(mode):
    @tf.function(input_signature=[tf.TensorSpec([1, 2, None, 1])], autograph=False)
    def resized(x):
        return [raw.ResizeNearestNeighbor(images=x, size=[2, new], **mode) for new in (128, 82, 83, 41)]

    graph, images = mo.convert_model(resized), [numbered(1920), numbered(2)]
    for x in images:
        assert_runs(graph, [x], resized(x), tolerance=0)
    ncnn_runtime.assert_runs(graph, *([x] for x in images), tolerance=0)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("method", ["nearest", "bicubic"])
def test_doubling_stays_one_layer(method, dynamic):
    graph = check_function(
        lambda x: tf.image.resize(x, 2 * tf.shape(x)[1:3], method), noise(1, 5, 7, 2), dynamic=dynamic
    )
    assert "Resize" in testing.op_types(graph)


@pytest.mark.parametrize("dynamic", [False, True])
def test_bicubic_takes_its_weights_from_a_table(dynamic):
    def resized(x):
        return [raw.ResizeBicubic(images=x, size=[10, 13], **mode) for mode in MODES]

    check_function(resized, noise(2, 7, 17, 2), dynamic=dynamic, tolerance=1e-5)


@pytest.mark.parametrize("kernel", ["box", "gaussian"])
def test_kernels_that_jump(kernel):
    def resized(x):
        settings = {"translation": [0.0, 0.0], "kernel_type": kernel}
        sizes = [(new, np.float32(new) / 21) for new in range(1, 30, 2)]
        return [raw.ScaleAndTranslate(images=x, size=[new] * 2, scale=[scale] * 2, **settings) for new, scale in sizes]

    check_function(resized, noise(1, 21, 21, 1))


@pytest.mark.parametrize("method", ["nearest", "bilinear"])
def test_boxes_that_end_on_the_edge(method):
    starts = np.linspace(0, 0.9, 40, dtype=np.float32)
    boxes = np.stack([starts, starts[::-1], np.ones_like(starts), np.ones_like(starts)], 1)

    def cropped(x, boxes):
        return tf.image.crop_and_resize(x, boxes, [0] * len(starts), [7, 14], method, extrapolation_value=-9)

    check_function(cropped, noise(1, 38, 24, 1), boxes)
