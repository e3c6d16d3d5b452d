"""Recurrent layers and their cells."""

from mo.plugin import Builder, ShapeError, Unsupported, Value
from mo.toolkit import CELLS, move_axis, recurrent_layers

from .activations import require_evaluation
from .dialect import Node, aten, name_of


@aten(*CELLS)
def layers(
    g: Builder,
    x: Value,
    *,
    node: Node,
    hx: Value | list[Value],
    params: list[Value],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool = False,
) -> list[Value]:
    require_evaluation(train and dropout)
    directions, each = 1 + bidirectional, 2 + 2 * has_biases
    if len(params) != num_layers * directions * each:
        raise Unsupported("projections are not supported")
    weights = [params[start : start + each] for start in range(0, len(params), each)]
    x, states = move_axis(g, x, int(batch_first), 0), hx if isinstance(hx, list) else [hx]
    y, *last = recurrent_layers(g, CELLS[name_of(node)], x, states, weights, directions)
    return [move_axis(g, y, 0, int(batch_first)), *last]


@aten(*(f"{name}_cell" for name in CELLS))
def step(
    g: Builder,
    x: Value,
    hx: Value | list[Value],
    w_ih: Value,
    w_hh: Value,
    *,
    node: Node,
    b_ih: Value | None = None,
    b_hh: Value | None = None,
) -> list[Value]:
    if (b_ih is None) != (b_hh is None):
        raise ShapeError("it needs both biases or neither")
    x, *states = (g.Unsqueeze(each, [0]) for each in (x, *(hx if isinstance(hx, list) else [hx])))
    weights = [each for each in (w_ih, w_hh, b_ih, b_hh) if each]
    _, *ends = recurrent_layers(g, CELLS[name_of(node).removesuffix("_cell")], x, states, [weights])
    return [g.Squeeze(end, [0]) for end in ends]
