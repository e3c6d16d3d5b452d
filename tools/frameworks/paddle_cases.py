"""Paddle's ops on plain tensors, over varied attributes. `op` appends an op that only the protobuf form has."""

from collections.abc import Iterator

import numpy as np

from . import paddle_layers
from .case import Case, between, each, floats, normal, whole

X, TIES = normal(2, 3, 4, 5), whole(-2, 2, 2, 3, 4, 5)
_INTS, _DIVISORS = np.int32(TIES * 7), np.int32([[[[-3, 2, 5, -1, 4]]]] * 2)
_ROWS = normal(4, 5)
_FLOAT = "{'Out': 'float32'}"


def _on(arrays: tuple[np.ndarray, ...], *texts: str) -> Iterator[Case]:
    return (Case(text, arrays) for text in texts)


def _elementwise() -> Iterator[Case]:
    halves = floats([0.49999997, -0.5, 0.5, 1.5, 2.5, -1.5, -2.5, 8388609, 0])
    for op in ("round", "floor", "ceil", "sign", "abs", "square"):
        yield Case(f"{op}(a)", (halves,), per_element=True)
    for op in "sin cos tan sinh cosh tanh asin acos atan asinh atanh exp expm1 erf log1p".split():
        yield from each(op, between(-0.9, 0.9, 2, 30))
    for op in "acosh log log2 log10 sqrt rsqrt reciprocal".split():
        yield from each(op, between(1, 9, 2, 30))
    for op in ("isnan", "isinf", "isfinite"):
        yield from each(op, floats([0, np.inf, -np.inf, np.nan, 3]))
    comparisons = "equal not_equal less_than less_equal greater_than greater_equal"
    for op in f"add subtract multiply divide maximum minimum remainder floor_divide {comparisons}".split():
        yield from each(op, TIES * 1.5, whole(-2, 2, 2, 1, 4, 1) + 0.5)
        yield from each(op, _INTS, _DIVISORS)
    for op in ("and", "or", "xor"):
        yield from _on((TIES, X), f"logical_{op}(a, b)", f"bitwise_{op}(a > 0, b > 0)")
        yield from each(f"bitwise_{op}", _INTS, _DIVISORS)
    yield from _on((_INTS,), "bitwise_not(a)", "logical_not(a > 0)", "clip(a, min=-3)", "pow(a, 2)", "a * 2 + 1")
    yield from _on((X, TIES), "pow(abs(a), b)", "add_n([a, b, a])", "where(b > 0, a, b)", "masked_fill(a, b > 0, -3)")
    yield from _on((X,), "a**3", "increment(a[0, 0, 0, :1], 2.5)", "1 - a / 3")
    for axis, shape in ((1, (3,)), (1, (3, 4)), (0, (2, 1)), (2, (4, 5, 1))):
        yield Case(f"op('elementwise_sub', dict(X=a, Y=b), {_FLOAT}, axis={axis})", (X, normal(*shape)))
    for x in (X, _INTS):
        yield from each("scale", x, scale=[1.0, 2.5], bias=[0.0, -1.5], bias_after_scale=[True, False])
    yield from each("clip", X, min=[None, -1], max=[0.5])
    yield from each("cast", between(0, 9, 2, 5), dtype=["int32", "int64", "uint8", "bool"])


def _activations() -> Iterator[Case]:
    wide = X * 4
    for op in "relu relu6 sigmoid silu softsign hardswish swish mish log_sigmoid tanhshrink selu".split():
        yield from each(op, wide)
    yield from each("hardtanh", wide, min=[None, -2.0], max=[None, 3.0])
    yield from each("hardsigmoid", wide, slope=[None, 0.2], offset=[None, 0.3])
    yield from each("leaky_relu", wide, negative_slope=[None, 1.5])
    yield from each("gelu", wide, approximate=[False, True])
    yield from each("softplus", wide, beta=[None, 2], threshold=[None, 3])
    for op, keyword in {"elu": "alpha", "celu": "alpha", "thresholded_relu": "threshold"}.items():
        yield from each(op, wide, **{keyword: [None, 0.7]})
    for op in ("hardshrink", "softshrink"):
        yield from each(op, wide, threshold=[None, 2.0])
    for op in ("softmax", "log_softmax"):
        yield from each(op, wide, axis=[None, 1, 2])
    yield from each("prelu", X, floats(0.3))
    yield from each("prelu", X, normal(3))
    yield from each("prelu", X, normal(5), data_format=["NHWC"])
    yield from each("dropout", X, p=[0.3], training=[False], mode=["upscale_in_train", "downscale_in_infer"])


def _reductions() -> Iterator[Case]:
    for op in ("sum", "mean", "prod", "max", "min", "amax", "amin", "logsumexp"):
        yield from each(op, X, most=5, axis=[None, 1, -1, [0, 2]], keepdim=[None, True])
    yield from _on((TIES,), "any(a > 1, 2)", "all(a > -2, [2, 3], True)", "sum(a > 0, 1)", "any(a > 5)")
    yield from _on((_INTS,), "sum(a, 1)", "sum(a, 1, 'float32')", "cumsum(a, 2)")
    yield Case(f"op('mean', dict(X=a), {_FLOAT})", (X,))
    yield from each("cumsum", X, axis=[None, 1, -1])
    for op in ("argmax", "argmin"):
        yield from each(op, TIES, most=6, axis=[None, 1, -1], keepdim=[None, True], dtype=[None, "int32"])
    yield from each("topk", X, k=[2], axis=[None, 1], largest=[None, False])
    for op in ("sort", "argsort"):
        yield from each(op, X, axis=[None, 2], descending=[None, True])
    yield from each("linalg.norm", X, p=[0, 1, 2, 3, np.inf, -np.inf], axis=[1], keepdim=[None, True])


def _shapes() -> Iterator[Case]:
    yield from _on((X,), "shape(a)", "numel(a)", "assign(a, a * 0) + 1", "reshape(a, [shape(a)[0], -1, shape(a)[3]])")
    yield from each("reshape", X, shape=[[0, -1], [0, 0, 2, -1], [-1]])
    yield from each("flatten", X, start_axis=[None, 1, 2], stop_axis=[None, 2])
    yield Case("op('flatten2', dict(X=a), {'Out': 'float32', 'XShape': 'float32'}, axis=2)", (X,))
    yield from each("squeeze", X[:, :1, :, :1], axis=[None, 1, [1, -1], 2])
    yield from each("unsqueeze", X, axis=[1, -1, [1, 1], [-1, 0]])
    yield from each("transpose", X, perm=[[0, 2, 3, 1], [1, 0, 3, 2]])
    yield from each("expand", X[:, :1], shape=[[-1, 3, -1, -1], [2, 2, 3, 4, 5]])
    yield from each("expand_as", X[:, :1], X)
    yield from each("tile", X, repeat_times=[[2], [1, 2, 1, 3], [2, 1, 1, 1, 1]])
    yield from each("flip", X, axis=[[1], [2, -1]])
    yield from each("roll", X, shifts=[2, -7], axis=[None, 2])
    yield from each("roll", X, shifts=[[1, -2]], axis=[[1, 3]])
    for op in ("tril", "triu"):
        yield from each(op, X, diagonal=[None, 1, -2])
    layouts = {"data_format": [None, "NHWC"]}
    yield from each("pixel_shuffle", normal(2, 8, 3, 8), upscale_factor=[2], **layouts)
    yield from each("pixel_unshuffle", normal(2, 4, 6, 2), downscale_factor=[2], **layouts)
    yield from each("channel_shuffle", normal(2, 6, 3, 6), groups=[2], **layouts)
    yield from _on((X, TIES), "concat([a, b, a], 1)", "concat([a, b], -1)", "stack([a, b], 2)", "stack([a, b], -1)")
    yield from _on((X, X[:, :1, :, :1]), "broadcast_tensors([a, b])", "meshgrid(a[0, 0, 0], b[:, 0, 0, 0])")
    yield from each("split", X, num_or_sections=[2, [1, 3], [1, -1, 1]], axis=[2])
    yield from _on((X,), "unbind(a, 1)", "unstack(a, 1)")
    modes = ["constant", "reflect", "replicate", "circular"]
    yield from each("pad", X, pad=[[1, 2, 0, 1]], mode=modes, value=[0.5], **layouts)
    yield from each("pad", X, pad=[[0, 0, 1, 0, 0, 2, 1, 1]], value=[None, 2.0])
    yield from each("pad", X[:, None], pad=[[1, 2, 0, 1, 1, 0]], mode=modes, data_format=["NCDHW"])


def _indexing() -> Iterator[Case]:
    keys = ":, 1|..., -1|:, :, 1:-1|:, ::2, ::-1|:, None, 1:, 0|:, :, 3:0:-2, -9:9|:, -1, :, ::3".split("|")
    keys += [":, :, shape(a)[1]", "..., 2:-9:-1", "..., :-3:-1"]
    yield from _on((X,), *(f"a[{key}]" for key in keys), "slice(a, [2], [1], [shape(a)[1]])")
    for key in (":, 1", "..., 1:-1", ":, ::2, -1", ":, :, 3:0:-2", "..., ::-1"):
        yield from _on((X, TIES), *(f"y = a + 0\ny = static.setitem(y, np.s_[{key}], {v})" for v in (2.5, f"b[{key}]")))
    places = np.int64([3, 0, 2])
    yield from each("gather", _ROWS, places, axis=[None, 1])
    yield from each("index_select", _ROWS, places, axis=[None, -1])
    yield from each("gather_nd", X, np.int64([[1, 2], [0, 0]]))
    yield from each("index_sample", _ROWS, np.int64(whole(0, 4, 4, 2)))
    yield from each("take_along_axis", X, np.int64(whole(0, 3, 2, 3, 2, 5)), axis=[2])
    yield from _on((X,), "masked_select(a, a > 0)", "nonzero(a > 1)", "repeat_interleave(a, 2, 2)")
    yield from each("one_hot", np.int64(whole(0, 3, 2, 3)), num_classes=[4])
    yield from each("embedding", np.int64(whole(0, 3, 4, 6)), _ROWS, padding_idx=[None, 0, -1])
    yield Case(f"op('lookup_table', dict(Ids=a, W=b), {_FLOAT})", (np.int64(whole(0, 3, 4, 1)), _ROWS))
    yield from each("scatter", _ROWS, places, normal(3, 5), overwrite=[True, False])
    yield from each("scatter_nd_add", _ROWS, np.int64([[1], [1], [3]]), normal(3, 5))
    columns = np.int64([[0, 2], [4, 1], [3, 2], [1, 0]])
    yield from each("put_along_axis", _ROWS, columns, normal(4, 2), axis=[1], reduce=["assign", "add", "mul"])
    yield from _on((_ROWS, places, normal(3)), *(f"index_put(a, (b, b), c, {adds})" for adds in (False, True)))
    yield Case("index_put(a, (a > 0,), full([1], 7.0))", (_ROWS,))


def _creation() -> Iterator[Case]:
    yield from _on(
        (X,),
        "a + full([4, 1], 2.5)",
        "full([shape(a)[0], 2], 2**40 + 1, 'int64')",
        "full(shape(a), a[0, 0, 0, 0])",
        "[full_like(a, 3, 'int32'), zeros_like(a)]",
        "a + assign(np.float32([1, 2, 3, 4, 5]))",
        "arange(1, shape(a)[3], 2)",
        "a + linspace(-1, 2, 5)",
        "linspace(0, 7, shape(a)[2].astype('int32'), 'int32')",
        "a + eye(4, 5)",
        f"op('fill_constant_batch_size_like', dict(Input=a), {_FLOAT}, shape=[-1, 3], value=2.0, dtype=5)",
    )


def _control_flow() -> Iterator[Case]:
    branch = "y = static.nn.cond(a.sum() {} 0, lambda: [a * 2, b], lambda: [a[:, 1:] - b[:, 1:], b + 1])\n"
    yield from _on((X, TIES), branch.format("<"), branch.format(">"))
    count = "full([1], 0, 'int64')"
    yield Case(
        f"y = static.nn.while_loop(lambda i, x: x.sum() < 99, lambda i, x: [i + 1, x * x + 1], [{count}, a])\n", (X,)
    )
    for ending in ("tensor.array_read(rows, i - 1)", "tensor.array_length(rows)", "concat(rows, 1)", "stack(rows, 1)"):
        yield Case(
            "def step(i, x, rows):\n"
            "    return [i + 1, tanh(x), tensor.array_write(x, i, rows)]\n"
            f"start = [{count}, a, tensor.create_array('float32')]\n"
            "i, x, rows = static.nn.while_loop(lambda i, x, rows: i < shape(a)[1].astype('int64'), step, start)\n"
            f"y = {ending}",
            (_ROWS,),
        )


def cases() -> list[Case]:
    families = (_elementwise, _activations, _reductions, _shapes, _indexing, _creation, _control_flow)
    return [*(case for family in families for case in family()), *paddle_layers.cases()]
