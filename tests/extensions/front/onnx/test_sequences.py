import numpy as np
import pytest
from onnx import TensorProto, helper

import mo
from mo.testing import op_types
from tests.support.arrays import noise
from tests.support.onnx_models import convert
from tests.support.onnx_text import check_runs, parse, written
from tests.support.runtimes import assert_close, run_onnx


def model_of(nodes, dims="4,6"):
    return parse(f"""m (float[{dims}] x, int64 n) => (y)
        <int64 zero = {{0}}, int64 one = {{1}}, int64 four = {{4}}, int64 last = {{-1}}, int64[2] sizes = {{1, 3}}>
        {{ {nodes} }}""")


def appending(item, first="SequenceEmpty()"):
    return f"""first = {first} s = Loop<body = step (int64 i, bool go, before) => (more, after) {{
        more = Identity(go) {item} after = SequenceInsert(before, item)
    }}>(n, "", first)"""


ROW = "item = Gather(x, i)"
COLUMNS = "k = Constant<value_ints = [1]>() end = Add(i, k) begin = Sub(k, k) item = Slice(x, begin, end, k)"

CASES = {
    "edited": """a = Neg(x) s = SequenceConstruct(x, a) b = Abs(x) t = SequenceInsert(s, b, last)
        u = SequenceErase(t, zero) y = ConcatFromSequence<axis = -1>(u)""",
    "stacked": """e = SequenceEmpty() s = SequenceInsert(e, x) a = Neg(x) t = SequenceInsert(s, a)
        y = ConcatFromSequence<axis = -1, new_axis = 1>(t)""",
    "picked at run time": "a = Neg(x) b = Abs(x) s = SequenceConstruct(x, a, b, x) y = SequenceAt(s, n)",
    "unbound": "s = SplitToSequence<axis = 1, keepdims = 0>(x) y = SequenceAt(s, last)",
    "unbound and joined": "s = SplitToSequence<axis = 1>(x) y = ConcatFromSequence<axis = 0>(s)",
    "unbound and stacked": "s = SplitToSequence<keepdims = 0>(x) y = ConcatFromSequence<axis = 1, new_axis = 1>(s)",
    "chunks": "s = SplitToSequence<axis = -1>(x, four) y = SequenceAt(s, one)",
    "chunks counted": "s = SplitToSequence<axis = 1>(x, four) y = SequenceLength(s)",
    "chunks of a run-time size": "s = SplitToSequence<axis = 1>(x, n) y = SequenceAt(s, last)",
    "chunks stacked": "s = SplitToSequence<axis = 1>(x, n) y = ConcatFromSequence<axis = 0, new_axis = 1>(s)",
    "uneven parts": "s = SplitToSequence(x, sizes) two = Add(one, one) i = Mod(n, two) y = SequenceAt(s, i)",
    "mapped": """a = Neg(x) s = SequenceConstruct(x, a)
        t = SequenceMap<body = each (float[] p, float[] q) => (float[] r) { r = Mul(p, q) }>(s, a)
        y = ConcatFromSequence<axis = 0>(t)""",
    "grown and stacked": appending(ROW) + "y = ConcatFromSequence<axis = 1, new_axis = 1>(s)",
    "grown and picked": appending("item = Relu(x)", "SequenceConstruct(x)") + "y = SequenceAt(s, one)",
    "grown unevenly": appending(COLUMNS) + "y = ConcatFromSequence<axis = 1>(s)",
    "grown from some": appending(COLUMNS, "SequenceConstruct(x, x)") + "y = ConcatFromSequence<axis = -1>(s)",
    "read in a loop": "parts = SplitToSequence(x)"
    + appending("item = SequenceAt(parts, i)")
    + "y = ConcatFromSequence<axis = 1>(s)",
    "read in a branch": """s = SplitToSequence(x, sizes) two = Add(one, one) c = Less(two, n)
        y = If<then_branch = t () => (p) { p = SequenceAt(s, zero) },
            else_branch = e () => (q) { q = SequenceAt(s, one) }>(c)""",
    "optional": """o = Optional(x) c = OptionalHasElement(o)
        y = If<then_branch = t () => (p) { p = OptionalGetElement(o) }, else_branch = e () => (q) { q = Neg(x) }>(c)""",
}


@pytest.mark.parametrize("dims", ["4,6", "h,w"])
@pytest.mark.parametrize("case", CASES)
def test_sequence_becomes_tensors(case, dims):
    graph = check_runs(model_of(CASES[case], dims), (noise(4, 6), 3), (noise(4, 6), 2))
    assert not any("Sequence" in kind for kind in op_types(graph))


def test_position_out_of_range_names_the_node():
    with pytest.raises(mo.Error, match=r"'y'.*position 4 is out of range for a sequence of 1"):
        convert(model_of("s = SequenceConstruct(x) y = SequenceAt(s, four)"))


def test_items_of_varying_shape_are_not_taken_for_a_stack(tmp_path):
    graph = convert(model_of(appending(COLUMNS) + "y = SequenceAt(s, one)"))
    with pytest.raises(mo.Error, match="may differ in shape"):
        mo.save_model(graph, tmp_path / "model.xml")


def test_sequence_output_passes_to_onnx_and_is_refused_for_ir(tmp_path):
    model = parse(
        "m (float[2] x) => (seq(float[2]) y) { a = Neg(x) s = SequenceConstruct(x) y = SequenceInsert(s, a) }"
    )
    graph, x = convert(model), noise(2)
    assert_close(run_onnx(written(graph), [x])[0], [x, -x])
    with pytest.raises(mo.Error, match="is no tensor"):
        mo.save_model(graph, tmp_path / "model.xml")


@pytest.mark.parametrize(
    "nodes",
    [
        appending(COLUMNS) + "y = SequenceAt(s, one)",
        "s = SplitToSequence(x) t = SequenceErase(s, n) y = ConcatFromSequence<axis = 0>(t)",
        "s = SplitToSequence(x, n) t = SequenceInsert(s, x) y = ConcatFromSequence<axis = 0>(t)",
        """c = Less(one, n) e = SequenceEmpty() s = If<then_branch = a () => (p) { p = SequenceConstruct(x, x) },
            else_branch = b () => (q) { q = SequenceInsert(e, x) }>(c) y = ConcatFromSequence<axis = 0>(s)""",
    ],
)
def test_sequence_that_must_stay_one_passes_to_onnx(nodes):
    model, inputs = model_of(nodes, "h,w"), [noise(4, 6), np.array(2)]
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("y", TensorProto.FLOAT, [None, None]))
    assert_close(run_onnx(written(convert(model)), inputs), run_onnx(model, inputs))


def test_sequence_input_passes_to_onnx_and_is_refused_for_ir(tmp_path):
    graph, x = convert(parse("m (seq(float[2]) s) => (float[n] y) { y = ConcatFromSequence<axis = 0>(s) }")), noise(4)
    assert_close(run_onnx(written(graph), {"s": [x[:2], x[2:]]}), [x])
    with pytest.raises(mo.Error, match="input 's'"):
        mo.save_model(graph, tmp_path / "model.xml")
