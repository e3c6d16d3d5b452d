"""Lists whose elements differ in shape."""

import numpy as np
import pytest
import tensorflow as tf

import mo
from tests.support.arrays import noise
from tests.support.tf_models import assert_runs, check_graph, old_graph, v1


def written(x, item, index=lambda i, count: i, first=None):
    def step(i, array):
        return i + 1, array.write(index(i, count), item(i))

    count = tf.shape(x)[0]
    array = tf.TensorArray(tf.float32, count + (first is not None), infer_shape=False, clear_after_read=False)
    array = array if first is None else array.write(count, first)
    return tf.while_loop(lambda i, _: i < count, step, (0, array))[1]


def summed_in_another_loop(x):
    array = written(x, lambda i: x[:i, : i + 1])
    return tf.while_loop(
        lambda i, _: i < tf.shape(x)[0], lambda i, y: (i + 1, y + tf.reduce_sum(array.read(i))), (0, 0.0)
    )[1]


def without_a_loop(x):
    return tf.TensorArray(tf.float32, 2, infer_shape=False).write(1, x).write(0, x[1:]).concat()


USES = {
    "joined": lambda x: written(x, lambda i: x[: i + 1] * 2).concat(),
    "some empty": lambda x: written(x, lambda i: tf.boolean_mask(x[i], x[i] > 0.3)).concat(),
    "backwards": lambda x: written(x, lambda i: x[i:], lambda i, count: count - 1 - i).concat(),
    "begun before": lambda x: written(x, lambda i: x[i:], first=x[:1]).concat(),
    "read": lambda x: written(x, lambda i: x[i:, : i + 1]).read(1),
    "read in a loop": summed_in_another_loop,
    "without a loop": without_a_loop,
}
RUNS = [noise(4, 3), noise(2, 3), noise(6, 3)]


@pytest.mark.parametrize("use", USES)
def test_tensor_arrays(use, tmp_path):
    with old_graph() as graph:
        tf.identity(USES[use](v1.placeholder(tf.float32, [None, 3], "x")), "y")
    check_graph(graph, tmp_path, *({"x:0": x} for x in RUNS[:2]), output="y")


@pytest.mark.parametrize("use", USES)
def test_tensor_lists(use):
    function = tf.function(USES[use], input_signature=[tf.TensorSpec([None, 3])], autograph=False)
    assert_runs(mo.convert_model(function), RUNS[2:], [function(RUNS[2])])


def test_gathering_from_a_ragged_list_is_refused(tmp_path):
    def gathered(x):
        return written(x, lambda i: x[: i // 2 + 1]).gather(np.int32([1, 0]))

    with pytest.raises(mo.Error, match="may differ"):
        mo.save_model(mo.convert_model(tf.function(gathered, autograph=False), input_shape=[4, 3]), tmp_path / "a.xml")
