"""A node of an exported program: a call whose arguments are named, and may each be a tensor, a number or a list."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from mo.plugin import Graph, Operation, SourceOp, TensorType, Value

from .tensors import Layout


class Port(NamedTuple):
    """Stands for one of the node's inputs among its arguments."""

    number: int


class Call(SourceOp):
    """`arguments` has the names in order. Those that hold inputs are `wired`, and the others are in `attrs`."""

    arguments: tuple[str, ...] = ()
    wired: dict[str, Any] = {}
    overload: str = ""
    # As traced, for each input and output that is a tensor.
    input_layouts: tuple[Layout | None, ...] = ()
    output_layouts: tuple[Layout | None, ...] = ()

    @property
    def is_aten(self) -> bool:
        return self.op_type.startswith("aten.")

    @property
    def advice(self) -> str:
        return "program.run_decompositions() before saving may remove it" if self.is_aten else ""

    def named(self, inputs: Sequence[Any]) -> dict[str, Any]:
        """All arguments, with these for the node's inputs."""

        def filled(argument: Any) -> Any:
            if isinstance(argument, Port):
                return inputs[argument.number]
            return list(map(filled, argument)) if isinstance(argument, list) else argument

        known = self.attrs | {name: filled(argument) for name, argument in self.wired.items()}
        return {name: known[name] for name in self.arguments if name in known} | known

    def bind(self, inputs: Sequence[Any], count: int, keywords: Collection[str]) -> tuple[list[Any], dict[str, Any]]:
        """The first arguments go by position, as far as the translator does not ask for them by name."""
        operands, named = [], self.named(inputs)
        for name in list(named)[:count]:
            if name in keywords:
                break
            operands.append(named.pop(name))
        return operands, named


def add_call(
    graph: Graph,
    name: str,
    kind: str,
    arguments: Mapping[str, Any],
    outputs: Sequence[Layout | None] = (None,),
    layouts: Mapping[Value, Layout] | None = None,
    **details: Any,
) -> Operation[Call]:
    """Each `Value` among the arguments becomes an input. `layouts` has what is known of those."""
    inputs: list[Value] = []

    def with_ports(argument: Any) -> Any:
        if isinstance(argument, Value):
            inputs.append(argument)
            return Port(len(inputs) - 1)
        return list(map(with_ports, argument)) if isinstance(argument, list) else argument

    attrs, wired = {}, {}
    for key, argument in arguments.items():
        if isinstance(argument, Value) or (isinstance(argument, list) and Value in map(type, argument)):
            wired[key] = with_ports(argument)
        else:
            attrs[key] = tuple(argument) if isinstance(argument, list) else argument
    op = Call(
        dialect="torch",
        op_type=kind,
        attrs=attrs,
        declared=tuple(layout.type if layout else TensorType() for layout in outputs),
        body_keys=tuple(key for key, argument in attrs.items() if isinstance(argument, Graph)),
        arguments=tuple(arguments),
        wired=wired,
        input_layouts=tuple(layouts.get(x) if layouts else None for x in inputs),
        output_layouts=tuple(outputs),
        **details,
    )
    return graph.add(name, op, inputs, [TensorType()] * len(outputs))
