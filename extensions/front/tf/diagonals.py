"""Diagonals and bands of matrices."""

from mo.opset import positions
from mo.plugin import Builder, Unsupported, Value

from .dialect import tf
from .operands import length, require_rank, single, wide


def _above_diagonal(g: Builder, rows: Value, columns: Value) -> Value:
    """How far each element of a matrix is above the main diagonal."""
    return g.Sub(positions(g, columns), g.Unsqueeze(positions(g, rows), [1]))


@tf.translates("MatrixBandPart", ignores=("Tindex",))
def band(g: Builder, x: Value, lower: Value, upper: Value) -> Value:
    """A negative count keeps the whole triangle."""
    require_rank(x, 2)
    for count, keeps_upper in ((wide(g, lower), True), (wide(g, upper), False)):
        if not count.is_constant:
            count = g.Where(g.Less(count, 0), g.Max(length(g, x, -2), length(g, x, -1)), count)
        elif single(count) < 0:
            continue
        x = g.Trilu(x, g.Neg(count) if keeps_upper else count, upper=int(keeps_upper))
    return x


def _require_main_diagonal(k: Value | None) -> None:
    if k is not None and any(k.ints):
        raise Unsupported("only the main diagonal is supported")


@tf.translates("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3", ignores=("align",))
def diagonal_matrix(
    g: Builder,
    x: Value,
    k: Value | None = None,
    rows: Value | None = None,
    columns: Value | None = None,
    padding: Value | None = None,
) -> Value:
    _require_main_diagonal(k)
    if any(count is not None and single(count) != -1 for count in (rows, columns)):
        raise Unsupported("only square matrices are supported")
    on_diagonal = g.Equal(_above_diagonal(g, g.dim(x, -1), g.dim(x, -1)), 0)
    return g.Where(on_diagonal, g.Unsqueeze(x, [-1]), padding or 0)


@tf.translates("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3", ignores=("align",))
def diagonal(g: Builder, x: Value, k: Value | None = None, padding: Value | None = None) -> Value:
    _require_main_diagonal(k)
    rows, columns = g.dim(x, -2), g.dim(x, -1)
    flat = g.Reshape(x, g.vector(g.Shape(x, end=-2), -1))
    return g.Gather(flat, g.Mul(positions(g, g.Min(rows, columns)), g.Add(columns, 1)), axis=-1)


@tf.translates("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3", ignores=("align",))
def set_diagonal(g: Builder, x: Value, values: Value, k: Value | None = None) -> Value:
    _require_main_diagonal(k)
    rows = g.dim(x, -2)
    per_row = g.Pad(values, g.vector(*[0] * (2 * values.rank - 1), g.Sub(rows, g.dim(values, -1))))
    return g.Where(g.Equal(_above_diagonal(g, rows, g.dim(x, -1)), 0), g.Unsqueeze(per_row, [-1]), x)


@tf.translates("Diag")
def diagonal_tensor(g: Builder, x: Value) -> Value:
    return g.Reshape(diagonal_matrix(g, g.Reshape(x, [-1])), g.vector(g.Shape(x), g.Shape(x)))


@tf.translates("DiagPart")
def diagonal_of_tensor(g: Builder, x: Value) -> Value:
    half = g.Shape(x, end=x.rank // 2)
    return g.Reshape(diagonal(g, g.Reshape(x, g.vector(g.ReduceProd(half), -1))), half)
