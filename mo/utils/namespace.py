"""Hands out names that no one else has."""

from collections import Counter
from collections.abc import Iterable


class Namespace:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {"", *taken}
        self._suffixes: Counter[str] = Counter()

    def claim(self, wanted: str) -> str:
        """This name if it is free, or else one made from it."""
        name = wanted
        while name in self._taken:
            self._suffixes[wanted] += 1
            name = f"{wanted}_{self._suffixes[wanted]}"
        self._taken.add(name)
        return name
