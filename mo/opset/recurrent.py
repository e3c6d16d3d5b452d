"""Recurrent layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, agree, unknown_shape
from mo.graph.op import Cost, Op, padded
from mo.graph.operation import Value
from mo.graph.types import BOOL, INT64, TensorType
from mo.opset.activation import Elu, HardSigmoid, LeakyRelu, Relu, Sigmoid, Softplus, Softsign, ThresholdedRelu
from mo.opset.control_flow import Loop, build_body
from mo.opset.trigonometry import Tanh
from mo.utils.error import ShapeError, Unsupported

_ACTIVATIONS: dict[str, type[Op]] = {
    op.__name__.lower(): op
    for op in (Relu, Tanh, Sigmoid, LeakyRelu, ThresholdedRelu, HardSigmoid, Elu, Softsign, Softplus)
}
# For each direction, whether it runs backward.
_DIRECTIONS = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}

_Activate: TypeAlias = Callable[[int, Any], Any]


class _Weights(NamedTuple):
    """What the steps of one direction share, as arrays or as values. The matrix is `[hidden, gates * hidden]`."""

    matrix: Any
    bias: Any
    peepholes: Any = None


class Recurrent(Op, abstract=True):
    """Operands: x `[steps, batch, in]`, input weights `[directions, gates * hidden, in]`, recurrent weights, both
    biases in a row, each sample's length, then the first states `[directions, batch, hidden]`.

    Outputs: every step's state `[steps, directions, batch, hidden]`, which is 0 past a sample's length, then the last
    states. With `layout`, the batch is the first axis of x, the states and the outputs.
    """

    activation_alpha: tuple[float, ...] = ()
    activation_beta: tuple[float, ...] = ()
    activations: tuple[str, ...] = ()
    clip: float | None = None
    direction: str = "forward"
    hidden_size: int | None = None
    layout: int = 0
    same_dtype = (0, 1, 2, 3, 5, 6, 7)

    gates: ClassVar[int]
    states: ClassVar[int] = 1
    usual_activations: ClassVar[tuple[str, ...]]
    reads_weights = True
    is_approximated = True

    def step(self, fed: Array, state: Sequence[Array], weights: _Weights, activate: _Activate) -> Sequence[Array]:
        """The next state. `fed` is the input's share of the gates, with its bias."""
        raise NotImplementedError

    def build_step(
        self, g: Builder, fed: Value, state: Sequence[Value], weights: _Weights, activate: _Activate
    ) -> Sequence[Value]:
        raise NotImplementedError

    @property
    def backward(self) -> tuple[bool, ...]:
        if self.direction not in _DIRECTIONS:
            raise ShapeError(f"'{self.direction}' is no direction")
        return _DIRECTIONS[self.direction]

    def functions(self) -> list[list[Op]]:
        """The activations of each direction. Each one that has an alpha or a beta takes the next in the list."""
        count, directions = len(self.usual_activations), len(self.backward)
        names = self.activations or self.usual_activations * directions
        if len(names) < count * directions:
            raise ShapeError(f"it needs {count * directions} activations")
        waiting = {"alpha": list(self.activation_alpha), "beta": list(self.activation_beta)}
        ops = []
        for name in names:
            if (op := _ACTIVATIONS.get(name.lower())) is None:
                raise Unsupported(f"its activation '{name}' is not supported")
            ops.append(op(**{key: left.pop(0) for key, left in waiting.items() if left and key in op.defaults}))
        return [ops[index * count : (index + 1) * count] for index in range(directions)]

    def infer(self, x: TensorType, w: TensorType, r: TensorType, *others: TensorType | None) -> tuple[TensorType, ...]:
        if (x.rank, w.rank, r.rank) != (3, 3, 3):
            raise ShapeError("its input and its weights must have rank 3")
        steps, batch = x.shape[1::-1] if self.layout else x.shape[:2]
        hidden = agree(r.shape[2], self.hidden_size or r.shape[2], "its weights do not fit its hidden size")
        directions, rows = len(self.functions()), self.gates * hidden
        outputs = self._outputs(x, steps, batch, hidden)
        shapes = [(directions, rows, x.shape[2]), (directions, rows, hidden), (directions, 2 * rows), (batch,)]
        shapes += [*(state.shape for state in outputs[1:]), (directions, 3 * hidden)]
        for port, (operand, shape) in enumerate(zip((w, r, *others), shapes), 1):
            if operand is not None and operand.contradicts(wanted := operand.with_shape(shape)):
                raise ShapeError(f"its input {port} should be {wanted}")
        return outputs

    def infer_unranked(self, x: TensorType, *others: TensorType | None) -> tuple[TensorType, ...]:
        steps, batch, hidden = unknown_shape(3)
        return self._outputs(x, steps, batch, self.hidden_size or hidden)

    def _outputs(self, x: TensorType, steps: Dim, batch: Dim, hidden: Dim) -> tuple[TensorType, ...]:
        directions = len(self.backward)
        every = (batch, steps, directions, hidden) if self.layout else (steps, directions, batch, hidden)
        last = (batch, directions, hidden) if self.layout else (directions, batch, hidden)
        return x.with_shape(every), *(x.with_shape(last) for _ in range(self.states))

    def cost(self, x: TensorType, w: TensorType, r: TensorType, *others: TensorType | None) -> Cost:
        return Cost(macs=x.shape[0] * x.shape[1] * (w.size + r.size))

    def label_axes(self, x: TensorType, *others: TensorType | None) -> Axes:
        batch = ["batch", None, None] if self.layout else [None, "batch", None]
        every = [*batch, None] if self.layout else [None, *batch]
        return Axes([batch, (), (), (), ["batch"], *[batch] * self.states], [every, *[batch] * self.states])

    def evaluate(self, x: Array, w: Array, r: Array, *others: Array | None) -> tuple[Array, ...]:
        bias, lengths, *given, peepholes = padded(others, 3 + self.states)
        x = (x.swapaxes(0, 1) if self.layout else x).astype(np.promote_types(x.dtype, np.float32))
        every = np.zeros((len(x), len(w), x.shape[1], r.shape[2]), x.dtype)
        last = np.zeros((self.states, *every.shape[1:]), x.dtype)
        for state, first in zip(last, given):
            if first is not None:
                state[...] = first.swapaxes(0, 1) if self.layout else first
        for way, (backward, functions) in enumerate(zip(self.backward, self.functions())):
            input_bias, own_bias = (0, np.zeros(r.shape[1], x.dtype)) if bias is None else np.split(bias[way], 2)
            fed, activate = x @ w[way].T + input_bias, self._activator(functions)
            weights = _Weights(r[way].T, own_bias, None if peepholes is None else peepholes[way])
            for time in range(len(x))[:: -1 if backward else 1]:
                running = slice(None) if lengths is None else time < lengths
                last[:, way, running] = self.step(fed[time, running], list(last[:, way, running]), weights, activate)
                every[time, way, running] = last[0, way, running]
        return (every.transpose(2, 0, 1, 3), *last.swapaxes(1, 2)) if self.layout else (every, *last)

    def _activator(self, functions: Sequence[Op], g: Builder | None = None) -> _Activate:
        """Applies an activation by its index. Only gates are clipped, which the first two act on."""

        def activate(index: int, x: Any) -> Any:
            if self.clip is not None and index < 2:
                x = x.clip(-self.clip, self.clip) if g is None else g.Clip(x, -self.clip, self.clip)
            return functions[index].evaluate(x) if g is None else g.apply(functions[index], x)

        return activate

    def expand(self, g: Builder, x: Value, w: Value, r: Value, *others: Value | None) -> tuple[Value, ...]:
        """A loop for each direction."""
        bias, lengths, *given, peepholes = padded(others, 3 + self.states)
        x = g.Transpose(x, perm=(1, 0, 2)) if self.layout else x
        zeros = g.Expand(g.const(0, x.dtype), g.vector(g.dim(x, 1), g.dim(r, 2)))
        lengths = None if lengths is None else g.Unsqueeze(g.cast(lengths, INT64), [1])
        runs = []
        for way, (backward, functions) in enumerate(zip(self.backward, self.functions())):
            both = g.const([0, 0], x.dtype) if bias is None else g.Gather(bias, way)
            input_bias, own_bias = g.Split(both, num_outputs=2)
            fed = g.Add(g.MatMul(x, g.Transpose(g.Gather(w, way))), input_bias)
            own_bias = g.Expand(own_bias, g.dim(r, 1))
            weights = _Weights(g.Transpose(g.Gather(r, way)), own_bias, peepholes and g.Gather(peepholes, way))
            state = [zeros if first is None else g.Gather(first, way, axis=self.layout) for first in given]
            runs.append(self._loop(g, fed, state, weights, lengths, functions, backward))
        every, *last = zip(*runs)
        stacked = _stack(g, every, 1)
        stacked = g.Transpose(stacked, perm=(2, 0, 1, 3)) if self.layout else stacked
        return stacked, *(_stack(g, state, self.layout) for state in last)

    def _loop(
        self,
        g: Builder,
        fed: Value,
        first: Sequence[Value],
        weights: _Weights,
        lengths: Value | None,
        functions: Sequence[Op],
        backward: bool,
    ) -> tuple[Value, ...]:
        steps = g.Gather(g.Shape(fed), 0)
        captures = [value for value in (fed, steps, lengths, *weights) if value]

        def step(g: Builder, time: Value, again: Value, *inputs: Value) -> list[Value]:
            state, inner = inputs[: self.states], dict(zip(captures, inputs[self.states :]))
            time = g.Sub(g.Sub(inner[steps], 1), time) if backward else time
            shared = _Weights(*(value and inner[value] for value in weights))
            after = self.build_step(g, g.Gather(inner[fed], time), state, shared, self._activator(functions, g))
            if lengths is None:
                return [again, *after, after[0]]
            running = g.Less(time, inner[lengths])
            return [again, *map(g.Where, [running] * self.states, after, state), g.Where(running, after[0], 0)]

        types = [TensorType(INT64, ()), TensorType(BOOL, ()), *(value.type.without_elements() for value in first)]
        body = build_body(g, [*types, *(value.type for value in captures)], step)
        *last, every = g.emit(Loop(body=body, carried=self.states), steps, None, *first, *captures)
        return g.Slice(every, [-1], [np.iinfo(INT64).min], [0], [-1]) if backward else every, *last


def _stack(g: Builder, parts: Sequence[Value], axis: int) -> Value:
    return g.Concat(*(g.Unsqueeze(part, [axis]) for part in parts), axis=axis)


class RNN(Recurrent):
    gates = 1
    usual_activations = ("Tanh",)

    def step(self, fed: Array, state: Sequence[Array], weights: _Weights, activate: _Activate) -> Sequence[Array]:
        return [activate(0, fed + state[0] @ weights.matrix + weights.bias)]

    def build_step(
        self, g: Builder, fed: Value, state: Sequence[Value], weights: _Weights, activate: _Activate
    ) -> Sequence[Value]:
        return [activate(0, g.Add(fed, g.Gemm(state[0], weights.matrix, weights.bias)))]


class GRU(Recurrent):
    """The gates are update, reset and candidate. `linear_before_reset` resets after the recurrent product."""

    linear_before_reset: int = 0
    gates = 3
    usual_activations = ("Sigmoid", "Tanh")

    def step(self, fed: Array, state: Sequence[Array], weights: _Weights, activate: _Activate) -> Sequence[Array]:
        [h], inputs = state, np.split(fed, 3, -1)
        matrices, biases = np.split(weights.matrix, 3, -1), np.split(weights.bias, 3)
        update, reset = (activate(0, inputs[gate] + h @ matrices[gate] + biases[gate]) for gate in (0, 1))
        if self.linear_before_reset:
            recalled = reset * (h @ matrices[2] + biases[2])
        else:
            recalled = (reset * h) @ matrices[2] + biases[2]
        return [(1 - update) * activate(1, inputs[2] + recalled) + update * h]

    def build_step(
        self, g: Builder, fed: Value, state: Sequence[Value], weights: _Weights, activate: _Activate
    ) -> Sequence[Value]:
        [h] = state
        inputs, matrices, biases = (g.Split(x, axis=-1, num_outputs=3) for x in (fed, weights.matrix, weights.bias))
        update, reset = (activate(0, g.Add(inputs[gate], g.Gemm(h, matrices[gate], biases[gate]))) for gate in (0, 1))
        if self.linear_before_reset:
            recalled = g.Mul(reset, g.Gemm(h, matrices[2], biases[2]))
        else:
            recalled = g.Gemm(g.Mul(reset, h), matrices[2], biases[2])
        return [g.Add(g.Mul(g.Sub(1, update), activate(1, g.Add(inputs[2], recalled))), g.Mul(update, h))]


class LSTM(Recurrent):
    """The gates are input, output, forget and candidate. The last operand holds peepholes for the first three."""

    input_forget: int = 0
    gates = 4
    states = 2
    usual_activations = ("Sigmoid", "Tanh", "Tanh")

    def step(self, fed: Array, state: Sequence[Array], weights: _Weights, activate: _Activate) -> Sequence[Array]:
        def gate(index: int, cell: Array) -> Any:
            peeped = 0 if weights.peepholes is None else weights.peepholes.reshape(3, -1)[index] * cell
            return activate(0, sums[index] + peeped)

        h, c = state
        sums = np.split(fed + h @ weights.matrix + weights.bias, 4, -1)
        admit = gate(0, c)
        c = (1 - admit if self.input_forget else gate(2, c)) * c + admit * activate(1, sums[3])
        return [gate(1, c) * activate(2, c), c]

    def build_step(
        self, g: Builder, fed: Value, state: Sequence[Value], weights: _Weights, activate: _Activate
    ) -> Sequence[Value]:
        def gate(index: int, cell: Value) -> Any:
            return activate(0, g.Add(sums[index], g.Mul(peepholes[index], cell)) if peepholes else sums[index])

        h, c = state
        sums = g.Split(g.Add(fed, g.Gemm(h, weights.matrix, weights.bias)), axis=-1, num_outputs=4)
        peepholes = weights.peepholes and g.Split(weights.peepholes, num_outputs=3)
        admit = gate(0, c)
        c = g.Add(g.Mul(g.Sub(1, admit) if self.input_forget else gate(2, c), c), g.Mul(admit, activate(1, sums[3])))
        return [g.Mul(gate(1, c), activate(2, c)), c]
