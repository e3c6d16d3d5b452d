import numpy as np
import pytest

from tests.support.onnx_models import Weight, check_op


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
def test_random_geometry_matches_onnx_runtime(op, seed):
    random = np.random.default_rng(seed)
    axes, group = random.integers(1, 4, 2).tolist()
    kernel, strides, dilations = random.integers(1, 4, (3, axes)).tolist()
    x = random.standard_normal((2, 2 * group, *random.integers(7, 10, axes)), np.float32)
    w = random.standard_normal((3 * group, 2, *kernel) if op == "Conv" else (2 * group, 3, *kernel), np.float32)
    bias = random.standard_normal(3 * group, np.float32)
    geometry = {"strides": strides, "dilations": dilations, "pads": random.integers(0, 3, 2 * axes).tolist()}
    check_op(op, x, Weight(w), Weight(bias), group=group, dynamic=(0, 2) if seed % 2 else (), **geometry)
