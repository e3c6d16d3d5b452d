"""Chooses sizes for a model's dynamic dims that fit together."""

import ast
import math
import operator
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from mo.front.ranks import demanded_sizes, try_translating
from mo.graph.dims import Dim
from mo.graph.graph import Graph
from mo.graph.operation import Value

Shapes = list[tuple[int, ...]]
# Tried in turn. Networks that halve an image several times need multiples of 32.
_SIZES = (32, 64, 16, 8, 128, 224, 256, 512, 4, 2, 1)
MOST_ELEMENTS = 1 << 27
_MOST_DIMS_VARIED = 6
_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.FloorDiv: operator.floordiv}
_BATCH = "the batch"


def candidate_shapes(graph: Graph, sizes: Sequence[int] = _SIZES, batch: int = 2) -> Iterator[Iterator[Shapes]]:
    """For each of several sizes, the inputs' shapes that inference accepts, the likeliest first.

    The first size has a batch of 1.
    """
    demanded = demanded_sizes(graph)
    declared = [[demanded.get(dim, dim) for dim in x.shape] for x in graph.inputs]
    groups = _groups(graph.inputs, declared)
    names = list(dict.fromkeys(name for row in groups for name in row if name not in (None, _BATCH)))
    seen: list[Shapes] = []

    def variants(size: int, batch: int) -> Iterator[Shapes]:
        usual: dict[Hashable, int] = {**dict.fromkeys(names, size), _BATCH: batch}
        # One dim may be the sum of two others, as a decoder's mask is, or a single step, or a batch elsewhere.
        odd = [{name: other} for other in (2 * size, 1, batch) for name in islice(names, _MOST_DIMS_VARIED)]
        batches: list[dict[Hashable, int]] = [{}, {_BATCH: 1}, {_BATCH: size}]
        for change in batches + odd:
            chosen = usual | change
            shapes = [tuple(_size(dim, name, chosen) for dim, name in zip(*pair)) for pair in zip(declared, groups)]
            if shapes not in seen:
                seen.append(shapes)
                if _accepts(graph, shapes):
                    yield shapes

    return (variants(size, batch if index else 1) for index, size in enumerate(sizes))


def _groups(inputs: list[Value], declared: list[list[Dim]]) -> list[list[Hashable]]:
    """A name for each dynamic dim. Those of one name get one size."""
    has_batch = any(dims and not isinstance(dims[0], int) for dims in declared)
    leading = {dims[0].label for dims in declared if dims and not isinstance(dims[0], int)} - {None}

    def name(x: Value, dims: list[Dim], axis: int) -> Hashable:
        if isinstance(dim := dims[axis], int):
            return None
        if dim.label:
            return _BATCH if dim.label in leading else dim.label
        # A recurrent state has its layers before the batch.
        is_state = axis == 1 and has_batch and isinstance(dims[0], int) and dims[0] > 1
        return _BATCH if axis == 0 or is_state else (x.name, axis)

    return [[name(x, dims, axis) for axis in range(len(dims))] for x, dims in zip(inputs, declared)]


def _size(dim: Dim, name: Hashable, sizes: Mapping[Hashable, int]) -> int:
    if isinstance(dim, int):
        return dim
    wish = sizes[name]
    if isinstance(name, str):
        with suppress(SyntaxError, ValueError, LookupError, ArithmeticError, RecursionError):
            wish = _worked_out(ast.parse(name, mode="eval").body, sizes)
    return int(min(max(wish, dim.low), dim.high))


def _worked_out(node: Any, sizes: Mapping[Hashable, int]) -> int:
    """A label such as `past_length + 1`."""
    if isinstance(node, ast.BinOp):
        return int(_OPERATORS[type(node.op)](_worked_out(node.left, sizes), _worked_out(node.right, sizes)))
    return (
        node.value
        if isinstance(node, ast.Constant) and isinstance(node.value, int)
        else sizes[getattr(node, "id", None)]
    )


def _accepts(graph: Graph, shapes: Shapes) -> bool:
    if all(x.type.is_static for x in graph.inputs):
        return True
    if sum(map(math.prod, shapes)) > MOST_ELEMENTS:
        return False
    trial = graph.copy()
    for x, shape in zip(trial.inputs, shapes):
        trial.set_input_type(x, x.type.with_shape(shape))
    return try_translating(trial) is not None
