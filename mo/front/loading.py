"""Chooses the loader for a model, and reads it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from mo.context import Context
from mo.front.loader import Loader
from mo.graph.graph import Graph
from mo.graph.operation import Operation
from mo.graph.structure import ConstOp, Parameter, Result
from mo.utils.error import Error, UsageError, describe
from mo.utils.files import Stamp
from mo.utils.signatures import Signature, what_it_is
from mo.utils.text import quoted

_SURROGATE = re.compile("[\ud800-\udfff]")


def read_source(context: Context) -> Graph:
    source = context.source
    try:
        loader = choose_loader(context)
        source.loader, source.framework, source.files = loader(context), loader.framework, []
        graph = source.loader.load()
        _require_text_names(graph)
        source.folder, source.files[:] = Path.cwd(), map(Path.absolute, source.files)
        source.stamps = [Stamp.of(file) for file in source.files if file.exists()]
    except UsageError:
        raise
    except Exception as error:
        _blame_foreign_file(context, error)
        if isinstance(error, Error):
            raise
        raise Error(f"Cannot read the model, which may be damaged: {describe(error)}") from error
    return graph


def count_ops(graph: Graph) -> dict[str, int]:
    """The computing nodes by type."""
    return by_frequency(Counter(node.kind for node in computing_nodes(graph)))


def by_frequency(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def computing_nodes(graph: Graph) -> Iterator[Operation]:
    return (node for node in graph.walk() if not isinstance(node.op, ConstOp | Parameter | Result))


def _require_text_names(graph: Graph) -> None:
    """A name that is not UTF-8 comes from protobuf as bytes, and from a text file with surrogates."""
    for node in graph.walk():
        for name in (node.id, node.kind, *(name for value in node.outputs for name in value.names)):
            if not isinstance(name, str) or _SURROGATE.search(name):
                raise Error(f"The model is damaged, or not saved as UTF-8: the name {name!r} is not text.")


def _blame_foreign_file(context: Context, error: Exception) -> None:
    """Raises a clearer error if one of the files is not what its name says."""
    formats = [signature for loader in context.registry.loaders.values() for signature in loader.signatures]
    for writer in context.registry.writers.values():
        if writer.signature:
            formats.append(Signature(writer.signature, f"{writer.title}, which mo writes but does not read"))
    named = [value for name, value in vars(context.options).items() if name.startswith("input_")]
    for path in [*context.source.files, *named]:
        with suppress(OSError):
            if isinstance(path, Path) and (what := what_it_is(path, formats)):
                raise Error(f"{path} is {what}.") from error


def choose_loader(context: Context) -> type[Loader]:
    options, loaders = context.options, context.registry.loaders
    if options.framework is not None and options.framework not in loaders:
        raise UsageError(f"--framework must be one of {', '.join(loaders)}.")
    if isinstance(options.input_model, Path) and not options.input_model.exists():
        raise Error(f"{options.input_model} does not exist.")
    claiming = [loader for loader in reversed(loaders.values()) if loader.claims(options)]
    claiming += (loader for loader in loaders.values() if loader.guesses(options))
    if options.input_model is None and not claiming:
        raise UsageError("No model is given. Name one with --input_model.")
    if not claiming and options.framework is None:
        suffixes = ", ".join(suffix for loader in loaders.values() for suffix in loader.suffixes)
        if not isinstance(options.input_model, Path):
            raise Error(f"mo cannot read {quoted(options.input_model)}. Give a path, bytes, or a framework's model.")
        raise Error(f"Cannot tell the format of {options.input_model} from its name ({suffixes}). Add --framework.")
    loader = loaders[options.framework] if options.framework else claiming[0]
    own = {flag.name for flag in loader.flags}
    for other in loaders.values():
        for flag in other.flags:
            if flag.name in options.given and flag.name not in own:
                if not flag.elsewhere:
                    raise UsageError(f"--{flag.name} is for {other.title} models, but this one is {loader.title}.")
                context.journal.warn(f"--{flag.name} has no effect: {flag.elsewhere}.")
    return loader
