import json
import struct

import numpy as np
import pytest

import mo
from tests.support.arithmetic import softmax
from tests.support.arrays import floats, noise, positive
from tests.support.mxnet_models import Symbol, encode_params
from tests.support.runtimes import assert_gives

X, W, BIAS = noise(2, 4), noise(3, 4), noise(3)
LOGITS = X @ W.T + BIAS


def dense(w=W):
    net = Symbol()
    inputs = net.variable("data"), net.variable("fc_weight", w), net.variable("fc_bias", BIAS)
    return net, net.op("FullyConnected", "fc", *inputs, num_hidden=3)


def write_dense(folder, w=W, **keywords):
    net, fc = dense(w)
    return net.write(folder, fc, **keywords)


@pytest.mark.parametrize("version", range(4))
def test_every_version_of_stored_arrays(tmp_path, version):
    assert_gives(mo.convert_model(write_dense(tmp_path, version=version), input_shape=X.shape), [X], fc=LOGITS)


def test_half_precision_weights_follow_the_input(tmp_path):
    graph = mo.convert_model(write_dense(tmp_path, np.float16(W)), input_shape=X.shape)
    assert_gives(graph, [X], fc=X @ np.float16(W).T + BIAS)


def test_a_row_sparse_array(tmp_path):
    header = struct.pack("<Ii I2q I2q iii i Iq", 0xF993FAC9, 1, 2, 2, 4, 2, 3, 4, 1, 0, 0, 6, 1, 2)
    path = write_dense(tmp_path, header + W[::2].tobytes() + np.int64([0, 2]).tobytes())
    assert_gives(mo.convert_model(path, input_shape=X.shape), [X], fc=X @ W.T * [1, 0, 1] + BIAS)


@pytest.mark.parametrize("key", ["param", "attr"])
def test_old_symbols(tmp_path, key):
    """Python 2's tuples, entries without a version, and a BatchNorm that does not list its statistics."""
    nodes = [{"op": "null", "name": name, "inputs": [], key: {}} for name in ("data", "bn_gamma", "bn_beta")]
    settings = {"eps": "0.5", "fix_gamma": "false", "gamma_lr_mult": "0.1"}
    nodes += [
        {"op": "BatchNorm", "name": "bn", "inputs": [[0, 0], [1, 0], [2, 0]], "attr": {"note": "x"}, key: settings}
    ]
    nodes += [{"op": "Reshape", "name": "y", "inputs": [[3, 0]], key: {"shape": "(4L, 2L)"}}]
    (tmp_path / "old-symbol.json").write_text(json.dumps({"nodes": nodes, "heads": [[4, 0]]}))
    arrays = {"arg:bn_gamma": W[0], "arg:bn_beta": W[1], "aux:bn_moving_mean": W[2], "aux:bn_moving_var": positive(4)}
    (tmp_path / "old-0012.params").write_bytes(encode_params(arrays, version=0))
    want = (X - W[2]) / np.sqrt(positive(4) + 0.5) * W[0] + W[1]
    assert_gives(mo.convert_model(tmp_path / "old-0012.params", input_shape=X.shape), [X], y=want.reshape(4, 2))


def test_outputs_and_repeated_names():
    net = Symbol()
    parts = net.op("SliceChannel", "parts", net.variable("data"), num_outputs=2)
    heads = parts, [parts[0], 1, 0], net.op("abs", "fwd", parts), net.op("negative", "fwd", parts)
    want = {"parts": X[:, :2], "parts:1": X[:, 2:], "fwd": abs(X[:, :2]), "fwd_1": -X[:, :2]}
    assert_gives(net.convert(*heads, input_shape=X.shape), [X], **want)


@pytest.mark.parametrize(
    ("head", "want"),
    [
        ("SoftmaxOutput", softmax(LOGITS, 1)),
        ("Softmax", softmax(LOGITS, 1)),
        ("SoftmaxActivation", softmax(LOGITS, 1)),
        ("LinearRegressionOutput", LOGITS),
        ("MAERegressionOutput", LOGITS),
        ("SVMOutput", LOGITS),
        ("LogisticRegressionOutput", 1 / (1 + np.exp(-LOGITS))),
    ],
)
def test_a_label_goes_with_all_that_fed_only_it(tmp_path, head, want):
    net, fc = dense()
    path = net.write(tmp_path, net.op(head, "y", fc, net.op("Custom", "odd", net.variable("target"))))
    assert list(mo.analyze(path)["inputs"]) == ["data"]
    graph = mo.convert_model(path, input_shape=X.shape)
    assert_gives(graph, [X], y=want)
    assert next(record.name for record in graph.context.journal.passes if record.applied) == "SoftmaxInputPruning"


def test_a_label_that_something_else_reads_stays_an_input():
    net, fc = dense()
    label = net.variable("label")
    graph = net.convert(net.op("SoftmaxOutput", "y", fc, label), net.op("abs", "z", label), input_shape="[2,4],[2]")
    assert_gives(graph, [X, floats(-1, 2)], y=softmax(LOGITS, 1), z=floats(1, 2))


def test_a_missing_shape_shows_the_flag_to_add(tmp_path):
    with pytest.raises(mo.Error, match=r"shape of 'data'\. Add --input_shape"):
        mo.convert_model(write_dense(tmp_path))
    net = Symbol()
    with pytest.raises(mo.Error, match=r"shape of 'b'. Add --input 'b\["):
        net.convert(net.op("_Plus", "y", net.variable("a", __shape__=(2, 0)), net.variable("b")))


def test_either_file_finds_the_other(tmp_path):
    weights, symbol = write_dense(tmp_path), tmp_path / "net-symbol.json"
    assert_gives(mo.convert_model(symbol, input_shape=X.shape), [X], fc=LOGITS)
    (tmp_path / "net-0001.params").touch()
    with pytest.raises(mo.Error, match="several checkpoints"):
        mo.convert_model(symbol, input_shape=X.shape)
    symbol = symbol.rename(tmp_path / "deploy.json")
    assert_gives(mo.convert_model(weights, input_symbol=symbol, input_shape=X.shape), [X], fc=LOGITS)
    with pytest.raises(mo.Error, match="--input_symbol"):
        mo.convert_model(weights)


def test_a_lone_symbol_has_the_same_cost_but_does_not_convert(tmp_path):
    weights, symbol = write_dense(tmp_path), tmp_path / "net-symbol.json"
    cost = mo.analyze(weights, input_shape=X.shape)["cost"]
    assert (cost["macs"], cost["params"]) == (2 * W.size, W.size + BIAS.size)
    weights.unlink()
    assert mo.analyze(symbol, input_shape=X.shape)["cost"] == cost
    with pytest.raises(mo.Error, match=r"no \.params file"):
        mo.convert_model(symbol, input_shape=X.shape)


@pytest.mark.parametrize("attrs", [{}, {"__shape__": (3, 3)}])
def test_a_weight_that_the_file_lacks_matters_only_if_it_is_needed(attrs):
    net, fc = dense()
    y = net.op("FullyConnected", "head", fc, net.variable("w", **attrs), num_hidden=3, no_bias=True)
    with pytest.raises(mo.Error, match=r"'head' \(FullyConnected\) needs the weight 'w'.*belong to this symbol"):
        net.convert(y, input_shape=X.shape)
    assert_gives(net.convert(y, input_shape=X.shape, output="fc"), [X], fc=LOGITS)
    assert_gives(net.convert(y, input="data[2,4],w[3,3]"), [X, W[:, :3]], head=LOGITS @ W[:, :3].T)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not an MXNet symbol"),
        ("[" * 100_000, "not an MXNet symbol"),
        ("[]", "not an MXNet symbol"),
        ('{"nodes": []}', "'heads' is missing"),
        ('{"nodes": [], "heads": []}', "no outputs"),
        ('{"nodes": [{"op": "abs", "name": "y", "inputs": [[0, 0]]}], "heads": [[0, 0]]}', "'y' reads output 0 of"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_symbol_gets_one_clear_error(tmp_path, text, message):
    path = write_dense(tmp_path)
    (tmp_path / "net-symbol.json").write_text(text)
    with pytest.raises(mo.Error, match=message):
        mo.convert_model(path, input_shape=X.shape)


def test_weights_that_are_cut_short_anywhere_get_one_clear_error(tmp_path):
    path = write_dense(tmp_path)
    whole = path.read_bytes()
    for length in range(1, len(whole), 7):
        cut = tmp_path / f"net-{length}.params"
        cut.write_bytes(whole[:length])
        with pytest.raises(mo.Error, match="cut short"):
            mo.convert_model(cut, input_shape=X.shape)
