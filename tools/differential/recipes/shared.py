"""What both frameworks have, and the spellings that passes look for."""

import numpy as np

from ..case import Tensor
from ..draft import Draft, need
from .book import Book

_LEAST_LEFT_OF_A_SUM = 2e-3
SHARED = Book()
recipe = SHARED.recipe


def each(axes: range) -> list[range]:
    """Sizes for `Draft.reshape` that keep these axes."""
    return [range(axis, axis + 1) for axis in axes]


@recipe(5)
def smooth_function(d: Draft, x: Tensor) -> Tensor:
    if d.chance(0.2):
        positive = d.op("Add", d.op("Abs", x, exact=True), 0.5)
        name = d.pick("Sqrt", "Log", "Reciprocal", "Pow")
        return d.op(name, positive, *[d.pick(0.5, -0.5, -1.0, 1.5)] * (name == "Pow"))
    return d.op(d.pick(*"Sigmoid Sigmoid Tanh Tanh Exp Erf Sin Cos Atan Softplus Softsign Elu Selu".split()), x)


@recipe(5)
def exact_function(d: Draft, x: Tensor) -> Tensor:
    return d.op(d.pick(*"Relu Relu Relu Relu Neg Neg Abs Identity Floor Ceil Round Sign".split()), x, exact=True)


@recipe(10, "fi")
def arithmetic_with_constant(d: Draft, x: Tensor) -> Tensor:
    name = d.pick("Add", "Add", "Mul", "Mul", "Mul", "Sub", "Div", "Max", "Min")
    operands = [x, d.constant_for(x, positive=name == "Div")]
    return d.op(name, *operands[:: 1 if name == "Div" else d.pick(1, 1, -1)], exact=name in ("Max", "Min"))


@recipe(7, "fi")
def arithmetic(d: Draft, x: Tensor) -> Tensor:
    name, other = d.pick("Add", "Add", "Mul", "Mul", "Sub", "Div", "Max", "Min"), d.partner(x)
    if name == "Div":
        other = d.op("Add", d.op("Abs", other, exact=True), np.ones((), x.dtype))
    return d.op(name, x, other, exact=name in ("Max", "Min"))


@recipe(2, "fi")
def comparison(d: Draft, x: Tensor) -> Tensor:
    truth = d.op(d.pick("Greater", "Less", "Equal"), x, d.pick(d.partner(x), d.constant_for(x)))
    branches = [x, d.pick(d.partner(x), d.constant_for(x))]
    return truth if d.chance(0.3) else d.op("Where", truth, *branches[:: d.pick(1, -1)], exact=True)


@recipe(8, "b")
def logic(d: Draft, x: Tensor) -> Tensor:
    return d.op("Not", x) if d.chance() else d.op(d.pick("And", "Or"), x, d.partner(x))


@recipe(1)
@recipe(15, "ib")
def cast(d: Draft, x: Tensor) -> Tensor:
    return d.cast(x, d.pick(np.int32, np.int64, bool, *[np.float32] * (1 if x.dtype.kind == "f" else 6)))


@recipe(5)
@recipe(2, "i")
def reduction(d: Draft, x: Tensor) -> Tensor:
    kind, axes = d.pick("Sum", "Sum", "Mean", "Mean", "Max", "Min", "Prod"), d.axes(x)
    y = d.reduce(kind, x, axes, d.chance())
    if kind == "Prod" and x.dtype.kind == "i":  # ONNX leaves an overflow open
        need(all(abs(a.prod(tuple(axes), np.float64)).max() <= np.iinfo(np.int32).max for a in x.values))
    if kind == "Sum" and x.dtype.kind == "f":  # where nearly all cancels, the order of the terms decides the rest
        need(all(abs(b).max() * b.size >= _LEAST_LEFT_OF_A_SUM * abs(a).sum() for a, b in zip(x.values, y.values)))
    return d.op(d.pick("Mul", "Sub", "Add"), x, y) if y.rank == x.rank and d.chance(0.4) else y


@recipe(5, "fib")
def transposition(d: Draft, x: Tensor) -> Tensor:
    free = d.free_axes(x)
    orders = d.random.sample(free, len(free)), [*free[1:], free[0]], [free[-1], *free[:-1]]
    return d.transpose(x, [*range(free[0]), *d.pick(*orders)])


@recipe(3, "fib")
def merged_axes(d: Draft, x: Tensor) -> Tensor:
    first = d.pick(*d.free_axes(x), 0)
    end = d.random.randint(first, x.rank)
    need(x.rank < 5 or end > first)
    return d.reshape(x, [*each(range(first)), range(first, end), *each(range(end, x.rank))])


@recipe(2, "fib")
def split_axis(d: Draft, x: Tensor) -> Tensor:
    need(x.rank < 5)
    axis = d.pick(*d.free_axes(x))
    size = d.fixed(x, axis)
    part = d.pick(*(factor for factor in range(1, size + 1) if size % factor == 0))
    y = d.reshape(x, [*each(range(axis)), part, size // part, *each(range(axis + 1, x.rank))])
    if d.chance():
        return y
    y = d.transpose(y, [*range(axis), axis + 1, axis, *range(axis + 2, y.rank)])
    return d.reshape(y, [*each(range(axis)), size, *each(range(axis + 2, y.rank))])


@recipe(2, "fib")
def new_axis(d: Draft, x: Tensor) -> Tensor:
    need(x.rank < 5)
    return d.unsqueeze(x, d.pick(-1, *range(d.spares_batch, x.rank + 1)))


@recipe(3, "fib")
def concatenation(d: Draft, x: Tensor) -> Tensor:
    axis = d.axis(x)
    parts = [x, *(d.pick(x, d.partner(x), d.partner(x)) for _ in range(d.pick(1, 1, 2)))]
    if None not in x.shape and x.dtype.kind == "f" and d.chance(0.2):
        parts[-1] = d.weights(*x.shape)
    return d.concat(parts[:: d.pick(1, -1)], axis)


@recipe(2, "fib")
def gathering(d: Draft, x: Tensor) -> Tensor:
    axis = d.axis(x)
    size = x.least(axis)
    if d.chance(0.3):
        return d.gather(x, d.random.sample(range(size), size), axis)
    shape = d.pick((), (), (1,), (3,), (size,), (2, 2))
    lowest = d.pick(0, -size) if d.channel_axis == 1 else 0
    return d.gather(x, d.numbers.integers(lowest, size, shape).tolist(), axis)


@recipe(5, "i")
def embedding(d: Draft, x: Tensor) -> Tensor:
    need(x.rank < 5 and min(value.min() for value in x.values) >= 0)
    rows = max(value.max() for value in x.values) + 1
    need(rows < 50)
    return d.gather(d.weights(rows, d.pick(1, 3, 4)), x, 0)


@recipe(1, "fib")
def tiling(d: Draft, x: Tensor) -> Tensor:
    free = d.free_axes(x)
    return d.op("Tile", x, [d.pick(1, 1, 2, 3) if axis in free else 1 for axis in range(x.rank)], exact=True)


@recipe(1, "fib")
def broadcast(d: Draft, x: Tensor) -> Tensor:
    other = d.partner(x)
    if d.chance():
        return d.op("Expand", x, d.op("Shape", other), exact=True)
    sizes = [
        d.pick(1, 2, 3) if size == 1 and axis in d.free_axes(x) else size or 1 for axis, size in enumerate(x.shape)
    ]
    return d.op("Expand", x, sizes, exact=True)


@recipe(1)
def scaled_by_size(d: Draft, x: Tensor) -> Tensor:
    need(x.rank > 1)
    return d.op(d.pick("Mul", "Div"), x, d.cast(d.size(x, d.pick(*range(1, x.rank))), np.float32))


@recipe(4)
def dense(d: Draft, x: Tensor) -> Tensor:
    need(x.rank > d.spares_batch)
    if d.chance(0.15):
        return d.matmul(d.weights(*d.pick((), (3,), (1,)), d.fixed(x, -2)), x)
    y = d.matmul(x, d.weights(d.fixed(x, -1), *d.pick((), (1,), (3,), (4,), (8,), (16,))))
    return d.op("Add", y, d.weights(d.fixed(y, -1))) if d.chance() else y


@recipe(2)
def attention(d: Draft, x: Tensor) -> Tensor:
    need(x.rank > 1 + d.spares_batch)
    scores = d.matmul(x, d.transpose(d.partner(x), [*range(x.rank - 2), x.rank - 1, x.rank - 2]))
    if d.chance(0.2):
        return scores
    if d.chance(0.7):
        scores = d.op(d.pick("Mul", "Div"), scores, d.pick(0.5, 2.0, 0.75))
    if d.chance(0.4):
        scores = d.op("Add", scores, d.pick(d.constant_for(scores), d.partner(scores)))
    return d.matmul(d.op("Softmax", scores, **{"axis": -1} if d.channel_axis == 1 else {}), d.partner(x))


@recipe(2)
def spelled_norm(d: Draft, x: Tensor) -> Tensor:
    axes = d.pick([-1], d.axes(x))
    if d.chance(0.7):
        x = d.op("Sub", x, d.reduce("Mean", x, axes, True))
    spread = d.reduce(d.pick("Mean", "Mean", "Sum"), d.op(*d.pick(("Mul", x, x), ("Pow", x, 2.0))), axes, True)
    y = d.op("Div", x, d.op("Sqrt", d.op(d.pick("Add", "Add", "Max"), spread, d.pick(1e-3, 0.125))))
    return d.op("Add", d.op("Mul", y, d.constant_for(y)), d.constant_for(y)) if d.chance() else y


@recipe(2)
def spelled_activation(d: Draft, x: Tensor) -> Tensor:
    gates = (
        lambda: d.op("Sigmoid", x),
        lambda: d.op("Sigmoid", d.op("Mul", x, 1.702)),
        lambda: d.op("Tanh", d.op("Softplus", x)),
        lambda: d.op("Mul", d.op("Add", d.op("Erf", d.op("Div", x, 2**0.5)), 1.0), 0.5),
        lambda: d.op("Div", d.op("Min", d.op("Relu", d.op("Add", x, 3.0)), 6.0), 6.0),
    )
    if d.chance(0.2):
        return d.op("Max", x, d.op("Mul", x, d.constant_for(x)))
    return d.op("Mul", x, d.pick(*gates)())


@recipe(1)
def einsum(d: Draft, x: Tensor) -> Tensor:
    axes = "abcdef"[: x.rank]
    summed = axes[d.axis(x)]
    kept = list(axes.replace(summed, ""))
    other, labels = (d.partner(x), axes) if d.chance() else (d.weights(d.fixed(x, axes.index(summed)), 3), f"{summed}z")
    kept += labels[-1:] * (labels != axes)
    kept[d.spares_batch :] = d.random.sample(kept[d.spares_batch :], len(kept) - d.spares_batch)
    return d.op("Einsum", x, other, equation=f"{axes},{labels}->{''.join(kept)}")


@recipe(1)
def positions_added(d: Draft, x: Tensor) -> Tensor:
    need(x.rank > 1)
    count = d.gather(d.op("Shape", x), x.rank - 1, 0)
    return d.op(d.pick("Add", "Mul"), x, d.cast(d.op("Range", 0, count, 1), np.float32))
