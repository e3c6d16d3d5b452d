"""Ops that run other subgraphs. TensorFlow's translators for them are imported late, as few models need them."""

from collections.abc import Sequence
from typing import Any

from mo.plugin import Builder, Graph, Operation, Value

from .dialect import tflite


@tflite.translates("IF", virtual=True)
def branch(g: Builder, condition: Value, *arguments: Any, then_branch: Graph, else_branch: Graph) -> Sequence[Any]:
    from ..tf import branches

    return branches.branch(
        g, condition, *arguments, then_branch=then_branch, else_branch=else_branch, from_switches=True
    )


@tflite.translates("WHILE", virtual=True)
def loop(g: Builder, *first: Any, node: Operation[Any], cond: Graph, body: Graph) -> Sequence[Any]:
    """A condition is one element of any rank, as it is for TensorFlow's Switch."""
    from ..tf import loops

    return loops.loop(g, *first, node=node, cond=cond, body=body, from_switches=True)


@tflite.translates("STABLEHLO_COMPOSITE", ignores=("name", "attributes", "version"))
def composite(g: Builder, *arguments: Value, decomposition: Graph) -> Sequence[Value]:
    """Its name only lets a runtime compute the same in a faster way."""
    from ..tf import branches

    return branches.call(decomposition, g, *arguments)
