"""How a hazard is declared."""

from collections.abc import Callable
from types import UnionType
from typing import NamedTuple

from mo.plugin import Op, Operation, Value

Test = Callable[[Operation, Value], bool]


class Hazard(NamedTuple):
    """`arises` takes a node of the lowered graph whose op is a `reader`, and one of its computed operands."""

    arises: Test
    reader: type | UnionType
    # It cannot arise in a graph without such an op.
    needs: type | UnionType


def hazard(reader: type | UnionType, *, needs: type | UnionType = Op) -> Callable[[Test], Hazard]:
    return lambda arises: Hazard(arises, reader, needs)
