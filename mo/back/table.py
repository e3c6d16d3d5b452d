"""A target's table: for each op that the format has, a function that describes it in the format's terms."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from mo.context import Context
from mo.graph.op import Op
from mo.graph.operation import Operation

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


class Entry(NamedTuple):
    target: str
    kind: str
    function: Callable[..., Any]
    wants_context: bool = False

    def __call__(self, node: Operation, context: Context | None = None) -> Any:
        if self.wants_context:
            return self.function(node, *node.inputs, context=context)
        return self.function(node, *node.inputs)


class Table(NamedTuple):
    target: str

    def writes(self, *ops: type[Op] | str) -> Callable[[FunctionT], FunctionT]:
        """Labels `function(node, *inputs)` as the entry of these ops. A keyword-only `context` gets the conversion's.

        It must not change the graph. For a use of the op that the target lacks, or would compute wrongly, it raises
        `Unsupported`: the op is then expanded into simpler ones if it can be, and refused if not.
        """

        def label(function: Any) -> Any:
            wants_context = "context" in inspect.getfullargspec(function).kwonlyargs
            kinds = (op if isinstance(op, str) else op.__name__ for op in ops)
            new = [Entry(self.target, kind, function, wants_context) for kind in kinds]
            function.entries = [*getattr(function, "entries", ()), *new]
            return function

        return label
