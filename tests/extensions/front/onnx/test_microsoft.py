from functools import partial

import numpy as np
import pytest
from onnx import helper

from tests.support.draws import Draw, seeded
from tests.support.onnx_models import Weight, check_op, convert, make_model
from tests.support.runtimes import assert_computes, run_onnx

check = partial(check_op, domain="com.microsoft")


def weights(draw, *shape):
    return Weight(draw.floats(*shape))


@seeded(4)
def test_gelus(draw):
    kind = draw.one_of("Gelu", "QuickGelu", "BiasGelu", "FastGelu")
    check(kind, draw.floats(2, 3, 8), *([weights(draw, 8)] if kind in ("BiasGelu", "FastGelu") else []))


@seeded(4)
def test_skip_normalizations(draw):
    kind, optional = draw.one_of(("SkipLayerNormalization", 2), ("SkipSimplifiedLayerNormalization", 1))
    vectors = (draw.maybe(weights(draw, 8)) for _ in range(optional))
    check(kind, *draw.floats(2, 2, 3, 8), weights(draw, 8), *vectors, epsilon=0.1, dynamic=draw.some_axes(2))


@seeded(4)
def test_embed_layer_normalization(draw):
    words, segments, positions = np.array(draw.ints(0, 4, (3, 2, 4)), np.int32)
    segments, mask = draw.maybe(segments), draw.maybe(np.array([[1, 1, 1, 1], [1, 1, 0, 0]], np.int32))
    tables = weights(draw, 5, 8), weights(draw, 6, 8), None if segments is None else weights(draw, 5, 8)
    operands = words, segments, *tables, weights(draw, 8), weights(draw, 8), mask, draw.maybe(positions)
    check("EmbedLayerNormalization", *operands, outputs=3, dynamic=draw.some_axes(2))


@seeded(4)
def test_fused_matmul(draw):
    flips = {name: draw.flag() for name in ("transA", "transB", "transBatchA", "transBatchB")}
    check("FusedMatMul", *draw.floats(2, 3, 3, 3, 3), alpha=draw.maybe(0.5), **flips)


@seeded(4)
def test_fused_activations(draw):
    name, parameters = draw.one_of(("Relu", []), ("LeakyRelu", [0.3]), ("HardSigmoid", [0.3, 0.4]))
    named = dict(zip(("activation_alpha", "activation_beta"), parameters))
    check("FusedGemm", draw.floats(2, 3), weights(draw, 4, 3), weights(draw, 4), transB=1, activation=name, **named)
    name, parameters = draw.one_of((name, parameters or None), ("Clip", [-1.0, 2.0]))
    operands = draw.floats(1, 2, 5, 5), weights(draw, 3, 2, 3, 3), weights(draw, 3), draw.maybe(draw.floats(1, 3, 3, 3))
    check("FusedConv", *operands, activation=name, activation_params=parameters)


def padding_masks(draw, steps, total):
    flags = np.array(draw.ints(0, 1, (2, steps, total)), np.int32)
    flags[..., 0] = 1
    return None, flags, flags[:, 0], np.array([total, 2], np.int32)


@seeded(8)
def test_attention(draw):
    past = draw.maybe(draw.floats(2, 2, 2, 3, 4))
    total = 5 if past is None else 8
    causal = draw.flag()
    mask = draw.one_of(*padding_masks(draw, 5, total), np.array([total, 4, 0, 1 - causal], np.int32))
    bias = draw.maybe(draw.floats(2, 2, 5, total)) if past is None else None
    operands = draw.floats(2, 5, 6), weights(draw, 6, 24), weights(draw, 24), mask, past, bias
    attributes = {"num_heads": 2, "unidirectional": causal, "scale": draw.maybe(0.3)}
    check("Attention", *operands, outputs=1 if past is None else 2, dynamic=draw.some_axes(2), **attributes)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("mask", [[[0], [1]], [[0]], [3, 2, 0, 3, 5, 0, 3, 5], [3, 2, 1, 1]])
def test_attention_with_rare_masks(mask, dynamic):
    draw = Draw(0)
    inputs = {"x": draw.floats(2, 3, 6), "mask": np.array(mask, np.int32)}
    node = helper.make_node("Attention", ["x", "w", "b", "mask"], ["y"], domain="com.microsoft", num_heads=2)
    constants = {"w": draw.floats(6, 12), "b": draw.floats(12)}
    model = make_model([node], inputs, ["y"], constants, dynamic={"mask": [np.ndim(mask) - 1] * dynamic})
    assert_computes(convert(model), list(inputs.values()), run_onnx(model, inputs))


@seeded(4)
def test_quantized_attention(draw):
    x, w = draw.bytes(np.uint8, 2, 5, 6), Weight(draw.bytes(np.uint8, 6, 24))
    (x_scale, x_zero), (w_scale, w_zero) = quantization(draw), quantization(draw)
    operands = x, w, weights(draw, 24), x_scale, w_scale, draw.one_of(*padding_masks(draw, 5, 5)), x_zero, w_zero
    check("QAttention", *operands, num_heads=2, scale=0.01, unidirectional=draw.flag())


@seeded(8)
def test_multi_head_attention(draw):
    cache = draw.maybe(list(draw.floats(2, 2, 2, 3, 4)), [])
    total = 8 if cache else 5
    mask, bias = draw.one_of(*padding_masks(draw, 5, total)), draw.maybe(draw.floats(1, 2, 5, total))
    operands = *draw.floats(3, 2, 5, 8), draw.maybe(weights(draw, 24)), mask, bias, *cache
    attributes = {"num_heads": 2, "unidirectional": draw.flag(), "scale": draw.maybe(0.3)}
    check("MultiHeadAttention", *operands, outputs=3 if cache else 1, dynamic=draw.some_axes(2), **attributes)


@seeded(8)
def test_group_query_attention(draw):
    # A prompt, one step of samples that differ in length, or a later prompt.
    steps, totals = draw.one_of((4, [4, 4]), (1, [6, 4]), (3, [7]))
    batch, room = len(totals), draw.one_of(max(totals) - steps, 9)
    used = np.arange(room)[:, None] < np.reshape(totals, (-1, 1, 1, 1)) - steps
    cache = draw.floats(2, batch, 2, room, 16) * used if room else [None, None]
    parts = [draw.floats(batch, steps, heads * 16) for heads in (4, 2, 2)]
    lengths = np.array(totals, np.int32) - 1, np.array(max(totals), np.int32)
    tables = draw.maybe([weights(draw, 9, 8), weights(draw, 9, 8)], [])
    operands = *draw.one_of(parts, [np.concatenate(parts, 2), None, None]), *cache, *lengths, *tables
    attributes = {"do_rotary": int(bool(tables)), "rotary_interleaved": draw.flag(), "softcap": draw.maybe(2.0)}
    attributes |= {"num_heads": 4, "kv_num_heads": 2, "local_window_size": draw.maybe(2), "scale": draw.maybe(0.3)}
    check("GroupQueryAttention", *operands, outputs=3, dynamic=draw.some_axes(2), **attributes)


@seeded(4)
def test_rotary_embedding(draw):
    x = draw.one_of(draw.floats(2, 3, 5, 8), draw.floats(2, 5, 24))
    pairs, attributes = draw.one_of((4, {}), (2, {"num_heads": 3, "rotary_embedding_dim": 4}))
    positions = np.array(draw.one_of([2], draw.ints(0, 8, (2, 5))))
    tables = weights(draw, 9, pairs), weights(draw, 9, pairs)
    check("RotaryEmbedding", x, positions, *tables, interleaved=draw.flag(), dynamic=draw.some_axes(2), **attributes)


@seeded(8)
def test_matmul_with_packed_weights(draw):
    bits, inner, columns = draw.one_of(4, 4, 8, 2), draw.one_of(64, 96, 80), draw.one_of(5, 16)
    blocks = -(-inner // 32)
    packed, scales = draw.bytes(np.uint8, columns, blocks, 4 * bits), draw.between(0.01, 0.1, columns * blocks)
    zeros = draw.maybe(Weight(draw.bytes(np.uint8, columns * -(-blocks * bits // 8))))
    zeros = draw.one_of(zeros, zeros, Weight(draw.between(0, 15, columns * blocks))) if bits == 4 else zeros
    operands = draw.floats(2, 3, inner), Weight(packed), Weight(scales), zeros, None, draw.maybe(weights(draw, columns))
    check("MatMulNBits", *operands, K=inner, N=columns, bits=bits, block_size=32, dynamic=draw.some_axes(2))


@seeded(4)
def test_gather_from_blocks(draw):
    bits = draw.one_of(4, 8)
    table, zeros = Weight(draw.bytes(np.uint8, 6, 8 * bits)), draw.maybe(Weight(draw.bytes(np.uint8, 6, bits // 4)))
    operands = table, np.array(draw.ints(0, 5, (2, 3))), Weight(draw.between(0.01, 0.1, 6, 2)), zeros
    check("GatherBlockQuantized", *operands, bits=bits, block_size=32)


@seeded(4)
def test_integer_products_with_float_results(draw):
    shape = draw.one_of((1,), (32,))
    b, scale = Weight(draw.bytes(np.uint8, 64, 32)), Weight(draw.between(0.01, 0.1, *shape))
    zero, bias = draw.maybe(Weight(draw.bytes(np.uint8, *shape))), draw.maybe(weights(draw, 32))
    check("DynamicQuantizeMatMul", draw.floats(2, 3, 64), b, scale, zero, bias, dynamic=draw.some_axes(2))
    a, a_scale, a_zero = draw.bytes(np.uint8, 2, 3, 64), draw.between(0.01, 0.1, 1), draw.bytes(np.uint8, 1)
    check("MatMulIntegerToFloat", a, b, a_scale, scale, a_zero, zero, bias)


def quantization(draw):
    return Weight(draw.between(0.02, 0.05)), Weight(draw.ints(100, 150), np.uint8)


@seeded(6)
def test_ops_between_quantizations(draw):
    a, b = ((x, *quantization(draw)) for x in draw.bytes(np.uint8, 2, 1, 2, 3, 3))
    result = quantization(draw)
    kind, operands, attributes = draw.one_of(
        ("QLinearAdd", (*a, *b, *result), {}),
        ("QLinearMul", (*a, *b, *result), {}),
        ("QLinearConcat", (*result, *a, *b), {"axis": 1}),
        ("QLinearSigmoid", (*a, *result), {}),
        ("QLinearLeakyRelu", (*a, *result), {"alpha": 0.3}),
        ("QLinearAveragePool", (*a, *result), {"kernel_shape": [2, 2]}),
        ("QLinearGlobalAveragePool", (*a, *result), {}),
    )
    check(kind, *operands, **attributes)


@seeded(4)
def test_quantized_softmax(draw):
    x = draw.bytes(np.uint8, 2, 3, 4)
    names = {"x_scale": np.float32(0.03), "x_zero": np.uint8(120), "scale": np.float32(1 / 256), "zero": np.uint8(0)}
    attributes = {"opset": draw.one_of(11, 13), "axis": draw.one_of(None, 1)}
    node = helper.make_node("QLinearSoftmax", ["x", *names], ["y"], domain="com.microsoft", **attributes)
    model = make_model([node], {"x": x}, ["y"], names)
    assert_computes(convert(model), [x], run_onnx(model, [x]))


def test_quantized_pool_counts_its_overhang():
    draw = Draw(0)
    operands = draw.bytes(np.uint8, 1, 2, 6, 7), *quantization(draw), *quantization(draw)
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 0, 1, 0], "ceil_mode": 1}
    check("QLinearAveragePool", *operands, count_include_pad=1, **window)


def test_quantized_where():
    draw = Draw(0)
    a, b = ((x, *quantization(draw)) for x in draw.bytes(np.uint8, 2, 3, 4))
    check("QLinearWhere", draw.floats(3, 4) > 0, *a, *b, *quantization(draw))


@seeded(4)
def test_quantized_gemm(draw):
    a, b = draw.bytes(np.uint8, 3, 8), Weight(draw.bytes(np.uint8, 8, 8))
    operands = a, *quantization(draw), b, *quantization(draw), Weight(draw.ints(-999, 999, 8), np.int32)
    check("QGemm", *operands, *draw.maybe(quantization(draw), ()), transB=draw.flag(), alpha=draw.maybe(0.5))
