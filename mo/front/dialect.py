"""Translators: functions that spell a source op in the op set. The signature is the schema."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from mo.graph.builder import Builder
from mo.graph.inference import as_tuple
from mo.graph.op import check_operand_count
from mo.graph.operation import Operation, Value
from mo.graph.structure import SourceOp
from mo.utils.error import Error, Unsupported

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

# The op type of a dialect's fallback, which gets every op that no other translator takes.
ANY_OP = "*"
# The op type of the translator that gets a node once the others have found it unsupported.
LAST_RESORT = "**"


class NoTranslator(Unsupported):
    """Nothing knows this op. A fallback raises it to decline."""


class NonTensor:
    """What a translator returns for a source value that is no tensor, such as a list. It ends with translation."""

    def tensor(self, g: Builder) -> Value:
        """Stands in where a tensor is needed."""
        raise Unsupported(f"it cannot take a {type(self).__name__} for a tensor")


Virtual = NonTensor  # its first released name


class Dialect(NamedTuple):
    """A family of source ops: a framework, or an ONNX domain.

    `ignores` names attributes that never change a result. With `warns`, an unknown attribute draws a warning instead of
    a refusal, as suits a format whose forks add fields freely.
    """

    name: str
    ignores: Collection[str] = ()
    warns: bool = False

    def translates(
        self,
        *op_types: str,
        since: int = 0,
        before: int = sys.maxsize,
        ignores: Collection[str] = (),
        virtual: bool = False,
    ) -> Callable[[FunctionT], FunctionT]:
        """Labels `function(g, *inputs, **attributes)` as the translator of these ops, for versions in that range.

        Positional parameters take the inputs, None for an omitted one, and keyword-only parameters the attributes. One
        named `node` takes the source operation. An attribute that is neither a parameter nor matched by a pattern in
        `ignores` makes the node unsupported. With `virtual`, inputs may be `NonTensor`. The function returns a value,
        or one per output, or raises `Unsupported`.
        """

        def label(function: Any) -> Any:
            ignored = (*self.ignores, *ignores)
            new = [Translator(self, kind, range(since, before), function, ignored, virtual) for kind in op_types]
            function.translators = [*getattr(function, "translators", ()), *new]
            return function

        return label


class Translator:
    def __init__(
        self,
        dialect: Dialect,
        op_type: str,
        versions: range,
        function: Callable[..., Any],
        ignores: Sequence[str],
        virtual: bool,
    ) -> None:
        self.dialect, self.op_type, self.versions = dialect, op_type, versions
        self.function, self.ignores, self.virtual = function, ignores, virtual

    @cached_property
    def _schema(self) -> inspect.FullArgSpec:
        return inspect.getfullargspec(self.function)

    def __call__(self, g: Builder, node: Operation[SourceOp], inputs: Sequence[Any]) -> tuple[Any, ...]:
        if not self.virtual:
            inputs = [value.tensor(g) if isinstance(value, NonTensor) else value for value in inputs]
        schema = self._schema
        count = sys.maxsize if schema.varargs else len(schema.args) - 1
        operands, given = node.op.bind(inputs, count, schema.kwonlyargs)
        return as_tuple(self.function(g, *self._operands(operands), **self._attributes(g, node, given)))

    def _operands(self, operands: list[Any]) -> list[Any]:
        while operands and operands[-1] is None:
            operands.pop()
        check_operand_count(operands, self._schema)
        return operands

    def _attributes(self, g: Builder, node: Operation[SourceOp], given: dict[str, Any]) -> dict[str, Any]:
        schema = self._schema
        attributes: dict[str, Any] = {"node": node} if "node" in schema.kwonlyargs else {}
        for name, value in given.items():
            if name in schema.kwonlyargs:
                attributes[name] = value
            elif not any(fnmatchcase(name, pattern) for pattern in self.ignores):
                if schema.varkw:
                    attributes[name] = value
                elif self.dialect.warns:
                    warning = f"The attribute '{name}' of {node.kind} is not known and is ignored. Check the results."
                    g.graph.context.journal.warn(warning)
                else:
                    raise Unsupported(f"its attribute '{name}' is not supported")
        for name in schema.kwonlyargs:
            if name not in attributes and name not in (schema.kwonlydefaults or ()):
                raise Error(f"its attribute '{name}' is missing")
        return attributes
