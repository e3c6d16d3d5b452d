"""What runs each side: the source's framework, the target's runtime, or else our interpreter."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, cast

from mo.back.isolation import forked
from mo.back.runner import Runner
from mo.back.writer import Writer
from mo.context import context_of
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.interpreter import interpret
from mo.graph.types import TensorType
from mo.pipeline import Saved
from mo.utils.error import Unsupported

INTERPRETER = "mo's interpreter"


def interpreter_runner(graph: Graph) -> Runner:
    return Runner(INTERPRETER, lambda feeds: interpret(graph, [feeds[x.name] for x in graph.inputs]))


def behind_interface(graph: Graph, source: Runner) -> Runner:
    """The source, taking and giving what the converted model does. It always runs at its own batch."""
    return Runner(source.name, partial(context_of(graph).interface.run_source, graph, source.run))


def framework_runner(graph: Graph, tensors: Sequence[str] = ()) -> Runner:
    """The source's part of a converted model, giving its outputs or else these tensors. Raises `Unsupported`."""
    context = context_of(graph)
    interface = context.interface
    if None in interface.chosen.values():
        raise Unsupported("the framework cannot be cut on a single edge")
    frozen = {name: array for name, array in interface.frozen.items() if name}
    types = {name: TensorType(array.dtype, array.shape) for name, array in frozen.items()}
    types |= {interface.source_name(x.name): interface.source_type(x) for x in graph.inputs}
    source = _contained(graph, context.source.loader.runner, types, tensors or interface.source_outputs(graph))

    def run(feeds: Mapping[str, Array]) -> list[Array]:
        return source.run(frozen | {interface.source_name(name): array for name, array in feeds.items()})

    return Runner(source.name, run)


def result_runner(saved: Saved) -> Runner:
    """The written file on its runtime. Raises `Unsupported` if that is missing, and `Rejection` if it will not load."""
    return _contained(saved.graph, _writer(saved).runner, saved.graph, saved.paths[0])


def narrow_runner(saved: Saved) -> Runner:
    return _contained(saved.graph, _writer(saved).narrow_runner, saved.graph, saved.paths[0])


def _writer(saved: Saved) -> Writer:
    return context_of(saved.graph).registry.writers[saved.graph.context.target]()


def _contained(graph: Graph, load: Callable[..., Any], *arguments: Any) -> Runner:
    """Our own sources and targets start a process by themselves."""
    is_ours = getattr(load, "__module__", "").startswith("mo.")
    return cast(Runner, load(*arguments)) if is_ours else forked(graph.context.options, partial(load, *arguments))
