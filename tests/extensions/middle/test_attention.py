import numpy as np
import pytest

from mo import testing
from tests.support import decoders
from tests.support.arrays import noise
from tests.support.decoders import LOWEST
from tests.support.optimising import only, ops_left, optimised, reasons
from tests.support.runtimes import assert_close, run_as

HEADS = ["batch", 2, "steps", 4]
X = noise(2, 2, 3, 4)
# The second sample may see no key at all.
ALLOWED = np.array([[1, 1, 0], [0, 0, 0]], bool).reshape(2, 1, 1, 3)
CAUSAL = np.tri(3, dtype=bool)
MASK = testing.tensor(["samples", 1, 1, "keys"], bool)


def attend(g, x, addend=None, guarded=False, axis=-1):
    scores = g.Div(g.MatMul(g.Mul(g.Sin(x), 0.5), g.Transpose(g.Cos(x), perm=(0, 1, 3, 2))), 3)
    shares = g.Softmax(scores if addend is None else g.Add(scores, addend), axis=axis)
    return g.MatMul(g.Where(g.IsNaN(shares), 0, shares) if guarded else shares, x)


def hiding(g, allowed, penalty):
    return g.Where(allowed, g.const(0.0), penalty)


def test_without_a_mask():
    assert ops_left(attend, x=HEADS) == ["Sin", "Cos", "Attention"]


@pytest.mark.parametrize(("suffix", "flags"), [(".xml", {}), (".onnx", {}), (".onnx", {"opset": 23})])
@pytest.mark.parametrize(("penalty", "guarded"), [(-1e4, False), (np.finfo("f").min, False), (-np.inf, True)])
@pytest.mark.parametrize("allowed", [ALLOWED, ALLOWED[..., :1]])
def test_query_that_sees_no_key(penalty, guarded, allowed, suffix, flags):
    def model(g, x, mask):
        return attend(g, x, hiding(g, mask, penalty), guarded)

    graph = optimised(model, X, allowed, x=HEADS, mask=MASK, tolerance=1e-3)
    assert "Attention" in testing.op_types(graph)
    want = testing.evaluate(testing.build(model, x=HEADS, mask=MASK), X, allowed)
    assert_close(run_as(suffix, graph, [X, allowed], **flags), want, 1e-3)


def test_rows_that_give_nan_still_do():
    graph = optimised(lambda g, x, mask: attend(g, x, hiding(g, mask, -np.inf)), X, ALLOWED, x=HEADS, mask=MASK)
    assert only(graph, "Attention").op.unguarded


def scores_of(g, x):
    return g.MatMul(g.Sin(x), g.Transpose(g.Cos(x), perm=(*range(x.rank - 2), x.rank - 1, x.rank - 2)))


def per_head(g, x, mask):
    merged = g.Reshape(x, [-1, 3, 4])
    scores = g.Add(g.Reshape(scores_of(g, merged), [-1, 2, 3, 3]), hiding(g, mask, LOWEST))
    return g.MatMul(g.Softmax(g.Reshape(scores, [-1, 3, 3])), merged)


def in_windows(g, x, mask):
    scores = g.Add(g.Reshape(scores_of(g, x), [-1, 2, 2, 3, 3]), noise(2, 1, 3, 3))
    return g.MatMul(g.Softmax(g.Reshape(scores, [-1, 2, 3, 3])), x)


def after(step):
    return lambda g, x, mask: g.MatMul(g.Softmax(step(g, scores_of(g, x), mask)), x)


FORMS = {
    "lowest in place": after(lambda g, scores, mask: g.Where(mask, scores, LOWEST)),
    "filled": after(lambda g, scores, mask: g.Where(g.Not(mask), g.const(-1e9), scores)),
    "scaled after": after(lambda g, scores, mask: g.Div(g.Add(scores, hiding(g, mask, -1e9)), 2)),
    "subtracted": after(lambda g, scores, mask: g.Sub(scores, hiding(g, mask, 1e9))),
    "causal and padded": after(lambda g, scores, mask: g.Add(g.Where(CAUSAL, scores, -1e30), hiding(g, mask, -1e30))),
    "capped": after(lambda g, scores, mask: g.Mul(g.Tanh(g.Div(scores, 5)), 5)),
    "heads merged with the batch": per_head,
    "windows": in_windows,
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_that_exporters_write(form):
    types = {"x": X.shape, "mask": testing.tensor(ALLOWED.shape, bool)}
    graph = optimised(FORMS[form], X, ALLOWED, **types)
    assert "Softmax" not in testing.op_types(graph)
    want = testing.evaluate(testing.build(FORMS[form], **types), X, ALLOWED)
    for suffix, flags in (".xml", {}), (".onnx", {}), (".onnx", {"opset": 23}), (".tflite", {}):
        assert_close(run_as(suffix, graph, [X, ALLOWED], **flags), want)


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (lambda g, scores, mask: g.Relu(scores), "(Relu) lies between the scores and the softmax"),
        (lambda g, scores, mask: g.Where(mask, scores, -5.0), "does not put a constant of -1e+08 or less"),
        (lambda g, scores, mask: g.Sub(hiding(g, mask, 1.0), scores), "(Sub) lies between"),
    ],
)
def test_attention_that_is_left_has_its_reason(step, reason):
    graph = optimised(after(step), X, ALLOWED, x=HEADS, mask=MASK)
    assert "Attention" not in testing.op_types(graph)
    assert reason in reasons(graph)


def test_grouped_queries_share_the_keys_of_a_cache():
    arrays = *decoders.tokens(2, 3), *noise(2, 2, decoders.SHARED_HEADS, 4, decoders.SIZE)
    graph = optimised(decoders.decoder, *arrays, **decoders.input_types(with_cache=True))
    assert only(graph, "Attention").operands[1:3] == graph.outputs[1:]


def test_softmax_over_the_queries_is_not_fused():
    assert "Attention" not in ops_left(lambda g, x: attend(g, x, axis=2), x=HEADS)


def test_mask_that_enlarges_the_batch_is_not_fused():
    assert "Attention" not in ops_left(lambda g, x: attend(g, x, noise(5, 1, 3, 3)), x=[1, 2, 3, 4])


def test_shares_with_a_second_consumer_are_not_fused():
    def model(g, x):
        y = attend(g, x)
        return y, y.producer.inputs[0]

    assert "Attention" not in ops_left(model, x=HEADS)


@pytest.mark.parametrize(
    ("first", "second"), [("BTNH,BSNH->BNTS", "BNTS,BSNH->BTNH"), ("aecd,abcd->acbe", "acbe,aecd->abcd")]
)
def test_sums_over_subscripts(first, second):
    def model(g, x):
        return g.Einsum(g.Softmax(g.Mul(g.Einsum(g.Sin(x), g.Cos(x), equation=first), 0.5)), x, equation=second)

    assert {"Einsum", "Softmax"}.isdisjoint(ops_left(model, x=["batch", "steps", 2, 4]))


@pytest.mark.parametrize(("penalty", "guarded"), [(-1e4, False), (np.finfo("f").min, False), (-np.inf, True)])
def test_mask_with_a_row_per_query(penalty, guarded):
    def model(g, x, mask):
        return attend(g, x, hiding(g, mask, penalty), guarded)

    allowed, types = ALLOWED.repeat(3, axis=2), {"x": X.shape, "mask": testing.tensor([2, 1, 3, 3], bool)}
    graph = optimised(model, X, allowed, tolerance=1e-3, **types)
    want = testing.evaluate(testing.build(model, **types), X, allowed)
    assert_close(run_as(".onnx", graph, [X, allowed], opset=23), want, 1e-3)
    assert_close(run_as(".xml", graph, [X, allowed]), want, 1e-3)
