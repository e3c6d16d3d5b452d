import numpy as np
import pytest

import mo
from mo import testing
from tests.support.arithmetic import decode_boxes, overlap, random_boxes, softmax
from tests.support.arrays import noise
from tests.support.caffe_models import check_layer, convert, one_layer, run_opencv
from tests.support.runtimes import assert_close, run_as

FEATURES, IMAGE = noise(1, 2, 3, 5), noise(1, 3, 30, 40)
COUNT = 40
PRIORS = np.stack([random_boxes(COUNT), np.tile(np.float32([0.1, 0.1, 0.2, 0.2]), (COUNT, 1))]).reshape(1, 2, -1)


@pytest.mark.parametrize("shapes", [None, "[1,2,?,?],[1,3,?,?]"])
@pytest.mark.parametrize(
    "settings",
    [
        "min_size: 10 flip: true clip: false variance: 0.1",
        "min_size: 10 max_size: 18 aspect_ratio: [2, 3] flip: true clip: true variance: [0.1, 0.1, 0.2, 0.2]",
        "min_size: [8, 12] max_size: [12, 20] aspect_ratio: [1, 2] flip: false clip: false variance: 0.3 step: 7",
        "min_size: 10 flip: true clip: false variance: 0.1 step_h: 6 step_w: 9 offset: 0.25",
    ],
)
def test_prior_box_matches_opencv(settings, shapes):
    check_layer("PriorBox", f"prior_box_param {{ {settings} }}", FEATURES, IMAGE, input_shape=shapes)


def test_prior_box_cuts_sizes_to_whole_pixels_of_the_stated_image():
    want = np.reshape([[0.45, 0.4, 0.55, 0.6], [0.1] * 4], (1, 2, 4))
    settings = "prior_box_param { min_size: 10.9 img_h: 50 img_w: 100 }"
    check_layer("PriorBox", settings, noise(1, 1, 1, 1), IMAGE, want=want)


def head(classes=21, sets=1, batch=2):
    scores = softmax(2 * noise(batch, COUNT, classes), 2)
    return [noise(batch, COUNT * sets * 4), scores.reshape(batch, -1), PRIORS]


def detection_layer(inputs, top_k=-1, **settings):
    fields = " ".join(
        f"{name}: {str(value).replace('True', 'true').replace('False', 'false')}" for name, value in settings.items()
    )
    nms = f"nms_param {{ nms_threshold: 0.45 top_k: {top_k} }}"
    return one_layer("DetectionOutput", f"detection_output_param {{ {fields} {nms} }}", inputs)


def detect(inputs, num_classes, code_type, confidence_threshold, **settings):
    """The SSD fork's layer, in loops."""
    priors, variances = PRIORS.reshape(2, COUNT, 4)
    rows = []
    for image, (offsets, scores) in enumerate(zip(*inputs[:2])):
        found = []
        for label in set(range(num_classes)) - {settings.get("background_label_id", 0)}:
            shifts = offsets.reshape(COUNT, -1, 4)[:, 0 if settings.get("share_location", True) else label]
            shifts = shifts if settings.get("variance_encoded_in_target") else shifts * variances
            scale = np.tile(priors[:, 2:] - priors[:, :2], 2) if code_type == "CORNER_SIZE" else 1
            boxes = decode_boxes(priors, shifts) if code_type == "CENTER_SIZE" else priors + shifts * scale
            own, kept = scores[label::num_classes], []
            for index in np.argsort(-own)[: settings.get("top_k")]:
                if own[index] > confidence_threshold and all(overlap(boxes[index], boxes[k]) <= 0.45 for k in kept):
                    kept.append(index)
            found += [[image, label, own[index], *boxes[index]] for index in kept]
        best = sorted(found, key=lambda row: -row[2])[: settings.get("keep_top_k")]
        rows += sorted(best, key=lambda row: (row[1], -row[2]))
    return np.float32(rows).reshape(-1, 7)


def listed(output):
    rows = output.reshape(-1, 7)
    return rows[np.logical_and.accumulate(rows[:, 0] >= 0)]


@pytest.mark.parametrize(
    ("changes", "rows"),
    [
        ({"top_k": 10, "keep_top_k": 30}, 30),
        ({"top_k": 400, "keep_top_k": 1000}, 1000),
        ({"keep_top_k": 20, "confidence_threshold": 2}, 20),
        ({"top_k": 5, "background_label_id": 20, "code_type": "CORNER"}, 21 * 5),
        ({"num_classes": 3, "background_label_id": -1}, 3 * COUNT),
        ({"num_classes": 3, "share_location": False, "keep_top_k": 25}, 25),
        ({"keep_top_k": 30, "code_type": "CORNER_SIZE"}, 30),
        ({"keep_top_k": 30, "variance_encoded_in_target": True}, 30),
    ],
)
@pytest.mark.parametrize("dynamic", [False, True])
def test_detection_output_on_every_runtime(changes, rows, dynamic):
    settings = {"num_classes": 21, "code_type": "CENTER_SIZE", "confidence_threshold": 0.05} | changes
    inputs = head(settings["num_classes"], 1 if settings.get("share_location", True) else settings["num_classes"])
    graph = convert(detection_layer(inputs, **settings), input_shape="[?,?],[?,?],[1,2,?]" if dynamic else None)
    want = detect(inputs, **settings)
    results = [testing.evaluate(graph, *inputs), run_as(".onnx", graph, inputs), run_as(".xml", graph, inputs)]
    for [got] in results:
        assert got.shape == (1, 1, 2 * rows, 7)
        assert_close([listed(got)], [want])
    assert (results[1][0][0, 0, len(want) :, 0] == -1).all()


def test_the_written_out_detector_matches_opencv():
    settings = {"num_classes": 21, "code_type": "CENTER_SIZE", "confidence_threshold": 0.05, "keep_top_k": 30}
    settings |= {"top_k": 10, "share_location": True, "background_label_id": 0}
    inputs = head(batch=1)
    feeds = {f"x{index}": x for index, x in enumerate(inputs)}
    [want] = run_opencv(detection_layer(inputs, **settings), {}, feeds, ["y"])
    assert_close(*([rows[np.argsort(rows[:, 2])]] for rows in (detect(inputs, **settings), want.reshape(-1, 7))))


def test_scores_for_other_boxes_are_an_error():
    with pytest.raises(mo.Error, match="scores do not match"):
        convert(detection_layer(head(), num_classes=20))
