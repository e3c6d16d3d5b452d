import numpy as np
import pytest

import mo
from mo.graph.types import BOOL, INT64, TensorType
from mo.opset.control_flow import Loop, build_body
from tests.support.arrays import noise
from tests.support.ncnn_runtime import check

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def recur(g, kind, x, *states, hidden=4, bias=True, layout=1, lengths=None, **attributes):
    """The layer's outputs, with the batch first whatever its layout."""
    ways, rows = 1 + (attributes.get("direction") == "bidirectional"), GATES[kind] * hidden
    w, r, b = noise(ways, rows, x.shape[2]), noise(ways, rows, hidden, seed=1) / 2, noise(ways, 2 * rows)
    if not layout:
        x, *states = (each and g.Transpose(each, perm=[1, 0, 2]) for each in (x, *states))
    attributes = ({"linear_before_reset": 1} if kind == "GRU" else {}) | attributes
    every, *last = getattr(g, kind)(x, w, r, b if bias else None, lengths, *states, layout=layout, **attributes)
    if layout:
        return every, *last
    return g.Transpose(every, perm=[2, 0, 1, 3]), *(g.Transpose(state, perm=[1, 0, 2]) for state in last)


@pytest.mark.parametrize("kind", GATES)
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(("batch", "steps", "hidden", "layout"), [(1, 1, 3, 0), (2, 8, 8, 0), ("n", None, 5, 1)])
def test_own_layer(kind, direction, batch, steps, hidden, layout):
    attributes = {"direction": direction, "hidden": hidden, "layout": layout}
    x, state = [batch, steps, 4], [batch, 1 + (direction == "bidirectional"), hidden]
    assert kind in check(lambda g, x: recur(g, kind, x, bias=False, **attributes)[0], x=x)
    assert kind in check(lambda g, x, h: recur(g, kind, x, h, **attributes), x=x, h=state)
    if kind == "LSTM":
        check(lambda g, x, h, c: recur(g, kind, x, h, c, **attributes)[1:], x=x, h=state, c=state)


@pytest.mark.parametrize(
    ("kind", "attributes"),
    [
        ("GRU", {"linear_before_reset": 0, "direction": "bidirectional"}),
        ("RNN", {"activations": ["Relu"]}),
        ("LSTM", {"clip": 0.5, "layout": 0}),
        ("LSTM", {"input_forget": 1}),
    ],
)
def test_other_forms_are_unrolled_if_their_length_is_fixed(kind, attributes):
    assert kind not in check(lambda g, x: recur(g, kind, x, **attributes), x=["n", 3, 4])
    with pytest.raises(mo.Error, match="no control flow"):
        check(lambda g, x: recur(g, kind, x, **attributes), x=["n", None, 4])


def test_lengths():
    def function(g, x, lengths):
        return recur(g, "LSTM", x, lengths=lengths, direction="bidirectional")

    check(function, noise(2, 3, 4), np.int32([3, 1]), x=[2, 3, 4], lengths=TensorType(np.int32, [2]))


def test_time_on_the_batch_axis_is_refused():
    def function(g, x):
        return g.RNN(x, noise(1, 4, 4), noise(1, 4, 4))[0]

    with pytest.raises(mo.Error, match="across the batch axis"):
        check(function, x=[2, 3, 4])


def test_a_loop_that_would_unroll_without_end_is_refused():
    def function(g, x):
        types = [TensorType(INT64, ()), TensorType(BOOL, ()), x.type]
        body = build_body(g, types, lambda g, step, running, x: (running, g.Tanh(x)))
        return g.emit(Loop(body=body, carried=1), 10**12, None, x)

    with pytest.raises(mo.Error, match="no control flow"):
        check(function, x=[1, 4])


def test_first_states_that_are_written_out_for_a_static_batch():
    def function(g, x, states):
        return recur(g, "LSTM", x, g.const(states), layout=0)

    assert "LSTM" in check(lambda g, x: function(g, x, noise(1, 1, 4).repeat(3, 0)), x=[3, 5, 4])
    with pytest.raises(mo.Error, match="differs from one sample to the next"):
        check(lambda g, x: function(g, x, noise(3, 1, 4)), x=[3, 5, 4])
