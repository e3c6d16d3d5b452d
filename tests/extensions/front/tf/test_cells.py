import keras
import pytest
import tensorflow as tf
import tf_keras

import mo
from mo.testing import op_types
from tests.support.arrays import noise
from tests.support.tf_models import assert_runs, check_function

X = noise(2, 5, 4)
LAYERS = {
    "LSTM": ("LSTM", {"return_sequences": True, "return_state": True}),
    "LSTM backwards": ("LSTM", {"go_backwards": True, "use_bias": False}),
    "GRU": ("GRU", {"return_sequences": True}),
    "GRU that resets first": ("GRU", {"reset_after": False}),
    "another activation": ("LSTM", {"activation": "softsign"}),
}


@pytest.mark.parametrize("k", [keras, tf_keras], ids=["keras 3", "keras 2"])
@pytest.mark.parametrize("name", LAYERS)
def test_a_keras_layer_becomes_one_op_if_it_is_the_usual_kind(k, name):
    kind, settings = LAYERS[name]
    x = k.Input([None, 4])
    model = k.Model(x, getattr(k.layers, kind)(3, **settings)(x))
    model.set_weights([noise(*w.shape, seed=i) for i, w in enumerate(model.get_weights())])
    graph = mo.convert_model(model)
    assert_runs(graph, [X], tf.nest.flatten(model(X)))
    assert {"Loop", kind} & set(op_types(graph)) == {"Loop" if "activation" in settings else kind}


@pytest.mark.parametrize("peephole", [False, True])
def test_a_cell_with_one_matrix_for_input_and_state(peephole):
    def layer(x):
        def step(t, c, h):
            i, j, f, o = tf.split(tf.concat([x[t], h], 1) @ noise(7, 12) + noise(12), 4, 1)
            c = c * tf.sigmoid(f + (c if peephole else 1.0)) + tf.sigmoid(i) * tf.tanh(j)
            return t + 1, c, tf.tanh(c) * tf.sigmoid(o)

        return tf.while_loop(lambda t, *_: t < 2, step, (0, tf.constant(noise(5, 3)), tf.zeros([5, 3])))[1:]

    assert ("LSTM" in op_types(check_function(layer, X))) != peephole
