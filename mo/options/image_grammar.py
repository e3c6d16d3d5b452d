"""The grammar of means, scales and layouts."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from mo.options.grammar import split_items, split_words

T = TypeVar("T")

_NAMED_LIST = re.compile(r"(.*?)\s*(\[[^\[\]]*\]|\([^()]*\))")
_NAMED_LAYOUT = re.compile(r"(.+?)\s*\(([^()]*)\)")


class Layout(NamedTuple):
    """A letter or word per axis. `?` is one unnamed axis and `...` any number of them."""

    axes: tuple[str, ...]

    def of_rank(self, rank: int) -> tuple[str, ...] | None:
        """One name per axis, or None if the layout cannot have this rank."""
        if "..." not in self.axes:
            return self.axes if len(self.axes) == rank else None
        gap, missing = self.axes.index("..."), rank - len(self.axes) + 1
        return None if missing < 0 else (*self.axes[:gap], *["?"] * missing, *self.axes[gap + 1 :])

    def __str__(self) -> str:
        return f"[{','.join(self.axes)}]"


class LayoutChange(NamedTuple):
    """What the model has, and what the converted model is to have."""

    source: Layout | None
    target: Layout | None = None


def number(value: Any) -> float:
    if not math.isfinite(parsed := float(value)):
        raise ValueError(f"{value} is not a finite number")
    return parsed


def channel_values(value: Any) -> tuple[tuple[str, tuple[float, ...]], ...]:
    """`[a,b,c]` or `data[a,b,c],info[d]`, as pairs of a name, which may be empty, and numbers."""
    if isinstance(value, str):
        matches = [(_NAMED_LIST.fullmatch(item), item) for item in split_items(value)]
        if len(matches) > 1 and not all(match for match, _ in matches):
            raise ValueError("put the numbers in brackets, as in [123.7,116.3,103.5]")
        pairs = [(match[1], split_words(match[2])) if match else ("", [item]) for match, item in matches]
    elif isinstance(value, dict):
        pairs = list(value.items())
    else:
        pairs = [("", row) for row in value] if _is_list(value) and any(map(_is_list, value)) else [("", value)]
    numbers = [(name, tuple(map(number, row if _is_list(row) else [row]))) for name, row in pairs]
    if not all(row for _, row in numbers):
        raise ValueError("a list is empty")
    return _all_named_or_none(numbers)


def layouts(value: Any) -> tuple[tuple[str, Layout], ...]:
    return _per_tensor(value, _layout)


def layout_changes(value: Any) -> tuple[tuple[str, LayoutChange], ...]:
    def change(item: Any) -> LayoutChange:
        sides = item.split("->", 1) if isinstance(item, str) else item
        return LayoutChange(*(None if side is None else _layout(side) for side in sides))

    return _per_tensor(value, change)


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _per_tensor(value: Any, parse: Callable[[Any], T]) -> tuple[tuple[str, T], ...]:
    if isinstance(value, dict):
        return tuple((name, parse(item)) for name, item in value.items())
    if not isinstance(value, str):
        return tuple(("", parse(item)) for item in (value if isinstance(value, list) else [value]))
    matches = [(_NAMED_LAYOUT.fullmatch(item), item) for item in split_items(value)]
    return _all_named_or_none([(m[1], parse(m[2])) if m else ("", parse(item.strip("()"))) for m, item in matches])


def _all_named_or_none(pairs: Sequence[tuple[str, T]]) -> tuple[tuple[str, T], ...]:
    names = [name for name, _ in pairs if name]
    if names and len(set(names)) < len(pairs):
        raise ValueError("name every input once, or none")
    return tuple(pairs)


def _layout(value: Any) -> Layout:
    text = str(value).strip().upper()
    axes = split_words(text) if text.startswith("[") else re.findall(r"\.\.\.|.", text)
    named = [axis for axis in axes if axis != "?"]
    if not axes or len(set(named)) < len(named) or not all(axis == "..." or axis.isalnum() for axis in named):
        raise ValueError(f"'{value}' is no layout. Write it like nchw, [n,c,h,w], n?c or n...c")
    return Layout(tuple(axes))
