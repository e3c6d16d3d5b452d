"""The real Fourier transform. As for TensorFlow, a spectrum exists only in translation."""

from mo.plugin import Builder, Operation, ShapeError, Value

from ...load.tflite.operators import Operator
from ..tf import spectra
from ..tf.spectra import ComplexTensor
from .dialect import tflite
from .tensorflow_ops import as_tensorflow


@tflite.translates("RFFT2D")
def spectrum(g: Builder, x: Value, lengths: Value) -> ComplexTensor:
    """A transform along one axis comes as one of a single row."""
    if len(lengths.ints) != 2:
        raise ShapeError("it needs two lengths")
    rows, columns = lengths.ints
    parts = spectra.spectrum(g, x, g.const(columns)).parts
    return ComplexTensor(parts if rows == x.shape[-2] == 1 else g.DFT(parts, rows, -3))


@tflite.translates("REAL", "IMAG", "COMPLEX_ABS", virtual=True)
def real_part(g: Builder, x: ComplexTensor | Value, *, node: Operation[Operator]) -> Value:
    [y] = as_tensorflow(g, node, node.kind.title().replace("_", ""), x)
    return y
