"""Ops that only ncnn has, which lowering produces."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from mo.opset import Attention, DetectionOutput, Div, Movement, Recurrent, Resize, RotaryEmbedding, Unary
from mo.plugin import BOOL, FLOAT32, Array, DType, Graph, Op, Retype, TensorType
from mo.toolkit import interpret, product, with_size

from .formulas import Formula, work_out

# An integer kernel's numbers reach this far from 0.
MOST_STEPS = 127


def as_sample(type: TensorType) -> TensorType:
    return type.with_shape(with_size(type.shape, 0, 1)) if type.rank else type


class PerSample(Op):
    """Runs its body on each sample alone, as a user of ncnn does, and joins the results along axis 0."""

    body: Graph
    body_names = ("body",)
    standard = False
    foldable = False

    def fit_bodies(self, retype: Retype, inputs: Sequence[Any]) -> Self:
        return self.with_bodies(lambda body: retype(body, list(map(as_sample, inputs))))

    def infer(self, *inputs: TensorType) -> tuple[TensorType, ...]:
        count = product(inputs[0].shape[:1])
        results = (value.type.without_elements() for value in self.body.outputs)
        return tuple(y if count == 1 else y.with_shape(with_size(y.shape, 0, count)) for y in results)

    def evaluate(self, *inputs: Array) -> tuple[Array, ...]:
        if inputs[0].shape[:1] in ((), (1,)):
            return tuple(interpret(self.body, inputs))
        results = [interpret(self.body, [x[None] for x in sample]) for sample in zip(*inputs, strict=True)]
        return tuple(map(np.concatenate, zip(*results)))


class Sized(Movement):
    """Base of the ops whose `sizes` are formulas. Operands after the first are there only for their shapes."""

    sizes: tuple[Formula, ...]
    standard = False

    def worked_out(self, operands: Sequence[Any]) -> list[Any]:
        shapes = [operand.shape for operand in operands]
        return [work_out(size, shapes) for size in self.sizes]


class View(Sized):
    """The same elements in another shape. One size may be -1, for what is left over."""

    def infer(self, x: TensorType, *others: TensorType) -> TensorType:
        sizes = self.worked_out([x, *others])
        return x.with_shape(x.size // -product(sizes) if size == -1 else size for size in sizes)

    def evaluate(self, x: Array, *others: Array) -> Array:
        return x.reshape(self.worked_out([x, *others]))


class Crop(Sized):
    """A stretch of one axis. The sizes are its start and its end, both counted from the front."""

    axis: int

    def infer(self, x: TensorType, *others: TensorType) -> TensorType:
        start, end = self.worked_out([x, *others])
        return x.with_shape(with_size(x.shape, self.axis, end - start))

    def evaluate(self, x: Array, *others: Array) -> Array:
        return x[(*[slice(None)] * self.axis, slice(*self.worked_out([x, *others])))]


class Stretch(Sized):
    """Broadcasts axis 2 of four to a dynamic size."""

    def infer(self, x: TensorType, *others: TensorType) -> TensorType:
        return x.with_shape(with_size(x.shape, 2, *self.worked_out([x, *others])))

    def evaluate(self, x: Array, *others: Array) -> Array:
        return np.broadcast_to(x, (*x.shape[:2], *self.worked_out([x, *others]), x.shape[3]))


class _AlongAxis(Movement):
    axis: int
    standard = False

    def infer(self, x: TensorType) -> TensorType:
        return x


class Flip(_AlongAxis):
    def evaluate(self, x: Array) -> Array:
        return np.flip(x, self.axis)


class RunningSum(_AlongAxis):
    def evaluate(self, x: Array) -> Array:
        return x.cumsum(self.axis)


class Repeat(_AlongAxis):
    """Copies of the whole axis, one after the other."""

    count: int

    def infer(self, x: TensorType) -> TensorType:
        return x.with_shape(with_size(x.shape, self.axis, x.shape[self.axis] * self.count))

    def evaluate(self, x: Array) -> Array:
        return np.tile(x, [self.count if axis == self.axis else 1 for axis in range(x.ndim)])


class Shuffle(Movement):
    """Deals the channels out of so many groups: the first of each, then the second of each, and so on."""

    groups: int
    standard = False

    def infer(self, x: TensorType) -> TensorType:
        return x

    def evaluate(self, x: Array) -> Array:
        return x.take(self.order(x.shape[1]), 1)

    def order(self, channels: int) -> Array:
        return np.arange(channels).reshape(self.groups, -1).T.ravel()


class RoughDiv(Div):
    """A division of floats whose last bits may be off."""

    standard = False


class Exceeds(Unary):
    """Whether each element is above a threshold: the one comparison that ncnn has."""

    threshold: float = 0.0
    standard = False

    def result_dtype(self, *inputs: Any) -> DType:
        return BOOL

    def evaluate(self, x: Array) -> Any:
        return x > self.threshold


class Decode(Unary):
    """The same integers, in a blob of floats rather than of int32."""

    standard = False

    def evaluate(self, x: Array) -> Array:
        return x


class Embed(Movement):
    """The rows of a constant table at indices that the blob holds as int32."""

    standard = False

    def infer(self, indices: TensorType, table: TensorType) -> TensorType:
        return table.with_shape((*indices.shape, table.shape[1]))

    def evaluate(self, indices: Array, table: Array) -> Array:
        return table.take(indices, 0)


class MatMulByWeights(Op):
    """`x @ w.T + bias`, with constant weights and an optional bias."""

    multiplies_matrices = True
    standard = False

    def infer(self, x: TensorType, w: TensorType, bias: TensorType | None = None) -> TensorType:
        return x.with_shape((*x.shape[:-1], w.shape[0]))

    def evaluate(self, x: Array, w: Array, bias: Array | None = None) -> Any:
        return x @ w.T if bias is None else x @ w.T + bias


class Scale(Op):
    """Multiplies each channel by a constant, and may add another."""

    standard = False

    def infer(self, x: TensorType, scale: TensorType, shift: TensorType | None = None) -> TensorType:
        return x

    def evaluate(self, x: Array, scale: Array, shift: Array | None = None) -> Any:
        shape = (-1, *[1] * (x.ndim - 2))
        return x * scale.reshape(shape) + (0 if shift is None else shift.reshape(shape))


class Activated(Op):
    """A convolution or inner product, then an activation. `bounds` are the operands of a Clip."""

    layer: Op
    activation: Op
    bounds: tuple[float, ...] = ()
    standard = False

    def infer(self, *inputs: TensorType) -> Any:
        return self.layer.infer(*inputs)

    def evaluate(self, *inputs: Array) -> Any:
        return self.activation.evaluate(self.layer.evaluate(*inputs), *map(np.array, self.bounds))


class Rounded(Unary):
    """The nearest multiple of `scale` that an integer kernel can hold."""

    scale: float
    standard = False
    quantises = True

    def evaluate(self, x: Array) -> Any:
        return np.rint(x / self.scale).clip(-MOST_STEPS, MOST_STEPS) * self.scale


class OnIntegers(Op):
    """A layer that rounds its input to `scale`. With a `result_scale`, it rounds its result for the next one."""

    layer: Op
    scale: float
    result_scale: float = 0
    standard = False
    quantises = True

    def infer(self, *inputs: TensorType) -> Any:
        return self.layer.infer(*inputs)

    def evaluate(self, x: Array, *weights: Array) -> Any:
        return self.layer.evaluate(Rounded(scale=self.scale).evaluate(x), *weights)


class Interpolate(Sized):
    """Resizes the last axes. Positions follow from the sizes alone, and `nearest` rounds them down."""

    mode: str
    align_corners: bool = False

    def infer(self, x: TensorType, *others: TensorType) -> TensorType:
        return x.with_shape((*x.shape[:2], *self.worked_out([x, *others])))

    def evaluate(self, x: Array, *others: Array) -> Any:
        sizes = self.worked_out([x, *others])
        if self.mode == "nearest":
            for axis, size in enumerate(sizes, 2):
                x = x.take(self.nearest(x.shape[axis], size), axis)
            return x
        positions = "align_corners" if self.align_corners else "half_pixel"
        resize = Resize(mode=self.mode, coordinate_transformation_mode=positions, axes=tuple(range(2, x.ndim)))
        return resize.evaluate(x, None, None, np.array(sizes))

    @staticmethod
    def nearest(old: int, new: int) -> Any:
        return (np.arange(new, dtype=FLOAT32) * (np.float32(old) / np.float32(new))).astype(int).clip(0, old - 1)


class Recur(Op):
    """A recurrent layer on blobs: x is `[1, steps, in]`, and the result `[1, steps, directions * hidden]`.

    Operands: x, both weights, the biases, then all the first states or none. Each state is `[1, directions, hidden]`.
    """

    layer: Recurrent
    standard = False

    def infer(self, x: TensorType, w: TensorType, r: TensorType, *others: TensorType) -> tuple[TensorType, ...]:
        directions, _, hidden = r.shape
        last = [x.with_shape((1, directions, hidden)) for _ in range(self.layer.states)]
        return x.with_shape((*x.shape[:2], directions * hidden)), *last

    def evaluate(self, x: Array, w: Array, r: Array, bias: Array, *first: Array) -> tuple[Array, ...]:
        every, *last = self.layer.replace(layout=1).evaluate(x, w, r, bias, None, *first)
        return every.reshape(*x.shape[:2], -1), *last


class Attend(Op):
    """Attention on one sample, with a mask that has a row for each query."""

    scale: float | None = None
    standard = False

    def infer(self, *inputs: TensorType) -> TensorType:
        return Attention().infer(*inputs)[0]

    def evaluate(self, *inputs: Array) -> Array:
        return Attention(scale=self.scale).evaluate(*inputs)[0]


class Rotate(Op):
    """A rotary embedding of whole heads of one sample, with an angle for each step and pair."""

    interleaved: int = 0
    standard = False

    def infer(self, x: TensorType, cos: TensorType, sin: TensorType) -> TensorType:
        return x

    def evaluate(self, *inputs: Array) -> Array:
        return RotaryEmbedding(interleaved=self.interleaved).evaluate(*inputs)


class Detect(Op):
    """A DetectionOutput whose background scores are 0. ncnn gives only the rows that are used, without their image."""

    layer: DetectionOutput
    standard = False
    is_discontinuous = True

    def infer(self, *inputs: TensorType) -> TensorType:
        return self.layer.infer(*inputs)

    def evaluate(self, *inputs: Array) -> Array:
        return self.layer.evaluate(*inputs)
