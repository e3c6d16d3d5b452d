"""Layers that pass on or combine the results of others."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from mo.opset import along_channels
from mo.plugin import Array, Builder, Operation, Shape, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import at_most, differ

from .activations import OF_SHORTCUTS, SUM_EPSILON, activate
from .dialect import darknet, refuse_options, require_multiple
from .products import require_weights


def _shares(weights: Array) -> Array:
    return np.asarray(weights / (weights.sum(0) + SUM_EPSILON))


# As Darknet settles a shortcut's weights before inference.
_NORMALIZATIONS: dict[str, Callable[[Array], Array]] = {
    "none": np.asarray,
    **dict.fromkeys(("relu", "avg_relu"), lambda weights: _shares(np.maximum(weights, 0.001))),
    "softmax": lambda weights: _shares(np.exp(weights - weights.max(0))),
}


@darknet.translates("dropout", "empty", ignores=("dropblock*", "probability"))
def identity(g: Builder, x: Value) -> Value:
    return x


@darknet.translates("route", ignores=("layers",))
def route(g: Builder, *parts: Value, groups: int = 1, group_id: int = 0) -> Value:
    if not 0 <= group_id < groups:
        raise ShapeError(f"its group_id must be from 0 to {groups - 1}")
    if groups > 1:
        parts = tuple(_group(g, part, groups, group_id) for part in parts)
    return g.Concat(*parts, axis=1) if len(parts) > 1 else parts[0]


def _group(g: Builder, x: Value, groups: int, index: int) -> Value:
    require_multiple("channels", groups, x.shape[1])
    size = x.type.static_dim(1) // groups
    return g.Slice(x, [index * size], [(index + 1) * size], [1])


@darknet.translates("shortcut", ignores=("from",))
def shortcut(
    g: Builder,
    *inputs: Value,
    node: Operation[SourceOp],
    activation: str = "linear",
    weights_type: str = "none",
    weights_normalization: str = "none",
    alpha: float = 1,
    beta: float = 1,
) -> Value:
    """The sum has the shape of the layer before. Only the original Darknet has `alpha` and `beta`."""
    refuse_options(alpha=alpha != 1, beta=beta != 1)
    count = 1 + len(node.op.attrs["from"])
    x, *others = inputs[:count]
    terms = [x, *(_fitted(g, other, x) for other in others)]
    if weights_type not in ("none", "per_feature", "per_layer", "per_channel"):
        raise Unsupported(f"its weights_type '{weights_type}' is not known")
    if weights_type != "none":
        if weights_normalization not in _NORMALIZATIONS:
            raise Unsupported(f"its weights_normalization '{weights_normalization}' is not known")
        [stored] = require_weights(inputs[count:])
        weights = g.computed(stored.type, _NORMALIZATIONS[weights_normalization], stored)
        terms = [g.Mul(term, along_channels(g, g.Gather(weights, row), 4)) for row, term in enumerate(terms)]
    return activate(g, reduce(g.Add, terms), activation, OF_SHORTCUTS)


def _fitted(g: Builder, term: Value, x: Value) -> Value:
    """Only the leading channels meet."""
    if term.shape[2:] != x.shape[2:]:
        term = _subsampled(g, term, x)
    channels = x.type.static_dim(1)
    if (missing := channels - term.type.static_dim(1)) > 0:
        return g.Pad(term, [0, 0, 0, 0, 0, missing, 0, 0])
    return g.Slice(term, [0], [channels], [1]) if missing else term


def _subsampled(g: Builder, term: Value, x: Value) -> Value:
    """Darknet's ResNets were trained so."""
    if any(at_most(size + 1, wanted) for size, wanted in zip(term.shape[2:], x.shape[2:])):
        raise ShapeError("it cannot add a smaller image to a larger one")
    if any(map(differ, term.shape[2:], x.shape[2:])):
        g.graph.context.journal.warn(
            "A [shortcut] adds images of different sizes, which AlexeyAB's Darknet does not allow. "
            "The larger one is subsampled, as in the original Darknet."
        )
    image = g.Shape(x, start=2)
    steps = g.Div(g.Shape(term, start=2), image)
    return g.Slice(term, [0, 0], g.Mul(image, steps), [2, 3], steps)


@darknet.translates("sam", ignores=("from",))
def sam(g: Builder, factors: Value, x: Value, *, activation: str = "linear") -> Value:
    return activate(g, _scaled(g, x, factors, x.shape), activation)


@darknet.translates("scale_channels", ignores=("from",))
def scale_channels(g: Builder, factors: Value, x: Value, *, scale_wh: int = 0, activation: str = "linear") -> Value:
    """With `scale_wh` there is a factor for each pixel instead."""
    batch, channels, *image = x.shape
    return activate(g, _scaled(g, x, factors, (batch, 1, *image) if scale_wh else (batch, channels, 1, 1)), activation)


def _scaled(g: Builder, x: Value, factors: Value, shape: Shape) -> Value:
    if factors.type.contradicts(needed := x.type.with_shape(shape)):
        raise ShapeError(f"the layer before it must give {needed}")
    return g.Mul(x, factors)
