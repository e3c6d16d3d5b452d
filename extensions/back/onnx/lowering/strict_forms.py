"""Uses of an op that sources allow, but that the checker rejects or ONNX Runtime gets wrong."""

from collections.abc import Sequence
from typing import Any

from mo.graph.builder import Builder
from mo.graph.dims import differ
from mo.graph.operation import Operation, Value
from mo.graph.rules import rule
from mo.graph.types import FLOAT64, INT64, UNKNOWN
from mo.opset.arithmetic import Clip, Log1p
from mo.opset.assembly import Range
from mo.opset.attention import Attention
from mo.opset.control_flow import Loop
from mo.opset.quantization import ConvInteger
from mo.opset.recurrent import GRU, LSTM, RNN
from mo.opset.spectral import STFT

from ....formats.onnx_schemas import schema_of
from ..opsets import opset_of

_FIRST_STATES = (5, 6)


@rule(Clip, Range)
def give_bounds_as_scalars(g: Builder, node: Operation) -> Value | None:
    first = 1 if isinstance(node.op, Clip) else 0
    if not any(bound and bound.type.dims for bound in node.inputs[first:]):
        return None
    return g.apply(node.op, *node.inputs[:first], *(bound and g.Reshape(bound, []) for bound in node.inputs[first:]))


@rule(Log1p)
def log1p_without_atanh(g: Builder, node: Operation[Log1p]) -> Value | None:
    """The runtime has no Atanh for doubles. The second term makes up for the rounding of `1 + x`."""
    [x] = node.operands
    if x.dtype != FLOAT64 or schema_of(node.kind, opset_of(g.graph.context)):
        return None
    rounded = g.Add(x, 1)
    lost = g.Div(g.Sub(x, g.Sub(rounded, 1)), rounded)
    return g.Add(g.Log(rounded), g.Where(g.Less(g.Abs(x), 0.5), lost, 0))


@rule(Loop)
def count_trips_in_int64(g: Builder, node: Operation[Loop]) -> Sequence[Value] | None:
    trips, *others = node.inputs or [None]
    return g.emit(node.op, g.cast(trips, INT64), *others) if trips and trips.dtype not in (INT64, UNKNOWN) else None


@rule(STFT)
def give_signal_its_last_axis(g: Builder, node: Operation[STFT]) -> Value | None:
    x = node.operands[0]
    return g.apply(node.op, g.Unsqueeze(x, [2]), *node.inputs[1:]) if x.rank == 2 else None


@rule(GRU, LSTM, RNN)
def put_steps_before_batch(g: Builder, node: Operation) -> Sequence[Value] | None:
    def swapped(x: Value) -> Value:
        return g.Transpose(x, perm=(1, 0, 2))

    if not node.op.layout:
        return None
    operands = (swapped(x) if x and port in (0, *_FIRST_STATES) else x for port, x in enumerate(node.inputs))
    every, *last = g.emit(node.op.replace(layout=0), *operands)
    return [g.Transpose(every, perm=(2, 0, 1, 3)), *map(swapped, last)]


@rule(Attention)
def expand_unusual_attention(g: Builder, node: Operation) -> Any:
    """The runtime takes no mask that is shorter than the keys, and hides scores with a finite number."""
    mask, scores = (*node.inputs, None)[3], node.outputs[3]
    is_short = mask is not None and differ(mask.shape[-1], scores.shape[-1])
    shows_hidden = scores.uses and node.op.qk_matmul_output_mode in (1, 2) and node.op.is_causal
    return node.op.expand(g, *node.inputs) if is_short or shows_hidden else None


@rule(ConvInteger)
def expand_zero_points_per_channel(g: Builder, node: Operation) -> Any:
    zero = (*node.inputs, None, None)[3]
    return node.op.expand(g, *node.inputs) if zero and zero.type.size != 1 else None
