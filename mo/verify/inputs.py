"""Inputs for verification: the user's, or seeded ones that suit what the model does with them."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mo.context import context_of
from mo.front.interface import Feeds
from mo.front.ranks import demanded_sizes, try_translating
from mo.graph.constants import Array
from mo.graph.dims import Dim
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.types import TensorType, is_float
from mo.opset import Cast, Clip, Gather, Movement, Shape
from mo.toolkit.walks import walk
from mo.utils.error import Error
from mo.utils.text import listing

# Tried in turn for the dynamic dims. Networks that halve an image several times need multiples of 32.
_SIZES = (32, 64, 16, 8, 128, 224, 256, 4, 2, 1)
MOST_ELEMENTS = 1 << 27
_MOST_VALUES_FOLLOWED = 64


def read_inputs(path: Path, graph: Graph) -> Feeds:
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = {name.removeprefix("in/"): stored[name] for name in stored}
    except Exception as error:
        raise Error(f"Cannot read {path} as an .npz file: {error}") from error
    feeds = {}
    for x in graph.inputs:
        spellings = [name for name in (x.name, x.producer.id) if name in arrays]
        spellings += (name for name in arrays if x.name in context_of(graph).source.loader.aliases(name))
        if not spellings:
            raise Error(f"{path} has no array for the input '{x.name}', only {listing(arrays)}.")
        array = arrays[spellings[0]]
        if x.type.contradicts(x.type.with_shape(array.shape)) or not np.can_cast(array.dtype, x.dtype, "same_kind"):
            raise Error(f"The input '{x.name}' is {x.type}, but {path} holds {TensorType.holding(array)}.")
        feeds[x.name] = array.astype(x.dtype)
    return feeds


def candidate_inputs(graph: Graph) -> Iterator[Feeds]:
    """Sets of inputs whose sizes the model accepts, as far as shape inference can tell. One set if all are fixed."""
    seen: list[list[tuple[int, ...]]] = []
    demanded = demanded_sizes(graph)
    declared = [[demanded.get(dim, dim) for dim in x.shape] for x in graph.inputs]
    for size in _SIZES:
        for batch in (1, size) if not seen else (2, 1, size):
            shapes = [tuple(_size(dim, size if axis else batch) for axis, dim in enumerate(dims)) for dims in declared]
            if shapes not in seen and _accepts(graph, shapes):
                seen.append(shapes)
                random = np.random.default_rng(len(seen))
                yield {x.name: _sample(graph, x, shape, random) for x, shape in zip(graph.inputs, shapes)}
                break


def _size(dim: Dim, wish: int) -> int:
    return dim if isinstance(dim, int) else int(min(max(wish, dim.low), dim.high))


def _accepts(graph: Graph, shapes: list[tuple[int, ...]]) -> bool:
    if sum(map(math.prod, shapes)) > MOST_ELEMENTS:
        return False
    trial = graph.copy()
    for x, shape in zip(trial.inputs, shapes):
        trial.set_input_type(x, x.type.with_shape(shape))
    return try_translating(trial) is not None


def _sample(graph: Graph, x: Value, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    adapter = context_of(graph).interface.adapters.get(x.name)
    numbers: Array
    if (rows := _table_size(x)) is not None:
        numbers = random.integers(0, rows, shape)
    elif is_float(x.dtype):
        numbers = random.standard_normal(shape)
        if adapter:  # so that the source model gets numbers of ordinary size
            numbers = numbers * np.mean(adapter.scale or 1) + np.mean(adapter.mean or 0)
    elif x.dtype == np.uint8:
        numbers = random.integers(0, 256, shape)
    else:  # a mask, a length or a count. A row of zeros would leave attention nothing to attend to.
        numbers = np.ones(shape, int)
        if len(shape) > 1 and shape[-1] > 2:
            numbers[..., -1] = 0
    return np.asarray(numbers, x.dtype)


def _table_size(x: Value) -> int | None:
    """The fewest rows among the tables that this input indexes, as token ids do."""

    def passed_on(value: Value) -> Iterator[Value]:
        for node, port in value.uses:
            if port == 0 and isinstance(node.op, Movement | Cast | Clip) and not isinstance(node.op, Shape):
                yield from node.outputs

    uses = (use for value in walk([x], passed_on, _MOST_VALUES_FOLLOWED) for use in value.uses)
    lookups = (node for node, port in uses if isinstance(node.op, Gather) and port == 1)
    rows = (dims[node.op.axis] for node in lookups if (dims := node.operands[0].type.dims))
    return min((count for count in rows if isinstance(count, int) and count), default=None)
