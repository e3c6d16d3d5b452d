"""Writes options as the command line takes them."""

import math
import os
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mo.options.grammar import Bounds
from mo.plugin import InputSpec, Options, TensorType, switch
from mo.toolkit import highest, lowest


def command(options: Options, changes: Mapping[str, Any], more: Iterable[str] = ()) -> str:
    """The command with the flags that were given, after these changes. An empty value drops its flag."""
    words = ["mo"]
    for name in sorted(options.given | dict(changes), key=lambda name: name != "input_model"):
        value = changes[name] if name in changes else _text(name, options)
        if value == "True" and options.flags[name].parse is switch:
            words.append(f"--{name}")
        elif value:
            words += [f"--{name}={value}"] if value.startswith("-") else [f"--{name}", value]
    return shlex.join([*words, *more])


def inputs(specs: Iterable[InputSpec]) -> str:
    return ",".join(map(_input, specs))


def bounds_of(type: TensorType) -> Bounds | None:
    return None if type.dims is None else tuple((int(max(lowest(dim), 0)), highest(dim)) for dim in type.dims)


def _text(name: str, options: Options) -> str:
    given = options.given[name]
    if isinstance(given, str | os.PathLike):
        return str(given)
    if name in ("input", "freeze_placeholder_with_value"):
        return inputs(getattr(options, name))
    if name == "input_shape":
        return ",".join(map(_shape, options.input_shape))
    if name == "input_model":  # an object, which a command cannot hold
        return "<model file>"
    return _python_value(given)


def _python_value(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{key}({_python_value(item).strip('[]')})" for key, item in value.items())
    if isinstance(value, list | tuple | np.ndarray):
        items = ",".join(filter(None, map(_python_value, value)))
        return f"[{items}]" if all(isinstance(item, int | float | np.number) for item in value) and items else items
    return "" if callable(value) else str(value)


def _input(spec: InputSpec) -> str:
    shape = "" if spec.shape is None else _shape(spec.shape)
    type = "" if spec.dtype is None else f"{{{spec.dtype.name}}}"
    numbers = np.asarray(spec.value)
    value = f"[{' '.join(map(str, numbers.flat))}]" if numbers.ndim else numbers
    return f"{spec.name}{shape}{type}" + ("" if spec.value is None else f"->{value}")


def _shape(bounds: Bounds) -> str:
    def dim(low: int, high: float) -> str:
        if high < math.inf:
            return str(low) if low == high else f"{low}..{int(high)}"
        return f"{low}.." if low > 1 else "?"

    return f"[{','.join(dim(*pair) for pair in bounds)}]"
