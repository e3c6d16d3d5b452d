import ml_dtypes
import numpy as np
import pytest
from onnx import helper
from onnx.reference import ReferenceEvaluator

import mo
from tests.support.draws import Draw, seeded
from tests.support.onnx_models import Weight, check_op, convert, make_model
from tests.support.runtimes import assert_close, assert_computes, run_as, run_onnx


def granularity(draw, shape):
    """The shape of the scales, and the attributes that go with it."""
    axis, block = draw.ints(-1, len(shape) - 1), draw.one_of(2, 3, 4)
    blocks = list(shape)
    blocks[axis] = -(-shape[axis] // block)
    return draw.one_of(((), {}), ((shape[axis],), {"axis": axis}), (blocks, {"axis": axis, "block_size": block}))


def powers_of_two(draw, *shape):
    """Scales that leave no room for rounding errors, and make many quotients end in a half."""
    return np.asarray(2.0 ** draw.random.integers(-6, -3, shape), np.float32)


@seeded(10)
def test_quantize_matches_onnx_runtime(draw):
    x, dtype = np.round(128 * draw.floats(4, 6, 8)) / 64, draw.one_of(np.uint8, np.int8, np.uint16, np.int16)
    shape, attributes = granularity(draw, x.shape)
    scale, zero = Weight(powers_of_two(draw, *shape)), draw.maybe(Weight(draw.bytes(dtype, *shape)))
    check_op("QuantizeLinear", x, scale, zero, dynamic=draw.some_axes(3), **attributes)


@seeded(12)
def test_dequantize_matches_onnx_runtime(draw):
    dtype = draw.one_of(np.uint8, np.int8, np.uint16, np.int16, np.int32)
    x = draw.bytes(dtype, 4, 6, 8)
    shape, attributes = granularity(draw, x.shape)
    zero = None if dtype == np.int32 else draw.maybe(Weight(draw.bytes(dtype, *shape)))
    check_op("DequantizeLinear", draw.one_of(x, Weight(x)), draw.between(0.01, 1, *shape), zero, **attributes)


@seeded(4)
def test_dynamic_quantize_matches_onnx_runtime(draw):
    check_op(
        "DynamicQuantizeLinear", draw.floats(3, 7) + draw.one_of(-9, 0, 0, 9), outputs=3, dynamic=draw.some_axes(2)
    )


@seeded(5)
def test_matmul_integer_matches_onnx_runtime(draw):
    a, b = draw.bytes(np.uint8, 2, 5, 64), draw.bytes(np.uint8, 64, 32)
    zeros = draw.maybe(draw.bytes(np.uint8)), draw.maybe(Weight(draw.bytes(np.uint8, *draw.one_of((), (32,)))))
    check_op("MatMulInteger", a, draw.one_of(b, Weight(b)), *zeros, dynamic=draw.some_axes(2))


@seeded(4)
def test_conv_integer_matches_onnx_runtime(draw):
    group = draw.ints(1, 2)
    x, w = draw.bytes(np.uint8, 1, 4, 6, 6), Weight(draw.bytes(np.uint8, 6, 4 // group, 3, 3))
    zeros = draw.maybe(draw.bytes(np.uint8)), draw.maybe(Weight(draw.bytes(np.uint8)))
    check_op("ConvInteger", x, w, *zeros, group=group, pads=draw.ints(0, 1, 4), dynamic=draw.some_axes(4))


def requantizing_operands(draw, x, w, channels):
    shape = draw.one_of((), (channels,))
    first = Weight(powers_of_two(draw)), Weight(draw.bytes(np.uint8))
    second = Weight(powers_of_two(draw, *shape)), Weight(np.full(shape, draw.ints(100, 150), np.uint8))
    return x, *first, Weight(w), *second, Weight(1, np.float32), Weight(draw.ints(100, 150), np.uint8)


@seeded(4)
def test_qlinear_matmul_matches_onnx_runtime(draw):
    x, w = draw.bytes(np.uint8, 2, 5, 64), draw.bytes(np.uint8, 64, 32)
    check_op("QLinearMatMul", *requantizing_operands(draw, x, w, 32), dynamic=draw.some_axes(2))


@seeded(4)
def test_qlinear_conv_matches_onnx_runtime(draw):
    x, w = draw.bytes(np.uint8, 1, 4, 6, 6), draw.bytes(np.uint8, 6, 2, 3, 3)
    bias = draw.maybe(Weight(draw.ints(-9999, 9999, 6), np.int32))
    check_op("QLinearConv", *requantizing_operands(draw, x, w, 6), bias, group=2, pads=draw.ints(0, 1, 4))


def quantized_network(draw, largest_weight):
    kind, shape, w = draw.one_of(("Conv", (1, 32, 6, 6), (8, 32, 3, 3)), ("MatMul", (2, 5, 64), (64, 32)))
    axis = int(kind == "MatMul")
    constants = {
        "w": np.array(draw.ints(-largest_weight, largest_weight, w), np.int8),
        "w_scale": draw.between(0.001, 0.01, w[axis]),
    }
    constants |= {"scale": np.float32(1 / 32), "zero": draw.bytes(draw.one_of(np.uint8, np.int8))}
    nodes = [
        helper.make_node("QuantizeLinear", ["x", "scale", "zero"], ["q"]),
        helper.make_node("DequantizeLinear", ["q", "scale", "zero"], ["real"]),
        helper.make_node("DequantizeLinear", ["w", "w_scale"], ["weights"], axis=axis),
        helper.make_node(kind, ["real", "weights"], ["y"]),
    ]
    x = 3 * draw.floats(*shape)
    model = make_model(nodes, {"x": x}, ["y"], constants)
    return convert(model), [x], ReferenceEvaluator(model).run(None, {"x": x})


@seeded(4)
def test_quantized_network_never_overflows(draw):
    assert_computes(*quantized_network(draw, 127))


@seeded(4)
def test_integer_kernels_are_exact_for_weights_of_seven_bits(draw):
    graph, inputs, want = quantized_network(draw, 63)
    assert_close(run_as(".xml", graph, inputs, integer_kernels=True), want)


def test_integer_kernels_get_fake_quantize_only_on_request(tmp_path):
    graph, path = quantized_network(Draw(0), 63)[0], tmp_path / "model.xml"
    for wanted in (False, True):
        mo.save_model(graph, path, integer_kernels=wanted)
        assert ('type="FakeQuantize"' in path.read_text()) == wanted


@seeded(5)
def test_product_with_quantized_weights(draw):
    x, w = draw.floats(3, 20), draw.bytes(draw.one_of(np.uint8, np.int8), 20, 16)
    shape, attributes = granularity(draw, w.shape)
    constants = {"w": w, "scale": draw.between(0.1, 1, *shape), "zero": draw.bytes(w.dtype, *shape)}
    nodes = [
        helper.make_node("DequantizeLinear", list(constants), ["weights"], **attributes),
        helper.make_node("MatMul", ["x", "weights"], ["y"]),
    ]
    model = make_model(nodes, {"x": x}, ["y"], constants)
    assert_computes(convert(model), [x], ReferenceEvaluator(model).run(None, {"x": x}))


@pytest.mark.parametrize(("dtype", "spelling"), [(np.uint8, "u8"), (ml_dtypes.int4, "i4"), (ml_dtypes.uint4, "u4")])
def test_narrow_weights_stay_narrow(dtype, spelling, tmp_path):
    draw = Draw(0)
    x, constants = draw.floats(1, 2, 5, 5), {"w": np.array(draw.ints(0, 7, (3, 2, 3, 3)), dtype)}
    constants |= {"scale": draw.between(0.1, 1, 3), "zero": np.array([1, 2, 3], dtype)}
    nodes = [
        helper.make_node("DequantizeLinear", list(constants), ["weights"], axis=0),
        helper.make_node("Conv", ["x", "weights"], ["y"]),
    ]
    model = make_model(nodes, {"x": x}, ["y"], constants)
    graph = convert(model)
    assert_computes(graph, [x], run_onnx(model, [x]))
    mo.save_model(graph, tmp_path / "model.xml")
    assert f'element_type="{spelling}" shape="3,2,3,3"' in (tmp_path / "model.xml").read_text()


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
def test_round_trip_through_four_bits(dtype):
    x, constants = np.arange(-12, 13, 0.75, np.float32), {"scale": np.float32(0.5), "zero": np.array(3, dtype)}
    nodes = [
        helper.make_node("QuantizeLinear", ["x", *constants], ["q"]),
        helper.make_node("DequantizeLinear", ["q", *constants], ["y"]),
    ]
    model = make_model(nodes, {"x": x}, ["y"], constants)
    assert_computes(convert(model), [x], run_onnx(model, [x]))
