import numpy as np
import pytest

from mo.graph.op import Cost
from mo.opset.einsum import Einsum
from mo.testing import tensor
from tests.support.draws import NUMBERS, SIGNED, seeded
from tests.support.onnx_models import Weight, check_op


@seeded(4)
@pytest.mark.parametrize("name", ["Sum", "Prod", "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"])
def test_reduction(draw, name):
    dtypes = [np.float32] if name in ("Prod", "L2", "LogSum", "LogSumExp") else NUMBERS
    x = draw.array(draw.shape(1, 3), draw.one_of(*dtypes), *((0.5, 1.5) if name in ("Prod", "LogSum") else (-4, 4)))
    axes, keepdims = draw.axes(x.ndim, least=0), draw.flag()
    if draw.integer(0, 3):
        given = draw.operand(axes) if len(axes) or draw.flag() else None
        draw.check(f"Reduce{name}", x, given, keepdims=keepdims, noop_with_empty_axes=draw.flag())
    else:
        draw.check(f"Reduce{name}", x, keepdims=keepdims, opset=11, **({"axes": axes.tolist()} if len(axes) else {}))


@seeded(3)
@pytest.mark.parametrize("op", ["ReduceMax", "ReduceMin"])
def test_reduction_of_truth_values(draw, op):
    x = draw.any_array(1, [bool])
    draw.check(op, x, draw.operand(draw.axes(x.ndim)), keepdims=draw.flag())


@pytest.mark.parametrize("name", ["Sum", "Prod", "Max", "Min", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"])
def test_reduction_of_nothing(name):
    check_op(f"Reduce{name}", np.zeros((2, 0, 3), np.float32), Weight([1]))


def test_log_sum_exp_does_not_overflow():
    check_op("ReduceLogSumExp", np.array([[1000, 1001], [-1000, -1001]], np.float32), Weight([1]))


@seeded(6)
@pytest.mark.parametrize("op", ["CumSum", "CumProd"])
def test_running(draw, op):
    x = draw.array(draw.shape(1, 3), draw.one_of(*NUMBERS))
    axis = draw.operand(draw.axis(x.ndim), draw.one_of(*SIGNED))
    draw.check(op, x, axis, exclusive=draw.flag(), reverse=draw.flag(), opset=26)


@seeded(5)
def test_determinant(draw):
    size = draw.integer(1, 6)
    check_op("Det", draw.array((3, *draw.shape(0, 1), size, size)).round(), dynamic=[0])


def test_determinant_of_a_singular_matrix():
    check_op("Det", np.array([[[0, 1, 2], [0, 3, 4], [0, 5, 7]], np.eye(3)[::-1]], np.float32))


@seeded(20)
def test_einsum(draw):
    sizes = dict(zip("abcde", draw.shape(5, 5)))
    terms = ["".join(draw.random.permutation(list(sizes))[: draw.integer(1, 4)]) for _ in range(draw.integer(1, 3))]
    present = sorted(set("".join(terms)))
    result = "".join(draw.random.permutation(present)[: draw.integer(0, len(present))])
    operands = [draw.array([sizes[label] for label in term]) for term in terms]
    draw.check("Einsum", *operands, equation=",".join(terms) + draw.one_of("", "->" + result, " -> " + result))


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("...ii->...i", [(2, 3, 3)]),
        ("iji", [(3, 2, 3)]),
        ("...ij,...jk", [(2, 1, 3, 4), (1, 5, 4, 2)]),
        ("i...j,j->...i", [(2, 3, 4, 5), (5,)]),
        ("ij,jk->ik", [(2, 1), (3, 4)]),
        (",i->i", [(), (3,)]),
    ],
)
def test_einsum_with_diagonals_and_broadcasting(equation, shapes):
    random = np.random.default_rng(0)
    check_op("Einsum", *(random.standard_normal(shape, np.float32) for shape in shapes), equation=equation)


@pytest.mark.parametrize(
    ("equation", "shapes", "cost"),
    [
        ("bij,bjk->bik", [(2, 3, 4), (2, 4, 5)], Cost(macs=120)),
        ("ij,jk,kl->il", [(2, 3), (3, 4), (4, 5)], Cost(macs=24 + 40)),
        ("i,j->ij", [(3,), (4,)], Cost(flops=12)),
        ("ij->ji", [(3, 4)], Cost()),
    ],
)
def test_einsum_cost(equation, shapes, cost):
    assert Einsum(equation=equation).cost(*map(tensor, shapes)) == cost
