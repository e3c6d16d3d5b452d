"""Each model is compared with LiteRT."""

import struct

import numpy as np
import pytest
from flatbuffers import flexbuffers

import mo
from tests.support.arrays import noise
from tests.support.runtimes import assert_close, run_as
from tests.support.targets import assert_right_everywhere
from tests.support.tflite_models import Net, words

IMAGE, ROWS = noise(1, 6, 5, 4), noise(3, 4)
WINDOW = {"stride_h": 2, "stride_w": 1}
POOL = WINDOW | {"filter_height": 3, "filter_width": 2}
UNARY = "ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH L2_NORMALIZATION LOG_SOFTMAX LOGISTIC NEG RELU RELU6 RELU_0_TO_1"
BINARY = "ADD ATAN2 DIV FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM MUL PRELU SQUARED_DIFFERENCE SUB"
# The op, its operands, of which the first is fed, and its options.
CASES = [
    *((name, [ROWS * 3], {}) for name in f"{UNARY} RELU_N1_TO_1 ROUND SIGN SIN SQUARE TANH ZEROS_LIKE".split()),
    *((name, [abs(ROWS)], {}) for name in ("LOG", "RSQRT", "SQRT")),
    *((name, [ROWS, noise(4, 3).T + 0.5], {}) for name in BINARY.split()),
    *((name, [IMAGE, words(1, -1)], {"keep_dims": True}) for name in "MEAN SUM REDUCE_MAX REDUCE_PROD".split()),
    *((name, [IMAGE], POOL) for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")),
    ("ADD", [ROWS, noise(4)], {"activation": "RELU_N1_TO_1"}),
    ("CONV_2D", [IMAGE, noise(6, 3, 2, 2), noise(6)], WINDOW | {"activation": "RELU6"}),
    ("CONV_2D", [IMAGE, noise(2, 2, 2, 4), noise(2)], WINDOW | {"dilation_w": 2, "padding": "VALID"}),
    ("DEPTHWISE_CONV_2D", [IMAGE, noise(1, 3, 3, 8), noise(8)], WINDOW | {"depth_multiplier": 2}),
    ("FULLY_CONNECTED", [IMAGE, noise(3, 20), noise(3)], {}),
    ("FULLY_CONNECTED", [IMAGE, noise(3, 4), -1], {"keep_num_dims": True}),
    ("BATCH_MATMUL", [IMAGE, noise(6, 5, 2)], {"adj_x": True}),
    ("SOFTMAX", [ROWS], {"beta": 0.5}),
    ("LEAKY_RELU", [ROWS], {"alpha": 0.3}),
    ("LOCAL_RESPONSE_NORMALIZATION", [IMAGE], {"radius": 1, "bias": 2.0, "alpha": 0.5, "beta": 0.75}),
    *(
        (name, [IMAGE, words(11, 3)], options)
        for name in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
        for options in ({}, {"align_corners": True}, {"half_pixel_centers": True})
    ),
    ("RESHAPE", [ROWS], {"new_shape": [2, -1]}),
    ("PAD", [ROWS, words(1, 0, 2, 1).reshape(2, 2)], {}),
    ("MIRROR_PAD", [ROWS, words(1, 0, 2, 1).reshape(2, 2)], {"mode": "SYMMETRIC"}),
    ("SLICE", [ROWS, words(1, 1), words(-1, 2)], {}),
    ("STRIDED_SLICE", [ROWS, words(1, -1), words(2, 0), words(1, -2)], {"shrink_axis_mask": 1, "end_mask": 2}),
    ("GATHER", [ROWS, words(3, 0, 1).reshape(3, 1)], {"axis": 1, "batch_dims": 1}),
    ("CUMSUM", [ROWS, np.array(1, np.int32)], {"exclusive": True, "reverse": True}),
    ("DEPTH_TO_SPACE", [IMAGE], {"block_size": 2}),
    ("SPACE_TO_BATCH_ND", [IMAGE, words(2, 3), words(0, 0, 1, 0).reshape(2, 2)], {}),
    ("REVERSE_V2", [ROWS, words(1)], {}),
    ("TILE", [ROWS, words(2, 1)], {}),
]


@pytest.mark.parametrize(("name", "operands", "options"), CASES, ids=[case[0] for case in CASES])
def test_op(name, operands, options):
    net = Net()
    net.op(name, [net.input(operands[0]), *operands[1:]], [], **options)
    assert_right_everywhere(net.convert(), operands[:1], net.run(plain=True))


@pytest.mark.parametrize(("padding", "height"), [("SAME", 12), ("VALID", 13)])
def test_transposed_convolution(padding, height):
    net, shape = Net(), [1, height, 5, 2]
    operands = [words(*shape), noise(2, 3, 1, 4), net.input(IMAGE), noise(2)]
    net.op("TRANSPOSE_CONV", operands, shape, version=3, padding=padding, **WINDOW)
    net.check()


def test_transposed_convolution_of_mediapipe():
    net, options = Net(), struct.pack("<3i", 1, 2, 2)
    operands = [net.input(IMAGE), noise(3, 2, 2, 4), noise(3)]
    net.op("Convolution2DTransposeBias", operands, [1, 12, 10, 3], custom_options=options)
    net.check()


def test_half_weights():
    net = Net()
    weights = net.op("DEQUANTIZE", [noise(2, 4).astype(np.float16)], [2, 4], version=3)
    net.op("FULLY_CONNECTED", [net.input(ROWS), weights, noise(2)], [3, 2])
    net.check()


@pytest.mark.parametrize(("dtype", "middle"), [("int8", 0), ("uint8", 128)])
def test_integer_convolution_is_within_a_step(dtype, middle):
    net, random = Net(), np.random.default_rng(0)
    x = net.input((random.integers(-128, 128, IMAGE.shape) + middle).astype(dtype), scale=0.02, zero=middle + 5)
    w = net.const((random.integers(-127, 128, (3, 2, 2, 4)) + middle).astype(dtype), scale=0.01, zero=middle)
    y = net.tensor([1, 3, 5, 3], dtype, scale=0.05, zero=middle - 20)
    net.op("CONV_2D", [x, w, net.const(words(50, -900, 7), scale=0.0002)], y, activation="RELU", **WINDOW)
    for suffix in (".xml", ".onnx", ".tflite"):
        [got], [want] = run_as(suffix, net.convert(), list(net.feeds.values())), net.run()
        assert got.dtype == dtype
        assert abs(got.astype(int) - want).max() <= 1


@pytest.mark.parametrize("is_regular", [False, True])
def test_detections(is_regular):
    net, random = Net(), np.random.default_rng(0)
    options = {"max_detections": 4, "max_classes_per_detection": 1, "num_classes": 2, "use_regular_nms": is_regular}
    options |= {"nms_score_threshold": 0.3, "nms_iou_threshold": 0.4}
    options |= {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    operands = [net.input(noise(1, 30, 4)), net.input(random.random((1, 30, 3), np.float32))]
    operands.append(random.uniform(0.2, 0.8, (30, 4)).astype(np.float32))
    net.op("TFLite_Detection_PostProcess", operands, [], [], [], [], custom_options=bytes(flexbuffers.Dumps(options)))
    net.check()


def test_unknown_custom_op_is_refused_by_name():
    net = Net()
    net.op("Sparkle", [net.input(ROWS)], [3, 4])
    with pytest.raises(mo.Error, match="Sparkle"):
        mo.to_bytes(net.convert(), "ir")


def from_tensorflow(function, *arrays, flex=False):
    import tensorflow as tf

    traced = tf.function(function, autograph=False).get_concrete_function(
        *map(tf.TensorSpec.from_tensor, map(tf.constant, arrays))
    )
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
    converter.target_spec.supported_ops = [tf.lite.OpsSet.SELECT_TF_OPS if flex else tf.lite.OpsSet.TFLITE_BUILTINS]
    return mo.convert_model(converter.convert())


def test_loop_and_branch():
    import tensorflow as tf

    def model(x):
        [grown] = tf.while_loop(lambda x: tf.reduce_sum(tf.abs(x)) < 100, lambda x: [x * 3], [x])
        return tf.cond(grown[0, 0] > 0, lambda: tf.tanh(grown / 50), lambda: grown - 1)

    graph = from_tensorflow(model, ROWS)
    for x in (ROWS, -ROWS, ROWS * 100):
        assert_right_everywhere(graph, [x], [model(tf.constant(x)).numpy()])


def test_flex_op_is_translated_as_tensorflows():
    import tensorflow as tf

    assert_close(run_as(".onnx", from_tensorflow(tf.math.erf, ROWS, flex=True), [ROWS]), [tf.math.erf(ROWS).numpy()])
