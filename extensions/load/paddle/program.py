"""A program as both forms have it: steps that read and write variables, some of them more than once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from mo.plugin import Constant, DType, SourceOp, TensorType
from mo.toolkit import unknown

JSON_DIALECT, PROTOBUF_DIALECT = "paddle", "pdmodel"

# A variable, a list of variables, numbers that the file states, or nothing.
Operand: TypeAlias = str | list[str] | Constant | None


class Step(NamedTuple):
    kind: str
    name: str
    operands: Sequence[Operand]
    attrs: dict[str, Any]
    # The variable that each output is written to, if any, and its type as the file states it.
    results: Sequence[tuple[str | None, TensorType]]
    blocks: Sequence[Block] = ()
    message: Callable[[], Any] | None = None

    @property
    def reads(self) -> list[str]:
        lists = (operand if isinstance(operand, list) else [operand] for operand in self.operands)
        return [name for names in lists for name in names if isinstance(name, str)]


class Block(NamedTuple):
    steps: Sequence[Step] = ()
    # Its own variables. Any other belongs to a block around it.
    variables: Collection[str] = ()
    parameters: Sequence[str] = ()
    results: Sequence[str] = ()

    def outer_variables(self) -> dict[str, bool]:
        """Those that it uses, and whether it writes to each."""
        uses = [(name, False) for name in self.results]
        for step in self.steps:
            uses += [(name, False) for name in step.reads] + [(name, True) for name, _ in step.results if name]
            uses += (use for block in step.blocks for use in block.outer_variables().items())
        written = {name for name, writes in uses if writes}
        return {name: name in written for name, _ in uses if name not in self.variables}


class Program(NamedTuple):
    dialect: str
    # The major version of the Paddle that wrote it.
    version: int
    main: Block
    inputs: Mapping[str, TensorType]
    weights: Mapping[str, TensorType]
    # By its name, the variable of each output.
    outputs: Mapping[str, str]


class Call(SourceOp):
    """A step as a node. For each operand, `ports` has the number of an input, a list of those, or None."""

    ports: tuple[Any, ...] = ()

    def bind(self, inputs: Sequence[Any], count: int, keywords: Collection[str]) -> tuple[list[Any], dict[str, Any]]:
        def filled(port: int | Sequence[int] | None) -> Any:
            if isinstance(port, Sequence):
                return list(map(filled, port))
            return inputs[port] if port is not None and port < len(inputs) else None

        return list(map(filled, self.ports)), self.attrs


def stated_type(dtype: DType, sizes: Iterable[int], least: int = 0) -> TensorType:
    """A negative size is dynamic, and at least `least`."""
    return TensorType(dtype, (int(size) if size >= 0 else unknown(low=least) for size in sizes))
