"""Activations, normalisations and products that are fused with their neighbours."""

from typing import Any

from mo.plugin import INT32, Builder, Unsupported, Value
from mo.toolkit import padded

from . import microsoft

_ACTIVATIONS = ("Relu", "LeakyRelu", "Sigmoid", "HardSigmoid", "Tanh", "Elu", "Softplus", "Softsign", "ThresholdedRelu")


def plus(g: Builder, x: Value, addend: Value | None) -> Value:
    return x if addend is None else g.Add(x, addend)


@microsoft.translates("Gelu", "BiasGelu")
def gelu(g: Builder, x: Value, bias: Value | None = None) -> Value:
    return g.Gelu(plus(g, x, bias))


@microsoft.translates("FastGelu")
def fast_gelu(g: Builder, x: Value, bias: Value | None = None) -> Value:
    return g.Gelu(plus(g, x, bias), approximate="tanh")


@microsoft.translates("QuickGelu")
def quick_gelu(g: Builder, x: Value, *, alpha: float = 1.702) -> Value:
    return g.Swish(x, alpha=alpha)


@microsoft.translates("SkipLayerNormalization")
def skip_layer_normalization(
    g: Builder,
    x: Value,
    skip: Value,
    scale: Value,
    shift: Value | None = None,
    bias: Value | None = None,
    *,
    epsilon: float = 1e-12,
) -> tuple[Value | None, ...]:
    total = g.Add(plus(g, x, bias), skip)
    return g.LayerNormalization(total, scale, shift, epsilon=epsilon), None, None, total


@microsoft.translates("SkipSimplifiedLayerNormalization")
def skip_rms_normalization(
    g: Builder, x: Value, skip: Value, scale: Value, bias: Value | None = None, *, epsilon: float = 1e-12
) -> tuple[Value | None, ...]:
    total = g.Add(plus(g, x, bias), skip)
    return g.RMSNormalization(total, scale, epsilon=epsilon), None, None, total


@microsoft.translates("EmbedLayerNormalization", ignores=("mask_index_type",))
def embed_layer_normalization(
    g: Builder, words: Value, *others: Value | None, epsilon: float = 1e-12
) -> tuple[Value, ...]:
    segments, word_table, position_table, segment_table, scale, shift, mask, positions = padded(others, 8)
    positions = positions or g.Range(0, g.Gather(g.Shape(words), 1), 1)
    total = g.Add(g.Gather(word_table, words), g.Gather(position_table, positions))
    total = plus(g, total, segments and g.Gather(segment_table, segments))
    lengths = g.ReduceSum(mask, [1], keepdims=0) if mask else g.Expand(g.const(0, INT32), g.dim(words, 0))
    return g.LayerNormalization(total, scale, shift, epsilon=epsilon), lengths, total


@microsoft.translates("FusedMatMul", "TransposeMatMul")
def fused_matmul(
    g: Builder,
    a: Value,
    b: Value,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Value:
    def arranged(x: Value, swapped: int, rows_first: int) -> Value:
        if not (swapped or rows_first) or x.rank < 2:
            return x
        *batch, rows, columns = (*range(1, x.rank - 1), 0, x.rank - 1) if rows_first else range(x.rank)
        return g.Transpose(x, perm=(*batch, columns, rows) if swapped else (*batch, rows, columns))

    product = g.MatMul(arranged(a, transA, transBatchA), arranged(b, transB, transBatchB))
    return product if alpha == 1 else g.Mul(product, alpha)


@microsoft.translates("FusedGemm")
def fused_gemm(g: Builder, *inputs: Value, activation: str = "", **attributes: Any) -> Value:
    own = [name for name in attributes if name.startswith("activation_")]
    parameters = {name.removeprefix("activation_"): attributes.pop(name) for name in own}
    return _activated(g, g.Gemm(*inputs, **attributes), activation, parameters)


@microsoft.translates("FusedConv")
def fused_conv(
    g: Builder,
    x: Value,
    w: Value,
    bias: Value | None = None,
    addend: Value | None = None,
    *,
    activation: str = "",
    activation_params: tuple[float, ...] = (),
    **attributes: Any,
) -> Value:
    y = plus(g, g.Conv(x, w, bias, **attributes), addend)
    if activation == "Clip":
        return g.Clip(y, *activation_params)
    return _activated(g, y, activation, dict(zip(("alpha", "beta"), activation_params)))


def _activated(g: Builder, x: Value, name: str, parameters: dict[str, float]) -> Value:
    if name and name not in _ACTIVATIONS:
        raise Unsupported(f"its activation '{name}' is not supported")
    return g.apply(g.graph.context.registry.op(name)(**parameters), x) if name else x
