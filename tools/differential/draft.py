"""A graph that grows op by op. The framework itself runs each op at once, and so vetoes any that is invalid."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, TypeVar

import numpy as np

from .case import Node, Tensor

T = TypeVar("T")
Kernel = Callable[[Sequence[np.ndarray | None]], list[np.ndarray]]

_MOST_ELEMENTS = 3000
_LARGEST_VALUE = 1e4
# An op may magnify the assumed rounding of one step this much. Beyond it, a fault could hide in the tolerance.
_MOST_GROWTH = 30


class Unfit(Exception):
    """What was proposed is invalid, or has no one right result."""


def need(condition: object) -> None:
    if not condition:
        raise Unfit


class Draft(ABC):
    """`rounding` is the relative error that each inexact op is taken to add. With `spares_batch`, recipes leave
    axis 0 alone. The abstract methods spell what the shared recipes need in one framework."""

    index_type: type
    channel_axis: int
    # What follows a node's name in that of its only result.
    lone_port: str

    def __init__(self, random: Random, rounding: float, spares_batch: bool) -> None:
        self.random, self.rounding, self.spares_batch = random, rounding, spares_batch
        self.numbers = np.random.default_rng(random.getrandbits(64))
        self.pool: list[Tensor] = []
        self._count = 0

    @abstractmethod
    def node(self, name: str, op: str, operands: Sequence[Any], keywords: dict[str, Any]) -> Node:
        """A keyword may name an attribute or an operand."""

    @abstractmethod
    def kernel(self, node: Node) -> Kernel: ...

    @abstractmethod
    def cast(self, x: Tensor, dtype: Any) -> Tensor: ...

    @abstractmethod
    def concat(self, parts: Sequence[Any], axis: int) -> Tensor: ...

    @abstractmethod
    def gather(self, x: Any, indices: Any, axis: int) -> Tensor: ...

    @abstractmethod
    def matmul(self, a: Any, b: Any) -> Tensor: ...

    @abstractmethod
    def reduce(self, kind: str, x: Tensor, axes: list[int], keep: bool) -> Tensor: ...

    @abstractmethod
    def transpose(self, x: Tensor, order: list[int]) -> Tensor: ...

    @abstractmethod
    def unsqueeze(self, x: Tensor, axis: int) -> Tensor: ...

    def op(self, op: str, *operands: Any, exact: bool = False, **keywords: Any) -> Tensor:
        """Adds a node, and returns one of its results. An `exact` op does not round."""
        self._count += 1
        node = self.node(f"t{self._count}", op, operands, keywords)
        kernel = self.kernel(node)
        runs = [self._run(node, kernel, run, exact) for run in range(len(node.tensors[0].values))]
        for port, pairs in enumerate(zip(*runs)):
            values, errors = map(list, zip(*pairs))
            need(len({value.ndim for value in values}) == 1)
            name = node.name + (self.lone_port if len(runs[0]) == 1 else f":{port}")
            node.results.append(Tensor(name, values, errors, node))
        return self.pick(*node.results)

    def _run(self, node: Node, kernel: Kernel, run: int, exact: bool) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each result with its error. The op is also run with its operands' errors added, and subtracted."""

        def moved(sign: int) -> list[np.ndarray]:
            return kernel([_moved(x, run, sign) if isinstance(x, Tensor) else x for x in node.operands])

        results = moved(0)
        need(all(0 < y.size <= _MOST_ELEMENTS and y.ndim <= 6 and _peak(y) <= _LARGEST_VALUE for y in results))
        is_rounded = any(x.errors[run].any() for x in node.tensors)
        if is_rounded and node.op == "Equal":
            need(not _is_near_tie(node, run))
        pairs = []
        for y, above, below in zip(results, *((moved(1), moved(-1)) if is_rounded else (results, results))):
            if y.dtype.kind != "f":
                need(np.array_equal(y, above) and np.array_equal(y, below))
                pairs.append((y, np.zeros_like(y)))
                continue
            error = np.where(abs(above - y) >= abs(below - y), above - y, y - below)
            if not exact:
                error = error + self.noise(y, max(1, *(_peak(x.values[run]) for x in node.tensors)))
            need(_peak(error) <= _MOST_GROWTH * self.rounding * _peak(y))
            pairs.append((y, error))
        return pairs

    def noise(self, x: np.ndarray, scale: float) -> np.ndarray:
        """Errors for numbers that were computed from some as large as `scale`."""
        draws = self.numbers.uniform(-0.5, 0.5, x.shape)
        return np.asarray((draws + np.copysign(0.5, draws)) * self.rounding * (abs(x) + scale / 10), x.dtype)

    def pick(self, *options: T) -> T:
        return self.random.choice(options)

    def chance(self, probability: float = 0.5) -> bool:
        return self.random.random() < probability

    def ints(self, low: int, high: int, count: int) -> list[int]:
        return [self.random.randint(low, high) for _ in range(count)]

    def free_axes(self, x: Tensor) -> list[int]:
        need(x.rank > self.spares_batch)
        return list(range(self.spares_batch, x.rank))

    def axis(self, x: Tensor) -> int:
        """Counted from either end."""
        return self.pick(*self.free_axes(x)) - self.pick(0, 0, x.rank)

    def axes(self, x: Tensor) -> list[int]:
        free = self.free_axes(x)
        chosen = sorted(self.random.sample(free, min(self.pick(1, 1, 2, 3), len(free))))
        return [axis - self.pick(0, 0, 0, x.rank) for axis in chosen]

    def fixed(self, x: Tensor, axis: int) -> int:
        need(-x.rank <= axis < x.rank and x.shape[axis])
        return x.least(axis)

    def weights(self, *shape: int, positive: bool = False) -> np.ndarray:
        """FP16 holds them exactly, so that only what the converter derives from them is rounded."""
        numbers = self.numbers.uniform(0.5, 2, shape) if positive else self.numbers.normal(0, 0.7, shape)
        return np.asarray(numbers, np.float16).astype(np.float32)

    def constant_for(self, x: Tensor, positive: bool = False) -> np.ndarray:
        """One that broadcasts with `x`, and now and then enlarges it."""
        varying = self.pick([], [x.rank - 1], [1], [self.pick(0, *range(x.rank))], range(x.rank))
        shape = [size or 1 if axis in varying else 1 for axis, size in enumerate(x.shape)]
        if self.chance(0.1):
            shape = [self.pick(1, 2, 3) if own == 1 else size for size, own in zip(shape, x.shape)]
        if self.spares_batch:
            shape[:1] = [1]
        elif self.chance(0.05):
            shape.insert(0, 1)
        while shape[:1] == [1] and self.chance(0.7):
            del shape[0]
        if x.dtype.kind == "f":
            plain = self.chance(0.15)
            return (
                np.full(shape, self.pick(1, 2, 0.5, 1 if positive else 0), x.dtype)
                if plain
                else self.weights(*shape, positive=positive)
            )
        return np.asarray(self.numbers.integers(1 if positive else -3, 5, shape)).astype(x.dtype)

    def partner(self, x: Tensor) -> Tensor:
        """A tensor that broadcasts with `x`: at worst, `x` itself."""

        def fits(y: Tensor) -> bool:
            pairs = (pair for a, b in zip(x.values, y.values) for pair in zip(a.shape[::-1], b.shape[::-1]))
            aligned = y.rank == x.rank or not self.spares_batch
            return y is not x and y.dtype == x.dtype and aligned and all(m == n or 1 in (m, n) for m, n in pairs)

        return self.pick(*list(filter(fits, self.pool)) or [x])

    def size(self, x: Tensor, axis: int) -> Tensor:
        return self.gather(self.op("Shape", x), [axis], 0)

    def reshape(self, x: Tensor, sizes: Sequence[int | range]) -> Tensor:
        """A range stands for the product of those axes of `x`, as a number, as -1, or read from its shape."""
        parts: list[Any] = []
        for size in sizes:
            dims = [x.shape[axis] for axis in size] if isinstance(size, range) else [size]
            if isinstance(size, range) and [-1] not in parts and self.chance(0.7 if None in dims else 0.3):
                parts.append([-1])
            elif None not in dims and (isinstance(size, int) or not size or self.chance(0.9)):
                parts.append([int(np.prod(dims))])
            else:
                parts.append(self.size(x, size[0]))
                for axis in size[1:]:
                    parts[-1] = self.op("Mul", parts[-1], self.size(x, axis))
        if all(isinstance(part, list) for part in parts):
            return self.op("Reshape", x, [size for [size] in parts], exact=True)
        return self.op("Reshape", x, self.concat(parts, 0) if len(parts) > 1 else parts[0], exact=True)

    def operand(self, x: Any) -> Tensor | np.ndarray | None:
        """Python's numbers become float32, or the framework's type for indices."""
        if x is None or isinstance(x, Tensor | np.ndarray):
            return x
        array = np.asarray(x)
        if isinstance(x, np.generic):
            return array
        return array.astype(np.float32 if array.dtype.kind == "f" and array.size else self.index_type)


def _moved(x: Tensor, run: int, sign: int) -> np.ndarray:
    return np.asarray(x.values[run] + sign * x.errors[run]) if sign and x.dtype.kind == "f" else x.values[run]


def _peak(x: np.ndarray) -> float:
    return float(abs(x).max())


def _is_near_tie(node: Node, run: int) -> bool:
    """Errors that are added in full step over a tie, which smaller ones may hit."""
    (a, b), (above_a, above_b) = (
        [_moved(x, run, sign) if isinstance(x, Tensor) else x for x in node.operands] for sign in (0, 1)
    )
    return bool(np.any((a != b) & (abs(a - b) <= abs(above_a - a) + abs(above_b - b))))
