"""What the translators of the old tool's ops share."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from mo.front.dialect import Dialect
from mo.graph.builder import Builder
from mo.graph.operation import Value
from mo.graph.types import UNKNOWN, is_float
from mo.legacy.attributes import OLD_BUILT_IN
from mo.utils.error import Error, Unsupported

# The old tool let a node carry any attribute, so each that changes a result must be a translator's parameter.
old = Dialect(OLD_BUILT_IN, ignores=("*",))


def alike(g: Builder, operands: Sequence[Value]) -> list[Value]:
    """Plugins give constants whatever type NumPy chose, and the old tool cast them to their peers'."""
    peers = [x for x in operands if not x.is_constant] or sorted(operands, key=lambda x: not is_float(x.dtype))
    dtype = peers[0].dtype
    for x in operands:
        if x.is_constant and dtype.kind in "iub" and not np.array_equal(x.array.astype(dtype), x.array):
            raise Unsupported(f"its constant operand does not fit the other's type, {dtype}")
    return [g.cast(x, dtype) if x.is_constant and dtype != UNKNOWN else x for x in operands]


def integers(name: str, numbers: Any) -> list[int]:
    """An attribute that holds one number or several."""
    if numbers is None:
        raise Error(f"its attribute '{name}' is missing")
    return [int(number) for number in np.ravel(numbers)]


def is_set(switch: Any) -> bool:
    """Plugins also spell a switch as the IR does."""
    return switch.lower() in ("true", "1") if isinstance(switch, str) else bool(switch)


def require_among(name: str, value: Any, supported: Collection[Any]) -> None:
    if value not in supported:
        raise Unsupported(f"its {name} '{value}' is not supported")
