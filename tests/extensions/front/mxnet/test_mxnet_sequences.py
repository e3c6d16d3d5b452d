import numpy as np
import pytest

from tests.support.arithmetic import sigmoid
from tests.support.arrays import floats, noise
from tests.support.mxnet_models import Stored, Symbol, check_op
from tests.support.runtimes import assert_computes

X, LENGTHS, SIZE = noise(4, 3, 2), floats(2, 4, 1), 5
GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}


def step(mode, from_input, from_state, hidden, cell):
    if mode == "lstm":
        i, f, g, o = np.split(from_input + from_state, 4, -1)
        cell = sigmoid(f) * cell + sigmoid(i) * np.tanh(g)
        return sigmoid(o) * np.tanh(cell), cell
    if mode == "gru":
        r, z, _ = np.split(sigmoid(from_input + from_state), 3, -1)
        return (1 - z) * np.tanh(from_input[:, -SIZE:] + r * from_state[:, -SIZE:]) + z * hidden, cell
    return np.tanh(from_input + from_state) if mode == "rnn_tanh" else (from_input + from_state).clip(0), cell


def fused_rnn(mode, layers, directions, hidden, cell):
    """Random parameters, and the outputs for them."""
    rows, x = GATES[mode] * SIZE, X
    matrices, biases, hidden, cell = [], [], hidden.copy(), cell.copy()
    for layer in range(layers):
        outputs = np.zeros((len(X), 3, directions, SIZE))
        for direction in range(directions):
            at = layer * directions + direction
            w, r = noise(rows, x.shape[2], seed=at) / 2, noise(rows, SIZE, seed=at + 9) / 2
            matrices += [w.ravel(), r.ravel()]
            biases += list(noise(2, rows, seed=at))
            for time in range(len(X))[:: -1 if direction else 1]:
                sums = x[time] @ w.T + biases[-2], hidden[at] @ r.T + biases[-1]
                hidden[at], cell[at] = step(mode, *sums, hidden[at], cell[at])
                outputs[time, :, direction] = hidden[at]
        x = outputs.reshape(len(X), 3, -1)
    return np.concatenate(matrices + biases), [np.float32(x), hidden, cell]


@pytest.mark.parametrize(("layers", "directions"), [(1, 1), (2, 2)])
@pytest.mark.parametrize("mode", GATES)
def test_fused_rnn(mode, layers, directions):
    states = [noise(layers * directions, 3, SIZE, seed=seed) for seed in (0, 1)]
    parameters, want = fused_rnn(mode, layers, directions, *states)
    count = 2 if mode == "lstm" else 1
    attrs = {"state_size": SIZE, "num_layers": layers, "bidirectional": directions == 2, "state_outputs": True}
    check_op("RNN", X, Stored(parameters), *states[:count], mode=mode, want=want[: 1 + count], **attrs)


def test_zero_states_of_unstated_batch_fit_any_batch():
    parameters, want = fused_rnn("gru", 1, 1, *np.zeros((2, 1, 3, SIZE), np.float32))
    net = Symbol()
    halves = (net.variable(name, half) for name, half in zip("ab", np.array_split(parameters, 2)))
    inputs = (
        net.variable("data"),
        net.op("_rnn_param_concat", "p", *halves, dim=0),
        net.op("_zeros", "h", shape=(1, 0, 5)),
    )
    y = net.op("RNN", "y", *inputs, mode="gru", state_size=SIZE, num_layers=1)
    assert_computes(net.convert(y, input_shape="[?,?,2]"), [X], want[:1])


def test_an_unrolled_cell_starts_from_zeros():
    net, w, x = Symbol(), noise(2, 2), X[0]
    state = net.variable("rnn_begin_state_0", __shape__=(0, 2))
    h2h = net.op("FullyConnected", "h2h", state, net.variable("w", w), net.variable("b", w[0]), num_hidden=2)
    graph = net.convert(net.op("_Plus", "y", net.variable("data"), h2h), input_shape=x.shape)
    assert_computes(graph, [x], [x + w[0]])


@pytest.mark.parametrize("axis", [0, 1])
def test_sequences_of_different_lengths(axis):
    masked, last = X.copy(), np.zeros_like(X[0])
    for stream, length in enumerate(LENGTHS.astype(int)):
        masked[length:, stream], last[stream] = 7, X[length - 1, stream]
    x, attrs = np.ascontiguousarray(X.swapaxes(0, axis)), {"use_sequence_length": True, "axis": axis}
    check_op("SequenceMask", x, LENGTHS, value=7, want=masked.swapaxes(0, axis), **attrs)
    check_op("SequenceLast", x, LENGTHS, want=last, **attrs)
    check_op("SequenceMask", x, axis=axis, want=x)
    check_op("SequenceLast", x, axis=axis, want=X[-1])


def test_sequence_reverse():
    want = X.copy()
    for stream, length in enumerate(LENGTHS.astype(int)):
        want[:length, stream] = X[:length, stream][::-1]
    check_op("SequenceReverse", X, LENGTHS, use_sequence_length=True, want=want)
    check_op("SequenceReverse", X, want=X[::-1])
