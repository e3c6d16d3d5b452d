import numpy as np
import pytest
import tensorflow as tf

import mo
from mo.testing import evaluate
from tests.support.arrays import noise
from tests.support.runtimes import assert_close
from tests.support.tf_models import check_graph, ints, old_graph, v1, write


def interface(graph):
    return {x.name: x.type.listed_shape for x in graph.inputs}


@pytest.mark.parametrize(
    ("read", "shape"),
    [
        (lambda queue: queue.dequeue(), [3]),
        (lambda queue: queue.dequeue_many(5), [5, 3]),
        (lambda queue: queue.dequeue_up_to(v1.placeholder(tf.int32, [])), [-1, 3]),
    ],
)
def test_what_is_read_from_a_queue_is_an_input(read, shape, tmp_path):
    with old_graph() as graph:
        queue = tf.queue.FIFOQueue(9, [tf.int32, tf.float32], [[], [3]])
        queue.enqueue([1, v1.placeholder(tf.float32, [3])])
        tf.tanh(x := read(queue)[1])
    assert interface(mo.convert_model(write(graph, tmp_path))) == {x.name: shape}


def test_an_iterators_tensors_are_inputs_that_can_be_given_shapes(tmp_path):
    with old_graph() as graph:
        x, ids = v1.data.Iterator.from_structure((tf.float32, tf.int32), ([None, 3], [None])).get_next("next")
        tf.gather(x, ids)
    feeds = {"next:0": noise(4, 3), "next:1": ints(2)}
    assert interface(check_graph(graph, tmp_path, feeds, input="next[4,3]")) == {"next:0": [4, 3], "next:1": [-1]}


def with_defaults(folder):
    with old_graph() as graph:
        x = v1.placeholder(tf.float32, [2], "x")
        scale = v1.placeholder_with_default(2.0, [], "scale")
        derived = v1.placeholder_with_default(-x, [2], "derived")
        tf.identity(derived * scale + v1.placeholder_with_default(tf.zeros([1, 2]), [None, 2], "offset"), "y")
    return write(graph, folder)


def test_a_scalar_default_is_frozen_a_derived_one_passes_and_another_stays_an_input(tmp_path):
    graph = mo.convert_model(with_defaults(tmp_path))
    assert interface(graph) == {"x:0": [2], "offset:0": [-1, 2]}
    assert_close(evaluate(graph, noise(2), noise(3, 2)), [noise(3, 2) - 2 * noise(2)])
    assert [note for note in graph.context.journal.notes if "'scale' is frozen to its default, 2.0" in note]


def test_a_default_that_is_named_stays_an_input_or_takes_the_given_value(tmp_path):
    graph = mo.convert_model(with_defaults(tmp_path), input="scale,derived:0")
    assert interface(graph) == {"scale:0": [], "derived:0": [2], "offset:0": [-1, 2]}
    graph = mo.convert_model(with_defaults(tmp_path), input="scale->3")
    assert_close(evaluate(graph, noise(2), noise(3, 2)), [noise(3, 2) - 3 * noise(2)])


def test_an_input_without_a_shape_gets_the_rank_that_its_readers_demand(tmp_path):
    with old_graph() as graph:
        tf.raw_ops.MatMul(a=v1.placeholder(tf.float32, None, "x"), b=noise(3, 2))
    assert check_graph(graph, tmp_path, {"x:0": noise(5, 3)}).inputs[0].rank == 2


def test_a_constant_that_is_stored_as_one_value_stays_small(tmp_path):
    with old_graph() as graph:
        v1.placeholder(tf.float32, [1], "x") + tf.constant(1.5, shape=[500, 500])
    paths = mo.save_model(check_graph(graph, tmp_path, {"x:0": np.ones(1, np.float32)}), tmp_path / "model.xml")
    assert sum(path.stat().st_size for path in paths) < 10_000
