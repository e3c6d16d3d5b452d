"""The real Fourier transform. The op set has no complex numbers, so a spectrum exists only in translation."""

from mo.plugin import Builder, NonTensor, Operation, SourceOp, Unsupported, Value

from ..shared import as_scalar
from .dialect import tf
from .operands import single, wide


class ComplexTensor(NonTensor):
    """`parts` has a last axis more, of the real and the imaginary part."""

    def __init__(self, parts: Value) -> None:
        self.parts = parts


def _parts(x: ComplexTensor | Value) -> Value:
    if not isinstance(x, ComplexTensor):
        raise Unsupported("complex numbers are supported only as the result of a real FFT")
    return x.parts


@tf.translates("RFFT", ignores=("Treal", "Tcomplex"))
def spectrum(g: Builder, x: Value, length: Value) -> ComplexTensor:
    return ComplexTensor(g.DFT(g.Unsqueeze(x, [-1]), as_scalar(g, wide(g, length)), onesided=1))


@tf.translates("IRFFT", ignores=("Treal", "Tcomplex"), virtual=True)
def signal(g: Builder, x: ComplexTensor | Value, length: Value) -> Value:
    if _parts(x).shape[-2] != single(length) // 2 + 1:
        raise Unsupported("a spectrum of another length than the signal's is not supported")
    return g.Squeeze(g.DFT(_parts(x), single(length), inverse=1, onesided=1), [-1])


@tf.translates("Real", "Imag", ignores=("Tout",), virtual=True)
def part(g: Builder, x: ComplexTensor | Value, *, node: Operation[SourceOp]) -> Value:
    return g.Gather(_parts(x), int(node.kind == "Imag"), axis=-1)


@tf.translates("ComplexAbs", ignores=("Tout",), virtual=True)
def magnitude(g: Builder, x: ComplexTensor | Value) -> Value:
    return g.ReduceL2(_parts(x), [-1], keepdims=0)
