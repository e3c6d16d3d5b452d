"""Writes Paddle models in both forms, and a small one with a loop to be damaged."""

import json
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from mo.extensions.load.paddle.schema import ATTRIBUTE_FIELDS, DENSE_TENSOR, DTYPE_NAMES, ProgramMessage, TensorMessage

_CODES = {name: code for code, name in DTYPE_NAMES.items()}
_JSON_TYPES = {"float32": "f32", "int64": "i64", "bool": "bool"}
_JSON_ATTRIBUTES = {bool: "bool", int: "i32", float: "f32", str: "str"}
_FIELDS = {bool: "bool", int: "int", float: "float", str: "string"}
_FIELD_NUMBERS = {field: number for number, field in ATTRIBUTE_FIELDS.items()}


def stored(weights: Mapping[str, np.ndarray]) -> bytes:
    """A .pdiparams file."""
    parts = []
    for _, array in sorted(weights.items()):
        header = TensorMessage(dtype=_CODES[array.dtype.name], dims=array.shape).SerializeToString()
        parts += [struct.pack("<IQII", 0, 0, 0, len(header)), header, array.tobytes()]
    return b"".join(parts)


class JsonProgram:
    """Its methods return the numbers of values. A NumPy array as an operand is a weight, and a list is sizes."""

    def __init__(self) -> None:
        self.ops: list[Any] = []
        self.weights: dict[str, np.ndarray] = {}
        self.count = 0

    def _value(self, shape: Sequence[int] = (-1,), dtype: str = "float32") -> dict[str, Any]:
        self.count += 1
        return {"%": self.count, "TT": {"#": "0.t_dtensor", "D": [{"#": f"0.t_{_JSON_TYPES[dtype]}"}, list(shape)]}}

    def input(self, name: str, shape: Sequence[int], dtype: str = "float32") -> int:
        self.ops.append({"#": "1.data", "A": _json_attributes(name=name), "I": [], "O": [self._value(shape, dtype)]})
        return self.count

    def _operand(self, x: Any) -> int:
        if isinstance(x, list):
            return self.op("full_int_array", value=x, dtype=np.dtype(np.int64))
        if isinstance(x, np.ndarray):
            self.weights[name := f"w_{self.count}"] = x
            self.ops.append({"#": "p", "A": [0, 1, 1, name], "O": self._value(x.shape, x.dtype.name)})
            return self.count
        return int(x)

    def op(self, kind: str, /, *operands: Any, results: int = 1, **attributes: Any) -> int:
        """Returns the first result."""
        inputs = [{"%": self._operand(x)} for x in operands]
        outputs = [{"%": self._value()["%"], "TT": {"#": "NULL"}} for _ in range(results)]
        kind = kind if "." in kind else f"1.{kind}"
        self.ops.append({"#": kind, "A": _json_attributes(**attributes), "I": inputs, "O": outputs})
        return self.count - results + 1

    def loop(self, condition: int, state: Sequence[int], step: Any) -> int:
        """`step` takes the state, and returns the next condition and the next state."""
        outer, self.ops, arguments = self.ops, [], [self._value()["%"] for _ in state]
        self.op("2.yield", *step(*arguments), results=0)
        body, self.ops = {"args": [{"#": number} for number in arguments], "ops": self.ops}, outer
        first = self.op("while", condition, *state, results=len(state))
        self.ops[-1]["regions"] = [{"blocks": [body]}]
        return first

    def files(self, **outputs: int) -> dict[str, bytes]:
        for column, (name, y) in enumerate(outputs.items()):
            self.op("fetch", y, name=name, col=column)
        program = {"regions": [{"blocks": [{"args": [], "ops": self.ops}]}]}
        document = {"base_code": {"magic": "pir", "version": 3}, "program": program}
        return {"net.json": json.dumps(document).encode(), "net.pdiparams": stored(self.weights)}


def _json_attributes(**attributes: Any) -> list[Any]:
    def typed(x: Any) -> Any:
        if isinstance(x, np.dtype):
            return {"#": "1.a_dtype", "D": x.name}
        if isinstance(x, list):
            return {"#": "0.a_array", "D": list(map(typed, x))}
        return {"#": f"0.a_{_JSON_ATTRIBUTES[type(x)]}", "D": x}

    return [{"N": name, "AT": typed(x)} for name, x in attributes.items()]


class ProtobufProgram:
    """Its methods return the names of variables. A NumPy array as an operand is a weight."""

    def __init__(self) -> None:
        self.message = ProgramMessage(version={"number": 2_006_002}, blocks=[{}])
        self.block = self.message.blocks[0]
        self.weights: dict[str, np.ndarray] = {}

    def _declare(self, name: str, shape: Sequence[int], dtype: str) -> str:
        tensor = {"kind": DENSE_TENSOR, "dense": {"tensor": {"dtype": _CODES[dtype], "dims": shape}}}
        self.block.variables.add(name=name, type=tensor, persistable=name in self.weights)
        return name

    def input(self, name: str, shape: Sequence[int], dtype: str = "float32") -> str:
        return self.op("feed", {}, {"Out": self._declare(name, shape, dtype)}, col=len(self.block.ops))

    def _operand(self, x: Any) -> str:
        if isinstance(x, str):
            return x
        self.weights[name := f"w_{len(self.weights)}"] = x
        return self._declare(name, x.shape, x.dtype.name)

    def op(self, kind: str, inputs: Mapping[str, Any], outputs: Mapping[str, str], /, **attributes: Any) -> str:
        """Returns the first result."""
        op = self.block.ops.add(type=kind)
        for slots, given in ((op.inputs, inputs), (op.outputs, outputs)):
            for slot, x in given.items():
                slots.add(name=slot, variables=[self._operand(x)])
        for name, x in attributes.items():
            field = f"{_FIELDS[type(x[0])]}s" if isinstance(x, list) else _FIELDS[type(x)]
            field = "block" if name == "sub_block" else field
            op.attrs.add(name=name, type=_FIELD_NUMBERS[field], **{field: x.encode() if isinstance(x, str) else x})
        return next(iter(outputs.values()), "")

    def loop(self, condition: str, step: Any) -> None:
        """`step` adds the body's ops, which write to the variables around them."""
        outer, self.block, index = self.block, self.message.blocks.add(), len(self.message.blocks) - 1
        step()
        self.block = outer
        self.op("while", {"Condition": condition}, {}, sub_block=index)

    def files(self, *outputs: str) -> dict[str, bytes]:
        for column, name in enumerate(outputs):
            self.op("fetch", {"X": name}, {}, col=column)
        return {"net.pdmodel": self.message.SerializeToString(), "net.pdiparams": stored(self.weights)}


def _numbers(*shape: int) -> np.ndarray:
    return np.linspace(0.5, 2, np.prod(shape), dtype=np.float32).reshape(shape)


def json_seed() -> dict[str, bytes]:
    net = JsonProgram()
    x, limit = net.input("x", [-1, 2, 6, 6]), net.input("limit", [1])
    x = net.op("conv2d", x, _numbers(4, 1, 3, 3), strides=[1, 1], paddings=[1, 1], groups=2)
    x = net.op("batch_norm_", x, *[_numbers(4)] * 4, results=6, is_test=True, epsilon=1e-3)
    x = net.op("pool2d", x, [2, 2], pooling_type="avg", strides=[2, 2], paddings=[0, 0])
    x = net.op("matmul", net.op("reshape", x, [0, -1]), _numbers(36, 3), transpose_y=False)

    def step(count: int, x: int) -> list[int]:
        count = net.op("increment", count, value=1.0)
        return [net.op("less_than", count, limit), count, net.op("softmax", x, axis=-1)]

    count = net.op("full", shape=[1], value=0.0)
    return net.files(y=net.loop(net.op("less_than", count, limit), [count, x], step) + 1)


def protobuf_seed() -> dict[str, bytes]:
    net = ProtobufProgram()
    x, limit = net.input("x", [-1, 2, 6, 6]), net.input("limit", [1])
    window = {"strides": [1, 1], "paddings": [1, 1], "groups": 2}
    x = net.op("conv2d", {"Input": x, "Filter": _numbers(4, 1, 3, 3)}, {"Output": "conv"}, **window)
    statistics = dict.fromkeys(("Mean", "Variance", "Scale", "Bias"), _numbers(4))
    x = net.op("batch_norm", {"X": x, **statistics}, {"Y": "norm"}, is_test=True, epsilon=1e-3)
    x = net.op("pool2d", {"X": x}, {"Out": "pool"}, pooling_type="avg", ksize=[2, 2], strides=[2, 2], paddings=[0, 0])
    x = net.op("reshape2", {"X": x}, {"Out": "flat", "XShape": "spare"}, shape=[0, -1])
    y = net.op("matmul_v2", {"X": x, "Y": _numbers(36, 3)}, {"Out": "y"}, trans_y=False)

    def compare() -> str:
        return net.op("less_than", {"X": count, "Y": limit}, {"Out": "goes_on"})

    def step() -> None:
        net.op("increment", {"X": count}, {"Out": count}, step=1.0)
        net.op("softmax", {"X": y}, {"Out": y}, axis=-1)
        compare()

    count = net.op("fill_constant", {}, {"Out": "count"}, shape=[1], value=0.0, dtype=_CODES["float32"])
    net.loop(compare(), step)
    return net.files(y)
