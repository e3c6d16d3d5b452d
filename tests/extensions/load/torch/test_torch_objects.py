import pytest
from torch import nn
from torch.nn import functional as F

import mo
from tests.support.command import run_mo
from tests.support.torch_models import Function, assert_matches, export, noise


class Masked(nn.Module):
    def forward(self, x, mask):
        return (x * mask).reshape(x.shape[0], -1)


def test_a_module_is_exported_for_evaluation_and_left_as_it_was():
    module = nn.Sequential(nn.Linear(3, 4), nn.Dropout(), nn.BatchNorm1d(4).eval())
    graph = mo.convert_model(module, example_input=noise(2, 3))
    assert [each.training for each in module] == [True, True, False]
    assert_matches(graph, module.eval(), noise(2, 3))


@pytest.mark.parametrize(
    "flags",
    [
        {"example_input": (noise(1, 2, 3),) * 2, "input_shape": "[?,?,3],[?,?,3]"},
        {"example_input": {"x": noise(1, 2, 3).numpy(), "mask": noise(1, 2, 3)}, "input": "x[?,?,3],mask[?,?,3]"},
        {"input_shape": [[-1, -1, 3]] * 2},
    ],
)
def test_question_marks_make_dims_dynamic(flags):
    graph = mo.convert_model(Masked(), **flags)
    assert [(x.name, x.type.listed_shape) for x in graph.inputs] == [("x", [-1, -1, 3]), ("mask", [-1, -1, 3])]
    for shape in (1, 2, 3), (4, 5, 3):
        assert_matches(graph, Masked(), noise(*shape), noise(*shape, seed=1))


def test_a_fixed_shape_is_the_one_that_is_traced():
    module = Function(lambda x: x / x.shape[1])
    assert_matches(mo.convert_model(module, example_input=noise(1, 2), input_shape=[3, 5]), module, noise(3, 5))


def test_pytorch_decomposes_only_what_we_lack():
    def model(x):
        return F.scaled_dot_product_attention(x, x, x), F.soft_margin_loss(x, x.sign())

    graph = mo.convert_model(export(model, noise(1, 2, 3, 4)))
    assert "Attention" in mo.testing.op_types(graph)
    assert_matches(graph, model, noise(1, 2, 3, 4))


def test_analysis_counts_functional_calls_and_attention():
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.weight = nn.Parameter(noise(8, 8))

        def forward(self, x):
            y = F.linear(x, self.weight)
            return F.scaled_dot_product_attention(y, y, y)

    cost = mo.analyze(Block(), example_input=noise(1, 2, 5, 8))["cost"]
    assert (cost["params"], cost["macs"]) == (64, 10 * 64 + 2 * (2 * 5 * 5 * 8))


def test_what_cannot_be_exported_is_refused():
    with pytest.raises(mo.Error, match="needs example_input"):
        mo.convert_model(Masked())
    with pytest.raises(mo.Error, match="PyTorch cannot export"):
        mo.convert_model(Function(lambda x: x if x.sum() > 0 else -x), example_input=noise(2))
    with pytest.raises(mo.Error, match="A Tensor is no model"):
        mo.convert_model(noise(2))


def test_other_sources_accept_an_example_with_a_note(pytestconfig, tmp_path):
    code, _, err = run_mo(pytestconfig.rootpath / "examples/tiny.pbtxt", "-o", tmp_path, "--example_input", "x")
    assert (code, "--example_input has no effect: no model is traced." in err) == (0, True)
