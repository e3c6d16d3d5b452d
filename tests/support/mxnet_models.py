"""Writes small MXNet models, and checks their conversion against written-out arithmetic."""

import json
import struct
import tempfile
from pathlib import Path

import numpy as np

import mo
from tests.support.runtimes import assert_runs_everywhere

_CODES = {"float32": 0, "float64": 1, "float16": 2, "uint8": 3, "int32": 4, "int8": 5, "int64": 6}


def encode_array(array, version=2):
    """Version 0 has no magic number, and only version 2 on has a storage type."""
    head = struct.pack("<I", 0xF993FAC7 + version) if version else b""
    head += struct.pack("<i", 0) if version >= 2 else b""
    head += struct.pack(f"<I{array.ndim}{'q' if version else 'I'}", array.ndim, *array.shape)
    return head + struct.pack("<iii", 1, 0, _CODES[array.dtype.name]) + array.tobytes()


def encode_params(arrays, version=2):
    """An array that is given as bytes is encoded already."""
    stored = b"".join(x if isinstance(x, bytes) else encode_array(x, version) for x in arrays.values())
    names = b"".join(struct.pack("<Q", len(name.encode())) + name.encode() for name in arrays)
    return struct.pack("<QQQ", 0x112, 0, len(arrays)) + stored + struct.pack("<Q", len(arrays)) + names


class Symbol:
    """A model under construction. Its methods return entries, as `inputs` and `heads` list them."""

    def __init__(self):
        self.nodes, self.params = [], {}

    def variable(self, name, array=None, **attrs):
        if array is not None:
            self.params[f"arg:{name}"] = array
        return self.op("null", name, **attrs)

    def op(self, op, name, /, *inputs, **attrs):
        texts = {key: str(value) for key, value in attrs.items()}
        self.nodes.append({"op": op, "name": name, "attrs": texts, "inputs": list(inputs)})
        return [len(self.nodes) - 1, 0, 0]

    def write(self, folder, *heads, version=2):
        """Returns the path of the .params file."""
        variables = [index for index, node in enumerate(self.nodes) if node["op"] == "null"]
        symbol = {"nodes": self.nodes, "arg_nodes": variables, "heads": heads}
        Path(folder, "net-symbol.json").write_text(json.dumps(symbol | {"attrs": {"mxnet_version": ["int", 10901]}}))
        Path(folder, "net-0000.params").write_bytes(encode_params(self.params, version))
        return Path(folder, "net-0000.params")

    def convert(self, *heads, **flags):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            return mo.convert_model(self.write(folder, *heads), **flags)


class Stored:
    """Marks an operand of `check_op` as a weight."""

    def __init__(self, array):
        self.array = array


def one_op(op, operands, attrs, outputs=1):
    """The symbol of one op on the variables x0, x1 and so on, and its heads."""
    symbol = Symbol()
    variables = [symbol.variable(f"x{port}", getattr(x, "array", None)) for port, x in enumerate(operands)]
    node = symbol.op(op, "y", *variables, **attrs)[0]
    return symbol, [[node, port, 0] for port in range(outputs)]


def convert_op(op, operands, attrs, outputs=1, dynamic=()):
    """`dynamic` lists the axes that are dynamic in every input."""
    symbol, heads = one_op(op, operands, attrs, outputs)
    inputs = (
        f"x{port}[{','.join('?' if axis in dynamic else str(size) for axis, size in enumerate(x.shape))}]"
        for port, x in enumerate(operands)
        if not isinstance(x, Stored)
    )
    return symbol.convert(*heads, input=",".join(inputs) or None)


def check_op(op, *operands, want, dynamic=(), **attrs):
    """One op gives `want`, an array or a list, on every runtime. Float64 stands for float32. Returns the graph."""
    wanted = [np.asarray(y) for y in (want if isinstance(want, list) else [want])]
    graph = convert_op(op, operands, attrs, len(wanted), dynamic)
    inputs = [x for x in operands if not isinstance(x, Stored)]
    assert_runs_everywhere(graph, inputs, [y.astype(np.float32) if y.dtype in (float, bool) else y for y in wanted])
    return graph
