"""Collects recipes."""

from collections.abc import Callable
from typing import Any

from ..case import Tensor

Recipe = Callable[[Any, Tensor], Tensor]


class Book(dict[str, list[Recipe]]):
    """By NumPy's kind of element type, each recipe as many times as its weight."""

    def __init__(self) -> None:
        super().__init__(f=[], i=[], b=[])

    def recipe(self, weight: int = 1, kinds: str = "f") -> Callable[[Recipe], Recipe]:
        def add(recipe: Recipe) -> Recipe:
            for kind in kinds:
                self[kind] += [recipe] * weight
            return recipe

        return add
