import numpy as np
import pytest

import mo
from mo.graph.structure import Opaque
from mo.testing import op_types
from tests.support.arrays import noise
from tests.support.onnx_models import check_op, convert
from tests.support.onnx_text import parse
from tests.support.runtimes import assert_computes, run_onnx


@pytest.mark.parametrize("attributes", [{}, {"bias": 0.25, "lambd": 1.0}])
def test_op_is_expanded_from_its_definition_with_its_defaults(attributes):
    assert "Shrink" not in op_types(check_op("Shrink", noise(3, 4), **attributes))


@pytest.mark.parametrize("reduction", ["none", "mean"])
def test_definition_that_depends_on_the_node(reduction):
    check_op("SoftmaxCrossEntropyLoss", noise(3, 4), np.array([0, 3, 1]), reduction=reduction, dynamic=(0,))


def test_definition_stands_in_where_our_op_lacks_an_output():
    check_op("LayerNormalization", noise(3, 4), noise(4), outputs=3)


def test_definition_in_the_preview_domain():
    model = parse("m (float[1,2,3,4] q) => (y) { y = ai.onnx.preview.FlexAttention(q, q, q) }", opset=23)
    model.opset_import.add(domain="ai.onnx.preview", version=1)
    plain, q = parse("m (float[1,2,3,4] q) => (y) { y = Attention(q, q, q) }", opset=23), noise(1, 2, 3, 4)
    assert_computes(convert(model), [q], run_onnx(plain, [q]))


def test_attribute_that_the_standard_lacks_is_not_dropped():
    [node] = convert(parse("m (float[2] x) => (y) { y = Shrink<power = 2>(x) }")).outputs
    assert isinstance(node.producer.op, Opaque)


def test_old_form_with_another_meaning_is_refused(tmp_path):
    graph = convert(parse("m (float[2] x, float[1] n, float[1] axis) => (y) { y = Tile(x, n) }", opset=5))
    with pytest.raises(mo.Error, match="before opset 6"):
        mo.save_model(graph, tmp_path / "model.xml")
