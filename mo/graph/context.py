"""What the graph's own machinery needs of the conversion that it belongs to. `mo.context.Context` is the whole."""

from collections.abc import Mapping
from typing import Protocol

from mo.graph.journal import Journal
from mo.graph.op import Op
from mo.options.options import Options


class OpsByName(Protocol):
    @property
    def ops(self) -> Mapping[str, type[Op]]: ...

    def op(self, name: str) -> type[Op]: ...


class GraphContext(Protocol):
    options: Options
    journal: Journal
    target: str

    @property
    def registry(self) -> OpsByName: ...
