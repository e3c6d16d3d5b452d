"""A source graph, with the values that its framework gave for every tensor."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np


@dataclass(eq=False)
class Tensor:
    """`values` has an array for each run. `errors` has one of how far rounding may have moved each element."""

    name: str
    values: list[np.ndarray]
    errors: list[np.ndarray]
    producer: Node | None = None

    @property
    def dtype(self) -> np.dtype:
        return self.values[0].dtype

    @property
    def rank(self) -> int:
        return self.values[0].ndim

    @property
    def shape(self) -> list[int | None]:
        """None where the runs differ."""
        return [sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*(x.shape for x in self.values))]

    @property
    def is_rounded(self) -> bool:
        return any(error.any() for error in self.errors)

    def least(self, axis: int) -> int:
        return min(x.shape[axis] for x in self.values)


@dataclass(eq=False)
class Node:
    """An operand is a tensor, a constant, or None where it is omitted."""

    name: str
    op: str
    operands: list[Tensor | np.ndarray | None]
    attributes: dict[str, Any]
    results: list[Tensor] = field(default_factory=list)

    @property
    def tensors(self) -> list[Tensor]:
        return [x for x in self.operands if isinstance(x, Tensor)]

    def __str__(self) -> str:
        operands = [*map(_brief, self.operands), *(f"{name}={value!r}" for name, value in self.attributes.items())]
        return f"{', '.join(map(_typed, self.results))} = {self.op}({', '.join(operands)})"


class Source(Protocol):
    def write(self, case: Case, folder: Path) -> dict[str, Any]:
        """Saves the graph, and returns the flags that load it."""


@dataclass(frozen=True)
class Case:
    """The graph is all that lies between `starts` and `outputs`. `choices` are explained in flags.py."""

    source: Source
    starts: Sequence[Tensor]
    outputs: Sequence[Tensor]
    choices: dict[str, Any]

    @property
    def nodes(self) -> list[Node]:
        return between(self.starts, self.outputs)

    @property
    def inputs(self) -> list[Tensor]:
        return needed(self.starts, self.outputs)

    def __str__(self) -> str:
        header = f"{self.source}: {', '.join(map(_typed, self.inputs))} -> {', '.join(y.name for y in self.outputs)}"
        return "\n".join([header, *map(str, self.nodes)])


def between(starts: Collection[Tensor], ends: Iterable[Tensor]) -> list[Node]:
    """The nodes that compute `ends`, in running order."""
    nodes: list[Node] = []

    def visit(x: Tensor) -> None:
        if x not in starts and x.producer and x.producer not in nodes:
            for operand in x.producer.tensors:
                visit(operand)
            nodes.append(x.producer)

    for end in ends:
        visit(end)
    return nodes


def needed(starts: Sequence[Tensor], ends: Iterable[Tensor]) -> list[Tensor]:
    read = {x for node in between(starts, ends) for x in node.tensors}
    return [x for x in starts if x in read]


def _typed(x: Tensor) -> str:
    sizes = ("|".join(map(str, dict.fromkeys(each))) for each in zip(*(value.shape for value in x.values)))
    return f"{x.name}{'' if x.dtype == np.float32 else f' {x.dtype}'}[{','.join(sizes)}]"


def _brief(x: Tensor | np.ndarray | None) -> str:
    if isinstance(x, np.ndarray):
        return str(x.tolist()) if x.size <= (10 if x.dtype.kind == "i" else 2) else f"const{list(x.shape)}"
    return x.name if x else "None"
