"""States the geometry of convolutions and pools so that the checker and the runtime read it as we do."""

from collections.abc import Sequence

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.rules import rule
from mo.opset.convolution import Conv
from mo.opset.pooling import AveragePool, MaxPool
from mo.opset.window import WindowAxis

from ..opsets import opset_of


def _pads(window: Sequence[WindowAxis]) -> list[int] | None:
    """None if they depend on a dynamic size."""
    pads = [axis.before for axis in window] + [axis.after for axis in window]
    numbers = [pad for pad in pads if isinstance(pad, int)]
    return numbers if len(numbers) == len(pads) else None


@rule(Conv, MaxPool, AveragePool)
def state_padding(g: Builder, node: Operation) -> Value | None:
    """The runtime cannot work out SAME padding for a dilated window, nor for one that is smaller than its stride."""
    op, (x, *others) = node.op, node.operands
    if not op.pads_to_same:
        return None
    pads = _pads(op.window(x.shape[2:], op.kernel(others[0].type) if others else op.kernel_shape))
    if pads is None:
        return None
    stated = op.replace(auto_pad="NOTSET", pads=pads)
    return g.apply(stated if others else stated.replace(ceil_mode=0), x, *others)


@rule(MaxPool, AveragePool)
def end_at_last_window(g: Builder, node: Operation) -> Value | None:
    """Before opset 22, the checker also counts a window that would start in the padding."""
    op, [x] = node.op, node.operands
    if not op.ceil_mode or op.pads_to_same or opset_of(g.graph.context) >= 22:
        return None
    window, changed = op.window(x.shape[2:], op.kernel_shape), False
    for index, (axis, count) in enumerate(zip(window, node.output.shape[2:])):
        if not isinstance(axis.size, int):
            continue
        after = (count - 1) * axis.stride + axis.extent - axis.before - axis.size
        if after < axis.after:
            window[index], changed = axis._replace(after=max(after, 0)), True
            x = g.Slice(x, [0], [after], [2 + index]) if after < 0 else x
    return g.apply(op.replace(auto_pad="NOTSET", pads=_pads(window)), x) if changed else None


@rule(AveragePool)
def omit_unit_dilations(g: Builder, node: Operation[AveragePool]) -> Value | None:
    """The attribute came with opset 19."""
    return g.apply(node.op.replace(dilations=()), *node.inputs) if set(node.op.dilations) == {1} else None
