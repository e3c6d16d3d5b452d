"""The op set under the old tool's names."""

from functools import partial
from typing import Any

import numpy as np

from mo.graph.constants import Array
from mo.graph.operation import Operation
from mo.legacy.attributes import Alias, Vocabulary
from mo.utils.error import Error

NAMES = {
    "And": "LogicalAnd",
    "Ceil": "Ceiling",
    "Clip": "Clamp",
    "GreaterOrEqual": "GreaterEqual",
    "HardSwish": "HSwish",
    "LeakyRelu": "LeakyReLU",
    "LessOrEqual": "LessEqual",
    "Max": "Maximum",
    "Min": "Minimum",
    "Neg": "Negative",
    "Not": "LogicalNot",
    "Or": "LogicalOr",
    "PRelu": "PReLU",
    "Relu": "ReLU",
    "Shape": "ShapeOf",
    "Softmax": "SoftMax",
    "Softplus": "SoftPlus",
    "Where": "Select",
}
_LAYER_TYPES = {
    "AveragePool": "Pooling",
    "Cast": "Convert",
    "Conv": "Convolution",
    "ConvTranspose": "Deconvolution",
    "Div": "Divide",
    "MaxPool": "Pooling",
    "Mul": "Multiply",
    "Pow": "Power",
    "Sub": "Subtract",
}


def _vector(name: str, lead: tuple[int, ...], node: Operation) -> Array | None:
    numbers = node.op.attributes.get(name)
    return np.array([*lead, *numbers], np.int64) if numbers else None


def _spatial(name: str, lead: tuple[int, ...], numbers: Any) -> dict[str, Any]:
    if tuple(numbers[: len(lead)]) != lead:
        raise Error(f"The batch and the channels cannot have {name}.")
    return {name: tuple(map(int, numbers[len(lead) :]))}


def _window_alias(name: str, *lead: int) -> Alias:
    return Alias(partial(_vector, name, lead), partial(_spatial, name, lead))


def _pad(node: Operation) -> Array | None:
    pads = _vector("pads", (), node)
    return None if pads is None else np.pad(pads.reshape(2, -1).T, [(2, 0), (0, 0)])


def _pads(pad: Any) -> dict[str, Any]:
    before, after = (_spatial("pads", (0, 0), column)["pads"] for column in np.transpose(pad))
    return {"pads": before + after}


# The old tool gave these for all axes, batch and channels included.
_WINDOW = {
    "pad": Alias(_pad, _pads),
    "stride": _window_alias("strides", 1, 1),
    "dilation": _window_alias("dilations", 1, 1),
}
_POOL = _WINDOW | {"window": _window_alias("kernel_shape", 1, 1)}
_CONVOLUTION = _WINDOW | {"kernel_spatial": _window_alias("kernel_shape")}

VOCABULARY = Vocabulary(
    NAMES,
    {
        "*": {"type": Alias(lambda node: _LAYER_TYPES.get(node.kind) or NAMES.get(node.kind, node.kind))},
        "Conv": _CONVOLUTION,
        "ConvTranspose": _CONVOLUTION,
        "MaxPool": _POOL,
        "AveragePool": _POOL,
        "LeakyRelu": {
            "negative_slope": Alias(lambda node: node.op.attributes.get("alpha", 0.01), lambda x: {"alpha": float(x)})
        },
    },
)
