import itertools
import math

import numpy as np
import pytest
import torch
from mo.extensions.front.torch.operands import result_type
from torch import nn
from torch.nn import functional as F

import mo
from mo.testing import build, op_types, tensor
from tests.support.runtimes import assert_close, run_as
from tests.support.torch_models import check, export, noise, refusal

INDEX = torch.tensor([[2, 0], [-1, 1]])
# Each takes a tensor of [batch, 4, height, 6], and is run at two sizes.
FAMILIES = {
    "arithmetic": lambda x: (
        *(torch.add(x, x[0], alpha=2), 1 - x, x / 3, x // 0.1, x % -0.7, x.fmod(0.7), 2**x, x.square(), x.frac()),
        *(x.clamp(-1, 1), x.clamp(1, -1), x.clamp(min=x[0]), x.lerp(x[0], 0.3), x.atan2(x[0] - 1), x.hypot(x[0])),
        *(x.addcmul(x, x, value=2), x.logaddexp(x[0]), x.copysign(-x[0]), x.abs().rsqrt(), x.log().nan_to_num(1)),
    ),
    "integers": lambda x: (
        *((n := (x * 9).long()) // -4, n % 4, n.div(4, rounding_mode="trunc"), n / 2, n * 0.5, n >> 1),
        *(
            n.sum(1),
            (n > 0).sum(),
            (n > 0).cumsum(2),
            n.int() + n[0, 0, 0, 0],
            (n > 0) * (n < 5),
            n.sin(),
            n == 2.5,
            (n % 4 - 1) ** (n % 5 - 2),
        ),
        *(torch.isin(n, torch.tensor([1, 2])), F.one_hot(n.abs() % 3, 3), torch.where(n > 0, n, 0.5)),
    ),
    "sizes as numbers": lambda x: (
        *(x * x.shape[2] ** -0.5, x.long() * (x.shape[0] / 2), x.sum() / x.numel(), x.int().sum() + x.shape[0]),
        *(torch.arange(x.shape[2]), torch.arange(0, x.shape[2], 0.75), torch.linspace(-1, 1, 7)),
        *(torch.full((x.shape[0], 2), x.shape[2]), torch.eye(x.shape[2]), x.new_ones(x.shape[2] // 2, 3)),
    ),
    "activations": lambda x: (
        *(F.gelu(x), F.gelu(x, approximate="tanh"), F.silu(x), F.hardswish(x), F.hardsigmoid(x), F.relu6(x * 9)),
        *(F.elu(x, 2), F.celu(x, 2), F.selu(x), F.softplus(x, 2, 1), F.logsigmoid(x), F.glu(x, 1), F.mish(x)),
        *(F.prelu(x, noise(4)), F.leaky_relu(x), F.softshrink(x), x.softmax(1), x.log_softmax(2), F.hardtanh(x)),
        torch.erfc(x.abs() + 5),
    ),
    "shapes": lambda x: (
        *(x.flatten(1, 2), x.unflatten(-1, (2, -1)), x[:, :1].squeeze(), x.squeeze(1), x.movedim(1, -1), x.mT),
        *(x[:, :1].expand(-1, 3, -1, -1), x.repeat(2, 1, 1, 2, 1), x.repeat_interleave(2, 1), x.roll((1, -2), (2, 3))),
        *(*x.split(4, -1), *x.tensor_split(3, 1), *x.unbind(1), x.unfold(2, 2, 2), x.diagonal(-1, 2, 3), x.flip(1, 2)),
        *(torch.stack([x, x], -1), torch.cat([x, torch.empty(0), x.long()], 2), x.triu(1), x.diff(dim=2)),
        *(F.pixel_shuffle(x, 2), F.channel_shuffle(x, 2), *torch.meshgrid(x[0, 0, 0], x[0, 0, :, 0], indexing="xy")),
    ),
    "padding": lambda x: (
        *(F.pad(x, (1, -1, 2, 0), value=3), F.pad(x, (1, 2, 2, 0), "reflect"), F.pad(x, (1, 2, 0, 1), "replicate")),
        *(F.pad(x, (1, 2, 2, 0), "circular"), F.fold(F.unfold(x, 2, 2, 1), x.shape[2:], 2, 2, 1)),
    ),
    "reading by index": lambda x: (
        *(x[:, INDEX], x[:, INDEX, INDEX[0]], x[:, INDEX, :, INDEX], x[x > 0], x[:, x[0, :, 0, 0] > 0], x.take(INDEX)),
        *(x.gather(2, x.argsort(2)[:, :2]), x.index_select(3, INDEX[0]), (x > 1).nonzero(), x.masked_select(x[0] > 0)),
    ),
    "writing by index": lambda x: (
        *(x.scatter(3, order := x.argsort(3)[..., :2], 2.0), x.scatter_add(3, order // 2, x)),
        x.scatter_reduce(3, order // 2, x, "mean", include_self=False),
        x.scatter_reduce(3, order // 2, x, "prod", include_self=False),
        *(
            x.index_add(1, INDEX[0], x[:, :2], alpha=2),
            x.index_copy(1, INDEX[0], x[:, :2]),
            x.masked_scatter(x > 0, -x),
        ),
        *(x.index_fill(3, INDEX[1], 5), x.index_put((torch.tensor([1, 1]),), x[0, 0], accumulate=True)),
    ),
    "bags": lambda x: (
        F.embedding_bag(INDEX.abs().flatten(), x[0, 0], torch.tensor([0, 1, 1]), mode="mean", padding_idx=0),
        F.embedding_bag(INDEX.abs(), x[0, 0], mode="sum", per_sample_weights=x[0, :2, 0, :2]),
    ),
    "reductions": lambda x: (
        *(x.mean((0, 2)), x.amax((1, -1), True), *x.min(2), x.argmax(), x.var(2), x.std((1, 2), correction=0)),
        *(x.norm(dim=1), x.norm(3, 2), x.norm(math.inf), x.logsumexp(2), (x > 1).any(1), (x > -3).all(), x.prod(1)),
        *(*x.topk(2, 2), *x.sort(1, descending=True), *x.median(2), torch.bucketize(x, torch.tensor([-1.0, 0.5]))),
        *(F.normalize(x), F.cosine_similarity(x, x[:1]), torch.cdist(x, x + 1, 1), x.cumprod(3)),
    ),
    "products": lambda x: (
        *(x @ x.mT, x @ noise(6), F.linear(x, noise(3, 6), noise(3)), torch.einsum("bchw,bdhw->bcd", x, x)),
        *(torch.baddbmm(noise(6), x[0].mT, x[0], beta=2, alpha=3), torch.tensordot(x, noise(6, 4), ([1, 3], [1, 0]))),
    ),
    "convolutions": lambda x: (
        *(F.conv2d(x, noise(6, 2, 3, 2), noise(6), 2, (1, 0), groups=2), F.conv1d(x[0].mT.mT[:, :3], noise(2, 3, 2))),
        *(F.conv2d(x, noise(2, 4, 2, 4), padding="same"), F.conv2d(x[0], noise(2, 4, 1, 1))),
        F.conv_transpose2d(x, noise(4, 3, 3, 3), noise(3), 2, 1, 1),
    ),
    "pools": lambda x: (
        *(F.max_pool2d(x, 2), *F.max_pool2d(x, 3, 2, 1, return_indices=True), F.avg_pool2d(x, 3, 2, 1)),
        *(F.avg_pool2d(x, 3, 1, 1, count_include_pad=False), F.avg_pool2d(x, 2, divisor_override=3)),
        *(F.adaptive_avg_pool2d(x, 1), F.adaptive_avg_pool2d(x, (3, 4)), F.adaptive_max_pool2d(x, (2, 4))),
    ),
    "norms": lambda x: (
        *(F.layer_norm(x, [6], noise(6)), F.layer_norm(x, x.shape[2:]), F.group_norm(x, 2, noise(4), noise(4))),
        *(F.rms_norm(x, [6]), F.instance_norm(x), F.batch_norm(x, noise(4), noise(4).exp(), eps=0.1)),
        F.batch_norm(x, None, None, noise(4), training=True),
    ),
    "sampling": lambda x: (
        *(F.interpolate(x, scale_factor=2), F.interpolate(x, scale_factor=1.5, mode="bilinear")),
        *(F.interpolate(x, (4, 9), mode="bicubic", align_corners=True), F.interpolate(x, (3, 4), mode="nearest-exact")),
        F.interpolate(x, (2, 4), mode="bicubic", antialias=True),
        F.grid_sample(x, F.affine_grid(x[:, :2, 0, :3], x.shape, False), padding_mode="border", align_corners=False),
    ),
    "losses": lambda x: (
        *(F.cross_entropy(x, x.argmin(1), noise(4).abs(), ignore_index=2), F.mse_loss(x, x * 2, reduction="sum")),
        *(F.smooth_l1_loss(x, -x, beta=0.5), F.binary_cross_entropy_with_logits(x, x.cos().abs(), pos_weight=noise(6))),
    ),
}
# PyTorch exports some op of these for one size only.
FIXED_HEIGHT = ("padding", "bags", "sampling")


@pytest.mark.parametrize("family", FAMILIES)
def test_family(family):
    is_fixed = family in FIXED_HEIGHT
    again = [noise(3, 4, 5 if is_fixed else 8, 6)]
    check(FAMILIES[family], noise(2, 4, 5, 6), dynamic=[[0] if is_fixed else [0, 2]], again=again)


@pytest.mark.parametrize("family", ["activations", "convolutions", "pools", "norms", "shapes"])
def test_family_in_core_ops(family):
    check(FAMILIES[family], noise(2, 4, 5, 6), decomposed=True, targets=[".onnx"])


def test_bits():
    check(lambda n: (n & 6, n | n[0], n ^ 3, ~n, n << 2), (noise(2, 5) * 9).long(), targets=[".xml"])


def test_type_promotion_is_pytorchs():
    names = ["bool", "uint8", "int8", "int32", "int64", "float16", "float32", "float64"]
    tensors = list(itertools.product(names, [(), (2,)]))
    ours = build(lambda g, *x: x, **{f"x{i}": tensor(shape, name) for i, (name, shape) in enumerate(tensors)})
    pairs = [(x, torch.ones(shape, dtype=getattr(torch, name))) for x, (name, shape) in zip(ours.inputs, tensors)]
    for (a, their_a), (b, their_b) in itertools.product(pairs, [*pairs, *((n, n) for n in (True, 2, 2.5))]):
        assert f"torch.{result_type(a, b)}" == str(torch.result_type(their_a, their_b))


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "linear"])
def test_resizing_reads_the_same_places(mode):
    def resized(x):
        by_size = [
            F.interpolate(x[..., :old], new, mode=mode) for old, new in [(1920, 128), (26, 22), (14, 46), (3, 41)]
        ]
        return *by_size, *(F.interpolate(x[..., :90], scale_factor=by, mode=mode) for by in (0.3, 0.7, 1.1, 2.5, 3))

    check(resized, noise(1, 1, 1920), tolerance=3e-4)


ATTENTIONS = {
    "causal, with fewer queries": ([2, 4, 3, 8], [2, 4, 5, 8], {"is_causal": True}),
    "shared heads": ([2, 4, 3, 8], [2, 2, 5, 8], {"enable_gqa": True, "scale": 0.5}),
    "a query that sees nothing": ([2, 4, 3, 8], [2, 4, 5, 8], {"attn_mask": torch.ones(3, 5).tril(-1).bool()}),
    "the lowest float": ([2, 4, 3, 8], [2, 4, 5, 8], {"attn_mask": torch.ones(3, 5).triu() * torch.finfo().min}),
    "one mask for all keys": ([2, 4, 3, 8], [2, 4, 5, 8], {"attn_mask": noise(3, 1)}),
    "keys for all samples": ([2, 4, 3, 8], [1, 4, 5, 8], {}),
    "no heads": ([2, 3, 8], [2, 5, 8], {"attn_mask": noise(2, 3, 5)}),
    "no batch": ([3, 8], [5, 8], {}),
    "windows": ([2, 3, 2, 3, 8], [2, 3, 2, 5, 8], {"attn_mask": noise(3, 1, 3, 5)}),
}


@pytest.mark.parametrize("case", ATTENTIONS)
def test_attention(case):
    queries, keys, options = ATTENTIONS[case]
    inputs = noise(*queries), noise(*keys), noise(*keys, seed=1)
    assert "Attention" in op_types(check(lambda *x: F.scaled_dot_product_attention(*x, **options), *inputs))


@pytest.mark.parametrize(
    ("layer", "options"),
    [
        (nn.LSTM, {"num_layers": 2, "bidirectional": True, "batch_first": True}),
        (nn.GRU, {"num_layers": 2, "bias": False}),
        (nn.GRU, {"bidirectional": True}),
        (nn.RNN, {"nonlinearity": "relu", "bidirectional": True}),
    ],
)
def test_recurrent_layer(layer, options):
    class Twice(layer):
        def forward(self, x):
            return super().forward(x, super().forward(x)[1])

    torch.manual_seed(0)
    assert layer.__name__ in op_types(check(Twice(3, 4, **options), noise(2, 5, 3)))


@pytest.mark.parametrize("cell", [nn.LSTMCell, nn.GRUCell, nn.RNNCell])
def test_recurrent_cell(cell):
    torch.manual_seed(0)
    check(cell(3, 4), noise(2, 3))


def test_cond():
    def model(x):
        y = torch.cond(x.sum() > 0, lambda x: (x.cos(), x + 1), lambda x: (x.sin(), x * x.shape[0]), (x,))
        return *y, torch.cond(x.shape[0] > 2, torch.exp, torch.neg, (x,))

    graph = check(model, noise(2, 3).abs(), dynamic=[[0]], again=[-noise(4, 3).abs()])
    assert op_types(graph).count("If") == 2


def test_while_loop():
    def model(x, limit):
        return torch.while_loop(lambda i, y: y.sum() < limit, lambda i, y: (i + 1, y * 2 + x), (torch.tensor(0), x + 0))

    x = noise(2, 3).abs()
    check(model, x, torch.tensor(100.0), again=[x, torch.tensor(0.0)])


def test_autocast_region():
    def model(x):
        with torch.autocast("cpu", torch.bfloat16):
            rounded = F.linear(x, torch.eye(3))
            with torch.autocast("cpu", enabled=False):
                exact = F.linear(x, torch.eye(3))
        return rounded.float(), exact

    x = noise(2, 3)
    assert not np.allclose(*model(x), rtol=1e-4)
    check(model, x, targets=[".onnx"])


def test_numbers_beside_halves_keep_their_size():
    check(lambda x: (x / 1e5 * 1e4, x * 1e-9 * 1e9), (noise(4) * 3000).half(), targets=[".onnx"], tolerance=2e-3)


def test_refusals_name_the_module_and_the_cure():
    class Gamma(nn.Module):
        def forward(self, x):
            return x.digamma()

    message = refusal(nn.Sequential(nn.ReLU(), nn.Sequential(Gamma())), noise(2))
    assert "aten.digamma (1 node, '1.0/digamma'): program.run_decompositions() before saving may remove it" in message
    assert "model.eval()" in refusal(lambda x: F.dropout(x, training=True), noise(2))
    assert "model.eval()" in refusal(lambda x: F.batch_norm(x, noise(2), noise(2), training=True), noise(3, 2))
    assert "projections" in refusal(nn.LSTM(3, 4, proj_size=2), noise(2, 1, 3))
    assert "outside its operand" in refusal(lambda x: (x + 1)[:2].as_strided([4], [1]), noise(4))
    assert "kernels disagree" in refusal(lambda x: F.interpolate(x, scale_factor=2.05), noise(1, 1, 10))
    assert "kernels disagree" in refusal(lambda x: F.interpolate(x, 41, mode="nearest-exact"), noise(1, 1, 2))


def test_non_maximum_suppression():
    """Against its schema alone, since torchvision does not import beside every build of PyTorch."""
    with torch.library._scoped_library("torchvision", "FRAGMENT") as library:
        library.define("nms(Tensor dets, Tensor scores, float iou_threshold) -> Tensor")
        library.impl("nms", lambda dets, scores, _: scores.new_empty(2, dtype=torch.int64), "Meta")
        boxes, scores = torch.tensor([[0.0, 0, 4, 4], [0, 1, 4, 4], [5, 5, 6, 6]]), torch.tensor([0.5, 0.9, -0.1])
        program = export(lambda *x: torch.ops.torchvision.nms(*x, 0.5), boxes, scores)
        assert_close(run_as(".onnx", mo.convert_model(program), [boxes.numpy(), scores.numpy()]), [np.array([1, 2])])
