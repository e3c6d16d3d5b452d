"""The stages from a loaded graph, through cuts and front passes, to a typed graph."""

from collections.abc import Sequence

from mo.context import context_of
from mo.front.batch.change import batch_change, set_batch, translate_with_new_batch
from mo.front.casts import settle_casts
from mo.front.cutting import cut
from mo.front.ranks import find_rank, try_translating
from mo.front.states import settle_states
from mo.front.translation import NodeError, translate
from mo.graph.dims import Dim, Expr, equated
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.types import TensorType
from mo.passes.schedule import run_phase
from mo.utils.error import Error


class BadCut(Error):
    """The names, shapes or values that the user gave do not fit the model."""


def settle_interface(graph: Graph) -> None:
    """Leaves a source graph with the inputs and outputs that the converted model will have."""
    run_phase(graph, "front", lambda replacer: getattr(replacer, "before_cut", False))
    try:
        cut(graph, _types_when_uncut)
    except Error as error:
        raise BadCut(str(error)) from error


def clean(graph: Graph) -> None:
    run_phase(graph, "front", lambda replacer: not getattr(replacer, "before_cut", False))


def check_convertible(graph: Graph) -> None:
    context_of(graph).source.loader.check_convertible(graph)


def settle_shapes(graph: Graph) -> None:
    for value in graph.inputs:
        if value.type.dims is None:
            find_rank(graph, value)
    settle_casts(graph)
    if graph.context.options.batch:
        set_batch(graph, graph.context.options.batch)
    if graph.context.options.trust_dim_names:
        _equate_namesakes(graph)
    if graph.context.options.stateful:
        settle_states(graph, to_typed(graph.copy(context=context_of(graph).fork()), lenient=True))


def _equate_namesakes(graph: Graph) -> None:
    first: dict[str, Dim] = {}

    def shared(dim: Dim) -> Dim:
        return equated(dim, first.setdefault(dim.label, dim)) if isinstance(dim, Expr) and dim.label else dim

    for x in graph.inputs:
        graph.set_input_type(x, x.type.with_shape(x.type.dims and map(shared, x.type.dims)))


def to_typed(graph: Graph, *, lenient: bool = False) -> Graph:
    try:
        change = batch_change(graph)
        typed = (
            translate_with_new_batch(graph, change, lenient=lenient) if change else translate(graph, lenient=lenient)
        )
    except NodeError as error:
        if hint := _likely_cause(graph):
            error.args = (f"{error} {hint}",)
        raise
    interface = context_of(graph).interface
    if interface.derivation:
        interface.derivation = interface.derivation.apply(typed)
    return typed


def _types_when_uncut(graph: Graph, values: Sequence[Value]) -> list[TensorType]:
    trial = graph.copy(context=context_of(graph).fork())
    context_of(trial).observers.clear()
    for result in list(trial.results):
        trial.remove(result)
    for value in values:
        trial.add_output(value.name, trial.operations[value.producer.id].outputs[value.index])
    try:
        trial.prune()
        clean(trial)
        return [value.type for value in translate(trial, lenient=True).outputs]
    except Error:  # the removed part need not be convertible
        return [value.type for value in values]


def _likely_cause(graph: Graph) -> str:
    """Blames a shape that the user gave, and offers the same sizes in the model's axis order where that fits."""
    hint = ""
    for value in graph.inputs:
        given, declared = value.type, context_of(graph).interface.declared.get(value.producer.id)
        if declared is None or not given.dims:
            continue
        if not hint and given.contradicts(declared.with_dtype(given.dtype)):
            hint = f"The input '{value.producer.id}' was given as {given}, where the model has {declared}."
        first, *rest = given.shape
        for dims in ([first, *rest[1:], *rest[:1]], [first, *rest[-1:], *rest[:-1]]) if len(rest) > 1 else ():
            graph.set_input_type(value, given.with_shape(dims))
            if try_translating(graph) is not None:
                shape = str(value.type.listed_shape).replace(" ", "")
                return (
                    f"{hint} Shapes are in the model's own axis order: for '{value.producer.id}', try {shape}.".strip()
                )
        graph.set_input_type(value, given)
    return hint
