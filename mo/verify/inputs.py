"""Inputs for verification: the user's, or seeded ones that suit what the model does with them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mo.context import context_of
from mo.front.interface import Feeds
from mo.front.sizes import Shapes
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.patterns import is_near
from mo.graph.types import TensorType, is_float
from mo.opset import (
    Attention,
    Cast,
    Clip,
    ConstantOfShape,
    CumSum,
    Elementwise,
    Equal,
    Gather,
    Movement,
    Range,
    Shape,
    Sub,
)
from mo.toolkit.walks import walk
from mo.utils.error import Error
from mo.utils.text import listing

_MOST_VALUES_FOLLOWED = 64
# Each makes numbers of one range from normally distributed ones. The first is the ordinary one.
RANGES: dict[str, Callable[[Array], Any]] = {
    "normal": lambda x: x,
    "wide": lambda x: 10 * x,
    "small": lambda x: x / 100,
    "between 0 and 1": lambda x: 0.5 + 0.49 * np.tanh(x),
    "between 1 and 255": lambda x: 128 + 127 * np.tanh(x),
    "negative": lambda x: -0.1 - 3 * np.abs(x),
}


class InputSet(NamedTuple):
    feeds: Feeds
    is_ordinary: bool

    @property
    def shapes(self) -> str:
        """Each shape once, in the order of the inputs."""
        return " ".join(dict.fromkeys(str(list(array.shape)).replace(" ", "") for array in self.feeds.values()))


def read_inputs(given: Path | Mapping[str, Any], graph: Graph) -> InputSet:
    path = given if isinstance(given, Path) else "The mapping"
    try:
        with np.load(given, allow_pickle=False) if isinstance(given, Path) else nullcontext(given) as stored:
            arrays = {name.removeprefix("in/"): np.asarray(stored[name]) for name in stored}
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
    return InputSet(feeds, is_ordinary=True)


def made_up_inputs(graph: Graph, shapes: Shapes, range_name: str, seed: int) -> InputSet:
    random, feeds = np.random.default_rng(seed), {}
    for x, shape in zip(graph.inputs, shapes):
        numbers = RANGES[range_name](random.standard_normal(shape))
        if not is_float(x.dtype):
            numbers = _integers(x, np.asarray(numbers), random, seed)
        elif _is_mask(x):
            numbers = _mask(shape, random, seed)
        elif adapter := context_of(graph).interface.adapters.get(x.name):  # so that the source gets that range
            numbers = numbers * np.mean(adapter.scale or 1) + np.mean(adapter.mean or 0)
        feeds[x.name] = np.asarray(numbers, x.dtype)
    return InputSet(feeds, range_name == "normal")


def _integers(x: Value, numbers: Array, random: np.random.Generator, seed: int) -> Any:
    uses, shape = _uses(x), numbers.shape
    tables = (node for node, port in uses if isinstance(node.op, Gather) and port == 1)
    rows = [dims[node.op.axis] for node in tables if (dims := node.operands[0].type.dims)]
    if counts := [count for count in rows if isinstance(count, int) and count]:
        return random.integers(0, min(counts), shape)
    if x.dtype.kind == "b":
        return _mask(shape, random, seed) if len(shape) > 1 else random.integers(0, 2, shape) if shape else seed % 2
    compared = (each for node, _ in uses if isinstance(node.op, Equal) for each in node.operands if each.is_constant)
    if numbers.size == 1 and (settings := [each.array.item() for each in compared if each.type.size == 1]):
        return np.full(shape, [*settings, settings[0] // 2 + 1][seed % (len(settings) + 1)] if seed else settings[0])
    if _is_mask(x):
        return _mask(shape, random, seed)
    if _steers(x):
        return np.full(shape, 1 + seed % 3 * (numbers.size == 1)) if len(shape) < 2 else _mask(shape, random, 0)
    if x.dtype == np.uint8:
        return random.integers(0, 256, shape)
    # Never 0, which may be a divisor.
    whole = np.copysign(np.ceil(np.abs(numbers) * 3).clip(1, 100), numbers)
    return np.abs(whole) if x.dtype.kind == "u" else whole


def _mask(shape: tuple[int, ...], random: np.random.Generator, seed: int) -> Array:
    """Ones, then zeros, as for padding. A row of zeros would leave attention nothing to attend to."""
    if len(shape) < 2 or shape[-1] < 3:
        return np.ones(shape)
    lengths = random.integers(1, shape[-1], (*shape[:-1], 1)) if seed else np.full((*shape[:-1], 1), shape[-1] - 1)
    return np.asarray(np.arange(shape[-1]) < lengths)


def _is_mask(x: Value) -> bool:
    def as_mask(node: Operation, port: int) -> bool:
        if isinstance(node.op, Sub):
            return port == 1 and is_near(node.operands[0], 1)
        return isinstance(node.op, CumSum | Attention) or (isinstance(node.op, Cast) and node.op.to.kind == "b")

    if is_float(x.dtype):
        return "attention_mask" in x.name.lower() and len(x.shape) == 2
    return "mask" in x.name.lower() or any(as_mask(*use) for use in _uses(x))


def _steers(x: Value) -> bool:
    """Whether it becomes a size, an index or a count, which only small numbers are sure to suit."""

    def onward(value: Value) -> Iterator[Value]:
        return (
            y for node, _ in value.uses for y in node.outputs if y.dtype.kind in "iu" and not isinstance(node.op, Shape)
        )

    uses = (use for value in walk([x], onward, _MOST_VALUES_FOLLOWED) for use in value.uses)
    return any(
        node.op.bodies
        or (not isinstance(node.op, Elementwise) and port not in node.op.same_dtype and port > 0)
        or isinstance(node.op, Range | ConstantOfShape)
        for node, port in uses
    )


def _uses(x: Value) -> list[tuple[Operation, int]]:
    """Of the input, also after it is reshaped, cast or clipped."""

    def passed_on(value: Value) -> Iterator[Value]:
        for node, port in value.uses:
            if port == 0 and isinstance(node.op, Movement | Cast | Clip) and not isinstance(node.op, Shape):
                yield from node.outputs

    return [use for value in walk([x], passed_on, _MOST_VALUES_FOLLOWED) for use in value.uses]
