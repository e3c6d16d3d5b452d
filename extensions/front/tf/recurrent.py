"""The fused LSTM and GRU cells."""

from collections.abc import Sequence

from mo.plugin import Builder, Operation, SourceOp, Value

from ..shared import loop_of
from .dialect import tf
from .lists import lengthened
from .operands import require_rank

_CELL, _HIDDEN = 1, 6  # among the outputs


def _gates(g: Builder, joined: Value, order: str) -> dict[str, Value]:
    return dict(zip(order, g.Split(joined, axis=-1, num_outputs=len(order))))


def _lstm_step(
    g: Builder, operands: Sequence[Value], order: str, forget_bias: float, cell_clip: float, use_peephole: bool
) -> tuple[Value, ...]:
    def opening(gate: Value, cell: Value, peephole: Value) -> Value:
        return g.Sigmoid(g.Add(gate, g.Mul(cell, peephole)) if use_peephole else gate)

    x, before, hidden, w, input_peephole, forget_peephole, output_peephole, bias = operands
    gates = _gates(g, g.Add(g.MatMul(g.Concat(x, hidden, axis=1), w), bias), order)
    admit, candidate = opening(gates["i"], before, input_peephole), g.Tanh(gates["c"])
    keep = opening(g.Add(gates["f"], forget_bias), before, forget_peephole)
    cell = g.Add(g.Mul(candidate, admit), g.Mul(before, keep))
    if cell_clip > 0:
        cell = g.Clip(cell, -cell_clip, cell_clip)
    show, squashed = opening(gates["o"], cell, output_peephole), g.Tanh(cell)
    return admit, cell, keep, show, candidate, squashed, g.Mul(squashed, show)


@tf.translates("LSTMBlockCell")
def lstm_cell(
    g: Builder, *operands: Value, forget_bias: float = 1.0, cell_clip: float = 3.0, use_peephole: bool = False
) -> tuple[Value, ...]:
    return _lstm_step(g, operands, "icfo", forget_bias, cell_clip, use_peephole)


@tf.translates("BlockLSTM")
def lstm(
    g: Builder,
    steps: Value,
    x: Value,
    *operands: Value,
    node: Operation[SourceOp],
    forget_bias: float = 1.0,
    cell_clip: float = 3.0,
    use_peephole: bool = False,
) -> list[Value | None]:
    """A Loop, because the op set's LSTM neither clips the cell nor gives it for every step. Later steps are zero."""

    def step(
        g: Builder, index: Value, again: Value, cell: Value, hidden: Value, x: Value, *weights: Value
    ) -> list[Value]:
        row = g.Gather(x, index)
        results = _lstm_step(g, [row, cell, hidden, *weights], order, forget_bias, cell_clip, use_peephole)
        return [again, results[_CELL], results[_HIDDEN], *(results[port] for port in wanted)]

    require_rank(x, 3, 3)
    order = "icfo" if node.kind == "BlockLSTM" else "ifco"
    wanted = [value.index for value in node.outputs if value.uses]
    inputs = [steps, None, *operands[:2], x, *operands[2:]]
    columns = dict(zip(wanted, g.emit(loop_of(g, step, 2, inputs), *inputs)[2:]))
    return [lengthened(g, columns[port], g.dim(x, 0)) if port in columns else None for port in range(_HIDDEN + 1)]


@tf.translates("BlockLSTMV2")
def lstm_without_forget_bias(
    g: Builder, *operands: Value, node: Operation[SourceOp], cell_clip: float = 0.0, use_peephole: bool = False
) -> list[Value | None]:
    return lstm(g, *operands, node=node, forget_bias=0, cell_clip=cell_clip, use_peephole=use_peephole)


@tf.translates("GRUBlockCell")
def gru_cell(
    g: Builder, x: Value, hidden: Value, gate_weights: Value, weights: Value, gate_bias: Value, bias: Value
) -> tuple[Value, ...]:
    sums = g.Add(g.MatMul(g.Concat(x, hidden, axis=1), gate_weights), gate_bias)
    reset, update = _gates(g, g.Sigmoid(sums), "ru").values()
    candidate = g.Tanh(g.Add(g.MatMul(g.Concat(x, g.Mul(hidden, reset), axis=1), weights), bias))
    return reset, update, candidate, g.Add(g.Mul(update, g.Sub(hidden, candidate)), candidate)
