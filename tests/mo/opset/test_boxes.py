import numpy as np

from tests.support.draws import Draw, seeded
from tests.support.onnx_models import Weight, check_op


@seeded(12)
def test_suppression_matches_onnx_runtime(draw):
    batch, classes, count = *draw.ints(1, 3, 2), draw.ints(1, 40)
    boxes, scores = draw.between(0, 1, batch, count, 4), draw.floats(batch, classes, count)
    if draw.flag():  # ties, empty boxes, and overlaps right at the threshold
        boxes, scores = np.round(boxes * 3), np.round(scores * 2) / 2
    given = draw.one_of(Weight, np.asarray)
    most = given([draw.one_of(0, 3, 100, np.iinfo(np.int64).max)])
    overlap, least = (draw.maybe(given([draw.one_of(0, 0.25, 0.5)], np.float32)) for _ in range(2))
    attributes = {"center_point_box": draw.flag(), "dynamic": draw.some_axes(2)}
    check_op("NonMaxSuppression", boxes, scores, most, overlap, least, **attributes)


def test_count_without_limit_may_be_an_input():
    draw = Draw(0)
    boxes, scores, most = draw.between(0, 1, 1, 9, 4), draw.floats(1, 2, 9), np.array([np.iinfo(np.int64).max])
    check_op("NonMaxSuppression", boxes, scores, most, Weight([0.5], np.float32))
