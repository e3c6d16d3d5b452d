"""The batch and the heads of a fused attention, where the source merges them or has more axes for them."""

from collections.abc import Sequence
from itertools import accumulate, groupby

from mo.opset import Reshaping
from mo.plugin import Builder, Shape, Unsupported, Value
from mo.toolkit import first_operand, lowest, product, reshaped, sizes_from_inputs, with_rank


class Frame:
    """The leading axes of the first of the `stages` that has four. The stages are the results of successive steps."""

    def __init__(self, g: Builder, stages: Sequence[Value]) -> None:
        self.g, first = g, stages[0].shape[:-2]
        reshapes = accumulate(isinstance(x.producer.op, Reshaping) for x in stages)
        runs = ([x for _, x in run if x.rank == 4] for _, run in groupby(zip(reshapes, stages), lambda pair: pair[0]))
        # Between two reshapes, the axes keep their meaning even where broadcasting blurs their sizes.
        self._own = next(filter(None, runs), [])
        merged = (product(first[:-1]), first[-1]) if len(first) > 2 else (*first, 1, 1)[:2]
        self.leading = self._own[0].shape[:2] if self._own else merged

    def take(self, x: Value, stage: Value) -> Value:
        """An operand of the op that gives `stage`, as one of the fused op."""
        g, leading = self.g, stage.shape[:-2]
        x = with_rank(g, x, stage.rank)
        if self._fits(stage):
            return x
        if set(x.shape[:-2]) <= {1}:
            return _regrouped(g, x, (1, 1))
        if (*leading, 1) == self.leading:
            return g.Unsqueeze(x, [1])
        keeps_heads = leading[-1] == self.leading[1]
        whole = (*leading[:-1], x.shape[-3]) if keeps_heads else leading
        if x.shape[:-2] != whole:
            if (sizes := sizes_from_inputs(g, (*whole, 1, 1))) is None:
                raise Unsupported("it broadcasts an operand over a size that is not that of an input")
            x = g.Expand(x, sizes)
        return _regrouped(g, x, (self.leading[0], whole[-1]) if keeps_heads else self.leading)

    def give(self, y: Value, stage: Value) -> Value:
        """The result of the fused op in the shape of `stage`."""
        return y if self._fits(stage) else _regrouped(self.g, y, stage.shape[:-2])

    def _fits(self, stage: Value) -> bool:
        if stage in self._own or stage.shape[:-2] == self.leading:
            return True
        if product(stage.shape[:-2]) != product(self.leading):
            raise Unsupported("its steps are not proven to have the same batch and heads")
        return False


def _regrouped(g: Builder, x: Value, leading: Shape) -> Value:
    """`x` with other axes before its last two."""
    shape = (*leading, *x.shape[-2:])
    for source in [first_operand(x.producer), x] if isinstance(x.producer.op, Reshaping) else [x]:
        if (y := reshaped(g, source, shape)) is not None:
            return y
    sizes = [size if isinstance(size, int) else -1 for size in leading]
    if sizes.count(-1) > 1 or min(map(lowest, x.shape)) < 1:
        raise Unsupported("it regroups a batch and heads that are both dynamic")
    return g.Reshape(x, g.vector(*sizes, g.Shape(x, start=-2)))
