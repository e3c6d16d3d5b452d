"""Corrects each layer's bias by what rounding its weights has added to the mean of its result."""

from collections.abc import Mapping, Sequence

import numpy as np

from mo.opset import Conv, Gemm
from mo.plugin import FLOAT32, Array, Graph, Operation, Value
from mo.toolkit import is_float

from .lockstep import Sample, fixed, run_together, side_by_side

# By a layer's node, a number for each channel.
Shifts = Mapping[Operation, Array]


def channel_axis(layer: Operation) -> int:
    return 1 if isinstance(layer.op, Conv) else -1


def shift_of(layer: Operation, exact: Operation, mean_input: Array) -> Array:
    lost = fixed(exact.operands[1]) - fixed(layer.operands[1])
    if isinstance(layer.op, Conv):
        by_group = lost.reshape(layer.op.group, -1, lost.shape[1], lost[0, 0].size).sum(-1)
        return np.asarray(by_group @ mean_input.reshape(layer.op.group, -1, 1), FLOAT32).reshape(-1)
    return np.asarray(mean_input @ (lost.T if isinstance(layer.op, Gemm) and layer.op.transB else lost), FLOAT32)


def lower_the_error(shifts: Shifts, exact: Graph, quantised: Graph, samples: Sequence[Sample]) -> bool:
    """They can also raise it."""

    def shifted(y: Value, arrays: list[Array]) -> list[Array] | None:
        if (shift := shifts.get(y.producer)) is None:
            return None
        trailing = arrays[0].ndim - 2 if channel_axis(y.producer) > 0 else 0
        return [array + shift.reshape(-1, *[1] * trailing) for array in arrays]

    with side_by_side(len(samples)) as pool:
        want = run_together(pool, exact, samples)
        before, after = (run_together(pool, quantised, samples, observe) for observe in (None, shifted))
    return sum(map(_relative_error, after, want)) < sum(map(_relative_error, before, want))


def _relative_error(got: Sequence[Array], want: Sequence[Array]) -> float:
    """Another shape or another integer is all wrong."""

    def missed(a: Array, b: Array) -> float:
        if a.shape != b.shape or not is_float(b.dtype):
            return float(a.shape != b.shape or np.count_nonzero(a != b) / max(b.size, 1))
        a, b = (np.where(np.isfinite(b), each, 0).astype(np.float64) for each in (a, b))
        return float(np.square(a - b).sum() / (np.square(b).sum() or 1))

    return sum(map(missed, got, want))
