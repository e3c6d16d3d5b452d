"""Random graphs around the fusable patterns: every pass must keep their numbers."""

import math

import numpy as np
import pytest

from mo.graph.dims import product
from tests.support.optimising import batch_norm, channels_first, channels_last, optimised

GRAPHS = 200


class Maker:
    """Grows a graph from motifs. Each picks earlier values, so second consumers and shared weights come by chance."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.values, self.weights = [], {}

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def numbers(self, *shape):
        if shape not in self.weights or self.random.random() < 0.6:
            self.weights[shape] = self.g.const(self.random.uniform(0.4, 1.2, shape) * self.signs(shape), np.float32)
        return self.weights[shape]

    def signs(self, shape):
        return self.random.choice([-1, 1], shape)

    def seen(self, value):
        """Sometimes offers an intermediate result to later motifs, and as an output."""
        if self.random.random() < 0.1:
            self.values.insert(0, value)
            self.outputs.append(value)
        return value

    def operand_for(self, x):
        """A constant that broadcasts along one axis, several or none, and may enlarge the result."""
        long = [axis for axis, size in enumerate(x.shape) if isinstance(size, int)]
        axes = {self.pick(1, x.rank - 1, *long) for _ in range(self.pick(0, 1, 1, 1, 2))}.intersection(long)
        shape = [x.shape[axis] if axis in axes else 1 for axis in range(x.rank)]
        shape = [2 if axis in axes and size == 1 else size for axis, size in enumerate(shape)]
        lead = self.pick(0, min(axes, default=x.rank))
        return self.numbers(*[1] * (x.rank < 4 and self.random.random() < 0.1), *shape[lead:])

    def axis(self, x):
        return int(self.random.integers(1, x.rank))

    def graph(self, g, x):
        self.g, self.values, self.outputs = g, [x], []
        motifs = [getattr(self, name) for name in dir(self) if name.startswith("add_")]
        for _ in range(self.random.integers(3, 12)):
            x = self.values[-1] if self.random.random() < 0.8 else self.pick(*self.values)
            y = self.pick(*motifs, self.add_arithmetic, self.add_arithmetic, self.add_convolution)(g, x)
            if y is not None and 2 <= y.rank <= 5 and all(isinstance(size, int) for size in y.shape[1:]):
                self.values.append(y)
        return [self.values[-1], *self.outputs[:3], *self.values[1:-1][-1:][: self.pick(0, 1)]]

    def add_arithmetic(self, g, x):
        if self.pick(0, 1):
            return self.pick(g.Add, g.Sub, g.Mul)(self.operand_for(x), x)
        return self.pick(g.Add, g.Sub, g.Mul, g.Div)(x, self.operand_for(x))

    def add_batch_norm(self, g, x):
        return batch_norm(g, x, self.pick(1, 2))

    def add_convolution(self, g, x):
        if x.rank < 3:
            return None
        last = self.pick(0, 1) and isinstance(x.shape[-1], int)
        x, axes = channels_first(g, x) if last else x, x.rank - 2
        if self.pick(0, 0, 1):
            amounts = [0, 0, *self.random.integers(0, 2, axes).tolist()]
            x = self.seen(
                g.Pad(x, amounts * 2, self.pick(None, 0, 0.5), mode=self.pick("constant", "constant", "edge"))
            )
        channels, kernel = x.shape[1], [min(size, self.pick(1, 2, 3)) for size in x.shape[2:]]
        group = self.pick(1, 1, channels, math.gcd(channels, 2))
        padding = self.pick({}, {}, {"auto_pad": "SAME_UPPER"}, {"pads": [size // 2 for size in kernel] * 2})
        bias = self.pick(None, self.numbers(2 * group))
        match self.pick("conv", "conv", "conv", "transposed", "max", "mean"):
            case "conv":
                y = g.Conv(x, self.numbers(2 * group, channels // group, *kernel), bias, group=group, **padding)
            case "transposed":
                y = g.ConvTranspose(x, self.numbers(channels, 2, *kernel), bias, group=group)
            case "max":
                y = g.MaxPool(x, kernel_shape=kernel, **padding)
            case _:
                y = g.AveragePool(x, kernel_shape=kernel, count_include_pad=self.pick(0, 1), **padding)
        return channels_last(g, self.seen(y)) if last else y

    def add_product(self, g, x):
        if x.rank > 2 and self.pick(0, 1):
            return g.MatMul(x, self.numbers(x.shape[-1], 3))
        x, size = self.seen(g.Flatten(x)), product(x.shape[1:])
        if self.pick(0, 1):
            return g.MatMul(x, self.numbers(size, 4))
        bias = self.pick(None, self.numbers(4), self.numbers(1, 4), self.numbers(1))
        return g.Gemm(x, self.numbers(4, size), bias, transB=1, alpha=self.pick(1.0, 1.0, 0.5))

    def add_activation(self, g, x):
        seen = self.seen
        return self.pick(
            lambda: g.Relu(x),
            lambda: g.Clip(x, self.pick(None, -1), self.pick(None, 1)),
            lambda: g.Min(seen(g.Max(x, self.pick(0, -1, 2))), self.pick(6, 0.5)),
            lambda: g.Mul(x, seen(g.Sigmoid(x))),
            lambda: g.Div(g.Mul(x, seen(g.Clip(g.Add(x, 3), 0, self.pick(6, 5)))), 6),
            lambda: g.Mul(g.Mul(x, 0.5), seen(g.Add(g.Erf(g.Div(x, self.pick(2**0.5, 1.5))), 1))),
            lambda: g.Max(x, seen(g.Mul(x, self.operand_for(x)))),
            lambda: g.Sub(g.Relu(x), g.Mul(self.operand_for(x), seen(g.Relu(g.Neg(x))))),
            lambda: g.Softmax(g.Tanh(x), axis=self.axis(x)),
        )()

    def add_norm(self, g, x):
        axes = self.pick([-1], [1], list(range(1, x.rank)), list(range(2, x.rank)), list(range(1, x.rank - 1))) or [1]
        if self.pick(0, 0, 1):
            reduce = self.pick(g.ReduceMean, g.ReduceSum)
            return g.Div(x, g.Sqrt(self.pick(g.Add, g.Max)(self.seen(reduce(g.Mul(x, x), axes)), 0.1)))
        mean = self.seen(g.ReduceMean(x, axes))
        centred = self.seen(g.Sub(x, mean))
        spread = g.Sqrt(g.Add(g.ReduceMean(g.Mul(centred, centred), self.pick(axes, axes, [-1])), 0.1))
        if self.pick(0, 1):
            return g.Div(centred, spread)
        factor = self.seen(g.Mul(g.Reciprocal(spread), self.operand_for(x)))
        return g.Add(g.Mul(x, factor), g.Sub(self.operand_for(x), g.Mul(mean, factor)))

    def add_grouped_norm(self, g, x):
        axis = self.pick(1, x.rank - 1)
        if x.shape[axis] % 2:
            return None
        grouped = self.seen(g.Reshape(x, [0, *x.shape[1:axis], 2, -1, *x.shape[axis + 1 :]]))
        kept = self.pick(axis, axis, axis + 1)
        y = g.Standardize(grouped, axes=[each for each in range(1, grouped.rank) if each != kept], epsilon=0.1)
        for op in g.Mul, g.Add:
            changed = op(self.seen(y), self.operand_for(y))
            y = changed if self.pick(0, 1) and changed.shape == y.shape else y
        return g.Reshape(y, g.Shape(x))

    def add_transpose(self, g, x):
        return g.Transpose(x, perm=[0, *(self.random.permutation(x.rank - 1) + 1).tolist()])

    def add_reshape(self, g, x):
        axis, ones = self.axis(x), [axis for axis in range(1, x.rank) if x.shape[axis] == 1]
        return self.pick(
            lambda: g.Unsqueeze(x, [axis]),
            lambda: g.Squeeze(x, ones[:1]) if ones else None,
            lambda: g.Reshape(x, g.vector(g.Shape(x, end=axis), -1)),
            lambda: g.Reshape(x, [0, *self.random.permutation(x.shape[1:]).tolist()]),
        )()

    def add_shuffle(self, g, x):
        if x.shape[1] % 2:
            return None
        parted = g.Reshape(x, [0, 2, -1, *x.shape[2:]])
        swapped = self.seen(g.Transpose(parted, perm=[0, 2, 1, *range(3, parted.rank)]))
        return self.seen(g.Split(g.Reshape(swapped, g.Shape(x)), axis=1, num_outputs=2)[self.pick(0, 1)])

    def add_selection(self, g, x):
        axis = self.axis(x)
        size, cut = x.shape[axis], int(self.random.integers(0, x.shape[axis]))
        return self.pick(
            lambda: g.Slice(x, [cut], [size], [axis - x.rank]),
            lambda: g.Slice(x, [-1], [-100], [axis], [-1]),
            lambda: g.Concat(g.Slice(x, [cut], [99], [axis]), g.Neg(g.Slice(x, [0], [cut], [axis])), axis=axis),
            lambda: g.Gather(x, self.random.permutation(size), axis=axis),
            lambda: g.Gather(x, cut, axis=axis),
            lambda: g.Tile(x, [2 if each == axis else 1 for each in range(x.rank)]),
            lambda: self.pick(g.ReduceMean, g.ReduceMax)(x, [axis], keepdims=self.pick(0, 1)),
        )()

    def add_join(self, g, x):
        fitting = [y for y in self.values if y.rank <= x.rank and all(map(_broadcasts, y.shape[::-1], x.shape[::-1]))]
        y = self.pick(*fitting)
        if y.shape == x.shape and self.pick(0, 1):
            return g.Concat(x, y, axis=self.axis(x))
        return self.pick(g.Add, g.Sub, g.Max)(x, self.pick(y, g.Expand(y, g.Shape(x))))


def _broadcasts(size, to):
    return size in (1, to)


@pytest.mark.parametrize("seed", range(GRAPHS))
def test_every_pass_keeps_the_numbers(seed):
    maker = Maker(seed)
    shape = [maker.pick("batch", 1, 2), *(maker.pick(1, 2, 4, 4, 6) for _ in range(maker.pick(1, 2, 3, 3, 3)))]
    optimised(maker.graph, x=shape, tolerance=2e-4)  # asserts after each pass
