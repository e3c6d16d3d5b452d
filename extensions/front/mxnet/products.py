"""Matrix products, embeddings, and the products of attention."""

from mo.plugin import FLOAT32, INT64, Builder, Unsupported, Value
from mo.toolkit import affine, dense, merge_axes

from ..shared import swap_axes
from .dialect import at_least_vector, mxnet, weight


@mxnet.translates("FullyConnected")
def fully_connected(
    g: Builder,
    x: Value,
    w: Value | None = None,
    bias: Value | None = None,
    *,
    num_hidden: int,
    no_bias: bool = False,
    flatten: bool = True,
) -> Value:
    rows = g.Flatten(x) if flatten and x.rank != 2 else x
    if bias is not None and bias.type.dims == (num_hidden, 1):  # as sparse training stores it
        bias = g.Squeeze(bias, [1])
    shift = None if no_bias else weight(g, bias, [num_hidden], x, "bias")
    return dense(g, rows, weight(g, w, (num_hidden, rows.shape[-1]), x), shift)


@mxnet.translates("Embedding", "_contrib_SparseEmbedding", ignores=("dtype", "sparse_grad", "deterministic"))
def embedding(g: Builder, ids: Value, table: Value | None = None, *, input_dim: int, output_dim: int) -> Value:
    """An id outside the table takes the nearest row."""
    table = weight(g, table, (input_dim, output_dim), table or g.const(0, FLOAT32))
    return g.Gather(table, g.Clip(g.cast(ids, INT64), 0, input_dim - 1))


@mxnet.translates("dot", ignores=("forward_stype",))
def dot(g: Builder, a: Value, b: Value, *, transpose_a: bool = False, transpose_b: bool = False) -> Value:
    """Sums over the last axis of `a` and the first of `b`, or where transposed over the opposite one."""
    a = g.Transpose(a, perm=[*range(1, a.rank), 0]) if transpose_a else a
    b = g.Transpose(b, perm=[b.rank - 1, *range(b.rank - 1)]) if transpose_b else b
    if b.rank <= 2:
        return at_least_vector(g, g.MatMul(a, b))
    return g.Reshape(g.MatMul(a, merge_axes(g, b, 1)), g.vector(g.Shape(a, end=-1), g.Shape(b, start=1)))


@mxnet.translates("batch_dot", "_linalg_gemm2", "linalg_gemm2", ignores=("forward_stype",))
def batch_dot(
    g: Builder,
    a: Value,
    b: Value,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: float = 1,
    axis: int = -2,
) -> Value:
    if axis not in (-2, a.rank - 2):
        raise Unsupported("the matrices must lie on the last two axes")
    factors = (swap_axes(g, x, -1, -2) if transposed else x for x, transposed in ((a, transpose_a), (b, transpose_b)))
    return affine(g, g.MatMul(*factors), alpha)


@mxnet.translates("_contrib_div_sqrt_dim")
def div_sqrt_dim(g: Builder, x: Value) -> Value:
    return g.Div(x, g.Sqrt(g.cast(g.Squeeze(g.dim(x, -1)), x.dtype)))


def _projection(g: Builder, interleaved: Value, heads: int, index: int, count: int) -> Value:
    """From `[time, batch, heads * count * size]`, one of the `count` projections as `[batch * heads, time, size]`."""
    size = interleaved.type.static_dim(2) // (heads * count)
    return g.Transpose(g.Gather(g.Reshape(interleaved, [0, -1, count, size]), index, axis=2), perm=[1, 0, 2])


def _scores(g: Builder, queries: Value, keys: Value) -> Value:
    return g.MatMul(div_sqrt_dim(g, queries), swap_axes(g, keys, 1, 2))


def _attended(g: Builder, attention: Value, values: Value, heads: int) -> Value:
    mixed = swap_axes(g, g.MatMul(attention, values), 0, 1)
    return g.Reshape(mixed, [0, -1, heads * values.type.static_dim(2)])


@mxnet.translates("_contrib_interleaved_matmul_selfatt_qk")
def self_attention_scores(g: Builder, x: Value, *, heads: int) -> Value:
    return _scores(g, _projection(g, x, heads, 0, 3), _projection(g, x, heads, 1, 3))


@mxnet.translates("_contrib_interleaved_matmul_selfatt_valatt")
def self_attention_values(g: Builder, x: Value, attention: Value, *, heads: int) -> Value:
    return _attended(g, attention, _projection(g, x, heads, 2, 3), heads)


@mxnet.translates("_contrib_interleaved_matmul_encdec_qk")
def cross_attention_scores(g: Builder, queries: Value, memory: Value, *, heads: int) -> Value:
    return _scores(g, _projection(g, queries, heads, 0, 1), _projection(g, memory, heads, 0, 2))


@mxnet.translates("_contrib_interleaved_matmul_encdec_valatt")
def cross_attention_values(g: Builder, memory: Value, attention: Value, *, heads: int) -> Value:
    return _attended(g, attention, _projection(g, memory, heads, 1, 2), heads)
