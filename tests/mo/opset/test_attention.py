import numpy as np

from mo import testing
from mo.opset.attention import Attention
from tests.support.draws import seeded
from tests.support.onnx_models import Weight, check_op
from tests.support.runtimes import assert_computes


@seeded(15)
def test_attention_matches_onnx_runtime(draw):
    batch, groups, sharing, steps, keys, past = *draw.ints(1, 3, 3), *draw.ints(1, 5, 2), draw.one_of(0, 3)
    heads, size, value_size, keys = groups * sharing, 8, draw.one_of(8, 4), steps if past else draw.one_of(keys, steps)
    q, k = draw.floats(batch, heads, steps, size), draw.floats(batch, groups, keys, size)
    v = draw.floats(batch, groups, keys, value_size)
    attributes = {"is_causal": draw.flag(), "scale": draw.maybe(0.3), "softcap": draw.one_of(None, None, 2.0)}
    if draw.flag():
        q, k, v = (x.swapaxes(1, 2).reshape(batch, x.shape[2], -1) for x in (q, k, v))
        attributes |= {"q_num_heads": heads, "kv_num_heads": groups}
    addend = draw.floats(*draw.one_of((), (batch, 1), (1, heads), (batch, heads)), steps, past + keys)
    mask = draw.one_of(None, addend, (addend > -1) | (np.arange(past + keys) == 0))
    cache = [draw.floats(batch, groups, past, width) for width in (size, value_size) if past]
    check_op(
        "Attention", q, k, v, mask, *cache, outputs=3 if past else 1, opset=23, dynamic=draw.some_axes(3), **attributes
    )


@seeded(4)
def test_query_that_sees_no_key_gives_zeros(draw):
    q, mask = draw.floats(1, 2, 3, 8), np.array([[1, 1, 0], [0, 0, 0], [1, 0, 1]], bool)
    op, shape = Attention(softcap=draw.one_of(0.0, 2.0)), draw.one_of(q.shape, [None, 2, None, 8])
    graph = testing.build(lambda g, q, mask: g.apply(op, q, q, q, mask), q=shape, mask=testing.tensor([3, 3], bool))
    [want] = testing.evaluate(graph, q, mask)
    assert not want[:, :, 1].any()
    assert_computes(graph, [q, mask], [want])


@seeded(5)
def test_rotary_embedding_matches_onnx_runtime(draw):
    x, pairs = draw.one_of(draw.floats(2, 3, 5, 8), draw.floats(2, 5, 24)), draw.one_of(2, 4)
    positions = draw.maybe(np.array(draw.ints(0, 8, (2, 5))))
    tables = (Weight(draw.floats(*((2, 5) if positions is None else (9,)), pairs)) for _ in range(2))
    attributes = {"interleaved": draw.flag(), "num_heads": 3, "rotary_embedding_dim": 2 * pairs % 8}
    check_op("RotaryEmbedding", x, *tables, positions, opset=23, dynamic=draw.some_axes(2), **attributes)


def test_cost_counts_both_products():
    q, k = testing.tensor([1, 2, 3, 8]), testing.tensor([1, 2, 5, 8])
    assert Attention().cost(q, k, k) == (2 * 2 * 3 * 5 * 8, 2 * 3 * (3 * 5 - 1))
