"""YOLO's outputs as the old tool's region layer gave them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

from mo.context import context_of
from mo.front.interface import Derivation
from mo.graph.builder import Builder
from mo.graph.dims import differ
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.legacy.attributes import vocabulary_of
from mo.utils.error import Error
from mo.utils.text import did_you_mean


class Regions(NamedTuple):
    """A cell's box has `coords` numbers, its objectness, and a score for each class."""

    classes: int
    # The boxes of a cell: for each entry point, or without any for all outputs.
    boxes: tuple[int, ...]
    coords: int = 4
    # The classes exclude each other, and the result is flat.
    softmax: bool = False
    # The nodes whose first inputs are the heads. Without any, the outputs are.
    entry_points: tuple[str, ...] = ()

    @classmethod
    def described_by(cls, attributes: Mapping[str, Any], *, has_entry_points: bool) -> Self:
        def count(name: str, least: int = 1) -> int:
            if not isinstance(number := attributes.get(name), int) or number < least:
                raise ValueError(f"its '{name}' must be a whole number of at least {least}")
            return number

        points = attributes.get("entry_points") if has_entry_points else []
        if not isinstance(points, list) or (has_entry_points and not points):
            raise ValueError("its 'entry_points' must list the nodes that read the heads")
        if attributes.get("axis", 1) != 1 or attributes.get("end_axis", -1) not in (-1, 3):
            raise ValueError("its 'axis' and 'end_axis' are supported only as 1 and -1")
        softmax = str(attributes.get("do_softmax", not has_entry_points)).lower() in ("1", "true")
        heads = len(points) or 1
        masks = attributes.get("masks") or [attributes.get("mask")] * heads
        if len(masks) < heads or not all(isinstance(mask, list | None) for mask in masks):
            raise ValueError("its 'masks' must have a list for each entry point")
        boxes = tuple(len(mask) if mask and not softmax else count("num") for mask in masks[:heads])
        return cls(count("classes"), boxes, count("coords", 2), softmax, tuple(map(str, points)))

    def derivation(self, graph: Graph) -> Derivation:
        context = context_of(graph)
        if self.entry_points:
            heads = {_head_before(graph, point): f"0:{point}" for point in self.entry_points}
            if context.options.output:
                context.journal.warn("--output has no effect: the configuration's entry points choose the outputs.")
        else:
            chosen = context.options.output or graph.output_names
            heads = {min([name, *context.source.loader.aliases(name)], key=len): name for name in chosen}
        return Derivation(tuple(heads.values()), partial(self._build, list(heads)))

    def _build(self, names: Sequence[str], g: Builder, heads: Sequence[Value]) -> dict[str, Value]:
        boxes = self.boxes if self.entry_points else self.boxes * len(names)
        if not len(names) == len(heads) == len(boxes):
            raise Error("Each output of YOLO must be a tensor of its own.")
        return {f"{name}/YoloRegion": self._activated(g, name, x, count) for name, x, count in zip(names, heads, boxes)}

    def _activated(self, g: Builder, name: str, x: Value, boxes: int) -> Value:
        size = self.coords + 1 + self.classes
        x = _channels_first(g, name, x, boxes, size)
        cells = g.Reshape(x, [0, boxes, size, -1])

        def part(start: int, end: int) -> Value:
            return g.Slice(cells, [start], [end], [2])

        scores = part(self.coords + 1, size)
        parts = [g.Sigmoid(part(0, 2)), *([part(2, self.coords)] if self.coords > 2 else [])]
        parts += [g.Sigmoid(part(self.coords, self.coords + 1))]
        y = g.Concat(*parts, g.Softmax(scores, axis=2) if self.softmax else g.Sigmoid(scores), axis=2)
        return g.Flatten(y) if self.softmax else g.Reshape(y, g.vector(0, boxes * size, g.Shape(x, start=2)))


def _head_before(graph: Graph, entry_point: str) -> str:
    node = graph.operations.get(entry_point)
    if node is None or not node.operands:
        raise Error(
            f"The configuration's entry point '{entry_point}' is no computing node of the model."
            f"{did_you_mean(entry_point, graph.operations)} List those that read YOLO's heads in its 'entry_points'."
        )
    return node.operands[0].producer.id


def _channels_first(g: Builder, name: str, x: Value, boxes: int, size: int) -> Value:
    """The channels are where the source's framework keeps them, unless only the other place fits."""
    axes = [3, 1] if vocabulary_of(context_of(g.graph).source.framework).layout == "NHWC" else [1, 3]
    if x.type.dims is not None:
        axes = [axis for axis in axes if x.rank == 4 and not differ(x.shape[axis], boxes * size)]
        axes.sort(key=lambda axis: x.shape[axis] != boxes * size)
    if not axes:
        raise Error(
            f"The configuration needs four axes and {boxes * size} channels, for {boxes} boxes of {size} numbers, but "
            f"'{name}' is {x.type}. Give a file with the model's 'classes', 'coords', and 'num' or 'masks'."
        )
    return g.Transpose(x, perm=(0, 3, 1, 2)) if axes[0] == 3 else x
