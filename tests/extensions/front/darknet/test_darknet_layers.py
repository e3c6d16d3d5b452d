"""Against OpenCV's reader. `tools/darknet` compares every layer with Darknet itself."""

import cv2
import numpy as np
import pytest

import mo
from mo import testing
from tests.support.arrays import noise
from tests.support.darknet_models import write_darknet
from tests.support.ncnn_runtime import assert_runs
from tests.support.targets import assert_right_everywhere

STEM = "[net] channels=2 height=8 width=12 [convolutional] filters=12 size=3 pad=1 activation=leaky"
STEM_COUNT = 12 * (1 + 18)
X = noise(2, 2, 8, 12) / 2
# With the number of weights.
LAYERS = {
    "[convolutional] filters=4 size=3 stride=2 pad=1 groups=2 batch_normalize=1 activation=mish": 4 * (4 + 54),
    "[convolutional] filters=2 size=1 activation=swish": 2 * (1 + 12),
    "[maxpool] size=2 stride=1": 0,
    "[maxpool] size=5 stride=2": 0,
    "[upsample] stride=2": 0,
    "[reorg] stride=2": 0,
    "[avgpool]": 0,
    "[maxpool] size=3 stride=1 [route] layers=-1,0": 0,
    "[route] layers=-1 groups=2 group_id=1": 0,
    "[maxpool] size=3 stride=1 [shortcut] from=-2 activation=leaky": 0,
    "[yolo] mask=0,2 anchors=1,2,3,4,5,6 num=3 classes=1 thresh=0": 0,
    "[yolo] mask=1,2 anchors=1,2,3,4,5,6 num=3 classes=1 scale_x_y=1.2 thresh=0": 0,
}


@pytest.mark.parametrize("layers", LAYERS)
def test_layer(tmp_path, layers):
    weights = write_darknet(tmp_path, f"{STEM} {layers}", STEM_COUNT + LAYERS[layers])
    net = cv2.dnn.readNetFromDarknet(str(weights.with_suffix(".cfg")), str(weights))
    net.setInput(X)
    graph = mo.convert_model(weights, batch=2)
    assert_right_everywhere(graph, [X], [net.forward()])
    assert_runs(graph, [X])


def test_heads_are_named_by_their_layers_and_follow_the_size(tmp_path):
    head = "[yolo] mask=0,1 anchors=1,2,3,4 num=2 classes=1"
    weights = write_darknet(tmp_path, f"{STEM} {head} [route] layers=0 [region] num=2 classes=1", STEM_COUNT)
    graph = mo.convert_model(weights, input_shape="[1,2,?,?]")
    assert graph.output_names == ["yolo_1", "region_3"]
    assert [y.shape for y in testing.evaluate(graph, noise(1, 2, 3, 5))] == [(1, 30, 6)] * 2


def test_norm_adds_its_epsilon_under_the_root(tmp_path):
    weights = write_darknet(tmp_path, "[net] channels=1 height=1 width=1 [batchnorm]", 0)
    bias, scale, mean, variance = numbers = np.float32([1, 2, 3, 0])
    weights.write_bytes(weights.read_bytes() + numbers.tobytes())
    x = np.full((1, 1, 1, 1), 4, np.float32)
    assert_right_everywhere(mo.convert_model(weights), [x], [(x - mean) / np.sqrt(variance + 1e-5) * scale + bias])


@pytest.mark.parametrize(
    ("layers", "message"),
    [("[activation] activation=rleu", "'rleu' is not known"), ("[softmax] tree=words.tree", "option 'tree'")],
)
def test_refusals(tmp_path, layers, message):
    with pytest.raises(mo.Error, match=message):
        mo.to_bytes(mo.convert_model(write_darknet(tmp_path, f"{STEM} {layers}", STEM_COUNT)), "ir")
