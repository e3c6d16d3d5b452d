"""Runs the source, or a part of it, on LiteRT."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mo.plugin import Array, Context, Rejection, Runner, Unsupported, isolated
from mo.toolkit import listing

from ...formats.flatbuffer import Record
from ...formats.litert import litert_runner
from ...formats.tflite import IDENTIFIER, OPERATORS, SCHEMA
from .model import Entry, Model
from .operators import DYNAMIC_RANGE_OPS

_CUSTOM_OPS_OF_LITERT = ("TFLite_Detection_PostProcess", "Convolution2DTransposeBias")
# Each subgraph moves up by one, as the part that is run comes first.
_SUBGRAPH_OPTIONS = ("cond_subgraph", "body_subgraph", "then_subgraph", "else_subgraph", "init_subgraph", "subgraph")


def source_runner(context: Context, entry: Entry, inputs: Sequence[str], outputs: Sequence[str]) -> Runner:
    indices = {name: index for index, name in enumerate(entry.names)} | dict(entry.outputs)
    if strangers := {*inputs, *outputs} - indices.keys():
        raise Unsupported(f"LiteRT cannot be cut at {listing(sorted(strangers))}")
    fed, read = {name: indices[name] for name in inputs}, [indices[name] for name in outputs]
    try:
        return isolated(context.options, _part_runner, context.source.files[0], entry.subgraph, fed, read)
    except Rejection as error:
        raise Unsupported(f"LiteRT cannot load it: {str(error).strip()}") from error


def _part_runner(path: Path, subgraph: int, fed: Mapping[str, int], read: Sequence[int]) -> Runner:
    model = Model(path)
    whole = model.subgraph(subgraph)
    part = _cut(whole, list(fed.values()), list(dict.fromkeys(read)))
    custom = {model.code_of(operator)["custom_code"] for operator in part["operators"]}
    if lacking := custom - {None, "", *_CUSTOM_OPS_OF_LITERT}:
        raise Unsupported(f"LiteRT lacks the custom ops {listing(sorted(lacking))}")
    is_widened = _dequantize_weights(model, part)
    is_whole = not subgraph and all(list(part[side]) == list(whole[side]) for side in ("inputs", "outputs"))
    runner = litert_runner(str(path) if is_whole and not is_widened else _with_first(model, part), list(fed))

    def run(feeds: Mapping[str, Array]) -> list[Array]:
        results = dict(zip(part["outputs"], runner.run(feeds)))
        return [results[index] for index in read]

    return Runner(f"{runner.name} with dequantised weights" if is_widened else runner.name, run)


def _cut(subgraph: Record, inputs: list[int], outputs: list[int]) -> Record:
    """The operators between these tensors, and those that only have effects."""
    tensors = [
        tensor | {"buffer": 0} if index in inputs else tensor for index, tensor in enumerate(subgraph["tensors"])
    ]
    needed, operators = set(outputs), []
    for operator in reversed(subgraph["operators"]):
        written = operator["outputs"].tolist()
        if written and needed.difference(inputs).isdisjoint(written):
            continue
        needed.update(operator["inputs"].tolist())
        for port, index in enumerate(written):
            if index in inputs:  # what is fed must not be overwritten
                written[port] = len(tensors)
                tensors.append(tensors[index])
        operators.append(operator | {"outputs": written})
    return {"tensors": tensors, "inputs": inputs, "outputs": outputs, "operators": operators[::-1]}


def _dequantize_weights(model: Model, subgraph: Record) -> bool:
    """Makes float ops of those that would quantise their inputs as they run, as the converted model does."""
    codes, tensors, operators = model.record["operator_codes"], subgraph["tensors"], []
    number = OPERATORS.index("DEQUANTIZE")
    codes.append({"short_code": number, "code": number})
    for operator in subgraph["operators"]:
        inputs = operator["inputs"].tolist()
        if model.op_type(operator) in DYNAMIC_RANGE_OPS and tensors[operator["outputs"][0]]["type"] == "float32":
            for port, index in enumerate(inputs):
                if index >= 0 and tensors[index]["type"] in ("int8", "int4"):
                    inputs[port] = len(tensors)
                    tensors.append({"shape": tensors[index]["shape"], "type": "float32"})
                    operators.append({"code_index": len(codes) - 1, "inputs": [index], "outputs": [inputs[port]]})
        operators.append(operator | {"inputs": inputs})
    is_changed, subgraph["operators"] = len(operators) > len(subgraph["operators"]), operators
    return is_changed


def _with_first(model: Model, subgraph: Record) -> bytes:
    """New tables with one more subgraph, and after them the old file, in which they find their data."""
    record = model.record | {"subgraphs": [subgraph, *model.record["subgraphs"]], "signatures": [], "metadata": []}
    length = len(SCHEMA.write(_moved(record, 0), "Model", IDENTIFIER))
    return SCHEMA.write(_moved(record, length), "Model", IDENTIFIER) + model.mapping[:]


def _moved(value: Any, distance: int, field: str = "") -> Any:
    """A record for the new file, without what our schema cannot write."""
    match value:
        case dict():
            return {name: _moved(each, distance, name) for name, each in value.items() if not name.startswith("field_")}
        case list():
            return [_moved(each, distance) for each in value]
        case (str() as member, dict() as fields):
            return (member, _moved(fields, distance)) if fields else None
        case int() if field in _SUBGRAPH_OPTIONS:
            return value + 1
        case int() if field in ("offset", "custom_options_offset") and value > 1:
            return value + distance
    return value
