import math

import numpy as np
import pytest

from mo import pipeline
from mo.options import grammar
from mo.options.grammar import InputSpec
from mo.options.retired import RETIRED
from mo.utils.error import UsageError

ANY = (1, math.inf)


def fixed(*sizes):
    return tuple((size, size) for size in sizes)


def test_every_part_of_input():
    assert grammar.inputs("img[1,3,?,32..64], len{i32}->150,train->False,dec:1{i32}[2]->[20 15],0:n(1 -1),s[]") == (
        InputSpec("img", (*fixed(1, 3), ANY, (32, 64))),
        InputSpec("len", None, np.int32, 150),
        InputSpec("train", value=False),
        InputSpec("dec:1", fixed(2), np.int32, [20, 15]),
        InputSpec("0:n", (*fixed(1), ANY)),
        InputSpec("s", ()),
    )


@pytest.mark.parametrize("text", ["[1,3,?]", "(1, 3, -1)", "[1 3 ?]", " [1,3,1..] ", [1, 3, -1], (1, 3, None)])
def test_spellings_of_a_shape(text):
    assert grammar.shapes(text) == ((*fixed(1, 3), ANY),)


def test_python_forms_of_input():
    want = (InputSpec("x", fixed(1, 3), np.float32),)
    assert grammar.inputs(("x", [1, 3], np.float32)) == grammar.inputs([("x", np.float32, (1, 3))]) == want
    assert grammar.inputs([[1], [2]]) == (InputSpec("", fixed(1)), InputSpec("", fixed(2)))
    assert grammar.inputs(["a", "b"]) == grammar.inputs(("a", "b")) == (InputSpec("a"), InputSpec("b"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"input_shape": "[1,x]"}, "'x' is no size"),
        ({"input_shape": "[1,3"}, "brackets"),
        ({"input_shape": "[5..2]"}, "no size fits"),
        ({"input": "x{f33}"}, "no element type"),
        ({"input": "x->maybe"}, "no number"),
        ({"input": "x[1]", "input_shape": "[1]"}, "together"),
        ({"batch": 2, "input_shape": "[1]"}, "together"),
        ({"batch": "0"}, "positive"),
        ({"model_name": "../x"}, "without a folder"),
        ({"inputshape": [1]}, "Did you mean 'input_shape'"),
        ({"data_type": "FP16", "compress_to_fp16": False}, "contradicts"),
    ],
)
def test_wrong_usage(flags, message):
    with pytest.raises(UsageError, match=message):
        pipeline.new_context(flags)


@pytest.mark.parametrize(("flag", "retired"), [(flag.name, each) for each in RETIRED for flag in each.flags])
def test_no_old_flag_is_ignored_in_silence(flag, retired):
    if retired.refused:
        with pytest.raises(UsageError, match=f"--{flag} is not supported"):
            pipeline.new_context({flag: "True"})
    else:
        assert pipeline.new_context({flag: "True"}).journal.warnings == [f"--{flag} has no effect: {retired.reason}."]
