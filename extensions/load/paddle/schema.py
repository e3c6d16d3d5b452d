"""The parts of Paddle's protobuf messages that are read, and its numbers for element types."""

from mo.plugin import UNKNOWN, DType
from mo.toolkit import dtype_named

from ...formats.schema import declare

_MESSAGES = declare(
    "mo.paddle",
    {
        "Program": {"blocks": (1, "Block[]"), "version": (4, "Version")},
        "Version": {"number": (1, "int64")},
        "Block": {"variables": (3, "Variable[]"), "ops": (4, "Op[]")},
        "Variable": {"name": (1, "string"), "type": (2, "Type"), "persistable": (3, "bool")},
        "Type": {"kind": (1, "int32"), "dense": (3, "Dense")},
        "Dense": {"tensor": (1, "Tensor")},
        "Tensor": {"dtype": (1, "int32"), "dims": (2, "int64[]")},
        "Op": {"inputs": (1, "Slot[]"), "outputs": (2, "Slot[]"), "type": (3, "string"), "attrs": (4, "Attribute[]")},
        "Slot": {"name": (1, "string"), "variables": (2, "string[]")},
        "Attribute": {
            "name": (1, "string"),
            "type": (2, "int32"),
            "int": (3, "int32"),
            "float": (4, "float"),
            "string": (5, "bytes"),
            "ints": (6, "int32[]"),
            "floats": (7, "float[]"),
            "strings": (8, "bytes[]"),
            "bool": (10, "bool"),
            "bools": (11, "bool[]"),
            "block": (12, "int32"),
            "long": (13, "int64"),
            "blocks": (14, "int32[]"),
            "longs": (15, "int64[]"),
            "doubles": (16, "double[]"),
            "variable": (17, "string"),
            "variables": (18, "string[]"),
            "double": (19, "double"),
            "scalar": (20, "Scalar"),
            "scalars": (21, "Scalar[]"),
        },
        "Scalar": {"type": (1, "int32"), "bool": (2, "bool"), "long": (3, "int64"), "double": (4, "double")},
    },
    {},
)
ProgramMessage, TensorMessage = _MESSAGES["Program"], _MESSAGES["Tensor"]

# By the number of an attribute's or a scalar's type, the field that holds it.
ATTRIBUTE_FIELDS = dict(
    enumerate(
        "int float string ints floats strings bool bools block long blocks longs doubles variable variables double "
        "scalar scalars".split()
    )
)
SCALAR_FIELDS = {1: "bool", 2: "long", 3: "double"}
# Kinds of variables.
DENSE_TENSOR, TENSOR_ARRAY = 7, 13

DTYPE_NAMES = {
    0: "bool", 1: "int16", 2: "int32", 3: "int64", 4: "float16", 5: "float32", 6: "float64", 20: "uint8", 21: "int8",
    22: "bfloat16", 23: "complex64", 24: "complex128",
}  # fmt: skip


def dtype_of(code: int) -> DType:
    return dtype_named(DTYPE_NAMES[code]) if code in DTYPE_NAMES else UNKNOWN
