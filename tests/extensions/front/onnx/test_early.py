import numpy as np
import pytest
from onnx import TensorProto, helper

from tests.support.arrays import noise
from tests.support.onnx_models import Weight, check_op, convert, make_model
from tests.support.runtimes import assert_computes

X = noise(2, 3, 5, 6)


@pytest.mark.parametrize(
    ("kind", "attributes"),
    [
        ("Affine", {"alpha": 2.0, "beta": -1.0}),
        ("Scale", {"scale": 0.3}),
        ("ImageScaler", {"scale": 0.5, "bias": [1.0, 2.0, 3.0]}),
        ("ScaledTanh", {"alpha": 1.7, "beta": 0.6}),
        ("ParametricSoftplus", {"alpha": 1.7, "beta": 0.6}),
        ("ThresholdedRelu", {"alpha": 0.2}),
        ("Crop", {"border": [2, 1, 0, 2]}),
        ("Crop", {"border": [2, 1, 0, 0], "scale": [2, 3]}),
        ("MeanVarianceNormalization", {}),
        ("MeanVarianceNormalization", {"across_channels": 1}),
        ("MeanVarianceNormalization", {"normalize_variance": 0}),
    ],
)
def test_experimental_ops_match_onnx_runtime(kind, attributes):
    check_op(kind, X, opset=8, dynamic=(0, 2), **attributes)


def test_dynamic_slice_matches_onnx_runtime():
    check_op("DynamicSlice", X, np.array([1, -4]), Weight([3, 99]), Weight([1, 3]), opset=8)


# ONNX Runtime has none of these.
@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "want"),
    [
        ("Upsample", "x", {"height_scale": 2.0, "width_scale": 3.0}, X.repeat(2, 2).repeat(3, 3)),
        ("ConstantFill", "x", {"value": 2.0, "extra_shape": [2]}, np.full((*X.shape, 2), 2, np.float32)),
        ("ConstantFill", "s", {"input_as_shape": 1, "dtype": TensorProto.INT32}, np.zeros((4, 2), np.int32)),
        ("ConstantFill", "", {"shape": [3], "value": 1.5}, np.full(3, 1.5, np.float32)),
        ("GivenTensorFill", "", {"shape": [2, 1], "values": [1.0, 2.0]}, np.float32([[1], [2]])),
        ("Cast", "x", {"to": "INT32"}, X.astype(np.int32)),
        ("Concat", "xx", {}, np.concatenate([X, X], 1)),
        ("Reshape", "x", {"shape": [0, -1]}, X.reshape(2, -1)),
        ("Selu", "x", {}, 1.0507 * np.where(X > 0, X, 1.6732 * np.expm1(X))),
        ("Gemm", "mmm", {"broadcast": 1}, np.full((2, 2), 3, np.float32)),
    ],
)
def test_first_forms(kind, inputs, attributes, want):
    nodes = [helper.make_node(kind, list(inputs), ["y"], **attributes), helper.make_node("Neg", ["x"], ["z"])]
    constants = {"s": np.array([4, 2]), "m": np.ones((2, 2), np.float32)}
    assert_computes(convert(make_model(nodes, {"x": X}, ["y", "z"], constants, opset=1)), [X], [want, -X])
