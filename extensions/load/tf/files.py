"""Reads frozen graphs, meta graphs and SavedModels, none of which needs TensorFlow."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from mo.plugin import Context, Error, Graph
from mo.toolkit import listing

from ...formats.protobuf import MappedMessage
from ...formats.schema import parse_text
from .checkpoint import Checkpoint
from .graph import GraphReader, Signature
from .nodes import Port, upstream
from .schema import PAYLOADS, GraphDef, MetaGraphDef, SavedModel
from .tensors import TensorReader
from .variables import stored_values

_CHECKPOINT_SUFFIX = re.compile(r"\.(index|meta|data-\d+-of-\d+)$")


class Stored(NamedTuple):
    """What was read, so that TensorFlow can load the same."""

    path: Path
    message_name: str
    is_text: bool
    checkpoint: Path | None = None
    tags: tuple[str, ...] = ()
    signature: str | None = None


def read_graph(context: Context, path: Path) -> Graph:
    message, tensors = _parse(context, path, GraphDef, "a TensorFlow graph")
    return _with_variables(context, _reader(context, message, tensors), context.options.input_checkpoint)


def read_meta_graph(context: Context, path: Path) -> Graph:
    message, tensors = _parse(context, path, MetaGraphDef, "a TensorFlow meta graph")
    beside = path if path.with_suffix(".index").is_file() or path.with_suffix("").is_file() else None
    reader = _reader(context, message.graph_def, tensors)
    return _with_variables(
        context, reader, context.options.input_checkpoint or beside, message.saver_def.restore_op_name
    )


def read_saved_model(context: Context, folder: Path) -> Graph:
    path = next(filter(Path.is_file, (folder / "saved_model.pb", folder / "saved_model.pbtxt")), None)
    if path is None:
        raise Error(f"{folder} is not a SavedModel: there is no saved_model.pb in it.")
    message, tensors = _parse(context, path, SavedModel, "a SavedModel")
    meta_graph = _tagged(message, context.options.saved_model_tags, path)
    reader = _reader(context, meta_graph.graph_def, tensors)
    stored = folder / "variables" / "variables.index"
    checkpoint = context.options.input_checkpoint or (stored if stored.is_file() else None)
    return _with_variables(
        context, reader, checkpoint, meta_graph.saver_def.restore_op_name, _signature(context, meta_graph)
    )


def _parse(context: Context, path: Path, message_type: Any, what: str) -> tuple[Any, TensorReader]:
    context.source.files.append(path)
    is_text = context.options.input_model_is_text or path.suffix.lower() == ".pbtxt"
    context.source.metadata["tf"] = Stored(path, message_type.DESCRIPTOR.name, is_text)
    if is_text:
        return parse_text(path, message_type, f"{what} in text format"), TensorReader()
    file = MappedMessage(path, message_type, PAYLOADS, what)
    return file.message, TensorReader(file)


def _reader(context: Context, message: Any, tensors: TensorReader) -> GraphReader:
    if not message.node or not all(node.name and node.op for node in message.node):
        raise Error(f"{context.source.files[0]} is not a TensorFlow model, or is cut short: it holds no graph.")
    return GraphReader(context, message, tensors)


def _with_variables(
    context: Context,
    reader: GraphReader,
    checkpoint: Path | None,
    restorer: str = "",
    signature: Signature | None = None,
) -> Graph:
    nodes = reader.nodes
    if signature:  # the rest is other signatures, and the code that saves and restores
        reader.nodes = upstream(nodes, (port.node for ports in signature for port in ports.values()))
    if checkpoint is None:
        return reader.read({}, signature)
    stored = Checkpoint(_checkpoint_prefix(checkpoint), context.source.files)
    context.source.metadata["tf"] = context.source.metadata["tf"]._replace(checkpoint=stored.prefix)
    return reader.read(stored_values(nodes, reader.nodes, stored, restorer), signature)


def _checkpoint_prefix(path: Path) -> Path:
    """A checkpoint may be named by its prefix, by any of its files, or by a folder that holds no other."""
    if path.is_dir():
        indexes = sorted(path.glob("*.index"))
        if len(indexes) != 1:
            raise Error(f"{path} holds {len(indexes)} checkpoints. Name one with --input_checkpoint.")
        path = indexes[0]
    return Path(_CHECKPOINT_SUFFIX.sub("", str(path)))


def _tagged(saved_model: Any, tags: tuple[str, ...], path: Path) -> Any:
    graphs = {",".join(sorted(graph.meta_info_def.tags)): graph for graph in saved_model.meta_graphs}
    if not graphs:
        raise Error(f"{path} is not a SavedModel, or is cut short: it holds no graph.")
    wanted = ",".join(sorted(tags)) or (next(iter(graphs)) if len(graphs) == 1 else "serve")
    if wanted not in graphs:
        raise Error(f"{path} has no graph tagged '{wanted}'. Give --saved_model_tags one of: {'; '.join(graphs)}.")
    return graphs[wanted]


def _signature(context: Context, meta_graph: Any) -> Signature | None:
    names = sorted(name for name in meta_graph.signature_def if not name.startswith("__"))
    given = context.options.saved_model_signature
    if not names and not given:
        if meta_graph.signature_def:  # TensorFlow 2, whose graph computes nothing without one
            raise Error("The SavedModel has no signature. Save it again with tf.saved_model.save(..., signatures=...).")
        return None
    name = given or (names[0] if len(names) == 1 else "serving_default")
    if name not in names:
        raise Error(f"The SavedModel has no signature '{name}'. Give --saved_model_signature one of: {listing(names)}.")
    context.source.metadata["tf"] = context.source.metadata["tf"]._replace(
        tags=tuple(meta_graph.meta_info_def.tags), signature=name
    )
    signature = meta_graph.signature_def[name]
    return Signature(_ports(signature.inputs), _ports(signature.outputs))


def _ports(tensors: Any) -> dict[str, Port]:
    # Numbers count as numbers, so that output_2 comes before output_10.
    keys = sorted(tensors, key=lambda key: re.sub(r"\d+", lambda digits: digits[0].zfill(20), key))
    for key in keys:
        if not tensors[key].name:
            raise Error(f"'{key}' of the signature is a sparse or ragged tensor, which is not supported.")
    return {key: Port.named(tensors[key].name) for key in keys}
