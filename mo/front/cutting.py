"""Applies `--input`, `--output`, `--input_shape` and frozen values to a source graph."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from mo.context import context_of
from mo.front.places import CutPoint, CutPoints
from mo.graph.constants import Constant
from mo.graph.dims import Expr, unknown
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.structure import Parameter
from mo.graph.types import FLOAT32, UNKNOWN, TensorType
from mo.options.grammar import InputSpec
from mo.utils.error import Error
from mo.utils.text import listing

# Gives the types that some values of a source graph would have if it were translated whole.
TypeProbe = Callable[[Graph, Sequence[Value]], Sequence[TensorType]]


def cut(graph: Graph, probe: TypeProbe) -> None:
    options, outputs = graph.context.options, _requested_outputs(graph)
    if not (options.input or outputs or options.input_shape or options.freeze_placeholder_with_value):
        graph.prune()
        return
    places = CutPoints(graph)
    named = [spec for spec in (*options.input, *options.freeze_placeholder_with_value) if spec.name]
    targets = {spec.name: places.input(spec.name) for spec in named}
    if outputs:
        _choose_outputs(graph, places, outputs)
    specs = _pair_shapes(graph, targets)
    _apply(graph, specs, probe)


def _requested_outputs(graph: Graph) -> Sequence[str]:
    context = context_of(graph)
    return context.interface.derivation.reads if context.interface.derivation else context.options.output


def _choose_outputs(graph: Graph, places: CutPoints, names: Sequence[str]) -> None:
    chosen: dict[str, Value] = {}
    for name in names:
        values = places.output(name)
        for value in values:
            chosen[context_of(graph).source.loader.interface_name(name, value) if len(values) == 1 else value.name] = (
                value
            )
    for result in list(graph.results):
        graph.remove(result)
    for name, value in chosen.items():
        graph.add_output(name, value)
        context_of(graph).interface.chosen[name] = value.name


def _pair_shapes(graph: Graph, targets: dict[str, CutPoint]) -> list[tuple[InputSpec, CutPoint]]:
    """Gives each request its place. Shapes without a name go to the listed inputs, or else the model's, in order.

    There may be one for each of those, or for each that is not frozen.
    """
    options = graph.context.options
    listed = [(spec, targets[spec.name]) for spec in options.input if spec.name]
    frozen = [(spec, targets[spec.name]) for spec in options.freeze_placeholder_with_value]
    nameless = [spec for spec in options.input if not spec.name] or [
        InputSpec("", dims) for dims in options.input_shape
    ]
    if not nameless:
        return _with_values(listed, frozen)
    if all(spec.value is not None for spec, _ in listed):
        needed = _needed_inputs(graph) if _requested_outputs(graph) else graph.inputs
        listed, frozen = [(InputSpec(value.producer.id), CutPoint(value)) for value in needed], [*listed, *frozen]
    specs = _with_values(listed, frozen)
    fed = [index for index, (spec, _) in enumerate(specs) if spec.value is None]
    if len(nameless) not in (len(fed), len(listed)):
        names = listing(specs[index][0].name for index in fed)
        raise Error(f"{len(nameless)} shapes are given for {len(fed)} inputs ({names}). Name them with --input.")
    for index, more in zip(fed if len(nameless) == len(fed) else range(len(listed)), nameless):
        spec, place = specs[index]
        specs[index] = spec._replace(shape=more.shape, dtype=spec.dtype or more.dtype), place
    return specs


def _with_values(
    listed: Sequence[tuple[InputSpec, CutPoint]], frozen: Sequence[tuple[InputSpec, CutPoint]]
) -> list[tuple[InputSpec, CutPoint]]:
    """An input may be listed in one flag, and get its value from another. Other frozen ones come last."""
    specs = list(listed)
    for spec, place in frozen:
        index = next((i for i, (other, at) in enumerate(specs) if at == place and other.value is None), None)
        if index is None:
            specs.append((spec, place))
        else:
            other = specs[index][0]
            shape = other.shape if spec.shape is None else spec.shape
            specs[index] = spec._replace(shape=shape, dtype=spec.dtype or other.dtype), place
    return specs


def _needed_inputs(graph: Graph) -> list[Value]:
    needed = graph.ancestors(graph.results)
    return [value for value in graph.inputs if value.producer in needed]


def _apply(graph: Graph, specs: Sequence[tuple[InputSpec, CutPoint]], probe: TypeProbe) -> None:
    if len({place for _, place in specs}) < len(specs):
        raise Error(f"The same input is given twice, among {listing(spec.name for spec, _ in specs)}.")
    originals = [
        (spec, place) for spec, place in specs if not place.use and isinstance(place.value.producer.op, Parameter)
    ]
    inner = [item for item in specs if item not in originals]
    if inner or _requested_outputs(graph):
        for parameter in graph.parameters:
            graph.set_op(parameter, parameter.op.replace(optional=True))
    # Original inputs come first, since the types at the inner cuts follow from theirs.
    listed = {spec.name: _reshape_input(graph, spec, place.value) for spec, place in originals}
    if inner:
        inferred = probe(graph, [place.value for _, place in inner])
        for (spec, place), type in zip(inner, inferred):
            listed[spec.name] = _cut_at(graph, spec, place, _requested_type(spec, _as_input_type(type)))
    for spec, _ in specs:
        if spec.value is not None:
            _freeze(graph, spec, listed.pop(spec.name))
    if inner or len(listed) == len(graph.parameters):
        first = [listed[spec.name].producer for spec, _ in specs if spec.name in listed]
        graph.parameters = [*first, *(parameter for parameter in graph.parameters if parameter not in first)]
    graph.prune()
    for name, value in listed.items():
        if not graph.holds(value.producer):
            raise Error(f"No output depends on the input '{name}'.")


def _requested_type(spec: InputSpec, type: TensorType) -> TensorType:
    dtype = spec.dtype or (FLOAT32 if type.dtype == UNKNOWN else type.dtype)
    if spec.shape is None:
        return TensorType(dtype, type.dims)
    labels = [dim.label if isinstance(dim, Expr) else None for dim in type.dims or ()] + [None] * len(spec.shape)
    return TensorType(dtype, (unknown(label, low, high) for (low, high), label in zip(spec.shape, labels)))


def _as_input_type(type: TensorType) -> TensorType:
    """Dims that were tied to the removed part become free."""
    return type.with_shape(type.dims and [dim if isinstance(dim, int) else unknown(low=1) for dim in type.dims])


def _reshape_input(graph: Graph, spec: InputSpec, value: Value) -> Value:
    context, type = context_of(graph), value.type
    if spec.value is not None and type.dims == () and spec.shape == ((1, 1),):
        spec = spec._replace(shape=())  # the old tool had no way to write the shape of a scalar
    if spec.shape is not None and type.dims is not None and len(spec.shape) != value.rank:
        if not context.registry.has_front_plugins(context.source.framework):  # one of those may make it fit
            raise Error(f"The input '{spec.name}' is {type}, but the shape given for it has {len(spec.shape)} axes.")
        type = type.with_shape(None)
    context.interface.declared[value.producer.id] = value.type
    graph.set_input_type(value, _requested_type(spec, type))
    return value


def _cut_at(graph: Graph, spec: InputSpec, place: CutPoint, type: TensorType) -> Value:
    name = spec.name if place.use else context_of(graph).source.loader.interface_name(spec.name, place.value)
    value = graph.add_input(spec.name, type, tensor=name, optional=True)
    context_of(graph).interface.chosen[name] = None if place.use else place.value.name
    if place.use:
        graph.set_input(*place.use, value)
    else:
        graph.replace(place.value, value)
    if value.producer.id != spec.name and not graph.operations[spec.name].is_read:
        graph.rename(graph.operations[spec.name], f"{spec.name}/removed")
        graph.rename(value.producer, spec.name)
    return value


def _freeze(graph: Graph, spec: InputSpec, value: Value) -> None:
    given, type = np.asarray(spec.value), value.type
    if spec.shape is not None and not type.is_static:
        raise Error(f"The frozen input '{spec.name}' needs a fixed shape.")
    with np.errstate(all="ignore"):
        numbers = given.astype(type.dtype)
    if type.dtype.kind in "iub" and not np.array_equal(numbers, given):
        raise Error(f"The input '{spec.name}' is {type}, so it cannot hold {given.tolist()}.")
    if type.is_static and (numbers.ndim or spec.shape is not None) and numbers.size != math.prod(type.static_shape):
        raise Error(f"The input '{spec.name}' is {type}, but {numbers.size} values are given for it.")
    if type.is_static:
        numbers = numbers.reshape(type.static_shape) if numbers.ndim else np.broadcast_to(numbers, type.static_shape)
    elif type.dims is not None and type.rank != numbers.ndim:
        raise Error(f"The input '{spec.name}' is {type}. Give its shape with the value: --input 'name[2,3]->[...]'.")
    constant = graph.add_const(f"{value.producer.id}/frozen", Constant.of(numbers), value.producer.lineage)
    context_of(graph).interface.frozen[context_of(graph).interface.chosen.get(value.name, value.name)] = numbers
    graph.replace(value, constant)
    graph.remove(value.producer)
