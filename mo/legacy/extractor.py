"""The old way to read a framework's node."""

from typing import ClassVar

from mo.legacy.node import Node
from mo.passes.steps import Step


class FrontExtractorOp(Step):
    """Turns each node of the framework's type `op` into an old-style `Op`, before any analyzer or pass sees it."""

    op: ClassVar[str | None] = None

    @classmethod
    def extract(cls, node: Node) -> bool:
        """Reads `node.pb`, or for MXNet `node.symbol_dict`, and calls an op class's `update_node_stat`."""
        raise NotImplementedError("a FrontExtractorOp needs extract()")
