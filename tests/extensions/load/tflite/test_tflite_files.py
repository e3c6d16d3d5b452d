import numpy as np
import pytest

import mo
from tests.support.arrays import noise
from tests.support.command import run_mo
from tests.support.tflite_models import Net


def sum_of_two():
    net = Net()
    net.op("SUB", [net.input(noise(2, 3)), net.input(noise(3) * 2)], [2, 3])
    return net


def signature(key, *names):
    ports = [{"name": name, "tensor": tensor} for tensor, name in enumerate(names)]
    return {"key": key, "inputs": ports[1::-1], "outputs": ports[2:]}


def names(graph):
    return [*(x.name for x in graph.inputs), *graph.output_names]


def test_tensors_go_by_the_keys_of_a_signature_or_by_their_own_names():
    signatures = [signature("other", "p", "q", "r"), signature("serving_default", "b", "a", "y")]
    model = sum_of_two().serialize(signatures)
    assert names(sum_of_two().convert()) == ["t0", "t1", "t2"]
    assert names(mo.convert_model(model)) == ["b", "a", "y"]
    assert names(mo.convert_model(model, tflite_signature="other")) == ["p", "q", "r"]
    with pytest.raises(mo.Error, match=r"no signature 'third'.*other"):
        mo.convert_model(model, tflite_signature="third")


def test_only_the_shape_signature_shows_a_dynamic_size():
    net = Net()
    net.op("TANH", [net.input(noise(1, 3), shape_signature=[-1, 3])], [1, 3])
    assert net.convert().outputs[0].type.listed_shape == [-1, 3]


def test_labels_may_follow_the_model():
    assert names(mo.convert_model(sum_of_two().serialize() + b"PK\x03\x04 labels")) == ["t0", "t1", "t2"]


def test_file_that_is_cut_short_is_refused():
    with pytest.raises(mo.Error, match="cut short"):
        mo.convert_model(sum_of_two().serialize()[:60])


def test_sparse_weights():
    net = Net()
    rows = {"segments": ("Int32Indices", {"values": [0, 2, 3]}), "indices": ("Int32Indices", {"values": [0, 2, 1]})}
    levels = [{"format": "DENSE", "dense_size": 2}, {"format": "SPARSE_CSR"} | rows]
    stored = net.const(np.float32([1, 2, 3]), shape=[2, 3], sparsity={"traversal_order": [0, 1], "levels": levels})
    net.op("MUL", [net.input(noise(2, 3)), net.op("DENSIFY", [stored], [2, 3])], [2, 3])
    net.check()


def test_integer_ports_keep_their_types_and_show_their_scales(tmp_path):
    net = Net()
    x = net.input(np.arange(-6, 6, dtype=np.int8), scale=0.25, zero=3)
    net.op("RELU", [x], net.tensor([12], "int8", scale=0.125, zero=-128), version=2)
    net.check()
    (path := tmp_path / "net.tflite").write_bytes(net.serialize())
    code, out, err = run_mo(path, "--output_dir", tmp_path, "--verify")
    assert code == 0, out + err
    assert "0.125" in out + err
    assert "LiteRT" in out
