"""The fields that we read of TensorFlow's messages."""

from ...formats.schema import declare

# In the order of their numbers. A reference to a type, as old variables give, has the type's number plus 100.
TYPE_NAMES = (
    *("invalid", "float", "double", "int32", "uint8", "int16", "int8", "string", "complex64", "int64", "bool"),
    *("qint8", "quint8", "qint32", "bfloat16", "qint16", "quint16", "uint16", "complex128", "half", "resource"),
    *("variant", "uint32", "uint64", "float8_e5m2", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e4m3b11fnuz"),
    *("float8_e5m2fnuz", "int4", "uint4", "int2", "uint2", "float4_e2m1fn"),
)
REFERENCE = 100

_TYPES = {f"DT_{name.upper()}": number for number, name in enumerate(TYPE_NAMES)}
_TYPES |= {f"{name}_REF": number + REFERENCE for name, number in _TYPES.items() if number}

_ATTRIBUTE_KINDS = {
    "s": (2, "bytes"),
    "i": (3, "int64"),
    "f": (4, "float"),
    "b": (5, "bool"),
    "type": (6, "DataType"),
    "shape": (7, "TensorShapeProto"),
    "tensor": (8, "TensorProto"),
}

_MESSAGES = declare(
    "tensorflow",
    {
        "Dim": {"size": (1, "int64")},
        "TensorShapeProto": {"dim": (2, "Dim[]"), "unknown_rank": (3, "bool")},
        "TensorProto": {
            "dtype": (1, "DataType"),
            "tensor_shape": (2, "TensorShapeProto"),
            "tensor_content": (4, "bytes"),
            "float_val": (5, "float[]"),
            "double_val": (6, "double[]"),
            "int_val": (7, "int32[]"),
            "string_val": (8, "bytes[]"),
            "scomplex_val": (9, "float[]"),
            "int64_val": (10, "int64[]"),
            "bool_val": (11, "bool[]"),
            "dcomplex_val": (12, "double[]"),
            "half_val": (13, "int32[]"),
            "uint32_val": (16, "uint32[]"),
            "uint64_val": (17, "uint64[]"),
            "float8_val": (18, "bytes"),
        },
        "NameAttrList": {"name": (1, "string"), "attr": (2, "AttrValue{}")},
        "ListValue": {
            **{kind: (number, f"{type}[]") for kind, (number, type) in _ATTRIBUTE_KINDS.items()},
            "func": (9, "NameAttrList[]"),
        },
        "AttrValue": {"list": (1, "ListValue"), **_ATTRIBUTE_KINDS, "func": (10, "NameAttrList")},
        "NodeDef": {"name": (1, "string"), "op": (2, "string"), "input": (3, "string[]"), "attr": (5, "AttrValue{}")},
        "ArgDef": {"name": (1, "string"), "type": (3, "DataType")},
        "OpDef": {"name": (1, "string"), "input_arg": (2, "ArgDef[]"), "output_arg": (3, "ArgDef[]")},
        "FunctionDef": {
            "signature": (1, "OpDef"),
            "node_def": (3, "NodeDef[]"),
            "ret": (4, "string{}"),
            "control_ret": (6, "string{}"),
        },
        "FunctionDefLibrary": {"function": (1, "FunctionDef[]")},
        "VersionDef": {"producer": (1, "int32")},
        "GraphDef": {"node": (1, "NodeDef[]"), "library": (2, "FunctionDefLibrary"), "versions": (4, "VersionDef")},
        "TensorInfo": {"name": (1, "string"), "dtype": (2, "DataType"), "tensor_shape": (3, "TensorShapeProto")},
        "SignatureDef": {"inputs": (1, "TensorInfo{}"), "outputs": (2, "TensorInfo{}")},
        "MetaInfoDef": {"tags": (4, "string[]")},
        "SaverDef": {"restore_op_name": (3, "string")},
        "MetaGraphDef": {
            "meta_info_def": (1, "MetaInfoDef"),
            "graph_def": (2, "GraphDef"),
            "saver_def": (3, "SaverDef"),
            "signature_def": (5, "SignatureDef{}"),
        },
        "SavedModel": {"meta_graphs": (2, "MetaGraphDef[]")},
        "BundleHeaderProto": {"num_shards": (1, "int32"), "endianness": (2, "int32")},
        "BundleEntryProto": {
            "dtype": (1, "DataType"),
            "shape": (2, "TensorShapeProto"),
            "shard_id": (3, "int32"),
            "offset": (4, "int64"),
            "size": (5, "int64"),
            "slices": (7, "bytes[]"),
        },
    },
    {"DataType": _TYPES},
)

GraphDef, MetaGraphDef, SavedModel = _MESSAGES["GraphDef"], _MESSAGES["MetaGraphDef"], _MESSAGES["SavedModel"]
BundleHeader, BundleEntry = _MESSAGES["BundleHeaderProto"], _MESSAGES["BundleEntryProto"]

PAYLOADS = frozenset(f"tensorflow.TensorProto.{field}" for field in ("tensor_content", "float_val", "double_val"))
