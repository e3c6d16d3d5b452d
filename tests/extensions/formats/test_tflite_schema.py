"""Our schema, against the one that LiteRT ships."""

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as theirs
from mo.extensions.formats.flatbuffer import Extent
from mo.extensions.formats.tflite import IDENTIFIER, OPERATORS, SCHEMA

from mo.plugin import Error

THEIR_OPTIONS = {number: name for name, number in vars(theirs.BuiltinOptions).items() if name[0] != "_"}


def model_with(**operator):
    return {"version": 3, "subgraphs": [{"operators": [operator]}]}


def test_operators_have_their_codes():
    assert [getattr(theirs.BuiltinOperator, name) for name in OPERATORS] == list(range(len(OPERATORS)))


def test_element_types_have_their_codes():
    names = SCHEMA.enums["Type"]
    assert [getattr(theirs.TensorType, name.upper()) for name in names] == list(range(len(names)))


@pytest.mark.parametrize(("number", "table"), SCHEMA.unions["Options"].items())
def test_options_have_their_places_and_defaults(number, table):
    fields = [field for field in SCHEMA.fields(table) if field.type]
    samples = {"bool": True, "int8": 1, "int32": 70_000, "int64": 1 << 40, "float32": 0.5, "string": "s"}

    def as_theirs(record):
        data = SCHEMA.write(model_with(options=(table, record)), "Model", IDENTIFIER)
        [operator] = theirs.ModelT.InitFromPackedBuf(data).subgraphs[0].operators
        assert type(operator.builtinOptions).__name__ == THEIR_OPTIONS[number] + "T"
        return list(vars(operator.builtinOptions).values()), SCHEMA.read(data, "Model")

    defaults, read = as_theirs({})
    ours = read["subgraphs"][0]["operators"][0]["options"][1]
    for place, field in enumerate(fields):
        names = SCHEMA.enums.get(field.type)
        if field.type in samples or names:
            assert (names.index(ours[field.name]) if names else ours[field.name]) == defaults[place]
        value = names[1] if names else samples.get(field.type, [3, 4])
        found = as_theirs({field.name: value})[0][place]
        np.testing.assert_equal(found.decode() if field.type == "string" else found, 1 if names else value)


def test_data_may_follow_the_flatbuffer():
    head = SCHEMA.write({"buffers": [{}, {"data": Extent(16, 3)}]}, "Model", IDENTIFIER)
    data = head + bytes(12) + (3).to_bytes(4, "little") + b"abc"
    assert len(head) % 16 == 0
    assert theirs.Model.GetRootAs(data).Buffers(1).DataAsNumpy().tobytes() == b"abc"
    assert SCHEMA.read(data, "Model")["buffers"][1]["data"] == Extent(len(head) + 16, 3)


def test_a_field_that_we_do_not_know_shows():
    operator = theirs.OperatorT(builtinOptionsType=8, builtinOptions=theirs.FullyConnectedOptionsT(quantSpec=[1]))
    builder = flatbuffers.Builder()
    builder.Finish(theirs.ModelT(subgraphs=[theirs.SubGraphT(operators=[operator])]).Pack(builder))
    [read] = SCHEMA.read(bytes(builder.Output()), "Model")["subgraphs"][0]["operators"]
    assert read["options"][1]["field_5"]


def test_a_file_that_is_cut_short_is_an_error():
    data = SCHEMA.write(model_with(inputs=range(100)), "Model", IDENTIFIER)
    for length in range(0, len(data) - 16, 7):
        with pytest.raises(Error, match="cut short"):
            SCHEMA.read(data[:length], "Model")
