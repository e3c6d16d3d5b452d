"""The road from a file to a graph, and from a graph to files."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mo.back.lowering import Refusal, find_blockers
from mo.back.writer import Writer
from mo.context import Context
from mo.front.loader import Loader
from mo.front.phase import to_typed
from mo.front.preprocessing import add_preprocessing
from mo.graph.graph import Graph
from mo.graph.operation import Operation
from mo.graph.rewrite import fold_constants
from mo.graph.structure import Const, Parameter, Result
from mo.options.flag import Flag
from mo.options.flags import EXTENSIONS, FLAGS
from mo.options.options import Options, parse
from mo.registry import Registry
from mo.schedule import after_loading, consult_plugins, run_phase
from mo.utils.error import Error, UsageError, describe
from mo.utils.files import staged

_SURROGATE = re.compile("[\ud800-\udfff]")


class Saved(NamedTuple):
    """The files that were written, the main one first, and the lowered graph that they hold."""

    paths: list[Path]
    graph: Graph


def new_registry(extensions: Any = None) -> Registry:
    return Registry(() if extensions is None else parse(EXTENSIONS, extensions))


def all_flags(registry: Registry) -> list[Flag]:
    formats: list[type[Loader | Writer]] = [*registry.loaders.values(), *registry.writers.values()]
    return [*FLAGS, *(flag._replace(group=format.title) for format in formats for flag in format.flags)]


def new_context(given: Mapping[str, Any], registry: Registry | None = None) -> Context:
    registry = registry or new_registry(given.get("extensions"))
    options = Options(all_flags(registry), given)
    if options.output_format not in registry.writers:
        raise UsageError(f"--output_format must be one of {', '.join(registry.writers)}.")
    context = Context(options, registry)
    for note in options.notes():
        context.journal.warn(note)
    return context


def load(context: Context) -> Graph:
    """The source graph, as analyzers see it."""
    try:
        loader = choose_loader(context)
        context.loader, context.framework, context.source_files = loader(context), loader.framework, []
        graph = context.loader.load()
        _require_text_names(graph)
    except UsageError:
        raise
    except Exception as error:
        _blame_foreign_file(context, error)
        if isinstance(error, Error):
            raise
        raise Error(f"Cannot read the model, which may be damaged: {describe(error)}") from error
    graph.graph["fw"] = loader.framework
    after_loading(graph)
    context.source_nodes = {node.id: node.kind for node in _computing_nodes(graph)}
    context.source_ops = count_ops(graph)
    return graph


def translated(source: Graph) -> Graph:
    """Takes a loaded graph, which it changes, to where the middle phase begins."""
    graph = to_typed(source)
    add_preprocessing(graph)
    fold_constants(graph)
    return graph


def optimised(source: Graph) -> Graph:
    graph = translated(source)
    run_phase(graph, "middle")
    return graph


def convert(context: Context) -> Graph:
    source = load(context)
    consult_plugins(source)
    return optimised(source)


def lower(graph: Graph, target: str, **given: Any) -> Graph:
    """A copy of the graph after the target's back passes."""
    context = graph.context.fork(**given)
    context.target = target
    if context.options.compress_to_fp16 is None:
        context.options.compress_to_fp16 = context.registry.writers[target].compresses_by_default
    lowered = graph.copy(context=context)
    run_phase(lowered, "back")
    return lowered


def save(graph: Graph, path: Path, **given: Any) -> Saved:
    writers = graph.context.registry.writers.values()
    writer = next((writer for writer in writers if path.name.lower().endswith(writer.suffix)), None)
    if writer is None:
        raise UsageError(f"The name {path} must end in {' or '.join(writer.suffix for writer in writers)}.")
    lowered = lower(graph, writer.format, **given)
    if blockers := find_blockers(lowered):
        raise Refusal(blockers, writer.title)
    with staged(path, graph.context.source_files) as staging:
        writer().write(lowered, path, staging)
    return Saved(sorted(staging.temporaries, key=path.__ne__), lowered)


def count_ops(graph: Graph) -> dict[str, int]:
    """The computing nodes by type, the most frequent first."""
    counts = Counter(node.kind for node in _computing_nodes(graph))
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _computing_nodes(graph: Graph) -> Iterator[Operation]:
    return (node for node in graph.walk() if not isinstance(node.op, Const | Parameter | Result))


def _require_text_names(graph: Graph) -> None:
    """A name that is not UTF-8 comes from protobuf as bytes, and from a text file with surrogates."""
    for node in graph.walk():
        for name in (node.id, node.kind, *(name for value in node.outputs for name in value.names)):
            if not isinstance(name, str) or _SURROGATE.search(name):
                raise Error(f"The model is damaged, or not saved as UTF-8: the name {name!r} is not text.")


def _blame_foreign_file(context: Context, error: Exception) -> None:
    """Raises a clearer error if one of the files is not what its name says."""
    from mo.utils.signatures import what_it_is

    named = [value for name, value in vars(context.options).items() if name.startswith("input_")]
    for path in [*context.source_files, *named]:
        with suppress(OSError):
            if isinstance(path, Path) and (what := what_it_is(path)):
                raise Error(f"{path} is {what}.") from error


def choose_loader(context: Context) -> type[Loader]:
    options, loaders = context.options, context.registry.loaders
    if options.framework is not None and options.framework not in loaders:
        raise UsageError(f"--framework must be one of {', '.join(loaders)}.")
    if isinstance(options.input_model, Path) and not options.input_model.exists():
        raise Error(f"{options.input_model} does not exist.")
    claiming = [loader for loader in reversed(loaders.values()) if loader.claims(options)]
    if options.input_model is None and not claiming:
        raise UsageError("No model is given. Name one with --input_model.")
    if not claiming and options.framework is None:
        suffixes = ", ".join(suffix for loader in loaders.values() for suffix in loader.suffixes)
        raise Error(f"Cannot tell the format of {options.input_model} from its name ({suffixes}). Add --framework.")
    loader = loaders[options.framework] if options.framework else claiming[0]
    own = {flag.name for flag in loader.flags}
    for other in loaders.values():
        for flag in other.flags:
            if flag.name in options.given and flag.name not in own:
                raise UsageError(f"--{flag.name} is for {other.title} models, but this one is {loader.title}.")
    return loader
