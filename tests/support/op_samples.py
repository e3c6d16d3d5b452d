"""A small, random use of each op of the op set. Sizes of 1 and 2 are common, so that any axis may be a batch."""

import numpy as np

from mo import opset as ops
from mo import pipeline
from mo.graph.constants import Constant
from mo.graph.types import BOOL, FLOAT32, INT32, INT64, TensorType

OPS = pipeline.new_registry().ops
_RECIPES = {}


def sample_use(name, draw, g):
    """An op and its operands. An array may become an input or a constant; a list or a number is a constant."""
    op = OPS[name]
    recipe = next(_RECIPES[base] for base in op.__mro__ if base in _RECIPES)
    attributes, *operands = recipe(_Sampler(draw, g, op))
    return op(**attributes), operands


class _Sampler:
    def __init__(self, draw, g, op):
        self.draw, self.g, self.op = draw, g, op
        self.one_of, self.flag = draw.one_of, draw.flag
        self.shape = self.sizes(3)
        self.x, self.axis = self.floats(*self.shape), draw.axis(3)
        self.images = self.floats(*self.sizes(2), *self.sizes(2, least=2))

    def sizes(self, count, least=1):
        return [max(self.one_of(1, 1, 2, 2, 3), least) for _ in range(count)]

    def floats(self, *shape):
        return self.draw.between(0.1, 0.9, *shape)

    def indices(self, below, *shape):
        """Within the smallest size, so that they stay valid however they are drawn again."""
        return np.zeros(shape, np.int64) if below == 1 else self.draw.integers(0, below - 1, shape)

    def bytes(self, *shape):
        return self.draw.integers(0, 9, shape, np.uint8)

    def resized(self, size):
        return [size if axis == self.axis % 3 else dim for axis, dim in enumerate(self.shape)]


def _recipe(*classes):
    def register(function):
        _RECIPES.update(dict.fromkeys(classes, function))

    return register


def _add(recipe, *classes):
    _RECIPES.update(dict.fromkeys(classes, recipe))


def _pair(s, make):
    return make(s.shape), make(s.draw.narrowed(s.shape))


def _truths(s):
    return lambda shape: s.draw.array(shape, np.bool_)


def _words(s):
    return lambda shape: s.draw.integers(0, 5, shape, np.uint32)


_add(lambda s: ({}, s.x), ops.Unary, ops.Identity, ops.NonZero, ops.DynamicQuantizeLinear)
_add(lambda s: ({"seed": 1.0}, s.x), ops.RandomUniformLike, ops.RandomNormalLike)
_add(lambda s: ({}, s.x + 1), ops.Acosh)
_add(lambda s: ({}, *_pair(s, lambda shape: s.floats(*shape))), ops.Binary, ops.CastLike)
_add(lambda s: ({}, *_pair(s, _truths(s))), ops.And, ops.Or, ops.Xor)
_add(lambda s: ({}, _truths(s)(s.shape)), ops.Not)
_add(lambda s: ({}, *_pair(s, _words(s))), ops.BitwiseAnd, ops.BitwiseOr, ops.BitwiseXor)
_add(lambda s: ({}, _words(s)(s.shape)), ops.BitwiseNot)
_add(lambda s: ({"direction": "LEFT"}, *_pair(s, _words(s))), ops.BitShift)
_add(lambda s: ({}, s.x, s.one_of(None, 0.3), s.one_of(0.7, s.floats(1))), ops.Clip)
_add(lambda s: ({}, _truths(s)(s.shape), *_pair(s, lambda shape: s.floats(*shape))), ops.Where)
_add(lambda s: ({"to": INT32}, s.x * 9), ops.Cast, ops.BitCast)
_add(lambda s: ({"axis": s.axis}, s.x), ops.AlongAxis, ops.Flatten, ops.Unique)
_add(lambda s: ({"axis": s.axis, "keepdims": s.flag()}, s.x), ops.ArgMax, ops.ArgMin)
_add(lambda s: ({"axis": s.axis}, s.x, [1]), ops.TopK)
_add(lambda s: ({"axis": s.axis}, s.x, [True]), ops.Compress)
_add(lambda s: ({"keepdims": s.flag()}, s.x, s.draw.axes(3).tolist()), ops.Reduction)
_add(lambda s: ({"exclusive": s.flag(), "reverse": s.flag()}, s.x, s.axis), ops.CumSum, ops.CumProd)
_add(lambda s: ({"axes": s.draw.axes(3).tolist()}, s.x), ops.Standardize, ops.L2Normalize)
_add(lambda s: ({"axes": s.draw.axes(3).tolist(), "keep_dims": s.flag()}, s.x), ops.Moments)
_add(lambda s: ({"axis": s.axis}, s.x, s.floats(*s.shape[s.axis :])), ops.LayerNormalization, ops.RMSNormalization)
_add(lambda s: ({}, s.x, *(s.floats(s.shape[1]) for _ in range(4))), ops.BatchNormalization)
_add(lambda s: ({}, s.x, s.floats(s.shape[1]), s.floats(s.shape[1])), ops.InstanceNormalization)
_add(lambda s: ({"num_groups": 1}, s.x, s.floats(s.shape[1]), s.floats(s.shape[1])), ops.GroupNormalization)
_add(lambda s: ({"size": 3, "alpha": 1.0}, s.images), ops.LRN)
_add(lambda s: ({"kernel_shape": [2, 2], "pads": [1, 0, 0, 1]}, s.images), ops.Pool, ops.MaxPoolWithIndices)
_add(lambda s: ({}, s.images), ops.GlobalAveragePool, ops.GlobalMaxPool, ops.GlobalLpPool)
_add(lambda s: ({"pads": [1] * 4}, s.images, s.floats(*s.sizes(1), s.images.shape[1], 2, 2)), ops.Conv)
_add(lambda s: ({}, s.images, s.floats(s.images.shape[1], *s.sizes(3))), ops.ConvTranspose)
_add(lambda s: ({"blocksize": 2}, s.floats(s.shape[0], 4, *s.shape[1:])), ops.DepthToSpace)
_add(lambda s: ({"blocksize": 2}, s.floats(*s.shape[:2], 2, 4)), ops.SpaceToDepth)
_add(lambda s: ({}, s.x, s.floats(*s.one_of([], [1], s.shape[:1]), s.shape[2], *s.sizes(1))), ops.MatMul)
_add(lambda s: ({"equation": s.one_of("abc,ac->ab", "abc,dc->dab", "abc,ac->b")}, s.x, s.x[:, 0]), ops.Einsum)
_add(lambda s: ({}, s.floats(s.shape[0], s.shape[1], s.shape[1])), ops.Det)
_add(lambda s: ({"axis": s.axis}, s.x, s.floats(*s.resized(s.one_of(1, 2)))), ops.Concat)
_add(lambda s: ({"axis": s.axis, "num_outputs": s.shape[s.axis]}, s.x), ops.Split)
_add(lambda s: ({}, s.x, [s.one_of(1, 1, 2) for _ in range(3)]), ops.Tile)
_add(lambda s: ({}, s.x, [s.one_of(1, 2 if dim == 1 else dim) for dim in [1] * s.flag() + s.shape]), ops.Expand)
_add(lambda s: ({"mode": "edge"}, s.x, [s.one_of(0, 0, 1) for _ in range(6)]), ops.Pad)
_add(lambda s: ({"perm": s.draw.random.permutation(3).tolist()}, s.x), ops.Transpose)
_add(lambda s: ({}, s.x, s.one_of([-1], [1, -1], [0, -1], s.shape[::-1], [s.shape[0], 1, -1])), ops.Reshape)
_add(lambda s: ({}, s.floats(*s.resized(1)), s.one_of(None, [s.axis])), ops.Squeeze)
_add(lambda s: ({}, s.x, [s.axis]), ops.Unsqueeze)
_add(lambda s: ({"start": s.flag()}, s.x), ops.Shape)
_add(lambda s: ({"value": Constant.of([2], FLOAT32)}, np.ones(1, np.int64)), ops.ConstantOfShape)
_add(lambda s: ({}, 0, np.full([1], 2), 1), ops.Range)
_add(lambda s: ({}, s.x, [s.one_of(0, 0, -1, -2)], [s.one_of(1, 2, 9)], [s.axis], [s.one_of(1, 2)]), ops.Slice)
_add(lambda s: ({"axis": s.axis}, s.x, s.indices(s.shape[s.axis], *s.sizes(s.draw.integer(0, 2)))), ops.Gather)
_add(lambda s: ({"axis": s.axis}, s.x, s.indices(s.shape[s.axis], *s.resized(2))), ops.GatherElements)
_add(
    lambda s: ({"axis": s.axis}, s.x, s.indices(s.shape[s.axis], *s.resized(1)), s.floats(*s.resized(1))),
    ops.ScatterElements,
)
_add(lambda s: ({}, s.x, s.indices(s.shape[0], 1, 1), s.floats(1, *s.shape[1:])), ops.ScatterND)
_add(lambda s: ({"axis": s.axis}, s.indices(3, *s.shape), 3, [0.0, 1.0]), ops.OneHot)
_add(lambda s: ({"upper": s.flag()}, s.one_of(s.x, s.x[0])), ops.Trilu)
_add(lambda s: ({"mode": "linear"}, s.x, None, None, s.resized(4)), ops.Resize, ops.SteppedResize)
_add(lambda s: ({}, s.images, s.floats(len(s.images), *s.sizes(2), 2)), ops.GridSample)
_add(lambda s: ({"sampling_ratio": 1}, s.images, s.floats(s.shape[0], 4), s.indices(1, s.shape[0])), ops.RoiAlign)
_add(lambda s: ({"pooled_shape": [1, 1]}, s.images, s.floats(s.shape[0], 5)), ops.MaxRoiPool)
_add(
    lambda s: ({"output_dim": s.images.shape[1], "group_size": 1}, s.images, s.floats(s.shape[0], 5)), ops.PSROIPooling
)
_add(lambda s: ({"merge_repeated": s.flag()}, s.x, s.indices(s.shape[0], s.shape[1]) + 1), ops.CTCGreedyDecoder)
_add(lambda s: ({}, s.floats(*s.shape, 2), None, s.draw.integer(0, 2)), ops.DFT)
_add(lambda s: ({}, s.floats(s.shape[0], 6, 1), 2, None, 4), ops.STFT)
_add(lambda s: ({}, s.floats(s.shape[0], 3, 4), s.floats(s.shape[0], 1, 3), [2]), ops.NonMaxSuppression)
_add(lambda s: ({"min_sizes": [1.0]}, s.images, s.floats(len(s.images), 1, 4, 4)), ops.PriorBox)
_add(lambda s: ({"is_causal": s.flag()}, *(s.floats(*s.shape, 2) for _ in range(3))), ops.Attention)
_add(lambda s: ({}, s.floats(*s.shape, 2), *(s.floats(s.shape[0], s.shape[2], 1) for _ in "cs")), ops.RotaryEmbedding)
_add(lambda s: ({"axis": s.axis}, s.x, s.floats(*s.one_of([], [s.shape[s.axis]])) / 9), ops.QuantizeLinear)
_add(lambda s: ({"axis": s.axis}, s.bytes(*s.shape), s.floats(*s.one_of([], [s.shape[s.axis]]))), ops.DequantizeLinear)
_add(lambda s: ({}, s.bytes(*s.shape), s.bytes(s.shape[2], 2)), ops.MatMulInteger)
_add(lambda s: ({}, s.bytes(*s.shape), s.bytes(2, s.shape[1], 1)), ops.ConvInteger)


@_recipe(ops.QLinearMatMul, ops.QLinearConv)
def _requantised(s):
    steps = s.g.const(0.5), s.g.const(1, np.uint8)
    weights = s.bytes(s.shape[2], 2) if s.op is ops.QLinearMatMul else s.bytes(2, s.shape[1], 1)
    return {}, s.bytes(*s.shape), *steps, weights, *steps, *steps


@_recipe(ops.Gemm)
def _gemm(s):
    (rows, inner, columns), first, second = s.shape, s.flag(), s.flag()
    a, b = s.floats(rows, inner), s.floats(inner, columns)
    addend = s.floats(*s.draw.narrowed([rows, columns]))
    return {"transA": first, "transB": second}, a.T if first else a, b.T if second else b, addend


@_recipe(ops.DeformConv)
def _deformed(s):
    count, channels, *sizes = s.images.shape
    return {}, s.images, s.floats(2, channels, 1, 1), s.floats(count, 2, *sizes)


@_recipe(ops.GatherND)
def _gather_nd(s):
    shared = s.flag()
    return {"batch_dims": shared}, s.x, s.indices(s.shape[shared], s.shape[0], 1)


@_recipe(ops.ReverseSequence)
def _reversed(s):
    batch = s.flag()
    lengths = s.indices(s.shape[1 - batch], s.shape[batch]) + 1
    return {"batch_axis": batch, "time_axis": 1 - batch}, s.x, lengths


@_recipe(ops.Recurrent)
def _recurrent(s):
    layout, rows = s.flag(), 2 * s.op.gates
    state = s.floats(s.shape[0], 1, 2) if layout else s.floats(1, s.shape[1], 2)
    weights = s.floats(1, rows, s.shape[2]), s.floats(1, rows, 2)
    return {"layout": layout}, s.x, *weights, None, None, s.one_of(None, state)


@_recipe(ops.DetectionOutput)
def _detections(s):
    priors = s.g.const([[[0.1, 0.1, 0.5, 0.5, 0.4, 0.4, 0.9, 0.9], [0.1] * 8]])
    return {"num_classes": 2, "keep_top_k": 2}, s.floats(s.shape[0], 8), s.floats(s.shape[0], 4), priors


def _step(s):
    return s.one_of(lambda g, x: g.Tanh(x), lambda g, x: g.CumSum(x, s.axis))


@_recipe(ops.If)
def _branches(s):
    then, otherwise = (ops.build_body(s.g, [TensorType(FLOAT32, s.shape)], _step(s)) for _ in range(2))
    return {"then_branch": then, "else_branch": otherwise}, np.full([1], bool(s.flag())), s.x


@_recipe(ops.Loop)
def _loop(s):
    step, types = _step(s), [TensorType(INT64, ()), TensorType(BOOL, ()), TensorType(FLOAT32, s.shape)]
    body = ops.build_body(s.g, types, lambda g, index, again, x: (again, step(g, x), g.Neg(x)))
    return {"body": body, "carried": 1}, 2, None, s.x
