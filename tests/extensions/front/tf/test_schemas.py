"""Holds the translators against TensorFlow's own registry of ops. SavedModels leave out attributes at their default."""

import inspect
from fnmatch import fnmatchcase

from mo.extensions.load.tf.ports import NAMED_OUTPUTS
from mo.extensions.load.tf.schema import GraphDef
from mo.extensions.load.tf.tensors import TensorReader
from tensorflow.python.framework import op_def_registry

from mo import pipeline

TRANSLATORS = [
    (definition, translator)
    for (_, op_type), translators in pipeline.new_registry().translators("tf").items()
    if (definition := op_def_registry.get(op_type))
    for translator in translators
]
# These defaults depend on the op or on the rank, so the translator has an empty one.
WORKED_OUT = ("data_format", "dilations")


def plain(attribute):
    ours = GraphDef().node.add().attr["value"]
    ours.ParseFromString(attribute.SerializeToString())
    return TensorReader().attribute(ours)


def test_every_attribute_is_taken_or_ignored_and_has_tensorflows_default():
    faults = []
    for definition, translator in TRANSLATORS:
        schema = inspect.getfullargspec(translator.function)
        for attribute in definition.attr:
            name, defaults = attribute.name, schema.kwonlydefaults or {}
            if name not in schema.kwonlyargs:
                is_right = schema.varkw or any(fnmatchcase(name, pattern) for pattern in translator.ignores)
            elif not attribute.HasField("default_value") or (name in WORKED_OUT and not defaults[name]):
                is_right = True
            else:
                is_right = name in defaults and defaults[name] == plain(attribute.default_value)
            faults += [] if is_right else [f"{definition.name}.{name}"]
    assert len(TRANSLATORS) > 200
    assert faults == []


def test_the_outputs_of_every_op_with_several_are_listed_in_order():
    for definition, _ in TRANSLATORS:
        if len(names := [output.name for output in definition.output_arg]) > 1:
            assert NAMED_OUTPUTS[definition.name][: len(names)] == names
