import numpy as np

from mo import testing
from tests.support.draws import seeded
from tests.support.onnx_models import Weight, check_op
from tests.support.runtimes import assert_computes


@seeded(10)
def test_matmul_matches_onnx_runtime(draw):
    rows, inner, columns = draw.ints(1, 5, 3)
    dtype = draw.one_of(np.float32, np.float32, np.int32, np.int64)
    a = draw.one_of((inner,), (rows, inner), (3, rows, inner), (2, 1, rows, inner))
    b = draw.one_of((inner,), (inner, columns), (1, inner, columns), (2, 3, inner, columns))
    x, w = ((9 * draw.floats(*shape)).astype(dtype) for shape in (a, b))
    check_op("MatMul", x, draw.one_of(w, Weight(w)), dynamic=draw.some_axes(x.ndim))


@seeded(8)
def test_gemm_matches_onnx_runtime(draw):
    rows, inner, columns = draw.ints(1, 5, 3)
    flips = {"transA": draw.flag(), "transB": draw.flag()}
    a, b = draw.floats(rows, inner), draw.floats(inner, columns)
    c = draw.maybe(Weight(draw.floats(*draw.one_of((), (columns,), (rows, 1), (rows, columns)))))
    operands = a.T if flips["transA"] else a, Weight(b.T if flips["transB"] else b), c
    check_op("Gemm", *operands, alpha=draw.maybe(0.5), beta=draw.maybe(2.0), dynamic=draw.some_axes(2), **flips)


def test_product_of_no_terms_is_zero():
    graph = testing.build(lambda g, a, b: g.MatMul(a, b), a=[2, 3, 0], b=[0, 4])
    assert_computes(graph, testing.random_inputs(graph), [np.zeros((2, 3, 4), np.float32)])
