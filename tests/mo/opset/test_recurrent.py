import numpy as np

from mo import testing
from mo.opset.recurrent import LSTM
from tests.support.draws import Draw, seeded
from tests.support.onnx_models import Weight, check_op
from tests.support.runtimes import assert_computes


def check_layer(draw, kind, gates, activations, **attributes):
    steps, batch, width, hidden = *draw.ints(1, 5, 3), draw.ints(2, 5)
    direction = draw.one_of("forward", "reverse", "bidirectional")
    ways, states = 1 + (direction == "bidirectional"), 1 + (kind == "LSTM")
    operands = [
        draw.floats(steps, batch, width),
        *(Weight(draw.floats(ways, gates * hidden, size) / 2) for size in (width, hidden)),
        draw.maybe(Weight(draw.floats(ways, 2 * gates * hidden))),
        draw.maybe(np.array(draw.ints(1, steps, batch), np.int32)),
        *(draw.maybe(draw.floats(ways, batch, hidden)) for _ in range(states)),
        *([draw.one_of(None, None, None, Weight(draw.floats(ways, 3 * hidden)))] if kind == "LSTM" else []),
    ]
    attributes |= draw.one_of(
        {}, {}, {"clip": 0.8}, {"activations": [draw.one_of("Relu", "Tanh", "Sigmoid")] * activations * ways}
    )
    attributes |= {"direction": direction, "hidden_size": hidden}
    check_op(kind, *operands, outputs=1 + states, dynamic=draw.some_axes(3), **attributes)


@seeded(12)
def test_lstm_matches_onnx_runtime(draw):
    check_layer(draw, "LSTM", 4, 3, input_forget=draw.one_of(0, 0, 0, 1))


@seeded(8)
def test_gru_matches_onnx_runtime(draw):
    check_layer(draw, "GRU", 3, 2, linear_before_reset=draw.flag())


@seeded(5)
def test_rnn_matches_onnx_runtime(draw):
    check_layer(draw, "RNN", 1, 1)


@seeded(4)
def test_activations_take_their_parameters_in_order(draw):
    x, w, r, bias = draw.floats(3, 2, 4), draw.floats(1, 9, 4), draw.floats(1, 9, 3), draw.floats(1, 18)
    activations = {
        "activations": ["HardSigmoid", "LeakyRelu"],
        "activation_alpha": [0.3, 0.1],
        "activation_beta": [0.4],
    }
    weights = map(Weight, (w, r, bias))
    check_op("GRU", x, *weights, outputs=2, hidden_size=3, linear_before_reset=draw.flag(), **activations)


@seeded(4)
def test_batch_first_layout_only_moves_axes(draw):
    x, w, r, first = draw.floats(2, 5, 4), draw.floats(2, 12, 4), draw.floats(2, 12, 3), draw.floats(2, 2, 3)
    attributes = {"direction": "bidirectional", "input_forget": draw.flag()}
    every, *last = LSTM(**attributes).evaluate(x.swapaxes(0, 1), w, r, None, None, first.swapaxes(0, 1))
    graph = testing.build(lambda g, x: g.LSTM(x, w, r, None, None, first, layout=1, **attributes), x=[2, None, 4])
    assert_computes(graph, [x], [every.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in last)])


def test_cost_counts_both_products_of_every_step():
    assert LSTM().cost(*map(testing.tensor, ([100, 1, 64], [1, 256, 64], [1, 256, 64]))).macs == 3_276_800


def test_lengths_hold_when_sizes_are_dynamic():
    draw = Draw(0)
    weights = Weight(draw.floats(1, 6, 5)), Weight(draw.floats(1, 6, 2))
    operands = draw.floats(3, 2, 5), *weights, None, np.array([2, 1], np.int32)
    check_op("GRU", *operands, outputs=2, hidden_size=2, linear_before_reset=1, dynamic=[0])


def test_loop_over_a_single_hidden_unit():
    draw = Draw(0)
    weights = map(Weight, (draw.floats(1, 3, 5), draw.floats(1, 3, 1), draw.floats(1, 6)))
    check_op("GRU", draw.floats(3, 2, 5), *weights, np.array([2, 1], np.int32), outputs=2, hidden_size=1)
