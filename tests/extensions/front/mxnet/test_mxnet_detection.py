import numpy as np
import pytest

from tests.support.arithmetic import decode_boxes, overlap, random_boxes, softmax
from tests.support.arrays import floats, noise
from tests.support.mxnet_models import check_op

COUNT = 30
ANCHORS, OFFSETS = random_boxes(1, COUNT), noise(2, COUNT, 4)
VARIANCES = floats(0.1, 0.1, 0.2, 0.2)


@pytest.mark.parametrize("dynamic", [(), (2, 3)])
@pytest.mark.parametrize("attrs", [{}, {"clip": True, "steps": (0.3, 0.2), "offsets": (0.25, 0.75)}])
def test_multibox_prior(attrs, dynamic):
    steps, offsets = attrs.get("steps", (1 / 2, 1 / 3)), attrs.get("offsets", (0.5, 0.5))
    boxes = []
    for row, column in np.ndindex(2, 3):
        x, y = (column + offsets[1]) * steps[1], (row + offsets[0]) * steps[0]
        for size, ratio in ((0.4, 1), (0.7, 1), (0.4, 2), (0.4, 0.5)):
            w, h = size * 2 / 3 * ratio**0.5 / 2, size / ratio**0.5 / 2
            boxes.append([x - w, y - h, x + w, y + h])
    want = np.clip([boxes], 0, 1) if attrs else np.array([boxes])
    attrs = attrs | {"sizes": (0.4, 0.7), "ratios": (1, 2, 0.5)}
    check_op("_contrib_MultiBoxPrior", noise(1, 1, 2, 3), want=want, dynamic=dynamic, **attrs)


def is_suppressed(row, kept, threshold, across_classes):
    return any(overlap(row[2:], other[2:]) > threshold for other in kept if across_classes or other[0] == row[0])


@pytest.mark.parametrize(
    "attrs", [{}, {"force_suppress": True, "clip": False}, {"nms_topk": 8}, {"nms_threshold": -1}, {"threshold": 2}]
)
def test_multibox_detection(attrs):
    attrs = {"threshold": 0.4, "nms_threshold": 0.3} | attrs
    probabilities, boxes = softmax(2 * noise(2, 4, COUNT), 1), decode_boxes(ANCHORS, OFFSETS * VARIANCES)
    want = np.full((2, COUNT, 6), -1.0)
    for result, scores, corners in zip(want, probabilities[:, 1:], boxes.clip(0, 1) if "clip" not in attrs else boxes):
        rows = np.column_stack([scores.argmax(0), scores.max(0), corners])[scores.max(0) >= attrs["threshold"]]
        result[: len(rows)] = rows
        if attrs["nms_threshold"] > 0:
            result[:, 0], kept = -1, []
            for index, row in enumerate(rows[np.argsort(-rows[:, 1])][: attrs.get("nms_topk")]):
                result[index] = row
                if is_suppressed(row, kept, 0.3, attrs.get("force_suppress")):
                    result[index, 0] = -1
                else:
                    kept.append(row)
    check_op("_contrib_MultiBoxDetection", probabilities, OFFSETS.reshape(2, -1), ANCHORS, want=want, **attrs)


@pytest.mark.parametrize(
    "attrs",
    [{}, {"id_index": 0}, {"id_index": 0, "force_suppress": True, "topk": 9}, {"id_index": 0, "background_id": 1}],
)
def test_box_nms(attrs):
    labels = np.random.default_rng(0).integers(0, 3, (2, COUNT, 1))
    x = np.float32(np.concatenate([labels, noise(2, COUNT, 1), random_boxes(2, COUNT)], 2))
    want = np.full_like(x, -1)
    for result, rows in zip(want, x):
        rows, kept = rows[(rows[:, 1] > -0.5) & (rows[:, 0] != attrs.get("background_id"))], []
        for row in rows[np.argsort(-rows[:, 1])][: attrs.get("topk")]:
            if not is_suppressed(row, kept, 0.3, attrs.get("force_suppress", not attrs)):
                kept.append(row)
        result[: len(kept)] = kept
    check_op("_contrib_box_nms", x, overlap_thresh=0.3, valid_thresh=-0.5, want=want, dynamic=[0], **attrs)


def test_box_nms_on_a_matrix_of_centres():
    x = floats([0, 0.5, 1, 1, 2, 2], [0, 0.9, 1.1, 1, 2, 2], [0, 0.7, 4, 4, 1, 1])
    check_op("_contrib_box_nms", x, in_format="center", out_format="center", want=floats(x[1], x[2], [-1] * 6))


def test_inverted_and_overflowed_boxes_overlap_nothing():
    endless, inverted = [-np.inf, -np.inf, np.inf, np.inf], [1, 1, 0, 0]
    x = floats([0, 0.9, *endless], [0, 0.8, *endless], [0, 0.7, 0, 0, 1, 1], [0, 0.6, *inverted], [0, 0.5, *inverted])
    check_op("_contrib_box_nms", x, want=x)


def test_box_decode():
    deviations = {f"std{index}": variance for index, variance in enumerate((0.1, 0.1, 0.2, 0.2))}
    want = decode_boxes(ANCHORS, OFFSETS * VARIANCES)
    check_op("_contrib_box_decode", OFFSETS, ANCHORS, format="corner", want=want, **deviations)
    low, high = np.split(ANCHORS, 2, -1)
    want = decode_boxes(ANCHORS, np.minimum(OFFSETS, [9, 9, 0.5, 0.5]))
    check_op("_contrib_box_decode", OFFSETS, np.concatenate([(low + high) / 2, high - low], -1), clip=0.5, want=want)


def test_roi_pooling():
    x, regions = noise(2, 3, 6, 6), floats([1, 2, 0, 8, 6])
    want = x[1:, :, :4, 1:5].reshape(1, 3, 2, 2, 2, 2).max((3, 5))
    check_op("ROIPooling", x, regions, pooled_size=(2, 2), spatial_scale=0.5, want=want)


@pytest.mark.parametrize("aligned", [False, True])
def test_roi_align_on_a_ramp_gives_each_cell_its_centre(aligned):
    ramp = np.add.outer(10 * np.arange(8), np.arange(8))
    x, regions = np.float32([[0 * ramp], [ramp]]), floats([1, 2, 4, 10, 12])
    want = np.add.outer([30, 50], [2, 4]).reshape(1, 1, 2, 2) - 5.5 * aligned
    check_op("_contrib_ROIAlign", x, regions, pooled_size=(2, 2), spatial_scale=0.5, aligned=aligned, want=want)
