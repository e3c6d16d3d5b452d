import numpy as np
import pytest
import tensorflow as tf

import mo
from mo.testing import op_types
from tests.support.arrays import noise
from tests.support.tf_models import assert_runs, check_function, check_graph, old_graph, v1, write

X, W = noise(4, 3), noise(3, 3)


def filled_array(x, index, size, **settings):
    def step(i, total, array):
        total = tf.tanh(total + x[i])
        return i + 1, total, array.write(index(i), total)

    first = 0, x[0], tf.TensorArray(tf.float32, size, **settings)
    return tf.while_loop(lambda i, *_: i < tf.shape(x)[0], step, first)[2].stack()


def array_read_back(x):
    def step(i, array):
        return i + 1, array.write(i, array.read(i - 1) * x[i])

    array = tf.TensorArray(tf.float32, 4, element_shape=[3], clear_after_read=False).write(0, x[0])
    return tf.while_loop(lambda i, _: i < 4, step, (1, array))[1].stack()


def nested_loops(x):
    def outer(i, y):
        return i + 1, tf.while_loop(lambda j, _: j < i, lambda j, z: (j + 1, tf.tanh(z @ W) + x), (0, y))[1]

    return tf.while_loop(lambda i, _: i < 3, outer, (0, x))


def growing(x):
    shapes = tf.TensorShape([]), tf.TensorShape([None, 3])
    return tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, tf.concat([y, y + 1], 0)), (0, x), shapes)[1]


def in_a_row(x):
    positive, w = x[0, 0] > 0, tf.constant(W)
    y, z = tf.cond(positive, lambda: (t := tf.tanh(x @ w), t * 2), lambda: (x, -x))
    return tf.cond(positive, lambda: y + tf.sin(z @ w), lambda: y * z)


def in_each_other(x):
    def inner():
        return tf.cond(x[0, 1] > 0, lambda: x + 1, lambda: x * 3)

    return tf.cond(x[0, 0] > 0, inner, lambda: tf.cond(x[0, 1] > 0, lambda: -x, inner))


PROGRAMS = {
    "branches": lambda x: tf.cond(x[0, 0] > 0, lambda: x @ W, lambda: x[:2]),
    "constant branches": lambda x: tf.cond(x[0, 0] > 0, lambda: tf.constant(1.0), lambda: tf.constant(2.0)),
    "branches in a row": in_a_row,
    "branches in each other": in_each_other,
    "cases": lambda x: tf.switch_case(tf.cast(x[1, 0] * 30, tf.int32), [lambda: x, lambda: -x, lambda: x * x]),
    "a loop on data": lambda x: tf.while_loop(lambda y: tf.reduce_max(y) < 9, lambda y: [tf.abs(y) * 2], [x]),
    "a bound and a test": lambda x: tf.while_loop(lambda y: y[0, 0] > 0, lambda y: [y * 2], [x], maximum_iterations=3),
    "nested loops": nested_loops,
    "a loop in a branch": lambda x: tf.cond(x[0, 0] > 0, lambda: nested_loops(x)[1], lambda: x),
    "a branch in a loop": lambda x: tf.map_fn(lambda row: tf.cond(row[0] > 0, lambda: row, lambda: row * x[0]), x),
    "a growing variable": growing,
    "a scan": lambda x: tf.scan(lambda total, row: total * 0.5 + row, x),
    "a scan backwards": lambda x: tf.scan(lambda total, row: total * 0.5 + row, x, reverse=True),
    "an array with room left": lambda x: filled_array(x, lambda i: i, 6, element_shape=[3]),
    "an array that grows": lambda x: filled_array(x, lambda i: i, 0, dynamic_size=True),
    "an array that is read back": array_read_back,
    "an array without a loop": lambda x: tf.TensorArray(tf.float32, 2).write(1, x).write(0, -x).concat(),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_functional_control_flow(name):
    check_function(PROGRAMS[name], X, dynamic=True)
    check_function(PROGRAMS[name], -X)


@pytest.mark.parametrize("name", PROGRAMS)
def test_control_flow_that_is_only_wiring(name, tmp_path):
    with old_graph() as graph:
        results = tf.nest.flatten(PROGRAMS[name](v1.placeholder(tf.float32, [None, 3], "x")))
        outputs = [tf.identity(y).name for y in results]
    check_graph(graph, tmp_path, {"x:0": X}, {"x:0": -X}, output=outputs)


@pytest.mark.parametrize("index", [lambda i: 0, lambda i: i % 2], ids=["one", "in turn"])
@pytest.mark.parametrize("dynamic", [False, True])
def test_the_last_write_to_an_element_stays(index, dynamic):
    check_function(lambda x: filled_array(x, index, 2), X, dynamic=dynamic)


def test_a_counted_loop_has_a_fixed_result_and_carries_only_its_state():
    graph = check_function(PROGRAMS["a scan"], X)
    assert graph.outputs[0].shape == (4, 3)
    assert [node.op.carried for node in graph.walk() if node.kind == "Loop"] == [1]


def training_graph():
    with old_graph() as graph:
        x, training = v1.placeholder(tf.float32, [4, 3], "x"), v1.placeholder(tf.bool, [], "training")
        noise, steps = v1.placeholder(tf.float32, [], "noise"), v1.Variable(0.0, use_resource=False)

        def train():
            with tf.control_dependencies([v1.assign_add(steps, 1.0)]):
                return x + noise

        tf.identity(tf.cond(training, train, lambda: tf.tanh(x)), "y")
    return graph


def test_a_frozen_switch_takes_its_dead_branch_and_what_only_that_reads(tmp_path):
    graph = mo.convert_model(write(training_graph(), tmp_path), input="training->False")
    assert ([x.name for x in graph.inputs], op_types(graph), graph.output_names) == (["x:0"], ["Tanh"], ["y:0"])


def test_a_branch_that_changes_a_variable_is_refused_while_it_is_live(tmp_path):
    with pytest.raises(mo.Error, match="changes a variable"):
        mo.convert_model(write(training_graph(), tmp_path))


@pytest.mark.parametrize("where", ["plain", "call", "branch", "loop"])
def test_a_model_with_state_is_refused(where):
    total = tf.Variable(0.0)

    def function(x):
        def add():
            total.assign_add(x)

        {
            "plain": add,
            "call": tf.function(add, autograph=False),
            "branch": lambda: tf.cond(x > 0, add, lambda: None),
            "loop": lambda: tf.while_loop(lambda i: i < 2, lambda i: [add() or i + 1], [0]),
        }[where]()
        return total * x

    with pytest.raises(mo.Error, match="changes a variable"):
        mo.convert_model(tf.function(function, input_signature=[tf.TensorSpec([], np.float32)], autograph=False))


@pytest.mark.parametrize("training", [False, True])
def test_a_switch_reads_the_one_element_of_a_vector(training, tmp_path):
    with old_graph() as graph:
        x = v1.placeholder(tf.float32, X.shape, "x")
        tf.identity(tf.cond(v1.placeholder(tf.bool, None, "training"), lambda: x * 2, lambda: x - 1), "y")
    path, want = write(graph, tmp_path), [X * 2 if training else X - 1]
    assert_runs(mo.convert_model(path, input=f"x,training[1]->{training}"), [X], want)
    assert_runs(mo.convert_model(path, input="x,training[1]"), [X, np.array([training])], want)
