"""Reads a program in Paddle 3's JSON form."""

from collections import ChainMap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mo.plugin import UNKNOWN, Error, TensorType
from mo.toolkit import Namespace, dtype_named

from ...formats.json_files import json_document
from ..shared import require_shallow
from .program import JSON_DIALECT, Block, Program, Step, stated_type
from .schema import DTYPE_NAMES

NEWEST_VERSION = 4
_DIALECTS = {"0": "builtin.", "1": "", "2": "cf.", "3": "custom_op."}
_DTYPES = {
    "bool": "bool", "i8": "int8", "ui8": "uint8", "i16": "int16", "i32": "int32", "i64": "int64", "bf16": "bfloat16",
    "f16": "float16", "f32": "float32", "f64": "float64", "c64": "complex64", "c128": "complex128",
}  # fmt: skip
# An op whose name ends in `_` writes its result to its first operand. These write it to another, or to none.
_WRITTEN_OPERAND = {"assign_out_": 1, "where_": 1, "batch_norm_": None, "sync_batch_norm_": None, "rnn_": None}


def read_json(path: Path) -> Program:
    with json_document(path, "a Paddle program") as document:
        if (version := document["base_code"]["version"]) > NEWEST_VERSION:
            raise Error(f"{path} has version {version} of Paddle's JSON form. mo reads up to {NEWEST_VERSION}.")
        return _Reader().program(document["program"]["regions"][0]["blocks"][0])


class _Reader:
    """The file numbers its values. Each number is given a variable, or for a list of tensors several."""

    def __init__(self) -> None:
        self.variables: ChainMap[int, Any] = ChainMap({0: None})
        self.names = Namespace()
        self.inputs: dict[str, TensorType] = {}
        self.weights: dict[str, TensorType] = {}
        self.outputs: list[tuple[int, str, str]] = []

    def program(self, main: Any) -> Program:
        block = self._block(main)
        outputs = {name: variable for _, name, variable in sorted(self.outputs)}
        return Program(JSON_DIALECT, 3, block, self.inputs, self.weights, outputs)

    def _block(self, record: Any) -> Block:
        require_shallow(len(self.variables.maps))
        self.variables = self.variables.new_child()
        own: set[str] = set()
        parameters = [self._define(argument["#"], "argument", own) for argument in record["args"]]
        steps, results = [], []
        for op in record["ops"]:
            if op["#"] == "p":
                self._declare_weight(op)
            elif op["#"] == "2.yield":
                results = self._operands(op)
            elif not self._absorb(op):
                steps.append(self._step(op, own))
        self.variables = self.variables.parents
        return Block(steps, own, parameters, results)

    def _define(self, number: int, kind: str, own: set[str]) -> str:
        self.variables[number] = name = self.names.claim(f"{kind}_{abs(number)}")
        own.add(name)
        return name

    def _operands(self, op: Any) -> list[Any]:
        if missing := [operand["%"] for operand in op["I"] if operand["%"] not in self.variables]:
            raise Error(f"An op {op['#']} reads the value {missing[0]}, which nothing before it produces.")
        return [self.variables[operand["%"]] for operand in op["I"]]

    def _declare_weight(self, op: Any) -> None:
        """One that is not persistable, such as a random state, is not stored. It counts as an omitted operand."""
        name, is_stored = op["A"][3], op.get("OA", [True])[0]
        self.variables[op["O"]["%"]] = name if is_stored else None
        if is_stored:
            self.weights[name] = _type(op["O"]["TT"])

    def _absorb(self, op: Any) -> bool:
        """Deals with an op that is an end of the model, or only packs or unpacks a list."""
        attrs, operands, numbers = _attributes(op), self._operands(op), [result["%"] for result in op["O"]]
        match op["#"]:
            case "1.data" | "1.feed":
                self.inputs[attrs["name"]], found = _type(op["O"][0]["TT"], least=1), [attrs["name"]]
            case "1.fetch":
                self.outputs.append((attrs["col"], attrs["name"], operands[0]))
                found = operands
            case "0.combine":
                found = [operands]
            case "0.split":
                found = operands[0]
            case "0.slice":
                found = [operands[0][attrs["index"]]]
            case _:
                return False
        self.variables.update(zip(numbers, found, strict=True))
        return True

    def _step(self, op: Any, own: set[str]) -> Step:
        dialect, _, spelled = op["#"].partition(".")
        kind, operands = _DIALECTS.get(dialect, f"{dialect}.") + spelled.removesuffix("_"), self._operands(op)
        blocks = [self._block(region["blocks"][0]) for region in op.get("regions", ())]
        results = [each for result in op["O"] for each in self._results(result, kind, own)]
        name = next((name for name, _ in results if name), kind)
        if spelled.endswith("_") and (written := _WRITTEN_OPERAND.get(spelled, 0)) is not None:
            self.variables[op["O"][0]["%"]] = operands[written]
            results[0] = operands[written], results[0][1]
        return Step(kind, name, operands, _attributes(op), results, blocks, lambda: op)

    def _results(self, result: Any, kind: str, own: set[str]) -> Iterable[tuple[str | None, TensorType]]:
        number, type = result["%"], result["TT"]
        if type["#"] != "0.t_vec":
            return [(self._define(number, kind, own) if number else None, _type(type))]
        self.variables[number] = names = [self._define(number, kind, own) for _ in type["D"]]
        return zip(names, map(_type, type["D"]))


def _type(record: Any, least: int = 0) -> TensorType:
    if record["#"] != "0.t_dtensor":
        return TensorType()
    element, sizes = record["D"][:2]
    name = _DTYPES.get(element["#"].removeprefix("0.t_"))
    return stated_type(dtype_named(name) if name else UNKNOWN, sizes, least)


def _attributes(op: Any) -> dict[str, Any]:
    return {attribute["N"]: _attribute(attribute["AT"]) for attribute in op.get("A", ())}


def _attribute(record: Any) -> Any:
    if "VD" in record:  # infinity or NaN
        return float(record["VD"])
    content = record.get("D")
    match record["#"].partition(".")[2]:
        case "a_array":
            return tuple(map(_attribute, content))
        case "a_dtype":
            return dtype_named(content) if content in DTYPE_NAMES.values() else _no_dtype(content)
        case "a_scalar":
            return content[1]
    return tuple(content) if isinstance(content, list) else content


def _no_dtype(name: str) -> Any:
    """None where the type is left open."""
    return None if name.startswith("Undefined") else UNKNOWN
