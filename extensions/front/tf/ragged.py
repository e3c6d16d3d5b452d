"""Lists whose elements may differ in shape, as when each step of a loop finds another number of boxes."""

from __future__ import annotations

from mo.opset import positions
from mo.plugin import INT64, Builder, Dim, NonTensor, Unsupported, Value


class Ragged(NonTensor):
    """All the numbers lie in one vector. For each element, `table` has a row: where it starts there, and its shape."""

    def __init__(self, numbers: Value, table: Value, shape: tuple[int | None, ...]) -> None:
        """`shape` holds the sizes that all elements are known to share."""
        self.numbers, self.table, self.shape = numbers, table, shape

    @classmethod
    def of_rows(cls, g: Builder, rows: Value) -> Ragged:
        shape = g.Shape(rows, start=1)
        starts = g.Mul(positions(g, g.dim(rows, 0), trailing=1), g.ReduceProd(shape))
        table = g.Concat(starts, g.Expand(shape, g.vector(g.dim(rows, 0), 1)), axis=1)
        return cls(g.Reshape(rows, [-1]), table, fixed_sizes(rows.shape[1:]))

    def tensor(self, g: Builder) -> Value:
        raise Unsupported("it needs a list whose elements have one shape, and those of this one may differ")

    def shared_sizes(self, other: tuple[Dim | None, ...]) -> tuple[int | None, ...]:
        if len(other) != len(self.shape):
            raise Unsupported("the elements of a list differ in rank")
        return tuple(size if size == own else None for size, own in zip(self.shape, other))

    def element(self, g: Builder, index: Value) -> Value:
        row = g.Gather(self.table, index)
        start, shape = g.Slice(row, [0], [1]), self._sizes(g, row, 0)
        return g.Reshape(g.Slice(self.numbers, start, g.Add(start, g.ReduceProd(shape))), shape, allowzero=1)

    def joined(self, g: Builder) -> tuple[Value, Value]:
        """The elements one after another along their first axis, and the length of each."""
        starts, lengths = (g.Gather(self.table, column, axis=1) for column in (0, 1))
        largest = g.ReduceMax(g.Pad(self.table, [0, 0, 1, 0]), [0], keepdims=0)
        rest = self._sizes(g, largest, 1)
        counts = g.Mul(lengths, g.ReduceProd(g.vector(1, rest)))
        places, total = g.CumSum(counts, 0, exclusive=1), g.ReduceSum(counts)
        # From each element's place on, the numbers are read at another distance.
        distances = g.Sub(starts, places)
        changes = g.Sub(distances, g.Slice(g.Pad(distances, [1, 0]), [0], [-1]))
        marked = g.ScatterND(
            g.Expand(g.const(0, INT64), g.Add(total, 1)), g.Unsqueeze(places, [1]), changes, reduction="add"
        )
        indices = g.Add(positions(g, total), g.Slice(g.CumSum(marked, 0), [0], total))
        return g.Reshape(g.Gather(self.numbers, indices), g.vector(g.ReduceSum(lengths), rest), allowzero=1), lengths

    def _sizes(self, g: Builder, row: Value, first_axis: int) -> Value:
        sizes = [g.Gather(row, 1 + axis) if size is None else size for axis, size in enumerate(self.shape)]
        return g.vector(*sizes[first_axis:])


def fixed_sizes(shape: tuple[Dim, ...]) -> tuple[int | None, ...]:
    return tuple(size if isinstance(size, int) else None for size in shape)


def appended(g: Builder, numbers: Value, item: Value) -> tuple[Value, Value]:
    """The numbers with those of one more element, and its row for the table."""
    return g.Concat(numbers, g.Reshape(item, [-1]), axis=0), g.vector(g.dim(numbers, 0), g.Shape(item))
