import numpy as np

from tests.support.draws import seeded
from tests.support.onnx_models import Weight, check_op


@seeded(12)
def test_dft_matches_onnx_runtime(draw):
    inverse, onesided = draw.flag(), draw.flag()
    x = draw.floats(2, *draw.ints(3, 9, draw.ints(1, 2)), 1 + inverse if onesided else draw.ints(1, 2))
    axis, length = draw.one_of(1, -2), draw.maybe(draw.one_of(Weight, np.asarray)(draw.ints(3, 12)))
    if inverse and onesided:  # ONNX Runtime does not fit the spectrum to the length
        length = length and Weight(2 * x.shape[axis] - draw.ints(1, 2))
    attributes = {"inverse": inverse, "onesided": onesided, "dynamic": draw.some_axes(x.ndim - 1)}
    if draw.flag():
        check_op("DFT", x, length, opset=17, axis=axis, **attributes)
    else:
        check_op("DFT", x, length, draw.one_of(Weight, np.asarray)(axis), **attributes)


@seeded(5)
def test_stft_matches_onnx_runtime(draw):
    x, size = draw.floats(2, draw.ints(30, 50), 1), draw.one_of(8, 15, 20)
    window = draw.maybe(Weight(draw.floats(size)))
    step, length = Weight(draw.ints(1, 7)), Weight(size) if window is None or draw.flag() else None
    check_op("STFT", x, step, window, length, onesided=draw.flag(), dynamic=draw.some_axes(2))
