"""Looks a short way along a graph. A bound keeps a pass linear, however the graph is shaped."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def walk(starts: Iterable[T], step: Callable[[T], Iterable[T]], most: int | None = None) -> Iterator[T]:
    """The starts, and what `step` leads to from them: each once, the nearest first, and no more than `most`."""
    seen = dict.fromkeys(islice(starts, most))
    pending = deque(seen)
    while pending:
        yield (item := pending.popleft())
        for neighbour in step(item):
            if len(seen) == most:
                break
            if neighbour not in seen:
                seen[neighbour] = None
                pending.append(neighbour)
