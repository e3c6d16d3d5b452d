"""The stages from a file to a graph, and from a graph to files."""

import copy
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mo.back.lowering import Refusal, find_blockers
from mo.back.writer import Writer
from mo.context import Context, context_of
from mo.front.in_memory import spool
from mo.front.interface import Interface
from mo.front.loader import Source
from mo.front.loading import by_frequency, computing_nodes, count_ops, read_source
from mo.front.preprocessing import add_preprocessing
from mo.front.stages import check_convertible, clean, settle_interface, settle_shapes, to_typed
from mo.graph.graph import Graph
from mo.graph.rewrite import fold_constants
from mo.options.flag import Flag
from mo.options.flags import EXTENSIONS, FLAGS, SAVING_FLAGS
from mo.options.options import Options, parse
from mo.passes.schedule import consult_plugins, is_listed, run_phase
from mo.passes.steps import Replacer
from mo.plugins.registry import Registry
from mo.utils.error import Curable, Error, Unsupported, UsageError
from mo.utils.staging import staged


def _in_place(stage: Callable[[Graph], None]) -> Callable[[Graph], Graph]:
    def run(graph: Graph) -> Graph:
        stage(graph)
        return graph

    return run


# What happens to a loaded graph, in order. Each stage but translation changes the graph that it gets.
STAGES: dict[str, Callable[[Graph], Graph]] = {
    "cut": _in_place(settle_interface),
    "check": _in_place(check_convertible),
    "front": _in_place(clean),
    "shapes": _in_place(settle_shapes),
    "translate": to_typed,
    "preprocess": _in_place(add_preprocessing),
    "fold": _in_place(fold_constants),
    **{phase: _in_place(partial(run_phase, phase=phase)) for phase in ("middle", "compress", "back")},
}


def run_stages(graph: Graph, *, first: str = "cut", last: str = "middle", without: Collection[str] = ()) -> Graph:
    names = list(STAGES)
    for name in names[names.index(first) : names.index(last) + 1]:
        if name not in without:
            graph = STAGES[name](graph)
    return graph


def new_registry(extensions: Any = None) -> Registry:
    return Registry(() if extensions is None else parse(EXTENSIONS, extensions))


def all_flags(registry: Registry) -> list[Flag]:
    return [*FLAGS, *registry.flags]


def new_context(given: Mapping[str, Any], registry: Registry | None = None) -> Context:
    registry = registry or new_registry(given.get("extensions"))
    options = Options(all_flags(registry), given)
    if options.output_format not in registry.writers:
        raise UsageError(f"--output_format must be one of {', '.join(registry.writers)}.")
    context = Context(options, registry, Source(), Interface())
    for note in options.notes():
        context.journal.warn(note)
    warn_of_slips(context)
    spool(context)
    return context


def restarted(context: Context) -> Context:
    """A context for the same conversion from its beginning, whatever the working folder is by now."""
    options = copy.copy(context.options)
    paths = {name: value for name, value in vars(options).items() if isinstance(value, Path)}
    vars(options).update({name: context.source.folder / path for name, path in paths.items()})
    return Context(options, context.registry, Source(), Interface())


def load(context: Context) -> Graph:
    """The source graph, as analyzers see it."""
    graph, source = read_source(context), context.source
    context.registry.check_pass_names(context.options.disable_pass)
    if context.registry.has_plugins:
        from mo.legacy.extraction import after_loading

        warn_of_slips(context, f"front/{source.framework}")
        after_loading(graph)
    source.nodes, source.ops = {node.id: node.kind for node in computing_nodes(graph)}, count_ops(graph)
    return graph


def warn_of_slips(context: Context, *scopes: str) -> None:
    for slip in context.registry.slips(*scopes):
        context.journal.warn(slip)


def convert(context: Context) -> Graph:
    source = load(context)
    consult_plugins(source)
    listed = _listed_inputs(run_stages(source, last="cut"))
    graph = run_stages(source, first="check")
    for name in sorted(listed - {x.name for x in graph.inputs}):
        context.journal.warn(
            f"The input '{name}' is listed in --input, but no output depends on it, so it is left out."
        )
    return graph


def _listed_inputs(graph: Graph) -> set[str]:
    aliases, typed = context_of(graph).source.loader.aliases, {spec.name for spec in graph.context.options.input}
    return {x.name for x in graph.inputs if typed & {x.name, x.producer.id, *aliases(x.name)}}


def lower(graph: Graph, target: str, *, lossless: bool = False, **given: Any) -> Graph:
    """A copy of the graph that is ready for the target's writer. `lossless` leaves out FP16 and the lossy passes."""
    context = context_of(graph).fork(**given)
    context.target, options = target, context.options
    if options.stateful and not (writer := context.registry.writers[target]).keeps_states:
        raise UsageError(f"{writer.title} keeps nothing between calls. Leave out --stateful, or write IR.")
    if lossless or options.compress_to_fp16 is None:
        options.compress_to_fp16 = not lossless and context.registry.writers[target].compresses_by_default
    warn_of_slips(context, f"back/{target}")
    return run_stages(graph.copy(context=context), first="back" if lossless else "compress", last="back")


class Saved(NamedTuple):
    """The files that were written, the main one first, and the lowered graph that they hold."""

    paths: list[Path]
    graph: Graph
    # Those that were given for saving.
    flags: Mapping[str, Any] = {}
    # The file's layers by type, the most frequent first.
    ops: Mapping[str, int] = {}


def writer_for(context: Context, path: Path) -> type[Writer]:
    writers = context.registry.writers.values()
    writer = next((writer for writer in writers if path.name.lower().endswith(writer.suffix)), None)
    if writer is None:
        raise UsageError(f"The name {path} must end in {' or '.join(writer.suffix for writer in writers)}.")
    return writer


def writable(graph: Graph, writer: type[Writer], *, lossless: bool = False, **given: Any) -> Graph:
    """The graph that the writer gets. Raises if it cannot take it."""
    context = context_of(graph)
    context.source.require_unchanged()
    _refuse_late_flags(context, writer.format, given)
    try:
        lowered = lower(graph, writer.format, lossless=lossless, **given)
    except Curable as error:
        if context.source.framework and not _converts_with(context, writer.format, {**given, **error.flags}):
            raise
        raise Unsupported(f"{error} {error.advice}") from error
    if blockers := find_blockers(lowered):
        raise Refusal(blockers, writer.title)
    return lowered


def _converts_with(context: Context, target: str, flags: Mapping[str, Any]) -> bool:
    try:
        return not find_blockers(lower(convert(restarted(context).fork(**flags)), target))
    except Error:
        return False


def save(graph: Graph, path: Path, *, lossless: bool = False, **given: Any) -> Saved:
    context = context_of(graph)
    writer = writer_for(context, path)
    lowered = writable(graph, writer, lossless=lossless, **given)

    def check() -> None:
        context.source.require_unchanged()
        _refuse_shared_companion(context, writer, path)

    check()
    with staged(path, context.source.files, check) as staging:
        layers = writer().write(lowered, path, staging)
    return Saved(
        staging.paths(path), lowered, given, by_frequency(layers) if isinstance(layers, Mapping) else count_ops(lowered)
    )


def _refuse_shared_companion(context: Context, writer: type[Writer], path: Path) -> None:
    for other in context.registry.writers.values():
        shared = [path.with_suffix(suffix) for suffix in writer.companions if suffix in other.companions]
        if shared and other.suffix != writer.suffix and (neighbour := path.with_suffix(other.suffix)).exists():
            raise Error(
                f"{shared[0]} belongs to {neighbour}, a model for {other.title}, which would then compute garbage. "
                "Choose another name with --model_name, or another folder, or remove that model."
            )


def _refuse_late_flags(context: Context, target: str, given: Mapping[str, Any]) -> None:
    """A flag that only `convert_model` reads may be repeated, but cannot be changed any more."""
    registry, before, after = context.registry, context.options, context.options.replace(**given)
    late_passes = [*registry.passes("compress"), *registry.passes("back", target)]
    owners: list[type[Writer | Replacer]] = [*registry.writers.values(), *late_passes]
    in_time = SAVING_FLAGS | {flag.name for owner in owners for flag in owner.flags}
    registry.check_pass_names(after.disable_pass)
    early = [*registry.passes("front", context.source.framework), *registry.passes("middle")] if given else []
    if all(is_listed(step, before.disable_pass) or not is_listed(step, after.disable_pass) for step in early):
        in_time |= {"disable_pass"}
    if after.output_format == target:
        in_time |= {"output_format"}
    for name in given.keys() - in_time:
        if not before.agrees_with(after, name):
            raise UsageError(f"'{name}' has no effect when a graph is saved. Pass it to convert_model instead.")
