import pytest
from mo.extensions.back.ncnn import NcnnWriter

import mo
from mo import testing
from tests.support.ncnn_runtime import check, layers_in, sample_inputs
from tests.support.runtimes import assert_close

BOXES = {"min_sizes": [3, 5.5], "max_sizes": [6, 9], "aspect_ratios": [2, 0.5], "variances": [0.1, 0.15, 0.2, 0.25]}


@pytest.mark.parametrize(
    "attributes", [BOXES, {"min_sizes": [4], "clip": True, "steps": [3, 5], "image_size": [20, 30], "offset": 0.3}]
)
def test_prior_box(attributes):
    layers = check(lambda g, x, image: g.PriorBox(x, image, **attributes), x=[1, 8, 3, None], image=[1, 3, None, 24])
    assert layers == ["PriorBox"]


def detector(batch=1, read=lambda g, rows: rows, **attributes):
    def function(g, offsets, scores, image):
        priors = g.PriorBox(image, image, **BOXES)
        settings = {"num_classes": 4, "code_type": "CENTER_SIZE", "confidence_threshold": 0.6, "keep_top_k": 30}
        return read(g, g.DetectionOutput(offsets, g.Sigmoid(scores), priors, **settings | attributes))

    return testing.build(function, offsets=[batch, 6 * 8 * 4], scores=[batch, 6 * 8 * 4], image=[batch, 1, 2, 3])


@pytest.mark.parametrize(
    "attributes",
    [{}, {"keep_top_k": 3}, {"keep_top_k": -1, "top_k": 5, "nms_threshold": 0.7}, {"confidence_threshold": 0.9999}],
)
def test_detection_output_with_scores_that_do_not_add_up_to_one(tmp_path, attributes):
    graph, path = detector(**attributes), tmp_path / "model.param"
    mo.save_model(graph, path)
    inputs = sample_inputs(graph)
    feeds = dict(zip(("offsets", "scores", "image"), inputs))
    assert layers_in(path)[-1][0] == "DetectionOutput"
    assert_close(NcnnWriter().runner(graph, path).run(feeds), testing.evaluate(graph, *inputs))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"batch": 2}, "--batch 1"),
        ({"read": lambda g, rows: g.Relu(rows)}, "no other node can read them"),
        ({"code_type": "CORNER"}, "CENTER_SIZE"),
    ],
)
def test_other_detectors_are_refused(tmp_path, options, reason):
    with pytest.raises(mo.Error, match=reason):
        mo.save_model(detector(**options), tmp_path / "model.param")
