import numpy as np
import pytest

import mo
from mo import testing
from mo.opset.convolution import ConvTranspose
from tests.support.draws import seeded
from tests.support.onnx_models import Weight, check_op
from tests.support.runtimes import assert_computes


def geometry(draw, axes):
    padding = draw.one_of(None, None, "SAME_UPPER", "SAME_LOWER", "VALID")
    # ONNX Runtime does not pad a dilated window by itself.
    dilations = [1] * axes if padding in ("SAME_UPPER", "SAME_LOWER") else draw.ints(1, 3, axes)
    pads = {"auto_pad": padding} if padding else {"pads": draw.ints(0, 3, 2 * axes)}
    return {"strides": draw.ints(1, 3, axes), "dilations": dilations, **pads}


@seeded(15)
def test_conv_matches_onnx_runtime(draw):
    axes, group = draw.ints(1, 3, 2)
    x, w = draw.floats(2, 2 * group, *draw.ints(7, 9, axes)), draw.floats(3 * group, 2, *draw.ints(1, 3, axes))
    bias = draw.maybe(Weight(draw.floats(3 * group)))
    check_op(
        "Conv", x, draw.one_of(Weight(w), w), bias, group=group, dynamic=draw.some_axes(x.ndim), **geometry(draw, axes)
    )


@seeded(20)
def test_conv_transpose_matches_onnx_runtime(draw):
    axes, group = draw.ints(1, 3, 2)
    x, w = draw.floats(2, 2 * group, *draw.ints(7, 9, axes)), draw.floats(2 * group, 3, *draw.ints(1, 4, axes))
    attributes = geometry(draw, axes)
    attributes["output_padding"] = draw.maybe([draw.ints(0, stride - 1) for stride in attributes["strides"]])
    if "pads" in attributes and draw.flag():
        sizes = ConvTranspose(**attributes | {"output_padding": ()}, group=group).infer(
            *map(testing.tensor, (x.shape, w.shape))
        )
        attributes |= {"output_shape": list(sizes.shape[2:]), "pads": None}
    bias = draw.maybe(Weight(draw.floats(3 * group)))
    check_op(
        "ConvTranspose", x, draw.one_of(Weight(w), w), bias, group=group, dynamic=draw.some_axes(x.ndim), **attributes
    )


@seeded(12)
def test_openvino_follows_padding_that_onnx_runtime_lacks(draw):
    """Negative padding, and a dilated window that pads by itself."""
    axes, kind = draw.ints(1, 2), draw.one_of("Conv", "ConvTranspose")
    x, w = draw.floats(1, 2, *draw.ints(11, 14, axes)), draw.floats(2, 2, *draw.ints(1, 3, axes))
    padding = draw.one_of({"pads": draw.ints(-2, 2, 2 * axes)}, {"auto_pad": draw.one_of("SAME_UPPER", "SAME_LOWER")})
    window = {"strides": draw.ints(1, 4, axes), "dilations": draw.ints(1, 3, axes), **padding}
    graph = testing.build(lambda g, x: getattr(g, kind)(x, w, **window), x=draw.one_of(x.shape, [None] * x.ndim))
    assert_computes(graph, [x], testing.evaluate(graph, x))


@seeded(5)
def test_deform_conv_matches_onnx_runtime(draw):
    group, offset_group = draw.ints(1, 2, 2)
    x, w = draw.floats(2, 4, 7, 8), draw.floats(6, 4 // group, *draw.ints(1, 3, 2))
    window = {"strides": draw.ints(1, 2, 2), "dilations": draw.ints(1, 2, 2), "pads": draw.ints(0, 2, 4)}
    sizes = testing.build(lambda g, x: g.Conv(x, w, group=group, **window), x=x.shape).outputs[0].shape[2:]
    taps = offset_group * w[0, 0].size
    offsets, mask = 2 * draw.floats(2, 2 * taps, *sizes), draw.maybe(draw.floats(2, taps, *sizes))
    operands = x, Weight(w), offsets, draw.maybe(Weight(draw.floats(6))), mask
    check_op("DeformConv", *operands, group=group, offset_group=offset_group, dynamic=draw.some_axes(4), **window)


@seeded(4)
def test_col2im_matches_onnx_runtime(draw):
    axes = draw.ints(1, 3)
    image, block = np.array(draw.ints(5, 7, axes)), np.array(draw.ints(1, 3, axes))
    strides, dilations, pads = draw.ints(1, 2, axes), draw.ints(1, 2, axes), draw.ints(0, 1, 2 * axes)
    dilations = dilations if axes == 2 else [1] * axes  # ONNX Runtime dilates only images correctly
    counts = (image + pads[:axes] + pads[axes:] - (block - 1) * dilations - 1) // strides + 1
    x, given = draw.floats(2, 3 * block.prod(), counts.prod()), draw.one_of(Weight, np.asarray)
    check_op("Col2Im", x, given(image), given(block), strides=strides, dilations=dilations, pads=pads)


def test_transposed_convolution_costs_a_kernel_per_input_element():
    cost = ConvTranspose(strides=(2, 2)).cost(testing.tensor([1, 3, 2, 2]), testing.tensor([3, 1, 2, 2]))
    assert cost.macs == 48


def test_wrong_channels_are_an_error():
    with pytest.raises(mo.Error, match="3 channels, but the weights expect 2"):
        testing.build(lambda g, x: g.Conv(x, np.ones((4, 2, 1, 1), np.float32)), x=[1, 3, 5, 5])
