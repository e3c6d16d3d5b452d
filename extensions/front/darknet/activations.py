"""Activation functions, which most layers have as an option, and the layers that are nothing else."""

from collections.abc import Callable, Mapping

from mo.plugin import Builder, Unsupported, Value
from mo.toolkit import affine, product

from .dialect import darknet, refuse_options, require_multiple

Activations = Mapping[str, Callable[[Builder, Value], Value]]

# Added to a sum before Darknet divides by it.
SUM_EPSILON = 1e-4


def _beyond(g: Builder, x: Value, low: float, high: float) -> Value:
    """By how much `x` lies outside a range."""
    return g.Sub(x, g.Clip(x, low, high))


def _stair(g: Builder, x: Value) -> Value:
    """Level from an even number to the next, and rising by 1 from an odd one."""
    steps = g.Floor(g.Mul(x, 0.5))
    return g.Add(steps, g.Relu(g.Sub(x, affine(g, steps, 2, 1))))


def _shares(g: Builder, x: Value) -> Value:
    return g.Div(x, g.Add(g.ReduceSum(x, [1]), SUM_EPSILON))


# Darknet computes each function only in some layers, and gives zeros in the others.
OF_ANY_LAYER: Activations = {
    "elu": lambda g, x: g.Elu(x),
    "gelu": lambda g, x: g.Gelu(x, approximate="tanh"),
    "hardtan": lambda g, x: g.Clip(x, -1, 1),
    "leaky": lambda g, x: g.LeakyRelu(x, alpha=0.1),
    "lhtan": lambda g, x: g.Add(g.Clip(x, 0, 1), g.Mul(_beyond(g, x, 0, 1), 0.001)),
    "linear": lambda g, x: x,
    "loggy": lambda g, x: g.Tanh(g.Mul(x, 0.5)),
    "logistic": lambda g, x: g.Sigmoid(x),
    "plse": lambda g, x: g.Add(g.HardSigmoid(x, alpha=0.125, beta=0.5), g.Mul(_beyond(g, x, -4, 4), 0.01)),
    "ramp": lambda g, x: g.Add(g.Relu(x), g.Mul(x, 0.1)),
    "relie": lambda g, x: g.LeakyRelu(x, alpha=0.01),
    "relu": lambda g, x: g.Relu(x),
    "relu6": lambda g, x: g.Clip(x, 0, 6),
    "revleaky": lambda g, x: g.LeakyRelu(x, alpha=0.1),
    "selu": lambda g, x: g.Selu(x, alpha=1.6732, gamma=1.0507),
    "stair": _stair,
    "tanh": lambda g, x: g.Tanh(x),
}
OF_SHORTCUTS: Activations = {**OF_ANY_LAYER, "mish": lambda g, x: g.Mish(x), "swish": lambda g, x: g.Swish(x)}
OF_CONVOLUTIONS: Activations = {
    **OF_SHORTCUTS,
    "hard_mish": lambda g, x: g.Mul(x, g.HardSigmoid(x, alpha=0.5, beta=1.0)),
    "normalize_channels": lambda g, x: _shares(g, g.Relu(x)),
    "normalize_channels_softmax": lambda g, x: _shares(g, g.Exp(x)),
    "normalize_channels_softmax_maxval": lambda g, x: _shares(g, g.Exp(g.Sub(x, g.ReduceMax(x, [1])))),
}


def activate(g: Builder, x: Value, name: str, available: Activations = OF_ANY_LAYER) -> Value:
    if name in available:
        return available[name](g, x)
    if name in OF_CONVOLUTIONS:
        raise Unsupported(f"Darknet does not compute the activation '{name}' in this kind of layer")
    advice = "; a comment needs a line of its own" if "#" in name or ";" in name else ""
    raise Unsupported(f"its activation '{name}' is not known, and Darknet would run 'relu' in its place{advice}")


@darknet.translates("activation")
def activation_layer(g: Builder, x: Value, *, activation: str = "linear") -> Value:
    return activate(g, x, activation)


@darknet.translates("softmax", ignores=("noloss",))
def softmax(
    g: Builder, x: Value, *, groups: int = 1, temperature: float = 1, spatial: int = 0, tree: str = ""
) -> Value:
    """Works on equal parts of a whole sample, whatever its shape."""
    refuse_options(spatial=spatial, tree=tree)
    if groups < 1 or temperature <= 0:
        raise Unsupported("its groups and its temperature must be positive")
    require_multiple("number of elements", groups, product(x.shape[1:]))
    x = affine(g, x, 1 / temperature)
    if groups == 1 and x.shape[2:] == (1, 1):
        return g.Softmax(x, axis=1)
    return g.Reshape(g.Softmax(g.Reshape(x, [0, groups, -1])), g.vector(0, g.Shape(x, start=1)))
