"""The old Model Optimizer's --transformations_config."""

import json

import numpy as np
import pytest
import tensorflow as tf

import mo
from mo.utils.error import UsageError
from tests.support import ncnn_runtime
from tests.support.arrays import noise
from tests.support.command import run_mo
from tests.support.plugins import node, write_model
from tests.support.tf_models import assert_runs, old_graph, v1, write

SSD = "/opt/intel/model_optimizer/extensions/front/tf/ssd_v2_support.json"
# For each of three images, how many detections it has and then four of class, score, y1, x1, y2, x2.
FOUND = np.array(
    [
        [3, *(2, 0.9, 0.1, 0.2, 0.3, 0.4), *(1, 0.8, 0, 0.1, 1, 0.9), *(2, 0.7, 0.5, 0.6, 0.7, 0.8), *[1] * 6],
        [0, *[1] * 24],
        [1, *(5, 0.6, 0.2, 0.3, 0.4, 0.5), *[1] * 18],
    ],
    np.float32,
)
ROWS = np.zeros((1, 1, 12, 7), np.float32)
ROWS[0, 0, :5] = [
    (0, 1, 0.8, 0.1, 0, 0.9, 1),
    (0, 2, 0.9, 0.2, 0.1, 0.4, 0.3),
    (0, 2, 0.7, 0.6, 0.5, 0.8, 0.7),
    (2, 5, 0.6, 0.3, 0.2, 0.5, 0.4),
    (-1, 0, 0, 0, 0, 0, 0),
]


def detector(folder, batch=None, more=lambda found: None):
    """Gives out, under the Object Detection API's names, what it is fed."""
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [batch, 25], "x")
        found = tf.reshape(x[:, 1:], [-1, 4, 6])
        tf.identity(found[..., 2:], "detection_boxes")
        tf.identity(found[..., 1], "detection_scores")
        tf.identity(found[..., 0], "detection_classes")
        tf.identity(x[:, 0], "num_detections")
        tf.identity(found * 2, "raw_detection_boxes")
        more(found)
    return write(graph, folder)


def config(folder, *entries, name="config.json"):
    (folder / name).write_text(json.dumps([{"id": id, "custom_attributes": attributes} for id, attributes in entries]))
    return folder / name


@pytest.mark.parametrize(
    "flags",
    [
        {"transformations_config": SSD},
        {"tensorflow_use_custom_operations_config": r"C:\mo\faster_rcnn_support_api_v1.15.json", "batch": 3},
        {"transformations_config": "rfcn_support.json", "output": "detection_scores,detection_boxes,num_detections"},
        {
            "transformations_config": SSD,
            "output": "detection_classes:0,detection_scores,detection_boxes,num_detections",
        },
    ],
)
def test_detections_become_rows(tmp_path, flags):
    graph = mo.convert_model(detector(tmp_path), **flags)
    assert graph.output_names == ["detection_boxes:0"]
    assert_runs(graph, [FOUND], [ROWS])
    assert any("inputs differ from the old tool's" in note for note in graph.context.journal.notes)


def test_a_full_list_has_no_end_mark_and_an_empty_one_begins_with_it(tmp_path):
    graph = mo.convert_model(detector(tmp_path, 1), transformations_config=SSD)
    full = np.concatenate([[4], FOUND[0, 1:]], dtype=np.float32)[None]
    assert_runs(graph, [full], [np.insert(ROWS[:, :, :3], 0, [0, 1, 1, 1, 1, 1, 1], axis=2)])
    assert_runs(graph, [FOUND[1:2]], [ROWS[:, :, 4:8]])
    ncnn_runtime.assert_runs(graph, [full], [FOUND[:1]], [FOUND[1:2]])


def test_a_file_is_known_by_its_ids_and_other_listed_outputs_stay(tmp_path):
    file = config(
        tmp_path,
        ("ObjectDetectionAPIPreprocessorReplacement", {}),
        ("ObjectDetectionAPISSDPostprocessorReplacement", {"clip_after_nms": True, "keep_top_k": 5}),
    )
    graph = mo.convert_model(
        detector(tmp_path), transformations_config=file, output="raw_detection_boxes,num_detections"
    )
    assert graph.output_names == ["detection_boxes:0", "raw_detection_boxes:0"]
    assert_runs(graph, [FOUND], [ROWS, 2 * FOUND[:, 1:].reshape(3, 4, 6)])
    [warning] = graph.context.journal.warnings
    assert "keep_top_k" in warning and "clip_after_nms" not in warning


@pytest.mark.parametrize("has_background", [True, False])
def test_classes_count_from_zero_without_a_background(tmp_path, has_background):
    def scores(found):
        raw = tf.identity(found, "Postprocessor/raw_box_scores")
        return has_background and tf.slice(raw, [0, 0, 1], [-1, -1, -1], "Postprocessor/Slice")

    want = ROWS.copy()
    want[0, 0, :4, 1] -= not has_background
    assert_runs(mo.convert_model(detector(tmp_path, more=scores), transformations_config=SSD), [FOUND], [want])


def test_masks_follow_their_rows(tmp_path):
    model = detector(tmp_path, 1, lambda found: tf.reshape(found, [1, 4, 2, 3], "detection_masks"))
    graph = mo.convert_model(model, transformations_config="mask_rcnn_support.json")
    masks = FOUND[0, 1:].reshape(4, 2, 3)[[1, 0, 2, 3]]
    assert_runs(graph, [FOUND[:1]], [ROWS[:, :, [0, 1, 2, 4]], masks])
    assert "The old tool's outputs were" in graph.context.journal.warnings[0]


def test_ncnn_refuses_to_list_several_images(tmp_path):
    with pytest.raises(mo.Error, match="ncnn"):
        mo.save_model(mo.convert_model(detector(tmp_path, 3), transformations_config=SSD), tmp_path / "out.param")


def test_rows_are_analyzed_and_verified_at_another_batch(tmp_path):
    model, flags = detector(tmp_path, 1), {"transformations_config": SSD, "batch": 3}
    assert mo.analyze(model, **flags)["outputs"]["detection_boxes:0"]["shape"] == [1, 1, 12, 7]
    np.savez(tmp_path / "fed.npz", **{"x:0": FOUND})
    command = [model, "--transformations_config", SSD, "-o", tmp_path]
    outcome = run_mo(*command, "-b", 3, "--verify", "--verify_inputs", tmp_path / "fed.npz")
    assert outcome.code == 0 and "not checked" not in outcome.out + outcome.err, outcome


def test_a_list_before_the_rows_is_not_taken_for_a_mismatch(tmp_path):
    with old_graph() as graph:
        x = v1.placeholder(tf.float32, [2, 3, 4], "x")
        tf.identity(tf.map_fn(tf.negative, x), "detection_boxes")
        tf.identity(tf.map_fn(lambda image: image[:, 0], x), "detection_scores")
        tf.identity(tf.round(x[..., 1]), "detection_classes")
        tf.constant([3.0, 2.0], name="num_detections")
    outcome = run_mo(write(graph, tmp_path), "--transformations_config", SSD, "-o", tmp_path, "--verify")
    assert outcome.code == 0, outcome


def regions(head, boxes, softmax=False):
    """Of a head in NCHW."""
    cells = head.reshape(len(head), boxes, -1, *head.shape[2:])
    y = 1 / (1 + np.exp(-cells))
    y[:, :, 2:4] = cells[:, :, 2:4]
    if softmax:
        y[:, :, 5:] = np.exp(cells[:, :, 5:]) / np.exp(cells[:, :, 5:]).sum(2, keepdims=True)
    return y.reshape((len(head), -1) if softmax else head.shape)


def yolo_v3(folder, shape):
    with tf.Graph().as_default() as graph, v1.name_scope("detector/yolo-v3-tiny"):
        x = v1.placeholder(tf.float32, shape, "x")
        heads = {"Reshape": tf.negative(x, "coarse"), "Reshape_4": tf.abs(x, "fine")}
        tf.math.lgamma(tf.concat([tf.reshape(y, [1, -1], name) for name, y in heads.items()], 1))
    return write(graph, folder)


@pytest.mark.parametrize("shape", [(2, 3, 4, 255), (None, None, None, 255), (2, 255, 3, 4)])
def test_yolo_v3_by_name(tmp_path, shape):
    graph = mo.convert_model(yolo_v3(tmp_path, shape), transformations_config="front/tf/yolo_v3_tiny.json")
    assert graph.output_names == [f"detector/yolo-v3-tiny/{name}/YoloRegion" for name in ("coarse", "fine")]
    head = noise(2, 255, 3, 4)
    x = head if shape[1] == 255 else head.transpose(0, 2, 3, 1)
    assert_runs(graph, [x], [regions(-head, 3), regions(abs(head), 3)])
    ncnn_runtime.assert_runs(graph, [x])


def test_a_file_that_exists_counts_and_not_its_name(tmp_path):
    points = [f"detector/yolo-v3-tiny/{name}" for name in ("Reshape_4", "Reshape")]
    attributes = {"classes": 2, "coords": 4, "num": 4, "masks": [[2, 3], [0, 1]], "entry_points": points}
    file, model = config(tmp_path, ("TFYOLOV3", attributes), name="yolo_v3.json"), yolo_v3(tmp_path, (1, 3, 4, 14))
    head = noise(1, 14, 3, 4)
    graph = mo.convert_model(model, transformations_config=file)
    assert_runs(graph, [head.transpose(0, 2, 3, 1)], [regions(abs(head), 2), regions(-head, 2)])
    assert run_mo(model, "--transformations_config", file, "-o", tmp_path, "--verify").code == 0


def test_yolo_v2_is_flat_for_any_source(tmp_path):
    head = noise(1, 125, 3, 4)
    model = write_model(tmp_path, [node("Neg", ["x"], ["y"])], inputs={"x": head})
    graph = mo.convert_model(model, transformations_config="yolo_v2_tiny_voc.json")
    assert graph.output_names == ["y/YoloRegion"]
    assert_runs(graph, [head], [regions(-head, 5, softmax=True)])
    ncnn_runtime.assert_runs(graph)
    assert run_mo(model, "--transformations_config", "yolo_v2_voc.json", "-o", tmp_path, "--verify").code == 0


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("yolo_v2.json", "needs four axes and 425 channels"),
        ("yolo_v3.json", "entry point 'detector/yolo-v3/Reshape' is no computing node"),
        (SSD, "the model has no .*detection_boxes"),
    ],
)
def test_a_configuration_for_another_model_is_refused(tmp_path, name, message):
    with pytest.raises(mo.Error, match=message):
        mo.convert_model(write_model(tmp_path, [node("Neg", ["x"], ["y"])]), transformations_config=name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "--transformations_config is not supported for .*retinanet.json"),
        ('[{"id": "TFYOLO"}, {"id": "Mine"}]', "--transformations_config is not supported for the id .*Mine"),
        ('[{"id": "ObjectDetectionAPIPreprocessorReplacement"}]', "exactly one detector"),
        ('[{"id": "TFYOLO", "custom_attributes": {"num": 5, "coords": 4}}]', "its 'classes' must be"),
        ('[{"id": "TFYOLOV3", "custom_attributes": {"entry_points": ["a"], "masks": [3]}}]', "its 'masks' must"),
        ('{"id": 1}', "expected a list of objects"),
        ("[", "Cannot read --transformations_config"),
    ],
)
def test_any_other_configuration_is_refused(tmp_path, text, message):
    if text:
        (tmp_path / "retinanet.json").write_text(text)
    with pytest.raises(UsageError, match=message):
        mo.convert_model("model.pb", transformations_config=tmp_path / "retinanet.json")
