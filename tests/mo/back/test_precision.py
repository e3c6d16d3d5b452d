import numpy as np
import pytest

import mo
from mo import testing
from mo.graph.constants import CHUNK_ELEMENTS
from tests.support.runtimes import assert_close, openvino_core, run_ir

RANDOM = np.random.default_rng(0)


def saved_as_half(function, numbers, folder):
    """Whether the constant is stored as FP16. Either way the file must give the graph's results."""
    numbers = np.float32(numbers)
    graph = testing.build(lambda g, x: function(g, x, g.const(numbers)), x=numbers.shape[:1])
    mo.save_model(graph, folder / "model.xml")
    inputs = testing.random_inputs(graph)
    assert_close(run_ir(folder / "model.xml", inputs), testing.evaluate(graph, *inputs), 2e-3)
    ops = openvino_core().read_model(folder / "model.xml").get_ops()
    return any(op.get_output_element_type(0).to_dtype() == np.float16 for op in ops)


def product(g, x, w):
    return g.MatMul(x, w)


def total(g, x, c):
    return g.Add(x, c)


@pytest.mark.parametrize(
    ("function", "numbers", "half"),
    [
        (product, RANDOM.standard_normal((16, 16)), True),
        (product, RANDOM.standard_normal((400, 400)), True),
        (product, RANDOM.standard_normal((400, 400)) * 1e-7, False),
        (total, RANDOM.uniform(1, 2, 64), True),
        (total, [1e-12], False),
        (total, np.repeat([0, -3.4e38], 32), False),
        (total, np.repeat([0, -np.inf], 32), False),
        (lambda g, x, c: g.Div(x, c), np.repeat([1, 3e-7], 32), False),
        (lambda g, x, t: g.Cos(g.Mul(x, t)), np.linspace(1, 31416, 341), False),
        (lambda g, x, t: g.Sin(g.Mul(g.Mul(x, t), 4097)), np.geomspace(1, 1e-3, 32), False),
    ],
)
def test_each_constant_is_judged_by_itself(function, numbers, half, tmp_path):
    assert saved_as_half(function, numbers, tmp_path) == half


def test_a_late_outlier_takes_back_what_was_written(tmp_path):
    numbers = RANDOM.standard_normal((2, CHUNK_ELEMENTS))
    numbers[-1, -1] = 1e6
    assert not saved_as_half(product, numbers, tmp_path)
    assert (tmp_path / "model.bin").stat().st_size == pytest.approx(numbers.size * 4, abs=64)  # and two axes
