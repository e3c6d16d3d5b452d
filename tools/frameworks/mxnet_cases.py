"""MXNet's ops on plain tensors, over varied attributes."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from . import mxnet_layers
from .case import Case, between, each, floats, normal, whole

X, TIES = normal(2, 3, 4, 5), whole(-2, 2, 2, 3, 4, 5)
_HALVES = floats([0.49999997, -0.49999997, 0.5, -0.5, 1.5, 2.5, -1.5, -2.5, 8388609, -8388609, 0, 1e30, 0.50000006])
_EXTREMES = floats([1e-8, -1e-8, 1e-3, -0.3, 0.9, 3, 40, -40, 1e10])
_BINARY = "add sub mul div mod power maximum minimum hypot equal not_equal greater greater_equal lesser lesser_equal"
_BINARY += " logical_and logical_or logical_xor"


def _elementwise() -> Iterator[Case]:
    for op in ("round", "rint", "fix", "trunc", "floor", "ceil", "sign", "logical_not", "abs", "negative", "relu"):
        yield Case(f"{op}(a)", (_HALVES,), per_element=True)
    for op in ("log1p", "expm1", "square", "reciprocal", "cbrt", "rcbrt", "sqrt", "rsqrt", "degrees", "radians"):
        yield Case(f"{op}(a)", (_EXTREMES[:, :-1],), per_element=True)
    for op in ("exp", "log", "log2", "log10", "erf", "sigmoid", "softsign", "identity", "BlockGrad", "MakeLoss"):
        yield from each(op, X * 3)
    for prefix, name, suffix in product(("", "arc"), ("sin", "cos", "tan"), ("", "h")):
        yield from each(prefix + name + suffix, between(-1.4, 1.4, 2, 30))
    for name in _BINARY.split():
        shift = 0.5 * (name == "div")  # ncnn's quotient by 0 is NaN
        yield from each(f"broadcast_{name}", TIES * 1.5, whole(-2, 2, 2, 1, 4, 1) + shift)
        yield from each(f"_{name.replace('add', 'plus').replace('sub', 'minus')}_scalar", TIES, scalar=[shift, 2, -1.5])
    for name in ("rminus", "rdiv", "rmod", "rpower"):
        yield from each(f"_{name}_scalar", TIES + 0.5 * (name == "rdiv"), scalar=[2, -3])
    for name in ("add", "div", "mod", "maximum", "greater"):
        yield from each(f"broadcast_{name}", np.int32(TIES * 7), np.int32([[[[-3, 2, 5, -1, 4]]]] * 2))
    for name in ("plus", "mul", "div", "mod", "greater", "equal", "maximum"):
        yield from each(f"_{name}_scalar", np.int32(TIES * 3), scalar=[2, 2.5])
    yield Case("broadcast_hypot(a, a * 2)", (floats([1e-30, 1e30, 0, 3]),), per_element=True)
    yield Case("broadcast_mod(a, b)", (floats([1e9, -1e-8, 5.5, 1e-8]), floats([7, 3, -1.1, 3])), per_element=True)
    yield Case("[a + b, a - b, a * b, a / b, a**2, add_n(a, b, a)]", (X, X + 9))
    yield from each("clip", X, a_min=[-1, 0], a_max=[0.5, 6])
    yield from each("where", TIES, X, -X)
    yield from each("where", floats(0, 2), X, -X)
    yield from each("Cast", between(0, 9, 2, 5), dtype=["int32", "uint8", "int64"])
    yield from each("amp_multicast", X, -X, num_outputs=[2])
    yield from each("Dropout", X, p=[0.3], axes=[None, (1,)])
    yield from each("Activation", _EXTREMES, act_type=["relu", "sigmoid", "tanh", "softrelu", "softsign"])
    yield from each("LeakyReLU", X, act_type=["leaky", "elu", "selu", "gelu", "prelu"], slope=[None, 1.5])
    yield Case("LeakyReLU(a, act_type='rrelu')[0]", (X,))
    yield from each("hard_sigmoid", X * 3, alpha=[None, 0.4], beta=[None, 0.1])
    yield from each("smooth_l1", X, scalar=[1, 2])


def _reductions() -> Iterator[Case]:
    axes, truths = [None, 1, -1, (0, 2), (), (0, 1, 2, 3)], [None, True]
    for op in ("sum", "mean", "prod", "max", "min"):
        yield from each(op, X, most=8, axis=axes, keepdims=truths, exclude=truths)
    yield from each("norm", X, most=10, ord=[1, 2], axis=[None, 1, (2, 3)], keepdims=truths)
    yield from each("moments", X, axes=[None, (1,), (2, 3)], keepdims=truths)
    for op in ("argmax", "argmin"):
        yield from each(op, TIES, axis=[None, 1, -1], keepdims=truths)
    yield from each("argmax_channel", TIES[0, 0])
    kinds = ["value", "indices", "mask", "both"]
    yield from each("topk", X, most=20, axis=[1, -1, "None"], k=[1, 2, 0], ret_typ=kinds, is_ascend=truths)
    for op in ("sort", "argsort"):
        yield from each(op, TIES, axis=[1, -1], is_ascend=[False, True])
        yield from each(op, X, axis=["None"])
    for op in ("softmax", "log_softmax", "softmin"):
        yield from each(op, X * 9, axis=[None, 1, 0], temperature=[None, 2.5])
    yield from each("softmax", X, np.int32(whole(0, 5, 2, 3, 4)), use_length=[True])
    for x in (X, X[0], X[0, 0]):
        yield from each("SoftmaxOutput", x, multi_output=truths, preserve_shape=truths)
        yield from each("SoftmaxActivation", x, mode=["instance", "channel"])
    for op in ("LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput", "SVMOutput"):
        yield from each(op, X[0, 0])


def _shapes() -> Iterator[Case]:
    codes = [(0, -1), (-1, 0), (-2,), (0, -3, -2), (-3, -3), (0, 0, -4, 2, -1, 0), (-4, 1, 2, -2), (6, -1, 0), (-1,)]
    yield from each("Reshape", X, shape=codes, reverse=[None, True])
    yield from each("Reshape", X, target_shape=[(2, 0), (0, 5)], keep_highest=[None, True])
    yield from each("reshape_like", X, normal(6, 20))
    yield from each("reshape_like", X, normal(7, 12), lhs_begin=[1], lhs_end=[-1], rhs_begin=[-1])
    for op in ("Flatten", "shape_array", "size_array", "zeros_like", "ones_like", "div_sqrt_dim"):
        yield from each(op, X)
    yield from each("expand_dims", X[0], axis=[0, 2, -1])
    yield from each("squeeze", X[:1, :, :1], axis=[None, 0, (0, -2)])
    yield from each("transpose", X, axes=[None, (0, 2, 3, 1), (1, 0, 2, 3)])
    yield from each("SwapAxis", X, dim1=[0, 1], dim2=[1, -1])
    yield from each("reverse", X, axis=[1, (2, 3)])
    yield from each("tile", X[0], reps=[2, (1, 2, 1), (2, 1, 1, 3)])
    yield from each("repeat", X[0], repeats=[1, 3], axis=[None, 1, -1])
    yield from each("broadcast_to", X[:, :1], shape=[(0, 4, 0, 0), (2, 3, 4, 5)])
    yield from each("broadcast_axis", X[:, :1, :1], axis=[(1, 2)], size=[(2, 3)])
    yield from each("broadcast_like", X[:, :1], X)
    yield from each("broadcast_like", X[:, :1], X, lhs_axes=[(1,)], rhs_axes=[(-1,)])
    yield from each("arange_like", X, start=[None, 2], step=[None, 0.5], axis=[None, -1], repeat=[None, 2], most=10)
    for bounds in ("1, 2, 0.25", "5, 0, -2", "0, 1, 0.1", "0, 0.3, 0.1", "0, 2, repeat=2", "1, 1.6, 0.2", "4"):
        yield Case(f"[a * 2, mx.sym.arange({bounds})]", (X,))
    for filler in ("_zeros(shape=(0, 3, 0, 5))", "_ones(shape=(2, 0, 4, 5))", "_full(shape=(0, 0, 0, 0), value=2)"):
        for use in ("z + a", "[z + a, sum(z + 1)]", "stack(a, z)", "Concat(a, exp(z), dim=3)", "add_n(z, z, a)"):
            yield Case(f"(lambda z: {use})({filler})", (X,))
    yield Case("Concat(FullyConnected(_zeros(shape=(0, 4)), num_hidden=3), a)", (X[0, 0],))
    yield Case("transpose(_zeros_without_dtype(shape=(5, 0))) + a", (X[0, 0],))


def _indexing() -> Iterator[Case]:
    yield from each("Concat", X, -X, dim=[None, 0, -1])
    yield from each("stack", X[0], X[1], axis=[None, 1, -1])
    yield from each("split", X, num_outputs=[2, 4], axis=[2, -2], squeeze_axis=[None, True])
    for cuts in ("2", "(1, 3)"):
        yield Case(f"mx.sym.split_v2(a, {cuts}, axis=2)", (X,))
    for begin, end, step in (((0, 1), (2, -1), ()), ((None, None, 3), (None, None, 0), (1, -1, -2)), ((-1,), (9,), ())):
        yield from each("slice", X, begin=[begin], end=[end], step=[step])
    yield from each("slice", X, begin=[(0, 2)], end=[(2, -1), (2, -4), (2, None)], step=[(1, -1)])
    yield from each("slice_axis", X, axis=[2, -1], begin=[0, -3], end=["None", -1, 3])
    yield from each("slice_like", X, X[:, :2, :3, :2], axes=[None, (1, -1)])
    yield from each("take", X, whole(-6, 6, 2, 3) + 0.4, axis=[0, 1, -1], mode=["clip", "wrap"])
    yield from each("pick", X, whole(-6, 6, 2, 3, 4), keepdims=[None, True], mode=["clip", "wrap"])
    yield from each("batch_take", X[0, 0], np.int32([0, 4, -1, 7]))
    yield from each("gather_nd", X, whole(-1, 1, 2, 6))
    yield from each("one_hot", whole(-1, 4, 2, 3), depth=[4], on_value=[None, 3], off_value=[None, -1])
    yield from each("Embedding", whole(-2, 7, 2, 6), input_dim=[6], output_dim=[3])
    for a, b in ((X[0, 0], X[0, 0]), (X[0, 0, 0], X[0, 0, 1]), (normal(3, 2, 3), normal(3, 4, 3))):
        yield from each("dot", a, b, transpose_a=[None, True], transpose_b=[None, True])
    for op in ("batch_dot", "linalg_gemm2"):
        yield from each(op, normal(2, 3, 3), normal(2, 3, 3), transpose_a=[None, True], transpose_b=[None, True])


def cases() -> list[Case]:
    return [*_elementwise(), *_reductions(), *_shapes(), *_indexing(), *mxnet_layers.cases()]
