import sys

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras

import mo
from mo.testing import evaluate
from mo.verify.reference import framework_runner
from tests.support.arrays import noise
from tests.support.runtimes import assert_close
from tests.support.tf_models import assert_runs

X, IDS = noise(2, 3), np.int32([[1, 4, 2, 0], [3, 1, 0, 0]])
BOTH = pytest.mark.parametrize("k", [keras, tf_keras], ids=["keras 3", "keras 2"])


def randomised(model):
    model.set_weights([np.abs(noise(*w.shape, seed=i)) / 2 for i, w in enumerate(model.get_weights())])
    return model


def two_ways(k):
    z, a = k.Input([3], name="z"), k.Input([3], name="a")
    hidden = k.layers.Dropout(0.5)(k.layers.BatchNormalization()(k.layers.Dense(4)(k.layers.Subtract()([z, a]))))
    return randomised(k.Model([z, a], [k.layers.Dense(2, name="y")(hidden), k.layers.Softmax(name="b")(hidden)]))


@BOTH
@pytest.mark.parametrize("name", ["model.h5", "model.keras"])
def test_a_keras_file_goes_by_its_layer_names(k, name, tmp_path, capfd):
    model = two_ways(k)
    model.save(str(tmp_path / name))
    capfd.readouterr()
    graph = mo.convert_model(tmp_path / name)
    assert capfd.readouterr() == ("", "")
    assert ([x.name for x in graph.inputs], graph.output_names) == (["z", "a"], ["y", "b"])
    assert_close(evaluate(graph, X, -X), model([X, -X]))
    assert_close(framework_runner(graph).run({"z": X, "a": -X}), model([X, -X]))


@BOTH
def test_masked_recurrent_layers(k):
    layers = k.layers
    stack = [layers.Bidirectional(layers.LSTM(3, return_sequences=True)), layers.GRU(2)]
    model = randomised(k.Sequential([k.Input([None], dtype="int32"), layers.Embedding(5, 3, mask_zero=True), *stack]))
    assert_runs(mo.convert_model(model), [IDS], [model(IDS)])


@BOTH
@pytest.mark.parametrize("name", ["model.h5", "model.keras"])
def test_a_lambda_layer_runs_only_when_allowed(k, name, tmp_path):
    k.Sequential([k.Input([3]), k.layers.Lambda(lambda x: x * 2, name="double")]).save(str(tmp_path / name))
    with pytest.raises(mo.Error, match=r"'double'.*--allow_keras_lambda"):
        mo.convert_model(tmp_path / name)
    assert_close(evaluate(mo.convert_model(tmp_path / name, allow_keras_lambda=True), X), [X * 2])


def test_a_keras_file_may_not_call_what_does_more_than_compute(tmp_path):
    x = tf_keras.Input([3])
    tf_keras.Model(x, x - 1).save(path := str(tmp_path / "model.h5"))
    assert_close(evaluate(mo.convert_model(path), X), [X - 1])
    with h5py.File(path, "r+") as file:
        file.attrs["model_config"] = file.attrs["model_config"].replace('"math.subtract"', '"io.write_file"')
    with pytest.raises(mo.Error, match=r"tf\.io\.write_file"):
        mo.convert_model(path)


def test_a_keras_file_may_not_read_another_file(tmp_path):
    two_ways(tf_keras).save(path := str(tmp_path / "model.h5"))
    with h5py.File(path, "r+") as file:
        file["model_weights/more"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "/")
    with pytest.raises(mo.Error, match="from another file"):
        mo.convert_model(path)


def test_files_that_hold_no_model_are_refused(tmp_path):
    two_ways(keras).save_weights(tmp_path / "model.weights.h5")
    (tmp_path / "model.keras").write_text("no archive")
    for name, message in (("model.weights.h5", "weights, but no model"), ("model.keras", "not a Keras model")):
        with pytest.raises(mo.Error, match=message):
            mo.convert_model(tmp_path / name)


def test_without_tensorflow_the_message_says_how_to_install_it(tmp_path, monkeypatch):
    (tmp_path / "model.h5").write_text("weights")
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(mo.Error, match=r'pip install "\.\[tensorflow\]"'):
        mo.convert_model(tmp_path / "model.h5")


def test_a_function_without_a_signature_takes_the_given_shapes():
    w = tf.Variable(noise(3, 2))
    function = tf.function(lambda x: {"product": x @ w}, autograph=False)
    with pytest.raises(mo.Error, match="input_shape"):
        mo.convert_model(function)
    graph = mo.convert_model(function, input_shape=[-1, 3])
    assert ([x.name for x in graph.inputs], graph.output_names) == (["x"], ["product"])
    assert_close(evaluate(graph, X), [X @ w])


def test_a_keras_file_may_not_declare_more_weights_than_it_can_hold(tmp_path):
    tf_keras.Sequential([tf_keras.layers.Dense(7, input_shape=[3])]).save(tmp_path / "model.h5")
    with h5py.File(tmp_path / "model.h5", "r+") as file:
        file.attrs["model_config"] = file.attrs["model_config"].replace('"units": 7', '"units": 7000000000')
    with pytest.raises(mo.Error, match="too small to hold"):
        mo.convert_model(tmp_path / "model.h5")
