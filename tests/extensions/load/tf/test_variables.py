import numpy as np
import pytest
import tensorflow as tf

import mo
from mo.testing import evaluate
from mo.verify.reference import framework_runner
from tests.support.arrays import noise
from tests.support.runtimes import assert_close
from tests.support.tf_models import old_graph, v1, write

X = noise(2, 4)


def trained(folder, *, resource=False, partitioner=None, **saver):
    """Writes a training graph and its checkpoint, and returns the probabilities for X."""
    with old_graph() as graph, v1.Session() as session:
        x, labels = v1.placeholder(tf.float32, [None, 4], "x"), v1.placeholder(tf.float32, [None, 3], "labels")
        w = v1.get_variable("w", [4, 3], use_resource=resource, partitioner=partitioner)
        with tf.control_dependencies([tf.debugging.assert_positive(tf.size(x))]):
            logits = x @ w + v1.Variable(noise(3), use_resource=resource)
        v1.summary.histogram("seen", probabilities := tf.nn.softmax(logits, name="probs"))
        v1.train.AdamOptimizer().minimize(tf.reduce_sum((logits - labels) ** 2, name="loss"))
        session.run(v1.global_variables_initializer())
        v1.train.Saver(**saver).save(session, str(folder / "model"))
        write(graph, folder, "graph.pb")
        return session.run(probabilities, {x: X})


@pytest.mark.parametrize(
    "how",
    [{}, {"resource": True, "sharded": True}, {"partitioner": v1.fixed_size_partitioner(2)}, {"write_version": 1}],
    ids=["plain", "resource", "partitioned", "old format"],
)
def test_a_meta_graph_takes_its_variables_from_the_checkpoint_beside_it(how, tmp_path):
    want = trained(tmp_path, **how)
    graph = mo.convert_model(input_meta_graph=tmp_path / "model.meta", output="probs")
    assert_close(evaluate(graph, X), [want])
    assert_close(framework_runner(graph).run({"x:0": X}), [want])


def test_training_and_bookkeeping_are_no_outputs(tmp_path):
    trained(tmp_path)
    assert mo.convert_model(tmp_path / "model.meta").output_names == ["probs:0", "loss:0"]


@pytest.mark.parametrize("checkpoint", ["model", "model.index", "model.data-00000-of-00001", "."])
def test_a_graph_that_is_not_frozen_takes_a_checkpoint(checkpoint, tmp_path):
    want = trained(tmp_path)
    graph = mo.convert_model(tmp_path / "graph.pb", input_checkpoint=tmp_path / checkpoint, output="probs")
    assert_close(evaluate(graph, X), [want])


def test_a_variable_without_a_value_asks_for_the_checkpoint(tmp_path):
    trained(tmp_path)
    with pytest.raises(mo.Error, match="--input_checkpoint"):
        mo.save_model(mo.convert_model(tmp_path / "graph.pb", output="probs"), tmp_path / "out.xml")


@pytest.mark.parametrize("name", ["model.index", "model.data-00000-of-00001"])
def test_a_checkpoint_that_is_cut_short_is_refused(name, tmp_path):
    trained(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:20])
    with pytest.raises(mo.Error, match=f"{name}.*cut short"):
        mo.convert_model(tmp_path / "model.meta")


def test_a_checkpoints_data_may_not_lead_outside_its_folder(tmp_path):
    trained(tmp_path / "model")
    data = tmp_path / "model" / "model.data-00000-of-00001"
    data.symlink_to(data.rename(tmp_path / "elsewhere"))
    with pytest.raises(mo.Error, match="outside"):
        mo.convert_model(tmp_path / "model" / "model.meta")


class Twins(tf.Module):
    """Its variables share a name, so only the checkpoint's keys tell them apart."""

    def __init__(self):
        self.second, self.first = (tf.Variable(noise(4, 4, seed=seed), name="w") for seed in (0, 1))
        self.many = [tf.Variable(np.float32(i)) for i in range(40)]

    @tf.function(autograph=False)
    def layer(self, x):
        return tf.tanh(x @ self.first)

    @tf.function(input_signature=[tf.TensorSpec([None, 4]), tf.TensorSpec([], tf.int32)], autograph=False)
    def __call__(self, x, k):
        best = tf.math.top_k(self.layer(self.layer(x) @ self.second), k)
        return {"values": best.values * self.many[37], "indices": best.indices}

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)], autograph=False)
    def rows(self, ids):
        return tf.gather(self.second, ids)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    model, folder = Twins(), tmp_path_factory.mktemp("saved")
    tf.saved_model.save(model, folder, {"serving_default": model.__call__, "rows": model.rows})
    return model, folder


def test_a_saved_model_goes_by_its_signature(saved):
    model, folder = saved
    feeds = {"k": np.int32(2), "x": X}
    want = tf.nest.flatten(model(**feeds))
    for flags in ({"saved_model_dir": folder}, {"input_model": folder}, {"input_model": folder / "saved_model.pb"}):
        graph = mo.convert_model(**flags)
        assert ([x.name for x in graph.inputs], graph.output_names) == (["k", "x"], ["indices", "values"])
        assert_close(evaluate(graph, *map(np.asarray, feeds.values())), want)
    assert_close(framework_runner(graph).run(feeds), want)


def test_a_saved_models_inputs_can_be_frozen_and_its_outputs_chosen(saved):
    model, folder = saved
    graph = mo.convert_model(folder, input="x[2,4],k->3", output="values")
    assert_close(evaluate(graph, X), [model(X, 3)["values"]])


def test_another_signature_can_be_chosen(saved):
    model, folder = saved
    graph = mo.convert_model(folder, saved_model_signature="rows")
    assert_close(evaluate(graph, np.int32([3, 0])), [model.rows([3, 0])])
    with pytest.raises(mo.Error, match=r"no signature 'other'.*rows"):
        mo.convert_model(folder, saved_model_signature="other")


def test_an_old_saved_model_is_chosen_by_its_tags_and_may_feed_any_tensor(tmp_path):
    with old_graph(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 4]) * 100
        y = x @ v1.Variable(noise(4, 2), use_resource=False)
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(tmp_path / "saved"))
        builder.add_meta_graph_and_variables(session, ["train"])
        signatures = {"predict": v1.saved_model.predict_signature_def({"features": x}, {"scores": y})}
        builder.add_meta_graph(["serve", "gpu"], signatures, strip_default_attrs=True)
        builder.save()
    graph = mo.convert_model(tmp_path / "saved", saved_model_tags="gpu,serve")
    assert ({x.name: x.type.listed_shape for x in graph.inputs}, graph.output_names) == (
        {"features": [-1, 4]},
        ["scores"],
    )
    assert_close(evaluate(graph, X), [X @ noise(4, 2)])
    with pytest.raises(mo.Error, match="train; gpu,serve"):
        mo.convert_model(tmp_path / "saved")


@pytest.mark.parametrize("chosen", [0, 1])
def test_of_two_savers_the_one_that_the_meta_graph_names_counts(chosen, tmp_path):
    with old_graph() as graph, v1.Session() as session:
        w, average = v1.Variable(2.0, name="w"), v1.Variable(3.0, name="average")
        tf.multiply(v1.placeholder(tf.float32, [2, 4], "x"), w, name="y")
        session.run(v1.global_variables_initializer())
        savers = v1.train.Saver([w, average]), v1.train.Saver({"average": w})
        savers[0].save(session, str(tmp_path / "model"))
        savers[chosen].export_meta_graph(str(tmp_path / "model.meta"))
    assert_close(evaluate(mo.convert_model(tmp_path / "model.meta", output="y"), X), [X * (2 + chosen)])
    with pytest.raises(mo.Error, match="Several savers restore the variable 'w'"):
        mo.convert_model(write(graph, tmp_path), input_checkpoint=tmp_path / "model", output="y")
