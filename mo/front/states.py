"""Applies `--stateful`: finds the inputs that are fed from outputs, and what each holds before the first call."""

import re
from collections.abc import Mapping, Set
from functools import partial

from mo.context import context_of
from mo.front.interface import BEAM_INDICES, Size, State
from mo.graph.dims import Dim, Expr, equated, highest, is_plain_unknown, mentions, substituted, unknown
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.types import TensorType
from mo.toolkit.equalities import forced_equalities
from mo.utils.error import Error
from mo.utils.text import did_you_mean


def settle_states(source: Graph, typed: Graph) -> None:
    """`typed` is a trial translation. The caches of `source` are then allowed to be empty."""
    pairs, known = _pairs(source), forced_equalities(typed)
    inputs = {x.name: _restated(x.type, known) for x in typed.inputs}
    outputs = {name: _restated(y.type, known) for name, y in zip(typed.output_names, typed.outputs)}
    fed = {name: type for name, type in inputs.items() if name not in pairs}
    kept = {dim for name in pairs for dim in inputs[name].dims or () if is_plain_unknown(dim)}
    states = [_state(name, output, inputs[name], outputs[output], fed, kept) for name, output in pairs.items()]
    if (caches := [state for state in states if state.is_cache]) and BEAM_INDICES in inputs:
        raise Error(f"--stateful adds the input '{BEAM_INDICES}', but the model has one of that name.")
    context_of(source).interface.states = states
    # Caches that start empty and grow alike always have the same length.
    lengths: dict[Dim, Dim] = {}
    by_name = {x.name: x for x in source.inputs}
    for state in caches:
        steps = (new - old for old, new in zip(inputs[state.input].shape, outputs[state.output].shape))
        _allow_empty(source, by_name[state.input], state, list(steps), lengths)
    for name in fed if caches else ():
        _allow_single_step(source, by_name[name])


def _restated(type: TensorType, known: Mapping[Dim, Dim]) -> TensorType:
    return type.with_shape(type.dims and map(partial(substituted, known=known), type.dims))


def _pairs(graph: Graph) -> dict[str, str]:
    aliases = context_of(graph).source.loader.aliases
    inputs = {alias: x.name for x in graph.inputs for alias in (x.producer.id, *aliases(x.name), x.name)}
    outputs = {alias: name for name in graph.output_names for alias in (*aliases(name), name)}
    pairs: list[tuple[str, str]] = []
    for pattern, template in graph.context.options.stateful:
        expression = re.compile("(.+)".join(map(re.escape, pattern.split("*"))))
        found = {inputs[name]: match for name in reversed(inputs) if (match := expression.fullmatch(name))}
        if not found:
            raise Error(f"--stateful names '{pattern}', which is no input.{did_you_mean(pattern, inputs)}")
        for name, match in reversed(found.items()):
            output = "".join(a + b for a, b in zip(template.split("*"), (*match.groups(), "")))
            if output not in outputs:
                raise Error(
                    f"--stateful pairs '{name}' with '{output}', which is no output.{did_you_mean(output, outputs)}"
                )
            pairs.append((name, outputs[output]))
    for side in zip(*pairs):
        if len(set(side)) < len(side):
            raise Error(f"--stateful names '{next(name for name in side if side.count(name) > 1)}' twice.")
    if len(pairs) == len(graph.results):
        raise Error("--stateful would leave the model without an output.")
    return dict(pairs)


def _state(
    name: str, output: str, old: TensorType, new: TensorType, fed: Mapping[str, TensorType], kept: Set[Dim]
) -> State:
    """`fed` are the inputs that are no states, and `kept` the dynamic dims of those that are."""
    if old.dims is None:
        raise Error(f"--stateful needs the shape of '{name}'. Give it with --input.")
    dynamic = old.with_shape(dim if isinstance(dim, int) else unknown() for dim in old.shape)
    if new.dims is None or dynamic.contradicts(new):
        raise Error(f"The output '{output}' is {new}, so it cannot be fed to the input '{name}', which is {old}.")
    sizes = tuple(_first_size(name, axis, *dims, fed, kept) for axis, dims in enumerate(zip(old.shape, new.shape)))
    following = [axis for axis, size in enumerate(sizes) if isinstance(size, Size)]
    return State(name, output, sizes, following[0] if following else 0 if 0 in sizes[1:] else None)


def _first_size(name: str, axis: int, old: Dim, new: Dim, fed: Mapping[str, TensorType], kept: Set[Dim]) -> int | Size:
    """A size that stays is that of another input, and one that changes from call to call starts at 0."""
    for fixed in old, new:
        if isinstance(fixed, int):
            return fixed
    places = [(dim, Size(input, i)) for input, type in fed.items() for i, dim in enumerate(type.dims or ())]
    dynamic = [(dim, place) for dim, place in places if not isinstance(dim, int)]
    proven = [
        place
        for dim, place in dynamic
        if mentions(new, dim) and substituted(new, dict.fromkeys(kept - {dim}, dim)) == dim
    ]
    if new != old and not any(place.axis in (0, axis) for place in proven):
        return 0
    named = [place for dim, place in dynamic if _label(old) and _label(dim) == _label(old)]
    if not (found := [*proven, *named, *(place for _, place in places if place.axis == 0)]):
        raise Error(f"No other input tells the batch of the state '{name}'. Give its shape with --input.")
    return found[0]


def _label(dim: Dim) -> str | None:
    return None if isinstance(dim, int) else dim.label


def _allow_empty(graph: Graph, x: Value, state: State, steps: list[Dim], lengths: dict[Dim, Dim]) -> None:
    def emptied(dim: Dim, step: Dim) -> Dim:
        own = unknown(_label(dim), 0, highest(dim))
        return equated(own, lengths.setdefault(step, own))

    dims = (emptied(dim, step) if size == 0 else dim for dim, step, size in zip(x.shape, steps, state.first_sizes))
    graph.set_input_type(x, x.type.with_shape(dims))


def _allow_single_step(graph: Graph, x: Value) -> None:
    """An exporter's least length for a mask counts on a cache that is not empty."""

    def lowered(dim: Dim) -> Dim:
        return equated(unknown(dim.label, 1, dim.high), dim) if isinstance(dim, Expr) and dim.low > 1 else dim

    if x.producer.id not in context_of(graph).interface.declared:
        graph.set_input_type(x, x.type.with_shape(x.type.dims and map(lowered, x.type.dims)))
