import numpy as np
import pytest

import mo
from tests.support.arrays import floats, noise
from tests.support.mxnet_models import check_op, convert_op

X, Y = noise(2, 3, 4), noise(2, 3, 4, seed=1)
IMAGE = noise(1, 8, 2, 4)


@pytest.mark.parametrize("dynamic", [(), (0, 2)])
@pytest.mark.parametrize(
    ("attrs", "shape"),
    [
        ({"shape": (4, 0, 2)}, (4, 3, 2)),
        ({"shape": (6, 1, -1)}, (6, 1, 4)),
        ({"shape": (-1,)}, (24,)),
        ({"shape": (2, -2, 1, 1)}, (2, 3, 4, 1, 1)),
        ({"shape": (-3, 0)}, (6, 4)),
        ({"shape": (0, -3)}, (2, 12)),
        ({"shape": (-4, 1, -1, -2)}, (1, 2, 3, 4)),
        ({"shape": (0, 0, -4, -1, 2)}, (2, 3, 2, 2)),
        ({"shape": (-1, 0), "reverse": True}, (6, 4)),
        ({"shape": (-1, 3, -4, 0), "reverse": True}, None),
        ({"shape": (0, 2, -1, -4, 0), "reverse": True}, None),
        ({"target_shape": (7, 0, 2), "keep_highest": True}, (2, 6, 2)),
    ],
)
def test_reshape_codes(attrs, shape, dynamic):
    if shape:
        check_op("Reshape", X, want=X.reshape(shape), dynamic=dynamic, **attrs)
    else:
        with pytest.raises(mo.Error, match=r"'y' \(Reshape\)"):
            convert_op("Reshape", [X], attrs)


@pytest.mark.parametrize(
    ("op", "attrs", "want"),
    [
        ("Flatten", {}, X.reshape(2, 12)),
        ("expand_dims", {"axis": -1}, X[..., None]),
        ("transpose", {}, X.T),
        ("transpose", {"axes": (1, 0, 2)}, X.swapaxes(0, 1)),
        ("SwapAxis", {"dim1": 0, "dim2": 2}, X.swapaxes(0, 2)),
        ("reverse", {"axis": (0, 2)}, X[::-1, :, ::-1]),
        ("tile", {"reps": (2, 1)}, np.tile(X, (2, 1))),
        ("tile", {"reps": (2, 1, 1, 3)}, np.tile(X, (2, 1, 1, 3))),
        ("repeat", {"repeats": 2, "axis": 1}, X.repeat(2, 1)),
        ("repeat", {"repeats": 2}, X.repeat(2)),
        ("shape_array", {}, np.array([2, 3, 4])),
        ("size_array", {}, np.array([24])),
        ("zeros_like", {}, np.zeros_like(X)),
        ("ones_like", {"dtype": "int32"}, np.ones_like(X)),
        ("_contrib_arange_like", {"axis": 1, "start": 2, "step": 0.5}, floats(2, 2.5, 3)),
        ("_contrib_arange_like", {"repeat": 2}, np.arange(12.0).repeat(2).reshape(X.shape)),
        ("SliceChannel", {"num_outputs": 2, "axis": -1}, np.split(X, 2, 2)),
        ("SliceChannel", {"num_outputs": 3, "squeeze_axis": True}, list(X.swapaxes(0, 1))),
        ("_split_v2", {"indices": (0, 1, 3), "axis": 2}, np.split(X, [1, 3], 2)),
        ("_split_v2", {"indices": (), "sections": 2, "axis": 0}, np.split(X, 2)),
        ("slice", {"begin": (None, 1), "end": (None, -1), "step": ()}, X[:, 1:-1]),
        ("slice", {"begin": (0, None, -1), "end": (1, None, 0), "step": (None, -1, -2)}, X[:1, ::-1, -1:0:-2]),
        ("slice_axis", {"axis": -1, "begin": -3, "end": None}, X[..., -3:]),
        ("sum", {}, floats(X.sum())),
        ("sum", {"axis": 1, "exclude": True}, X.sum((0, 2))),
        ("mean", {"axis": (0, -1), "keepdims": True}, X.mean((0, 2), keepdims=True)),
        ("prod", {"axis": 0}, X.prod(0)),
        ("max", {"axis": (), "keepdims": True}, X.max(keepdims=True)),
        ("min_axis", {"axis": 2}, X.min(2)),
        ("norm", {}, floats(np.sqrt((X * X).sum()))),
        ("norm", {"ord": 1, "axis": 1}, abs(X).sum(1)),
        ("argmax", {"axis": 1}, np.float32(X.argmax(1))),
        ("argmin", {"axis": -1, "keepdims": True}, np.float32(X.argmin(2, keepdims=True))),
        ("argmax", {}, floats(X.argmax())),
        ("topk", {"k": 2}, np.float32(np.argsort(-X)[..., :2])),
        ("topk", {"axis": 1, "ret_typ": "both", "is_ascend": 1}, [X.min(1)[:, None], np.float32(X.argmin(1)[:, None])]),
        ("topk", {"ret_typ": "mask"}, X.max(2, keepdims=True) == X),
        ("sort", {"axis": 1}, np.sort(X, 1)),
        ("argsort", {"is_ascend": False, "dtype": "int32"}, np.int32(np.argsort(-X))),
    ],
)
def test_ops_on_one_tensor(op, attrs, want):
    check_op(op, X, want=want, dynamic=[0], **attrs)


COLUMN = X[:, :1, :1]


@pytest.mark.parametrize(
    ("op", "operands", "attrs", "want"),
    [
        ("squeeze", [COLUMN], {}, COLUMN[:, 0, 0]),
        ("squeeze", [COLUMN], {"axis": 1}, COLUMN[:, 0]),
        ("squeeze", [COLUMN[:1]], {}, COLUMN[0, 0]),
        ("argmax_channel", [X[0]], {}, np.float32(X[0].argmax(1))),
        ("broadcast_to", [COLUMN], {"shape": (0, 3, 4)}, np.broadcast_to(COLUMN, X.shape)),
        ("broadcast_axis", [COLUMN], {"axis": 2, "size": 5}, COLUMN.repeat(5, 2)),
        ("broadcast_like", [COLUMN, X], {}, np.broadcast_to(COLUMN, X.shape)),
        ("broadcast_like", [COLUMN, X], {"lhs_axes": (1,), "rhs_axes": (2,)}, COLUMN.repeat(4, 1)),
        ("reshape_like", [X, noise(6, 4)], {}, X.reshape(6, 4)),
        ("reshape_like", [X, noise(9, 2, 2)], {"lhs_begin": -1, "rhs_begin": 1}, X.reshape(2, 3, 2, 2)),
        ("Concat", [X, Y], {"num_args": 2}, np.concatenate([X, Y], 1)),
        ("stack", [X, Y], {"num_args": 2, "axis": -1}, np.stack([X, Y], -1)),
        ("slice_like", [X, noise(1, 2, 3)], {}, X[:1, :2, :3]),
        ("slice_like", [X, noise(1, 2, 3)], {"axes": (-1,)}, X[..., :3]),
        ("take", [X, floats([0, 9], [-1, 1])], {"axis": 1}, X[:, [[0, 2], [0, 1]]]),
        ("take", [X, floats(5, -1)], {"axis": 2, "mode": "wrap"}, X[..., [1, 3]]),
        ("pick", [X[0], floats(1, 9, 0)], {}, X[0, [0, 1, 2], [1, 3, 0]]),
        ("pick", [X[0], floats(1, 2, 0, 0)], {"axis": 0, "keepdims": True}, X[:1, [1, 2, 0, 0], range(4)]),
        ("batch_take", [X[0], floats(1, 3, 0)], {}, X[0, [0, 1, 2], [1, 3, 0]]),
        ("gather_nd", [X, floats([1, 0, 1], [2, 2, 0])], {}, X[[1, 0, 1], [2, 2, 0]]),
        (
            "one_hot",
            [floats(1, -1, 3)],
            {"depth": 3, "on_value": 5, "off_value": 1},
            floats([1, 5, 1], [1] * 3, [1] * 3),
        ),
        (
            "depth_to_space",
            [IMAGE],
            {"block_size": 2},
            IMAGE.reshape(2, 2, 2, 2, 4).transpose(2, 3, 0, 4, 1).reshape(1, 2, 4, 8),
        ),
        (
            "space_to_depth",
            [IMAGE],
            {"block_size": 2},
            IMAGE.reshape(8, 1, 2, 2, 2).transpose(2, 4, 0, 1, 3).reshape(1, 32, 1, 2),
        ),
        ("_zeros", [], {"shape": (2, 3)}, np.zeros((2, 3))),
        ("_ones", [], {"shape": (2,), "dtype": "int32"}, np.int32([1, 1])),
        ("_full", [], {"shape": (2,), "value": 2.5}, floats(2.5, 2.5)),
        ("_arange", [], {"start": 1, "stop": 2, "step": 0.5, "repeat": 2}, floats(1, 1, 1.5, 1.5)),
        ("_arange", [], {"start": 3, "stop": None}, floats(0, 1, 2)),
    ],
)
def test_other_ops(op, operands, attrs, want):
    check_op(op, *operands, want=want, **attrs)
