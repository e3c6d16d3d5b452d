"""Reads Keras models and tf.functions, by tracing them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from mo.plugin import FLOAT32, Constant, Context, Error, Graph, InputSpec

from .framework import tensorflow
from .graph import GraphReader, Signature
from .nodes import Port
from .schema import GraphDef
from .tensors import TensorReader


class Traced(NamedTuple):
    """A concrete function, with a name for each tensor that it takes and gives."""

    function: Any
    inputs: Sequence[str]
    outputs: Sequence[str]


def read_object(context: Context, model: Any) -> Graph:
    with tensorflow("A TensorFlow object") as tf:
        if isinstance(model, tf.Graph):
            return _reader(context, model.as_graph_def()).read({})
        if not callable(model):
            raise Error(f"A {type(model).__name__} cannot be converted. Give a Keras model or a tf.function.")
        trace = _trace_keras if hasattr(model, "layers") else _trace
        traced = context.source.metadata["tf"] = trace(tf, context, model)
        graph = traced.function.graph
        signature = Signature(
            {name: Port.named(tensor.name) for name, tensor in zip(traced.inputs, graph.inputs)},
            {name: Port.named(tensor.name) for name, tensor in zip(traced.outputs, graph.outputs)},
        )
        return _reader(context, graph.as_graph_def()).read(_captured_values(tf, traced.function), signature)


def _reader(context: Context, message: Any) -> GraphReader:
    return GraphReader(context, GraphDef.FromString(message.SerializeToString()), TensorReader())


def _captured_values(tf: Any, function: Any) -> dict[str, Constant]:
    """By the id of the placeholder that stands for it, each variable and tensor that the function reads."""
    variables = {id(variable.handle): variable for variable in function.variables}
    placeholders = function.inputs[len(function.inputs) - len(function.captured_inputs) :]
    values = {}
    for outer, inner in zip(function.captured_inputs, placeholders):
        if (source := variables.get(id(outer), outer)).dtype in (tf.resource, tf.variant):
            raise Error(f"The model reads '{inner.op.name}', which is no variable but a table or the like.")
        values[inner.op.name] = Constant.of(source.numpy())
    return values


def _trace_keras(tf: Any, context: Context, model: Any) -> Traced:
    def predict(*inputs: Any) -> Any:
        return model(list(inputs) if len(inputs) > 1 else inputs[0], training=False)

    if not getattr(model, "inputs", None):  # a subclassed model does not know its inputs
        return _described(tf, tf.function(predict).get_concrete_function(*_given_specs(tf, context)))
    specs = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in model.inputs]
    function = tf.function(predict).get_concrete_function(*specs)
    return Traced(function, _layer_names(model.inputs), _layer_names(model.outputs))


def _layer_names(tensors: Iterable[Any]) -> list[str]:
    """A layer's further outputs get a number after its name."""
    counts: Counter[str] = Counter()
    names = []
    for tensor in tensors:
        name = tensor._keras_history[0].name
        names.append(f"{name}_{counts[name]}" if counts[name] else name)
        counts[name] += 1
    return names


def _trace(tf: Any, context: Context, function: Any) -> Traced:
    if isinstance(function, tf.types.experimental.ConcreteFunction):
        return _described(tf, function)
    if not hasattr(function, "get_concrete_function"):  # a tf.Module
        function = function.__call__ if hasattr(function.__call__, "get_concrete_function") else tf.function(function)
    specs = [] if function.input_signature is not None else _given_specs(tf, context)
    return _described(tf, function.get_concrete_function(*specs))


def _described(tf: Any, function: Any) -> Traced:
    """Inputs go by their parameters' names. Outputs go by their keys, or are numbered as a SavedModel's are."""
    inputs = [tensor.op.name for tensor in function.inputs[: len(function.inputs) - len(function.captured_inputs)]]
    results, count = function.structured_outputs, len(function.outputs)
    is_named = isinstance(results, dict) and not any(map(tf.nest.is_nested, results.values())) and len(results) == count
    return Traced(function, inputs, sorted(results) if is_named else [f"output_{index}" for index in range(count)])


def _given_specs(tf: Any, context: Context) -> list[Any]:
    options = context.options
    listed = options.input or [InputSpec("", None)] * len(options.input_shape)
    shapes = options.input_shape or [spec.shape for spec in listed if spec.shape is not None]
    if not shapes or len(shapes) != len(listed):
        raise Error("The model does not declare its inputs. Give their shapes with input_shape, or an input_signature.")
    return [
        tf.TensorSpec([low if low == high else None for low, high in shape], spec.dtype or FLOAT32, spec.name or None)
        for spec, shape in zip(listed, shapes)
    ]
