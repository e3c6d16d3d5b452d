"""Recurrent layers."""

from collections.abc import Sequence

from mo.plugin import INT32, Builder, ShapeError, Value
from mo.toolkit import CELLS, recurrent_layers

from .dialect import translates
from .operands import choice


@translates("rnn", ignores=["dropout_prob", "seed", "input_size", "hidden_size"])
def layers(
    g: Builder,
    x: Value,
    states: Sequence[Value],
    parameters: Sequence[Value],
    lengths: Value | None = None,
    dropout_state: Value | None = None,
    *,
    mode: str,
    num_layers: int = 1,
    is_bidirec: bool = False,
) -> list[Value | None]:
    """`parameters` has both matrices of each layer and direction, and then both biases of each."""
    cell, directions = choice({name.upper(): cell for name, cell in CELLS.items()}, mode, "mode"), 1 + is_bidirec
    half = 2 * num_layers * directions
    if len(parameters) != 2 * half:
        raise ShapeError(f"it has {len(parameters)} weights, where its layers need {2 * half}")
    weights = [[*parameters[at : at + 2], *parameters[half + at : half + at + 2]] for at in range(0, half, 2)]
    y, *last = recurrent_layers(g, cell, x, states, weights, directions, lengths and g.cast(lengths, INT32))
    return [y, None, *last]
