"""Matrix products and Fourier transforms."""

import numpy as np

from mo.opset import DFT, Gemm, MatMul, Transpose
from mo.plugin import Array, Builder, Operation, TensorType, Unsupported, Value, rule
from mo.toolkit import holds_floats, move_axis, normal_axis

from .channels import rearranged

MOST_FREQUENCIES = 4096


@rule(MatMul)
def multiply_matrices_of_floats(g: Builder, node: Operation[MatMul]) -> Value | None:
    a, b = node.operands
    if b.rank == 1:
        return g.Squeeze(g.MatMul(a, g.Unsqueeze(b, [1])), [-1])
    if a.rank == 1:
        return g.Squeeze(g.MatMul(g.Unsqueeze(a, [0]), b), [-2])
    if holds_floats(a):
        return None
    return g.ReduceSum(g.Mul(g.Unsqueeze(a, [-1]), g.Unsqueeze(b, [-3])), [-2], keepdims=0)


@rule(Gemm)
def transpose_tied_weights_in_place(g: Builder, node: Operation[Gemm]) -> Value | None:
    """The transpose is undone later, so weights that an embedding shares are stored once."""
    op, (a, b) = node.op, node.operands[:2]
    if not op.transB or not b.is_constant:
        return None
    return g.apply(op.replace(transB=0), a, rearranged(g, b, Transpose(perm=(1, 0))), node.input(2))


@rule(DFT)
def transform_by_matrix(g: Builder, node: Operation[DFT]) -> Value | None:
    """TFLite's own transform takes only real signals whose length is a power of two. Other forms are expanded."""
    op, x, (length, given) = node.op, node.operands[0], node.inputs_at(1, 2)
    if length is not None or (op.onesided and op.inverse):
        return None
    axis = normal_axis(given.ints[0] if given else -2, x.rank)
    size, parts, count = x.type.static_dim(axis), x.type.static_dim(-1), node.output.type.static_dim(axis)
    if size > MOST_FREQUENCIES:
        raise Unsupported(f"it is longer than {MOST_FREQUENCIES:,}")

    def matrix() -> Array:
        turns = np.outer(np.arange(size), np.arange(count)) % size / size
        roots = np.exp(2j * np.pi * turns) / size if op.inverse else np.exp(-2j * np.pi * turns)
        by_part = roots[:, None] * np.array([[1], [1j]])[:parts]
        return np.stack([by_part.real, by_part.imag], -1)

    signals = move_axis(g, x, axis, -2)
    others = g.Shape(signals, end=-2)
    flat = g.Reshape(signals, g.vector(others, size * parts), allowzero=1)
    spectra = g.MatMul(flat, g.computed(TensorType(x.dtype, (size * parts, count * 2)), matrix))
    return move_axis(g, g.Reshape(spectra, g.vector(others, count, 2), allowzero=1), -2, axis)
