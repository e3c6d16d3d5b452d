import pytest
import torch

import mo
from tests.support.torch_models import check, export, noise, refusal, saved

VIEWS = {
    "slice": lambda y: y[:, 1:3],
    "slice to the end": lambda y: y[..., -2:],
    "strided slice": lambda y: y[..., 1::2],
    "empty slice": lambda y: y[:, 3:1],
    "select": lambda y: y[:, -1],
    "chain": lambda y: y.transpose(0, 2)[1].unsqueeze(0)[..., 1:],
    "permute": lambda y: y.permute(2, 0, -2)[:2],
    "view": lambda y: y.view(-1)[5:9],
    "reshape that is a view": lambda y: y[:, 1:3].reshape(y.shape[0], -1)[:, 3:],
    "reshape that copies": lambda y: y.transpose(1, 2).reshape(y.shape[0], -1)[:, 3:],
    "flatten that copies": lambda y: y[..., :2].flatten(),
    "contiguous that copies": lambda y: y.mT.contiguous(),
    "cast to its own type": lambda y: y.to(torch.float32)[0],
    "cast that copies": lambda y: y.to(torch.float32, copy=True)[0],
    "cast to another type": lambda y: y.double()[0],
    "detach": lambda y: y.detach()[0],
    "clone": lambda y: y.clone()[0],
    "dropout": lambda y: torch.dropout(y, 0.5, False)[0],
    "chunk": lambda y: y.chunk(2, -1)[1],
    "unbind": lambda y: y.unbind(1)[2],
    "narrow": lambda y: y.narrow(2, 1, 3),
    "diagonal": lambda y: y.diagonal(1, 1, 2),
    "movedim": lambda y: y.movedim(0, -1)[1],
    "einsum that permutes": lambda y: torch.einsum("abc->cab", y)[1],
    "einsum that sums": lambda y: torch.einsum("abc->ca", y)[1],
}


@pytest.mark.parametrize("view", VIEWS)
def test_a_write_reaches_the_base_and_its_earlier_views(view):
    def model(x):
        y = x + 1
        earlier, before = y[1:, :, 1:].mT, y * 2
        VIEWS[view](y).mul_(3).add_(1)
        return y, earlier + 0, before

    check(model, noise(3, 4, 6), dynamic=[[0]], again=[noise(5, 4, 6)])


def assignments(x):
    y = torch.zeros_like(x)
    y[..., :2] = x[..., 2:4].sigmoid()
    y[:, 0] += 1
    y[1].fill_(7)
    y[..., -1].zero_()
    y[y > 0.9] = -1
    y[:, torch.tensor([3, 1]), torch.tensor([0, 2])] = x[:, 0, :2]
    y[0].masked_fill_(x[1] < 0, 4).clamp_(max=3)
    torch.add(x[0], 1, out=y[-1])
    with torch.no_grad():
        y[:, 2].neg_()
    return y


@pytest.mark.parametrize("decomposed", [False, True])
def test_assignments(decomposed):
    check(assignments, noise(3, 4, 6), dynamic=[[0]], again=[noise(4, 4, 6)], decomposed=decomposed)


def test_a_write_keeps_the_type_of_its_target():
    def model(x):
        counts, flags = (x * 9).int(), x > 0
        counts[0] = x[1] * 5
        flags &= x < 1
        return counts, flags, (x + 0).lt_(0), (x + 0).add_(x.double()), (x + 0).unsqueeze_(0).relu_()

    check(model, noise(2, 5))


def test_a_cut_before_a_write_has_the_old_values(tmp_path):
    def model(x):
        y = x.exp()
        y[0] = 0
        return y

    path = saved(tmp_path, export(model, noise(2, 3)))
    assert mo.testing.op_types(mo.convert_model(path, output="exp")) == ["Exp"]


class Counter(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(2))

    def forward(self, x):
        self.calls[0] += 1
        return x + self.calls


def test_a_write_to_an_input_or_a_buffer_is_refused_by_name(tmp_path):
    assert "writes to the input 'x_0'" in refusal(lambda x: x[0].relu_() + 1, noise(2, 2))
    assert "writes to the buffer 'calls'" in refusal(Counter(), noise(2))
    with pytest.raises(mo.Error, match="writes to the buffer 'calls'"):
        mo.convert_model(saved(tmp_path, export(Counter(), noise(2)).run_decompositions()))


@torch.library.custom_op("writes::double", mutates_args=["x"])
def double(x: torch.Tensor) -> None:
    x.mul_(2)


def test_writes_that_cannot_be_followed_are_refused():
    def after(write):
        return refusal(lambda x: (write(y := x + 1), y)[1], noise(2, 2))

    assert "writes.double" in after(double)
    assert "list of tensors" in after(lambda y: torch._foreach_add_([y], 1))
    assert "aten.digamma" in after(lambda y: y[0].digamma_())
    assert "aten.view_as_complex" in after(lambda y: torch.view_as_real(torch.view_as_complex(y)).zero_())
    assert "another element type" in after(lambda y: y.view(torch.int32).zero_())
