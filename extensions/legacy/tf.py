"""TensorFlow nodes as old plugins know them. Plugins import all of this module with a star."""

from typing import Any

import numpy as np

from mo.graph.constants import Array
from mo.graph.operation import Operation
from mo.legacy.attributes import Alias, Vocabulary

from ..load.tf.tensors import TensorReader, dtype_of, read_shape

_NAMES = {
    "AddV2": "Add",
    "Ceil": "Ceiling",
    "LeakyRelu": "LeakyReLU",
    "Neg": "Negative",
    "RealDiv": "Div",
    "Relu": "ReLU",
    "Relu6": "ReLU6",
    "SelectV2": "Select",
    "Shape": "ShapeOf",
    "Softmax": "SoftMax",
    "Softplus": "SoftPlus",
    **{name: f"Reduce{name}" for name in ("Max", "Mean", "Min", "Prod", "Sum")},
}


def _shapes(node: Operation) -> list[Array]:
    """The old tool gave a queue's images a batch, but nothing else."""
    attrs = node.op.attrs
    if "output_shapes" in attrs:
        return [np.array(shape or (), np.int64) for shape in attrs["output_shapes"]]
    shapes = (shape or () for shape in attrs.get("shapes", ()))
    return [np.array((1, *shape) if len(shape) == 3 else shape, np.int64) for shape in shapes]


def _types(node: Operation) -> list[type]:
    return [dtype.type for dtype in node.op.attrs.get("output_types") or node.op.attrs.get("component_types", ())]


def _data_type(node: Operation) -> type | None:
    dtype = node.op.attrs.get("dtype", node.op.attrs.get("T"))
    return dtype.type if isinstance(dtype, np.dtype) else None


_FEEDS = ("FIFOQueue", "PaddingFIFOQueue", "RandomShuffleQueue")
VOCABULARY = Vocabulary(
    _NAMES,
    {
        "*": {"data_type": Alias(_data_type)},
        **{
            kind: {"shapes": Alias(_shapes), "types": Alias(_types)}
            for kind in (*_FEEDS, *(f"{queue}V2" for queue in _FEEDS), "IteratorGetNext", "OneShotIterator")
        },
    },
    layout="NHWC",
)


def tf_dtype_extractor(code: int, default: Any = None) -> Any:
    return dtype_of(code).type if code else default


def tf_tensor_shape(shape: Any) -> Array:
    return np.array(read_shape(shape) or (), np.int64)


def tf_int_list(values: Any) -> Array:
    return np.array(values.i, np.int64)


def tf_tensor_content(code: int, shape: Any, tensor: Any) -> Array:
    return TensorReader().tensor(tensor).read()


def tf_data_format_spatial(data_format: Any) -> list[int]:
    return [axis for axis, letter in enumerate(data_format.s.decode()) if letter in "DHW"]


def tf_data_format_channel(data_format: Any) -> list[int]:
    return [data_format.s.index(b"C")]


def tf_data_format_batch(data_format: Any) -> list[int]:
    return [data_format.s.index(b"N")]
