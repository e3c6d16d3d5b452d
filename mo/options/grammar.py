"""The grammar of shapes and of `--input`: `place[shape]{type}->value`."""

import math
import operator
import re
from typing import Any, NamedTuple, TypeAlias

import numpy as np

# Each dim as its least and greatest size.
Bounds: TypeAlias = tuple[tuple[int, float], ...]

_TYPE_NAMES = {"boolean": "bool"} | {
    f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("float", "int", "uint") for bits in (8, 16, 32, 64)
}
_DIMS = r"(?:[\d\s,?.]|-1)*"
_SHAPE = re.compile(rf"\[({_DIMS})\]$|\(({_DIMS})\)$")
_TYPE = re.compile(r"\{([^{}]*)\}$")
_LARGEST_DIM = 2**63 - 1


class InputSpec(NamedTuple):
    """One item of `--input`. What is None stays as the model has it."""

    name: str
    shape: Bounds | None = None
    dtype: np.dtype[Any] | None = None
    value: Any = None


def split_items(text: str) -> list[str]:
    """Splits at the commas that are outside brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "[({") - (character in "])}")
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    if depth:
        raise ValueError("its brackets do not match")
    return [item.strip() for item in items if item.strip()]


def split_words(text: str) -> list[str]:
    """The items of a bracketed list, which commas or spaces separate."""
    if text[:1] + text[-1:] not in ("[]", "()"):
        raise ValueError(f"expected a list in brackets, not '{text}'")
    return text[1:-1].replace(",", " ").split()


def shape(value: Any) -> Bounds:
    return tuple(map(_dim, split_words(value.strip()) if isinstance(value, str) else value))


def shapes(value: Any) -> tuple[Bounds, ...]:
    if isinstance(value, str):
        return tuple(map(shape, split_items(value)))
    return (shape(value),) if _is_shape(value) else tuple(map(shape, value))


def dtype(value: Any) -> np.dtype[Any]:
    name = _TYPE_NAMES.get(value.strip().lower(), value.strip()) if isinstance(value, str) else value
    try:
        return np.dtype(name)
    except TypeError:
        raise ValueError(f"'{value}' is no element type. Use f64, f32, f16, i64, i32, u8 or boolean") from None


def inputs(value: Any) -> tuple[InputSpec, ...]:
    """Text, a shape, a tuple such as `("x", [1, 3], np.float32)`, a dict from names to shapes, or a list of those."""
    if isinstance(value, str):
        return tuple(map(_input_from_text, split_items(value)))
    if isinstance(value, dict):
        return tuple(InputSpec(name, shape(dims)) for name, dims in value.items())
    if hasattr(value, "_fields"):
        name, dims, type, numbers = value
        return (InputSpec(name or "", None if dims is None else shape(dims), type and dtype(type), numbers),)
    if value and _is_shape(value):
        return (InputSpec("", shape(value)),)
    if isinstance(value, tuple) and len(value) > 1 and isinstance(value[0], str) and not isinstance(value[1], str):
        parts = {"shape" if _is_shape(part) else "dtype": part for part in value[1:]}
        return inputs(InputSpec(value[0], **parts))
    return tuple(spec for item in value for spec in inputs(item))


def frozen_inputs(value: Any) -> tuple[InputSpec, ...]:
    specs = [InputSpec(name, value=item) for name, item in value.items()] if isinstance(value, dict) else inputs(value)
    if any(spec.value is None for spec in specs):
        raise ValueError("expected 'name->value'")
    return tuple(specs)


def _is_shape(value: Any) -> bool:
    def is_dim(item: object) -> bool:
        return item is None or isinstance(item, int | np.integer) or (isinstance(item, str) and item == "?")

    return isinstance(value, list | tuple | np.ndarray) and all(map(is_dim, value))


def _dim(value: Any) -> tuple[int, float]:
    if isinstance(value, tuple):
        return value
    if value is None or value in ("?", "-1", -1):
        return 1, math.inf
    text = value if isinstance(value, str) else str(operator.index(value))
    if not (match := re.fullmatch(r"(\d+)|(\d*)\.\.(\d*)", text)):
        raise ValueError(f"'{value}' is no size. Use a number, ? or a range such as 1..10")
    low, high = int(match[1] or match[2] or 1), int(bound) if (bound := match[1] or match[3]) else math.inf
    if low > min(high, _LARGEST_DIM):
        raise ValueError(f"no size fits '{value}'")
    return low, high


def _input_from_text(text: str) -> InputSpec:
    place, arrow, value = (part.strip() for part in text.partition("->"))
    spec = InputSpec("", value=_value(value) if arrow else None)
    for _ in range(2):  # shape and type come in either order
        if spec.dtype is None and (match := _TYPE.search(place)):
            spec, place = spec._replace(dtype=dtype(match[1])), place[: match.start()].rstrip()
        elif spec.shape is None and (match := _SHAPE.search(place)):
            spec, place = spec._replace(shape=shape(match[0])), place[: match.start()].rstrip()
    if not place and (spec.shape is None or arrow):
        raise ValueError(f"'{text}' names no input")
    return spec._replace(name=place)


def _value(text: str) -> Any:
    if text.startswith(("[", "(")):
        return [_value(word) for word in split_words(text)]
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"'{text}' is no number, True or False") from None
