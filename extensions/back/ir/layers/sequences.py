"""Recurrent layers, attention and Fourier transforms."""

from typing import Any

import numpy as np

from mo.opset import GRU
from mo.plugin import Operation, Value

from ..layer import Layer, ir
from ..ops import Fourier, RecurrentSequence, ScaledDotProductAttention


@ir.writes(RecurrentSequence)
def recurrent_sequence(node: Operation[RecurrentSequence], *operands: Value) -> Layer:
    op = node.op.layer
    data: dict[str, Any] = {
        "direction": op.direction,
        "hidden_size": node.output.shape[3],
        "activations": [function.kind.lower() for function in op.functions()[0]],
        "activations_alpha": "",
        "activations_beta": "",
        "clip": op.clip or 0,
    }
    if isinstance(op, GRU):
        data["linear_before_reset"] = bool(op.linear_before_reset)
    return Layer(f"{op.kind}Sequence", 5, *operands, **data)


@ir.writes(ScaledDotProductAttention)
def attention(node: Operation[ScaledDotProductAttention], q: Value, k: Value, v: Value, *bias: Value) -> Layer:
    scale = node.op.scale
    # A scale can only follow a mask, for which a scalar 0 stands in.
    rest = bias if scale is None else (*(bias or [np.zeros((), q.dtype)]), np.array(scale, q.dtype))
    return Layer("ScaledDotProductAttention", 13, q, k, v, *rest, causal=node.op.causal)


@ir.writes(Fourier)
def fourier(node: Operation[Fourier], *operands: Value) -> Layer:
    dft = node.op.dft
    return Layer("I" * bool(dft.inverse) + "R" * bool(dft.onesided) + "DFT", 9 if dft.onesided else 7, *operands)
