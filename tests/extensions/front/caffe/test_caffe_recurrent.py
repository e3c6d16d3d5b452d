import numpy as np
import pytest

from mo import testing
from tests.support.arithmetic import sigmoid
from tests.support.arrays import floats, noise
from tests.support.caffe_models import check_layer

X, STATIC = noise(4, 2, 3), noise(2, 6)
HIDDEN, CELL = noise(1, 2, 5), noise(1, 2, 5, seed=1)
RESETS, ONE_SEQUENCE = floats([0, 1], [1, 1], [0, 1], [1, 0]), floats([0, 0], [1, 1], [1, 1], [1, 1])
LSTM = [noise(20, 3), noise(20), noise(20, 5)]
RNN = [noise(5, 3), noise(5), noise(5, 5), noise(5, 5, seed=1), noise(5, seed=1)]


def lstm_unit(cell, gates, marker):
    i, f, o, g = np.split(gates, 4, -1)
    cell = marker[:, None] * sigmoid(f) * cell + sigmoid(i) * np.tanh(g)
    return [cell, sigmoid(o) * np.tanh(cell)]


def lstm(markers, hidden=0 * HIDDEN, cell=0 * CELL, static=0):
    (w, bias, r), outputs = LSTM, []
    for x, marker in zip(X, markers):
        cell, hidden = lstm_unit(cell, x @ w.T + bias + static + marker[:, None] * hidden @ r.T, marker)
        outputs.append(hidden)
    return [np.concatenate(outputs), hidden, cell]


def rnn(markers, hidden=0 * HIDDEN):
    (w, bias, r, out, out_bias), outputs = RNN, []
    for x, marker in zip(X, markers):
        hidden = np.tanh(x @ w.T + bias + marker[:, None] * hidden @ r.T)
        outputs.append(np.tanh(hidden @ out.T + out_bias))
    return [np.concatenate(outputs), hidden]


def frozen(markers):
    return {"freeze_placeholder_with_value": f"x1->[{' '.join(map(str, markers.flat))}]"}


def test_markers_reset_the_state_at_any_step():
    settings = "recurrent_param { num_output: 5 expose_hidden: true }"
    check_layer("LSTM", settings, X, RESETS, HIDDEN, CELL, blobs=LSTM, want=lstm(RESETS, HIDDEN, CELL))
    check_layer("RNN", settings, X, RESETS, HIDDEN, blobs=RNN, want=rnn(RESETS, HIDDEN))


def test_a_static_input_joins_every_step():
    extra = noise(20, 6)
    want = lstm(RESETS, static=STATIC @ extra.T)[0]
    check_layer(
        "LSTM", "recurrent_param { num_output: 5 }", X, RESETS, STATIC, blobs=[*LSTM[:2], extra, LSTM[2]], want=want
    )


@pytest.mark.parametrize(("type", "blobs", "reference"), [("LSTM", LSTM, lstm), ("RNN", RNN, rnn)])
@pytest.mark.parametrize("markers", [ONE_SEQUENCE, RESETS])
def test_only_constant_markers_of_one_sequence_give_the_fused_op(type, blobs, reference, markers):
    want = reference(markers)[0]
    graph = check_layer(
        type, "recurrent_param { num_output: 5 }", X, markers, blobs=blobs, want=want, **frozen(markers)
    )
    assert (type in testing.op_types(graph)) == (markers is ONE_SEQUENCE)


@pytest.mark.parametrize("markers", [np.ones_like(RESETS), ONE_SEQUENCE])
def test_a_given_state_counts_only_if_the_first_marker_keeps_it(markers):
    settings, want = "recurrent_param { num_output: 5 expose_hidden: true }", lstm(markers, HIDDEN, CELL)
    check_layer("LSTM", settings, X, markers, HIDDEN, CELL, blobs=LSTM, want=want, **frozen(markers))


def test_lstm_unit():
    gates = noise(1, 2, 20)
    check_layer("LSTMUnit", "", CELL, gates, RESETS[:1], want=lstm_unit(CELL, gates, RESETS[0]))
