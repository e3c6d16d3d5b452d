"""MXNet nodes as old plugins know them."""

import ast
from collections.abc import Callable, Mapping
from typing import Any

from mo.graph.operation import Operation
from mo.legacy.attributes import Alias, Vocabulary

from .opset import NAMES

_ACTIVATIONS = {"relu": "ReLU", "sigmoid": "Sigmoid", "tanh": "Tanh", "softrelu": "SoftPlus"}


def _activation_name(node: Operation) -> str:
    return _ACTIVATIONS.get(node.op.attributes.get("act_type"), node.kind)


VOCABULARY = Vocabulary(
    {**dict.fromkeys(("Softmax", "SoftmaxOutput", "SoftmaxActivation", "softmax"), NAMES["Softmax"]), **_ACTIVATIONS},
    {
        "*": {"symbol_dict": Alias(lambda node: node.op.message and node.op.message())},
        "Activation": {"op": Alias(_activation_name)},
    },
)


class AttrDictionary:
    """A node's attributes, which the file holds as text."""

    def __init__(self, texts: Mapping[str, Any]) -> None:
        self._texts = {key: text for key, text in texts.items() if text != "None"}

    def has(self, key: Any) -> Any:
        return key in self._texts

    def val(self, key: Any, convert: Callable[[Any], Any], default: Any = None) -> Any:
        return convert(self._texts[key]) if key in self._texts else default

    def str(self, key: Any, default: Any = None) -> Any:
        return self.val(key, str, default)

    def int(self, key: Any, default: Any = None) -> Any:
        return self.val(key, int, default)

    def float(self, key: Any, default: Any = None) -> Any:
        return self.val(key, float, default)

    def bool(self, key: Any, default: Any = None) -> Any:
        return self.val(key, lambda text: text.lower() in ("true", "1"), default)

    def tuple(self, key: Any, convert: Callable[[Any], Any], default: Any = None) -> Any:
        return self.val(key, lambda text: tuple(map(convert, ast.literal_eval(f"[{text.strip('()[]')}]"))), default)


def get_mxnet_layer_attrs(symbol: Mapping[str, Any]) -> AttrDictionary:
    return AttrDictionary({**symbol.get("param", {}), **symbol.get("attr", {}), **symbol.get("attrs", {})})
