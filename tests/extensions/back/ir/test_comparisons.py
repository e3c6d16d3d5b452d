import numpy as np
import pytest

import mo
from mo import testing
from tests.support.runtimes import run_ir


@pytest.mark.parametrize("kind", ["Greater", "GreaterOrEqual", "Less", "LessOrEqual"])
def test_comparisons_are_false_for_nan_on_any_processor(kind, tmp_path):
    graph = testing.build(lambda g, a, b: getattr(g, kind)(a, b), a=[5], b=[5])
    mo.save_model(graph, path := tmp_path / "model.xml")
    inputs = np.float32([np.nan, 1, 1, 2, 0]), np.float32([1, np.nan, 1, 1, 1])
    np.testing.assert_array_equal(run_ir(path, inputs), testing.evaluate(graph, *inputs))
    assert 'type="Greater' not in path.read_text()  # only AVX-512 shows its fault
