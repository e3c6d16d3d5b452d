"""Network layers whose ONNX form differs from the op set's."""

from mo.graph.builder import Builder
from mo.graph.operation import Value
from mo.utils.error import Unsupported

from .dialect import onnx


@onnx.translates("BatchNormalization", ignores=("momentum", "is_test"))
def batch_normalization(
    g: Builder, x: Value, *vectors: Value, epsilon: float = 1e-5, spatial: int = 1, training_mode: int = 0
) -> Value:
    if training_mode or not spatial:
        raise Unsupported("only inference with one mean per channel is supported")
    return g.BatchNormalization(x, *(g.cast(vector, x.dtype) for vector in vectors), epsilon=epsilon)


@onnx.translates("LayerNormalization", ignores=("stash_type",))
def layer_normalization(
    g: Builder, x: Value, scale: Value, shift: Value | None = None, *, axis: int = -1, epsilon: float = 1e-5
) -> Value:
    return g.LayerNormalization(x, scale, shift, axis=axis, epsilon=epsilon)
