"""What the preprocessing and layout flags put between an input or output of the converted model and the source's."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from mo.context import context_of
from mo.graph.constants import Array, Constant
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.types import DType, is_float
from mo.options.image_grammar import Layout, LayoutChange
from mo.utils.error import Error
from mo.utils.text import did_you_mean, listing

T = TypeVar("T")

# Where the channels of an image may be, by its rank.
_CHANNEL_AXES = {3: (0, 2), 4: (1, 3), 5: (1, 4)}


class Adapter(NamedTuple):
    """Data flows through: cast, layout change, channel reversal, minus mean, divided by scale, the source model.

    `order` is the permutation along that flow. The channel axis, mean and scale are in the source model's terms.
    """

    layout: Layout | None = None
    order: tuple[int, ...] | None = None
    channel_axis: int | None = None
    reverse: bool = False
    mean: tuple[float, ...] = ()
    scale: tuple[float, ...] = ()
    mean_image: Constant | None = None
    cast_to: DType | None = None

    def along_channels(self, numbers: Sequence[float], rank: int) -> Array:
        if len(numbers) == 1:
            return np.array(numbers[0])
        return np.reshape(numbers, [-1 if axis == self.channel_axis else 1 for axis in range(rank)])

    def apply(self, x: Array) -> Array:
        """The same steps in NumPy."""
        x = x.astype(self.cast_to or x.dtype, copy=False)
        y = x if self.order is None else x.transpose(self.order)
        y = np.flip(y, self.channel_axis) if self.reverse else y
        y = y - self.along_channels(self.mean, x.ndim) if self.mean else y
        y = y - self.mean_image.read() if self.mean_image else y
        y = y / self.along_channels(self.scale, x.ndim) if self.scale else y
        return y.astype(x.dtype, order="C")

    def __str__(self) -> str:
        def spell(numbers: Sequence[float]) -> str:
            return ("{}" if len(numbers) == 1 else "[{}]").format(", ".join(f"{number:g}" for number in numbers))

        formula = "reversed(x)" if self.reverse else "x"
        formula = f"({formula} - {spell(self.mean)})" if self.mean else formula
        formula = f"({formula} - mean image)" if self.mean_image else formula
        formula = f"{formula} / {spell(self.scale)}" if self.scale else formula
        parts = [f"layout {self.layout}"] if self.layout else []
        parts += [f"cast to {self.cast_to}"] if self.cast_to else []
        if formula != "x":
            parts += [f"channels {'reversed from' if self.reverse else 'in'} the source's order"]
            parts += [f"the source model gets {formula}"]
        return "; ".join(parts)


def requested_layouts(graph: Graph) -> dict[str, LayoutChange]:
    """By the name of an input or output."""
    options = graph.context.options
    if options.layout:
        return _by_tensor(graph, "--layout", options.layout, outputs=True)
    sources = _by_tensor(graph, "--source_layout", options.source_layout, outputs=True)
    targets = _by_tensor(graph, "--target_layout", options.target_layout, outputs=True)
    return {name: LayoutChange(sources.get(name), targets.get(name)) for name in sources | targets}


def source_axis(change: LayoutChange | None, letter: str, rank: int) -> int | None:
    layout = change and (change.source or change.target)
    axes = layout.of_rank(rank) if layout else None
    return axes.index(letter) if axes and letter in axes else None


def normalised_inputs(graph: Graph) -> set[str]:
    """The inputs that must be floats for a mean or a scale. Beside float inputs, `--scale` leaves integers alone."""
    options = graph.context.options
    names = {
        *_by_tensor(graph, "--mean_values", options.mean_values),
        *_by_tensor(graph, "--scale_values", options.scale_values),
    }
    scales_all = options.scale is not None and not any(is_float(x.dtype) for x in graph.inputs)
    return {x.name for x in graph.inputs} if scales_all else names


def input_adapters(graph: Graph) -> dict[str, Adapter]:
    options, layouts = graph.context.options, requested_layouts(graph)
    means = _by_tensor(graph, "--mean_values", options.mean_values)
    scales = _by_tensor(graph, "--scale_values", options.scale_values)
    if options.scale is not None:
        scales = {x.name: (options.scale,) for x in graph.inputs if is_float(x.dtype)}
        if not scales:
            raise Error("--scale needs an input of a float type, and the model has none.")
    adapters = {}
    for x in graph.inputs:
        adapter = _layout_adapter(x.name, x, layouts.get(x.name), is_input=True)
        adapter = adapter._replace(mean=means.get(x.name, ()), scale=scales.get(x.name, ()))
        if x.name in context_of(graph).interface.casts:
            adapter = adapter._replace(cast_to=x.dtype)
        if (image := context_of(graph).source.loader.mean_image(x.name, x.type)) is not None:
            adapter = adapter._replace(mean_image=Constant.of(image, x.dtype))
        adapters[x.name] = _with_channels(graph, x, adapter, layouts.get(x.name))
    if options.reverse_input_channels and not any(adapter.reverse for adapter in adapters.values()):
        raise Error("--reverse_input_channels finds no input with 3 channels. If there is one, add --layout.")
    return {name: adapter for name, adapter in adapters.items() if adapter != Adapter()}


def output_adapters(graph: Graph) -> dict[str, Adapter]:
    layouts, inputs = requested_layouts(graph), {x.name for x in graph.inputs}
    outputs = ((name, y) for name, y in zip(graph.output_names, graph.outputs) if name in layouts.keys() - inputs)
    return {name: _layout_adapter(name, y, layouts[name], is_input=False) for name, y in outputs}


def _by_tensor(graph: Graph, flag: str, pairs: Sequence[tuple[str, T]], *, outputs: bool = False) -> dict[str, T]:
    inputs = [x.name for x in graph.inputs]
    if pairs and not pairs[0][0]:
        if len(pairs) != len(inputs):
            raise Error(f"{flag} has {len(pairs)} entries for {len(inputs)} inputs ({listing(inputs)}). Name them.")
        return {name: item for name, (_, item) in zip(inputs, pairs)}
    names = {x.producer.id: x.name for x in graph.inputs} | {name: name for name in inputs}
    if outputs:
        aliases = context_of(graph).source.loader.aliases
        names = {alias: name for name in graph.output_names for alias in (*aliases(name), name)} | names
    for name, _ in pairs:
        if name not in names:
            raise Error(f"{flag} names '{name}', which is no input{' or output' * outputs}.{did_you_mean(name, names)}")
    return {names[name]: item for name, item in pairs}


def _layout_adapter(name: str, value: Value, change: LayoutChange | None, *, is_input: bool) -> Adapter:
    if change is None:
        return Adapter()
    if value.type.dims is None:
        raise Error(f"A layout is given for '{name}', whose rank is not known. Give its shape with --input.")
    sides = []
    for layout in filter(None, change):
        if (axes := layout.of_rank(value.rank)) is None:
            raise Error(f"The layout {layout} does not fit '{name}', which is {value.type}.")
        sides.append(axes)
    if sorted(sides[0]) != sorted(sides[-1]):
        raise Error(f"The layouts {change.source} and {change.target} of '{name}' do not have the same axes.")
    start, end = (sides[-1], sides[0]) if is_input else (sides[0], sides[-1])
    # Unnamed axes keep their order.
    places = {axis: iter([index for index, other in enumerate(start) if other == axis]) for axis in start}
    order = tuple(next(places[axis]) for axis in end)
    return Adapter(change.target or change.source, None if start == end else order)


def _with_channels(graph: Graph, x: Value, adapter: Adapter, change: LayoutChange | None) -> Adapter:
    if (adapter.mean or adapter.scale) and not is_float(x.dtype):
        raise Error(f"A mean or scale needs a float input, but '{x.name}' is {x.type}.")
    if 0 in adapter.scale:
        raise Error(f"The input '{x.name}' cannot be divided by a scale of 0.")
    for count in sorted({len(adapter.mean), len(adapter.scale)} - {0, 1}):
        axis = _channel_axis(x, change, count)
        if axis is None or adapter.channel_axis is not None:
            raise Error(
                f"Cannot tell which axis of '{x.name}', {x.type}, the {count} values are for. "
                "Give one per channel, and name the channel axis with --layout."
            )
        adapter = adapter._replace(channel_axis=axis)
    if graph.context.options.reverse_input_channels:
        if (axis := _channel_axis(x, change, 3)) is not None and adapter.channel_axis in (None, axis):
            return adapter._replace(channel_axis=axis, reverse=True)
        graph.context.journal.warn(f"The input '{x.name}', {x.type}, has no clear axis of 3 channels to reverse.")
    return adapter


def _channel_axis(x: Value, change: LayoutChange | None, count: int) -> int | None:
    if x.type.dims is None:
        return None
    if (named := source_axis(change, "C", x.rank)) is not None:
        return named if x.shape[named] == count or not isinstance(x.shape[named], int) else None
    # The batch of an image is no candidate, whatever its size.
    fitting = [axis for axis, dim in enumerate(x.shape) if dim == count and (axis or x.rank < 4)]
    plausible = _CHANNEL_AXES.get(x.rank, () if count == 3 and x.rank > 2 else (x.rank - 1,))
    return fitting[0] if len(fitting) == 1 and fitting[0] in plausible else None
