"""Runs a source on TensorFlow itself, for `--verify`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from mo.plugin import Array, Rejection, Runner, TensorType, Unsupported, read_text

from .files import Stored
from .framework import tensorflow
from .objects import Traced

_Run = Callable[[Mapping[str, Array]], Sequence[Any]]


def source_runner(source: Stored | Traced | None, inputs: Mapping[str, TensorType], outputs: Sequence[str]) -> Runner:
    if source is None or not find_spec("tensorflow"):
        raise Unsupported("tensorflow is not installed" if source else "a graph in memory cannot be run again")

    def attempt(action: Callable[[Any], Any], running: bool = True) -> Any:
        with tensorflow("Verification") as tf:
            try:
                return action(tf)
            except (tf.errors.OpError, ValueError, TypeError, LookupError, RuntimeError) as error:
                about_inputs = (
                    running and isinstance(error, tf.errors.InvalidArgumentError) and "OpKernel" not in str(error)
                )
                failure = Rejection if about_inputs else Unsupported
                raise failure(f"TensorFlow cannot run it: {str(error).splitlines()[0][:200]}") from error

    def prepare(tf: Any) -> tuple[str, _Run]:
        if isinstance(source, Traced):
            return tf.__version__, _function_run(tf, source, inputs, outputs)
        return tf.__version__, (_signature_run if source.signature else _session_run)(tf, source, inputs, outputs)

    version, run = attempt(prepare, running=False)
    return Runner(f"TensorFlow {version}", lambda feeds: attempt(lambda _: list(map(np.asarray, run(feeds)))))


def _require_uncut(inputs: Collection[str], outputs: Sequence[str], taken: Iterable[str], given: Iterable[str]) -> None:
    if set(inputs) != set(taken) or not set(outputs) <= set(given):
        raise Unsupported("TensorFlow runs a signature or a function only as a whole")


def _function_run(tf: Any, traced: Traced, inputs: Collection[str], outputs: Sequence[str]) -> _Run:
    def run(feeds: Mapping[str, Array]) -> list[Any]:
        results = tf.nest.flatten(traced.function(*(tf.constant(feeds[name]) for name in traced.inputs)))
        return [results[traced.outputs.index(name)] for name in outputs]

    _require_uncut(inputs, outputs, traced.inputs, traced.outputs)
    return run


def _signature_run(tf: Any, stored: Stored, inputs: Collection[str], outputs: Sequence[str]) -> _Run:
    def run(feeds: Mapping[str, Array]) -> list[Any]:
        results = model.signatures[stored.signature](**{name: tf.constant(x) for name, x in feeds.items()})
        return [results[name] for name in outputs]

    model = tf.saved_model.load(str(stored.path.resolve().parent), stored.tags)
    function = model.signatures[stored.signature]
    _require_uncut(inputs, outputs, function.structured_input_signature[1], function.structured_outputs)
    return run


def _session_run(tf: Any, stored: Stored, inputs: Mapping[str, TensorType], outputs: Sequence[str]) -> _Run:
    v1 = tf.compat.v1
    meta_graph = _meta_graph(v1, stored)
    for node in meta_graph.graph_def.node:  # the inputs may have other shapes now
        node.attr.pop("_output_shapes", None)
    with tf.Graph().as_default():
        fed = {name: v1.placeholder(type.dtype) for name, type in inputs.items()}
        tf.import_graph_def(meta_graph.graph_def, fed, name="source")
        session = v1.Session()
    if stored.checkpoint:
        saver = meta_graph.saver_def
        restore, path = saver.restore_op_name or "save/restore_all", saver.filename_tensor_name or "save/Const:0"
        session.run(f"source/{restore}", {f"source/{path}": str(stored.checkpoint.resolve())})
    fetches = [fed.get(name, f"source/{name}") for name in outputs]
    return lambda feeds: list(session.run(fetches, {fed[name]: x for name, x in feeds.items()}))


def _meta_graph(v1: Any, stored: Stored) -> Any:
    from google.protobuf import text_format

    if stored.message_name == "SavedModel":
        raise Unsupported("the SavedModel has no signature")
    meta_graph = v1.MetaGraphDef()
    message = meta_graph if stored.message_name == "MetaGraphDef" else meta_graph.graph_def
    if stored.is_text:
        text_format.Merge(read_text(stored.path), message, allow_unknown_field=True)
    else:
        message.ParseFromString(stored.path.read_bytes())
    return meta_graph
