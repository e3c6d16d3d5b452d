import re

import numpy as np
import onnx

import mo
from tests.support.command import run_mo
from tests.support.quantising import model, network, numbers


def verified(folder, source, *flags):
    onnx.save(source, folder / "net.onnx")
    return run_mo(folder / "net.onnx", "-o", folder, "--verify", *flags)


def test_loss_is_measured_on_samples_that_were_set_aside(tmp_path):
    np.savez(tmp_path / "data.npz", x=numbers(20, 3, 12, 12))
    flags = "--quantize", "int8", "--calibration", tmp_path / "data.npz", "--report", tmp_path / "report.html"
    code, out, err = verified(tmp_path, network(), *flags)
    assert code == 0, out + err
    assert re.search(r"set aside:\n +Output +Cosine +Signal to noise\n +y +0\.99\d+ +3\d\.\d dB", out), out
    assert 'id="losses"' in (tmp_path / "report.html").read_text()


def test_advice_names_the_layer_that_loses_most_and_mends_it(tmp_path):
    spiky = numbers(16, 16) / 300
    spiky[0] = 1  # meets an input that is always 0, and leaves no steps for the others
    text = "n (float[4,16] x) => (y) { a = MatMul (x, first) t = Tanh (a) b = MatMul (t, spiky) y = MatMul (b, last) }"
    source = model(text, first=numbers(16, 16) * np.float32(np.arange(16) > 0), spiky=spiky, last=numbers(16, 8))
    graph, path = mo.convert_model(source), tmp_path / "net.xml"
    mo.save_model(graph, path, quantize="int8-weights")
    before = mo.verify_model(graph, path)
    assert "--keep_float b," in before.conclusion
    mo.save_model(graph, path, quantize="int8-weights", keep_float="b")
    assert mo.verify_model(graph, path).quality["y"].decibels > before.quality["y"].decibels + 20


def test_result_that_is_lost_fails(tmp_path):
    weights = numbers(16, 16) / 1e4
    weights[0] = 1
    text = "n (float[4,16] x) => (y) { m = Mul (x, mask) t = Tanh (m) y = MatMul (t, w) }"
    code, _, err = verified(
        tmp_path, model(text, mask=np.float32(np.arange(16) > 0), w=weights), "--quantize", "int8-weights"
    )
    assert code == 3
    assert "left little of 'y'" in err


def test_file_that_differs_from_what_was_quantised_fails(tmp_path):
    graph, path = mo.convert_model(network()), tmp_path / "net.xml"
    _, weights = mo.save_model(graph, path, quantize="int8-weights")
    stored = np.fromfile(weights, np.uint8)
    stored[2000:4000] = 128
    stored.tofile(weights)
    found = mo.verify_model(graph, path)
    assert found.verdict == "mismatch"
    assert "far more than quantising explains" in found.conclusion
