"""A TFLite file: its tables, its buffers, and the names of what a caller sees of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from mo.plugin import Error, map_file, release_pages
from mo.toolkit import Namespace, listing

from ...formats.flatbuffer import Extent, Record
from ...formats.tflite import IDENTIFIER, OPERATORS, SCHEMA, SCHEMA_VERSION

T = TypeVar("T")

_DEFAULT_SIGNATURE = "serving_default"
_NO_SIGNATURE: Record = {"subgraph": 0, "inputs": [], "outputs": []}


class Entry(NamedTuple):
    """A subgraph to run. Inputs and outputs are tensors' indices by name. `names` has a unique one for each tensor."""

    subgraph: int
    inputs: list[tuple[str, int]]
    outputs: list[tuple[str, int]]
    names: list[str]


def item(items: Sequence[T], index: int, what: str) -> T:
    if not 0 <= index < len(items):
        raise Error(f"The model is damaged: it refers to {what} {index}, but has {len(items)}.")
    return items[index]


class Model:
    def __init__(self, path: Path) -> None:
        self.mapping = map_file(path)
        if self.mapping[4:8] != IDENTIFIER:
            raise Error(f"{path} is not a TFLite model: it lacks the mark {IDENTIFIER.decode()}.")
        try:
            self.record = SCHEMA.read(self.mapping, "Model")
        except Error as error:
            raise Error(f"Cannot read {path}: {error}.") from error
        release_pages(self.mapping)
        if self.record["version"] != SCHEMA_VERSION:
            raise Error(f"{path} has version {self.record['version']} of TFLite's schema, not {SCHEMA_VERSION}.")

    def subgraph(self, index: int) -> Record:
        subgraphs: list[Record] = self.record["subgraphs"]
        return item(subgraphs, index, "subgraph")

    def code_of(self, operator: Record) -> Record:
        codes: list[Record] = self.record["operator_codes"]
        return item(codes, operator["code_index"], "operator code")

    def op_type(self, operator: Record) -> str:
        """The name of a built-in op, or a custom op's own."""
        code = self.code_of(operator)
        number = max(code["short_code"], code["code"])
        name = OPERATORS[number] if 0 <= number < len(OPERATORS) else f"BUILTIN_{number}"
        return code["custom_code"] or name if name == "CUSTOM" else name

    def data_of(self, tensor: Record) -> Extent | None:
        if not tensor["buffer"]:
            return None
        buffer = item(self.record["buffers"], tensor["buffer"], "buffer")
        return self._extent(buffer["data"], buffer["offset"], buffer["size"])

    def custom_options_of(self, operator: Record) -> Extent | None:
        fields = "custom_options", "custom_options_offset", "custom_options_size"
        return self._extent(*(operator[field] for field in fields))

    def bytes_at(self, extent: Extent | None) -> bytes:
        return self.mapping[extent.offset : extent.offset + extent.size] if extent else b""

    def _extent(self, within: Extent | None, offset: int, size: int) -> Extent | None:
        """Data lies within the FlatBuffer, or after it. An offset of 1 is only a placeholder."""
        extent = Extent(offset, size) if offset > 1 else within
        if extent and extent.offset + extent.size > len(self.mapping):
            raise Error("The model is cut short: some of its data lies beyond the end of the file.")
        return extent if extent and extent.size else None

    def entry(self, key: str | None) -> Entry:
        """The signature with this key, or the usual one. A model without any runs its first subgraph."""
        signatures = {signature["key"] or "": signature for signature in self.record["signatures"]}
        if key is None and len(signatures) < 2:
            signature = next(iter(signatures.values()), _NO_SIGNATURE)
        elif (signature := signatures.get(wanted := key or _DEFAULT_SIGNATURE)) is None:
            advice = f"Choose one of {listing(signatures)} with --tflite_signature" if signatures else "It has none"
            raise Error(f"The model has no signature '{wanted}'. {advice}.")
        subgraph = self.subgraph(signature["subgraph"])
        own = [tensor["name"] or f"tensor_{index}" for index, tensor in enumerate(subgraph["tensors"])]
        inputs, outputs = (_ports(subgraph[side].tolist(), signature[side], own) for side in ("inputs", "outputs"))
        if len({index for _, index in inputs}) < len(inputs):
            raise Error("The model is damaged: two of its inputs are the same tensor.")
        return _with_unique_names(signature["subgraph"], inputs, outputs, own)


def _ports(indices: list[int], keyed: Sequence[Record], names: Sequence[str]) -> list[tuple[str, int]]:
    """In the subgraph's order, by the signature's keys where it has them."""
    keys: dict[int, dict[str, None]] = {index: {} for index in indices}
    for port in keyed:
        if port["tensor"] not in keys:
            raise Error(f"The model is damaged: its signature's '{port['name']}' is no input or output.")
        keys[port["tensor"]][port["name"]] = None
    return [(key or item(names, index, "tensor"), index) for index in keys for key in keys[index] or [""]]


def _with_unique_names(
    subgraph: int, inputs: list[tuple[str, int]], outputs: list[tuple[str, int]], own: list[str]
) -> Entry:
    """Inputs and outputs have the first pick, and their tensors go by their names."""
    taken = Namespace()
    inputs = [(taken.claim(name), index) for name, index in inputs]
    outputs = [port if port in inputs else (taken.claim(port[0]), port[1]) for port in outputs]
    ends = {index: name for name, index in reversed([*inputs, *outputs])}
    for index in ends:
        item(own, index, "tensor")
    return Entry(subgraph, inputs, outputs, [ends.get(index) or taken.claim(name) for index, name in enumerate(own)])
