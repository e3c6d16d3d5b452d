"""Products of matrices."""

from mo.plugin import Builder, Unsupported, Value
from mo.toolkit import dense

from ..tf.operands import require_rank
from .dialect import activated, tflite
from .quantization import reordered


@tflite.translates("FULLY_CONNECTED")
def fully_connected(
    g: Builder,
    x: Value,
    w: Value,
    bias: Value | None = None,
    *,
    activation: str,
    weights_format: int,
    keep_num_dims: bool,
) -> Value:
    """Unless it keeps the rank, it cuts its input into rows of the weights' width, whatever its shape."""
    if weights_format:
        raise Unsupported("shuffled weights are not supported")
    require_rank(w, 2, 2)
    if not keep_num_dims and (x.type.dims is None or x.shape[1:] != w.shape[1:]):
        x = g.Reshape(x, g.vector(-1, g.dim(w, 1)))
    y = dense(g, x, w, bias) if x.rank == 2 else dense(g, x, reordered(g, w, (1, 0)), bias, transposed=False)
    return activated(g, y, activation)


@tflite.translates("BATCH_MATMUL")
def batch_matmul(g: Builder, a: Value, b: Value, *, adj_x: bool, adj_y: bool) -> Value:
    def matrices(x: Value, swapped: bool) -> Value:
        require_rank(x, 2)
        return reordered(g, x, [*range(x.rank - 2), x.rank - 1, x.rank - 2]) if swapped else x

    return g.MatMul(matrices(a, adj_x), matrices(b, adj_y))
