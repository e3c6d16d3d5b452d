import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import mo
from mo import pipeline, testing
from mo.graph.types import TensorType
from tests.support.arrays import noise
from tests.support.onnx_models import convert, make_model
from tests.support.onnx_text import check_runs, parse, written
from tests.support.runtimes import assert_close, run_as


def load(model, folder, **saving):
    onnx.save(model, folder / "model.onnx", **saving)
    return pipeline.load(pipeline.new_context({"input_model": folder / "model.onnx"}))


def weighted(w):
    return make_model([helper.make_node("Mul", ["x", "w"], ["y"])], {"x": w}, ["y"], {"w": w})


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Neg(x) y = Abs(x)", "defines the tensor 'y' twice"),
        ("x = Neg(x) y = Abs(x)", "defines the tensor 'x' twice"),
        ("a = Add(x, y) y = Neg(a)", "has a cycle"),
        ("y = Add(x, lost)", "Node 'y' reads the tensor 'lost', which nothing produces"),
        ("z = Neg(x)", "outputs the tensor 'y', which nothing produces"),
        ("y = Constant()", "must have one value"),
        ("y = If<then_branch = t () => (p) { p = Neg(lost) }, else_branch = e () => (q) { q = Neg(x) }>(x)", "'lost'"),
    ],
)
def test_malformed_graph(nodes, message):
    with pytest.raises(mo.Error, match=message):
        convert(parse(f"m (float[2] x) => (y) {{ {nodes} }}"))


def test_nodes_may_be_unsorted():
    check_runs(parse("m (float[2] x) => (y) { y = Add(a, x) a = Abs(x) }"), [noise(2)])


def test_node_keeps_a_name_that_a_weight_has_too(tmp_path):
    model = weighted(noise(2))
    model.graph.node[0].name = "w"
    assert load(model, tmp_path).operations["w"].kind == "Mul"


def test_attribute_without_a_type():
    model = parse("m (float[2] x) => (y) { y = LeakyRelu<alpha = 0.2>(x) }")
    model.graph.node[0].attribute[0].ClearField("type")
    assert convert(model).outputs[0].producer.op.alpha == 0.2


def test_zeros_are_dynamic_where_the_batch_is_one_of_them(tmp_path):
    [x] = load(parse("m (float[0,3,0] x) => (y) { y = Neg(x) }"), tmp_path).inputs
    assert x.type.listed_shape == [-1, 3, -1]


def test_declared_dims(tmp_path):
    model = parse("m (float[n,n,0,7,7] x) => (y) { y = Neg(x) }")
    model.graph.input[0].type.tensor_type.shape.dim[4].dim_value = -1
    [x] = load(model, tmp_path).inputs
    assert x.type.listed_shape == [-1, -1, 0, 7, -1]
    assert x.shape[0] != x.shape[1]


@pytest.mark.parametrize("size", [4, 4096])
@pytest.mark.parametrize(
    "dtype", [np.float32, np.float16, np.float64, np.int8, np.uint32, np.int64, ml_dtypes.bfloat16]
)
def test_numbers_in_typed_fields(dtype, size):
    w = (np.arange(size) % 100 - 3).astype(dtype)
    model = weighted(w)
    model.graph.initializer[0].CopyFrom(helper.make_tensor("w", model.graph.initializer[0].data_type, w.shape, w))
    np.testing.assert_array_equal(testing.evaluate(convert(model), np.ones_like(w))[0], w, strict=True)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_model_that_computes_in_16_bits(dtype):
    code, w, x = helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), noise(64, 64).astype(dtype), noise(2, 64)
    model = parse(f"""m (float[2,64] x) => (y) {{
        a = Cast<to = {code}>(x) b = MatMul(a, w) c = Gelu(b) d = Softmax(c) y = Cast<to = 1>(d) }}""")
    model.graph.initializer.append(numpy_helper.from_array(w, "w"))
    graph = convert(model)
    assert_close(run_as(".xml", graph, [x]), testing.evaluate(graph, x), 5e-2)
    assert [tensor.data_type for tensor in written(graph, opset=17).graph.initializer if tensor.name == "w"] == [code]


def sparse(indices, shape):
    model = parse("m (float[2,3] x) => (y) { y = Add(x, w) }")
    values = numpy_helper.from_array(np.array([5, 7], np.float32), "w")
    model.graph.sparse_initializer.append(
        helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), shape)
    )
    return model


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_weight(indices):
    check_runs(sparse(indices, [2, 3]), [noise(2, 3)])


@pytest.mark.parametrize(("indices", "shape"), [([1, 6], [2, 3]), ([1], [2, 3]), ([1, 5], [2**20, 2**20])])
def test_sparse_weight_that_does_not_fit(indices, shape):
    with pytest.raises(mo.Error, match="sparse tensor 'w'"):
        convert(sparse(indices, shape))


def test_weight_with_too_few_numbers():
    model = weighted(noise(4))
    model.graph.initializer[0].dims[0] = 2**40
    with pytest.raises(mo.Error, match="Cannot read the tensor 'w'"):
        convert(model)


@pytest.fixture
def external(tmp_path):
    """The path of a model whose weight is in the file `weights` beside it."""
    (tmp_path / "model").mkdir()
    load(weighted(noise(2048)), tmp_path / "model", save_as_external_data=True, location="weights")
    return tmp_path / "model" / "model.onnx"


def test_external_data(external):
    assert_close(testing.evaluate(mo.convert_model(external), noise(2048)), [noise(2048) ** 2])


def test_missing_external_data(external):
    external.with_name("weights").unlink()
    with pytest.raises(mo.Error, match=r"'w'.*weights is missing"):
        mo.convert_model(external)


def test_short_external_data(external):
    external.with_name("weights").write_bytes(bytes(100))
    with pytest.raises(mo.Error, match=r"'w'.*cut short"):
        mo.convert_model(external)


@pytest.mark.parametrize("location", ["../weights", "..\\weights", "{folder}/weights", "link"])
def test_external_data_outside_the_folder(external, tmp_path, location):
    external.with_name("link").symlink_to(external.with_name("weights").rename(tmp_path / "weights"))
    model = onnx.load(external, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = location.format(folder=tmp_path)
    external.write_bytes(model.SerializeToString())
    with pytest.raises(mo.Error, match="outside the model's folder"):
        mo.convert_model(external)


@pytest.mark.parametrize("kept", [0.3, 0.9])
def test_file_that_is_cut_short(tmp_path, kept):
    whole = weighted(noise(2048)).SerializeToString()
    (tmp_path / "model.onnx").write_bytes(whole[: int(len(whole) * kept)])
    with pytest.raises(mo.Error, match="cut short"):
        mo.convert_model(tmp_path / "model.onnx")


def test_runner_cuts_the_source_at_inner_tensors(tmp_path):
    model = parse("m (float[2] x) => (y) { a = Abs(x) b = Mul(a, w) y = Neg(b) }")
    model.graph.initializer.append(numpy_helper.from_array(w := noise(2048, 1), "w"))
    loader = load(model, tmp_path, save_as_external_data=True).context.loader
    runner = loader.runner({"a": TensorType(np.float32, [3])}, ["b", "y", "b"])
    assert_close(runner.run({"a": noise(3)}), [noise(3) * w, -noise(3) * w, noise(3) * w])
