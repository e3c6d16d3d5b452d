import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from mo.extensions.back.onnx import model as model_writer
from mo.extensions.formats.onnx_runtime import onnx_runner
from onnx import helper, numpy_helper

import mo
from mo.graph.types import TensorType
from mo.testing import build, evaluate
from tests.support.arrays import noise
from tests.support.onnx_models import convert
from tests.support.onnx_text import parse, written
from tests.support.runtimes import assert_close, run_onnx

NEGATION = "m (float[2] x) => (y) { y = Neg(x) }"


def kinds(model):
    return [node.op_type for node in model.graph.node]


def dims(info):
    return [dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim]


@pytest.mark.parametrize(("own", "chosen"), [(9, 17), (13, 13), (22, 22), (29, 28)])
def test_default_opset(own, chosen):
    assert [entry.version for entry in written(convert(parse(NEGATION, own))).opset_import] == [chosen]


@pytest.mark.parametrize("opset", [12, 99, "new"])
def test_opset_out_of_range(opset):
    with pytest.raises(mo.Error, match="from 13 to"):
        written(convert(parse(NEGATION)), opset=opset)


def test_metadata_and_names_are_kept():
    source = parse(
        "m (float[batch,4] x) => (float[rows,4] y) { [first] inner = Sin(x) y = Concat<axis = 0>(inner, x) }"
    )
    source.doc_string, source.model_version, source.graph.input[0].doc_string = "About", 7, "Pixels"
    helper.set_model_props(source, {"labels": "cat,dog"})
    model = written(convert(source))
    assert (model.doc_string, model.model_version, model.graph.name) == ("About", 7, "m")
    assert (model.metadata_props, model.graph.input) == (source.metadata_props, source.graph.input)
    assert (model.graph.node[0].name, dims(model.graph.output[0])) == ("first", ["rows", 4])
    assert {info.name: dims(info) for info in model.graph.value_info} == {"inner": ["batch", 4]}


def test_dims_share_a_name_only_where_proven_equal():
    source = parse("m (float[n] x, float[n] z) => (y) { a = Sin(x) b = Cos(z) c = Abs(a) y = Concat<axis = 0>(c, b) }")
    model = written(convert(source))
    shapes = {info.name: dims(info) for info in (*model.graph.input, *model.graph.value_info)}
    assert shapes["x"] == shapes["z"] == shapes["a"] == shapes["c"] != shapes["b"]


def test_outputs_that_are_inputs_constants_or_each_other():
    source = parse("""m (float[2] x) => (x, a, b, c, w) <float[2] w = {1, 2}> {
        a = Identity(x) b = Mul(x, w) c = Identity(b) }""")
    model = written(convert(source))
    assert [info.name for info in model.graph.output] == ["x", "a", "b", "c", "w"]
    assert_close(run_onnx(model, [noise(2)]), run_onnx(source, [noise(2)]))


def test_shared_weights_and_equal_small_constants_are_stored_once():
    def network(g, x):
        w = g.const(noise(64, 64))
        return g.Pow(g.Sin(g.Pow(g.MatMul(g.Tanh(g.MatMul(x, w)), w), 3.0)), 3.0)

    assert len(written(build(network, x=[2, 64])).graph.initializer) == 2


@pytest.mark.parametrize("count", [7, 9001])
@pytest.mark.parametrize("dtype", [np.int8, ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2])
def test_quantised_weight_stays_as_it_is(dtype, count):
    source = parse("m (float[1] x) => (y) <float s = {0.5}> { w = DequantizeLinear(q, s) y = Mul(x, w) }", 25)
    source.graph.initializer.append(numpy_helper.from_array((np.arange(count) % 3 - 1).astype(dtype), "q"))
    assert source.graph.initializer[-1] in written(convert(source)).graph.initializer


@pytest.mark.parametrize(("scale", "stored"), [(1, np.float16), (1e6, np.float32)])
@pytest.mark.parametrize("size", [16, 300])
def test_fp16_on_request_where_it_holds_the_weights(size, scale, stored):
    graph, x = build(lambda g, x: g.MatMul(x, noise(size, size) * scale), x=[2, size]), noise(2, size)
    assert kinds(written(graph)) == ["MatMul"]
    model = written(graph, compress_to_fp16=True)
    assert [numpy_helper.to_array(tensor).dtype for tensor in model.graph.initializer] == [stored]
    assert_close(run_onnx(model, [x]), evaluate(graph, x), 2e-3)


def test_products_do_not_share_a_zero_point_that_the_runtime_rewrites(tmp_path):
    def network(g, x):
        weights = np.arange(-120, 120, 10, np.int8).reshape(2, 4, 3)
        return [g.MatMulInteger(x, w, np.uint8(3), np.int8(0)) for w in weights]

    graph, x = build(network, x=TensorType(np.uint8, [1, 4])), np.full((1, 4), 250, np.uint8)
    [path] = mo.save_model(graph, tmp_path / "model.onnx")
    assert_close(onnx_runner(str(path), tmp_path).run({"x": x}), evaluate(graph, x))


def test_external_data_starts_by_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(model_writer, "MOST_INLINE_BYTES", 20_000)
    graph = build(lambda g, x: g.MatMul(g.Tanh(g.MatMul(x, noise(8, 333))), noise(333, 9)), x=[2, 8])
    paths = mo.save_model(graph, tmp_path / "model.onnx")
    assert [path.name for path in paths] == ["model.onnx", "model.onnx.data"]
    onnx.checker.check_model(paths[0], full_check=True)
    assert_close(run_onnx(paths[0], [noise(2, 8)]), evaluate(graph, noise(2, 8)))


def test_unknown_op_passes_through():
    source = parse("""m (float[2] x) => (float[2] y) <int32[n,3] a> {
        same = Identity(x) a, b = local.Mystery<k = 3, t = float[1] {2}, s = ["p", "q"]>(same, "", x)
        y = local.Use(b, a) }""")
    model = written(convert(source))
    assert [node.attribute for node in model.graph.node] == [node.attribute for node in source.graph.node[1:]]
    assert [(node.domain, node.input) for node in model.graph.node] == [
        ("local", ["x", "", "x"]),
        ("local", ["b", "a"]),
    ]
    assert [(info.name, dims(info)) for info in model.graph.value_info] == [("a", ["n", 3])]
    assert model.opset_import == source.opset_import


def test_body_of_an_unknown_op_follows_the_tensors_that_it_reads(tmp_path):
    source = parse("""m (float[2] x) => (float[2] y) {
        same = Identity(x) y = local.Run<body = inner () => (float[2] r) { r = Mul(same, w) }>() }""")
    source.graph.node[1].attribute[0].g.initializer.append(numpy_helper.from_array(noise(2048), "w"))
    onnx.save(source, tmp_path / "source.onnx", save_as_external_data=True)
    body = written(mo.convert_model(tmp_path / "source.onnx")).graph.node[0].attribute[0].g
    assert body.node[0].input == ["x", "w"]
    assert_close([numpy_helper.to_array(body.initializer[0])], [noise(2048)])


def test_unknown_standard_op_is_not_moved_to_an_opset_that_lacks_it():
    graph = convert(parse('m (string[2] x) => (bool[2] y) { y = RegexFullMatch<pattern = "a+">(x) }'))
    assert kinds(written(graph, opset=23)) == ["RegexFullMatch"]
    with pytest.raises(mo.Error, match="--opset 20"):
        written(graph, opset=17)


def test_source_is_never_overwritten(tmp_path):
    onnx.save(parse(NEGATION), path := tmp_path / "model.onnx")
    with pytest.raises(mo.Error, match="never overwritten"):
        mo.save_model(mo.convert_model(path), path)


def test_package_onnx_is_not_imported_and_still_can_be(tmp_path):
    onnx.save(parse("m (float[2] x) => (y) { y = Shrink(x) }"), tmp_path / "a.onnx")
    script = """import sys, mo
mo.save_model(mo.convert_model("a.onnx"), "b.onnx")
assert "onnx" not in sys.modules
import onnx
onnx.checker.check_model(onnx.load("b.onnx"), full_check=True)"""
    subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(mo.__file__).parents[1])},
        check=True,
    )


def test_names_that_the_runtime_gives_out_are_avoided():
    source = parse("""m (float[6, 2] x) => (y)
        <int64[3] gemm_input_shape = {2, 3, 2}, float[2, 2] w = {1, 2, 3, 4}, float[2] b = {5, 6}> {
        rows = Reshape(x, gemm_input_shape) product = MatMul(rows, w) y = Add(product, b) }""")
    x = noise(6, 2)
    assert_close(
        run_onnx(written(convert(source)), [x]),
        [x.reshape(2, 3, 2) @ np.float32([[1, 2], [3, 4]]) + np.float32([5, 6])],
    )


def test_output_of_unknown_type_is_warned_of(tmp_path, caplog):
    onnx.save(parse("g (float[2] x) => (float[2] y) { t = local.Mystery(x) y = Relu(t) }"), tmp_path / "source.onnx")
    mo.save_model(mo.convert_model(tmp_path / "source.onnx", output="t"), tmp_path / "cut.onnx")
    assert "The type of 't' is not known" in caplog.text


@pytest.mark.parametrize("cut", [{"output": "pooled"}, {"output": "negated"}, {"input": "negated"}])
def test_cut_behind_a_pool_that_is_passed_on_has_its_type(tmp_path, cut):
    source = parse("""g (float[1, 3, 6] x) => (float[1, 3, 2] y) {
        pooled = AveragePool
            <kernel_shape = [2], strides = [3], dilations = [2], ceil_mode = 1, count_include_pad = 1>(x)
        negated = Neg(pooled) y = Relu(negated) }""")
    onnx.save(source, tmp_path / "source.onnx")
    result = written(mo.convert_model(tmp_path / "source.onnx", **cut))
    [(side, name)] = cut.items()
    assert getattr(result.graph, side)[0] == onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 3, 2])
