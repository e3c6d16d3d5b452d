import json

import numpy as np
import pytest
import torch
from torch.nn import functional

import mo
from tests.support.arrays import noise
from tests.support.targets import assert_right_everywhere, write_files
from tools.mutation.paddle import JsonProgram, json_seed, protobuf_seed, stored

FORMS = pytest.mark.parametrize("seed", [json_seed, protobuf_seed])


def ramp(*shape):
    return torch.linspace(0.5, 2, np.prod(shape)).reshape(shape)


@FORMS
@pytest.mark.parametrize("steps", [0, 2])
def test_layers_and_a_loop(tmp_path, seed, steps):
    x = noise(3, 2, 6, 6)
    y = functional.conv2d(torch.tensor(x), ramp(4, 1, 3, 3), padding=1, groups=2)
    y = functional.avg_pool2d(functional.batch_norm(y, *[ramp(4)] * 4, eps=1e-3), 2).flatten(1) @ ramp(36, 3)
    for _ in range(steps):
        y = y.softmax(-1)
    graph = mo.convert_model(write_files(tmp_path, seed()))
    assert ([x.name for x in graph.inputs], graph.output_names) == (["x", "limit"], ["y"])
    assert_right_everywhere(graph, [x, np.float32([steps])], [y.numpy()])


@FORMS
@pytest.mark.parametrize("name", [".", "net.pdiparams"])
def test_folder_or_weights_name_the_model(tmp_path, seed, name):
    write_files(tmp_path, seed())
    assert mo.convert_model(tmp_path / name).output_names == ["y"]


@FORMS
def test_program_alone_is_analyzed_but_not_converted(tmp_path, seed):
    program = write_files(tmp_path, seed())
    (tmp_path / "net.pdiparams").unlink()
    assert mo.analyze(program)["ops"]["conv2d"] == 1
    with pytest.raises(mo.Error, match="holds no weights"):
        mo.convert_model(program)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (stored({"a": noise(2, 3)})[:-4], "cut short"),
        (stored({"a": noise(3, 2)}), r"holds float32\[3,2\] for the weight"),
        (stored({"a": noise(2, 3), "b": noise(1)}), "more than the program's 1 weights"),
    ],
)
def test_weights_of_another_program_are_refused(tmp_path, weights, message):
    net = JsonProgram()
    files = net.files(y=net.op("matmul", net.input("x", [1, 2]), noise(2, 3)))
    with pytest.raises(mo.Error, match=message):
        mo.convert_model(write_files(tmp_path, files | {"net.pdiparams": weights}))


def test_weights_lie_in_the_sorted_order_of_their_names(tmp_path):
    net = JsonProgram()
    y = net.input("x", [2])
    for index in range(12):
        y = net.op("multiply" if index % 2 else "add", y, np.float32([index, 1]))
    assert list(net.weights) != sorted(net.weights)
    want = np.ones(2, np.float32)
    for index in range(12):
        want = (np.multiply if index % 2 else np.add)(want, np.float32([index, 1]))
    assert_right_everywhere(mo.convert_model(write_files(tmp_path, net.files(y=y))), [np.ones(2, np.float32)], [want])


def test_checkpoint_is_refused_with_how_to_export(tmp_path):
    with pytest.raises(mo.Error, match=r"training checkpoint.*paddle\.jit\.save"):
        mo.convert_model(write_files(tmp_path, {"best.pdparams": b"\x80\x04."}))


def test_newer_json_form_is_refused(tmp_path):
    files = json_seed()
    newer = json.loads(files["net.json"]) | {"base_code": {"magic": "pir", "version": 99}}
    with pytest.raises(mo.Error, match="version 99"):
        mo.convert_model(write_files(tmp_path, files | {"net.json": json.dumps(newer).encode()}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_program_that_an_editor_has_saved(tmp_path, encoding):
    files = json_seed()
    text = json.dumps(json.loads(files["net.json"]), indent=2).replace("\n", "\r\n")
    assert mo.convert_model(write_files(tmp_path, files | {"net.json": text.encode(encoding)})).output_names == ["y"]
