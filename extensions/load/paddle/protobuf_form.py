"""Reads a program in the protobuf form of Paddle 1 and 2."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mo.plugin import INT64, Constant, Error, TensorType

from ...formats.protobuf import MappedMessage
from ..shared import require_shallow
from .program import PROTOBUF_DIALECT, Block, Operand, Program, Step, stated_type
from .schema import ATTRIBUTE_FIELDS, DENSE_TENSOR, SCALAR_FIELDS, TENSOR_ARRAY, ProgramMessage, dtype_of
from .spellings import SPELLINGS, Spelling

_DTYPE_ATTRIBUTES = ("dtype", "in_dtype", "out_dtype")
# Attributes of fused kernels, which most ops carry unset. One that is set reaches the translator, and is refused.
_FUSIONS = ("fuse_", "fused_")
_IDLE_FUSIONS = ("fuse_brelu_threshold",)


def read_protobuf(path: Path) -> Program:
    message = MappedMessage(path, ProgramMessage, (), "a Paddle program").message
    if not message.blocks:
        raise Error(f"{path} is not a Paddle program: it has no blocks.")
    return _Reader(message).program()


class _Reader:
    def __init__(self, message: Any) -> None:
        self.message = message
        self.declared = {x.name: x for block in reversed(message.blocks) for x in block.variables}
        self.blocks_read: set[int] = set()

    def program(self) -> Program:
        ops = self.message.blocks[0].ops
        feeds = sorted((_attributes(op)["col"], op.outputs[0].variables[0]) for op in ops if op.type == "feed")
        fetches = sorted((_attributes(op)["col"], op.inputs[0].variables[0]) for op in ops if op.type == "fetch")
        stored = (name for name, x in self.declared.items() if x.persistable and x.type.kind == DENSE_TENSOR)
        return Program(
            PROTOBUF_DIALECT,
            self.message.version.number // 1_000_000,
            self._block(0, 0),
            inputs={name: self._type(name, least=1) for _, name in feeds},
            weights={name: self._type(name) for name in stored},
            outputs={name: name for _, name in fetches},
        )

    def _type(self, name: str | None, least: int = 0) -> TensorType:
        if name not in self.declared or self.declared[name].type.kind != DENSE_TENSOR:
            return TensorType()
        tensor = self.declared[name].type.dense.tensor
        return stated_type(dtype_of(tensor.dtype), tensor.dims, least)

    def _is_weight(self, name: str) -> bool:
        return name in self.declared and self.declared[name].persistable

    def _block(self, index: int, depth: int) -> Block:
        if index in self.blocks_read or not 0 <= index < len(self.message.blocks):
            raise Error(f"The model's block {index} is missing, or is the body of two nodes.")
        require_shallow(depth)
        self.blocks_read.add(index)
        block = self.message.blocks[index]
        arrays = (x.name for x in block.variables if x.type.kind == TENSOR_ARRAY)
        steps = [Step("create_array", name, [], {}, [(name, TensorType())]) for name in arrays]
        for op in block.ops:
            if op.type in ("while", "conditional_block"):
                steps.append(self._control_flow(op, depth))
            elif op.type not in ("feed", "fetch") and not _copies_to_itself(op):
                steps.append(self._step(op))
        return Block(steps, {x.name for x in block.variables if not x.persistable})

    def _control_flow(self, op: Any, depth: int) -> Step:
        """Its body reads and writes the variables around it, so the lists of those are not needed."""
        attrs, inputs = _attributes(op), _slots(op.inputs)
        body = self._block(index := attrs.pop("sub_block"), depth + 1)
        condition = inputs["Condition" if op.type == "while" else "Cond"][:1]
        blocks = [body._replace(results=condition)] if op.type == "while" else [body, Block()]
        return Step(op.type, f"{op.type}_{index}", condition, attrs, [], blocks, lambda: op)

    def _step(self, op: Any) -> Step:
        attrs, inputs, outputs = _attributes(op), _slots(op.inputs), _slots(op.outputs)
        inputs |= {name: attrs.pop(name) for name in list(attrs) if isinstance(attrs[name], list)}
        if op.type == "write_to_array":  # it keeps the array's other tensors
            inputs |= outputs
        spelling = SPELLINGS.get(op.type) or Spelling("", " ".join(sorted(inputs)), " ".join(sorted(outputs)))
        operands = [_take(choices, inputs, attrs) for choices in spelling.operands.split()]
        # What is left of the inputs counts as attributes, so that no translator passes over it.
        attrs = {spelling.renames.get(name, name): value for name, value in (attrs | inputs).items()}
        results: list[str | None] = [name for slot in spelling.results.split() for name in outputs.pop(slot, [""])]
        # A spare output that names a weight, as a norm's running mean does, is written only in training.
        results += (name for names in outputs.values() for name in names if not self._is_weight(name))
        name = next(filter(None, results), op.type)
        return Step(op.type, name, operands, attrs, [(x, self._type(x)) for x in results], message=lambda: op)


def _slots(slots: Any) -> dict[str, list[str]]:
    return {slot.name: list(slot.variables) for slot in slots if slot.variables}


def _copies_to_itself(op: Any) -> bool:
    return bool(op.type == "assign" and _slots(op.inputs).get("X") == _slots(op.outputs).get("Out"))


def _take(choices: str, inputs: dict[str, list[str]], attrs: dict[str, Any]) -> Operand:
    """The first of some slots and attributes that is there. It overrides the others, so all are taken away."""
    found: list[Operand] = []
    for choice in choices.split("|"):
        if names := inputs.pop(name := choice.rstrip("*"), None):
            found.append(names if choice.endswith("*") or len(names) > 1 else names[0])
        elif name in attrs:
            numbers = attrs.pop(name)
            found.append(Constant.of(numbers, INT64 if numbers == () else None))
    return found[0] if found else None


def _attributes(op: Any) -> dict[str, Any]:
    """Numbers and texts come in tuples. A list holds the variables that stand for an attribute."""
    attrs = {attribute.name: _attribute(attribute) for attribute in op.attrs if not attribute.name.startswith("op_")}
    attrs |= {name: None if attrs[name] == -1 else dtype_of(attrs[name]) for name in _DTYPE_ATTRIBUTES if name in attrs}
    return _without_idle_fusions(attrs)


def _without_idle_fusions(attrs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: x for name, x in attrs.items() if name not in _IDLE_FUSIONS and (x or not name.startswith(_FUSIONS))}


def _attribute(attribute: Any) -> Any:
    if attribute.type not in ATTRIBUTE_FIELDS:
        raise Error(f"The attribute '{attribute.name}' has the unknown type {attribute.type}.")
    content = getattr(attribute, field := ATTRIBUTE_FIELDS[attribute.type])
    if field.startswith("variable"):
        return [content] if field == "variable" else list(content)
    return tuple(map(_plain, content)) if field.endswith("s") else _plain(content)


def _plain(item: Any) -> Any:
    if isinstance(item, bytes):
        return item.decode(errors="replace")
    return item if isinstance(item, int | float) else getattr(item, SCALAR_FIELDS[item.type])
