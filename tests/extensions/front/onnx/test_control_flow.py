import numpy as np
import pytest

import mo
from mo.testing import op_types
from tests.support.arrays import noise
from tests.support.onnx_models import convert
from tests.support.onnx_text import check_runs, parse

BRANCHES = {
    "computed": ("p = Relu(x) q = Add(x, z)", "p = Neg(z) q = Abs(x)"),
    "inputs": ("p = Identity(x) q = Identity(z)", "p = Identity(z) q = Identity(x)"),
    "one value twice": ("p = Relu(x) q = Identity(p)", "p = Identity(z) q = Identity(z)"),
    "constants": ("p = Constant<value = float[1,2] {1, 2}>() q = Neg(p)", "p = Neg(z) q = Identity(x)"),
    "only constants": ("p = Constant<value_float = 1.0>() q = Neg(p)", "p = Constant<value_float = 3.0>() q = Abs(p)"),
    "other sizes": ("p = Concat<axis = 0>(x, z) q = Transpose(x)", "p = Neg(x) q = Concat<axis = 1>(x, z)"),
}


def branching(then, otherwise, dims="2,2"):
    return parse(f"""m (bool c, float[{dims}] x, float[{dims}] z) => (a, b, after) {{
        a, b = If<then_branch = t () => (p, q) {{ {then} }}, else_branch = e () => (p, q) {{ {otherwise} }}>(c)
        after = Add(x, z)
    }}""")


@pytest.mark.parametrize("dims", ["2,2", "n,2"])
@pytest.mark.parametrize("case", BRANCHES)
def test_if(case, dims):
    x, z = noise(2, 2, 2)
    check_runs(branching(*BRANCHES[case], dims), (True, x, z), (False, x, z), (True, z, x), (False, z, x))


def test_known_condition_leaves_only_its_branch():
    graph = convert(branching("p = Relu(x) q = Abs(z)", "p = local.Unknown(x) q = Neg(p)"), input="c->True")
    assert sorted(op_types(graph)) == ["Abs", "Add", "Relu"]


def test_fault_in_the_taken_branch_names_its_own_node():
    with pytest.raises(mo.Error, match=r"^Node 'p' \(Transpose\)"):
        convert(branching("p = Transpose<perm = [0]>(x) q = Abs(z)", "p = Neg(x) q = Neg(z)"), input="c->True")


def test_branches_of_different_rank_are_refused_for_ir(tmp_path):
    graph = convert(branching("p = ReduceMax<keepdims = 0>(x) q = Neg(x)", "p = Neg(x) q = Neg(x)"))
    with pytest.raises(mo.Error, match="different ranks"):
        mo.save_model(graph, tmp_path / "model.xml")


STEPS = {
    "computed": "a2 = Add(a, x) b2 = Mul(b, a) row = Neg(a2)",
    "swapped": "a2 = Identity(b) b2 = Identity(a) row = Identity(a)",
    "shifted": "a2 = Add(a, b) b2 = Identity(a) row = Identity(b)",
    "shifted back": "b2 = Add(a, b) a2 = Identity(b) row = Identity(a)",
    "shifted through a view": "a2 = Add(a, b) s = Shape(b) b2 = Reshape(a, s) row = Identity(b)",
    "crossed": "a2 = Neg(b) b2 = Relu(a) row = Sub(a, b)",
    "unchanged": "a2 = Identity(a) b2 = Add(b, a) row = Identity(x)",
    "unread": "a2 = Neg(x) b2 = Identity(x) row = Identity(a2)",
    "one value thrice": "a2 = Add(a, b) b2 = Identity(a2) row = Identity(a2)",
    "constants": "a2 = Constant<value = float[2] {1, 2}>() b2 = Add(a, b) row = Identity(a2)",
    "growing": "a2 = Concat<axis = 0>(a, b) b2 = Neg(b) row = ReduceSum(a2)",
    "counting": "f = Cast<to = 1>(i) a2 = Add(a, f) b2 = Mul(b, f) row = Identity(i)",
    "nested": """b2 = Add(b, x) row = Identity(b) a2 = Loop<body = inner (int64 j, bool on, v) => (on2, v2) {
        on2 = Identity(on) v2 = Add(v, b) }>(i, "", a)""",
    "branching": """one = Constant<value = int64 {1}>() early = Less(i, one) b2 = Neg(b) row = Identity(b)
        a2 = If<then_branch = t () => (p) { p = Add(a, x) }, else_branch = e () => (q) { q = Mul(a, b) }>(early)""",
}


def looping(step, dims="2", bounds="n, c", again="Less(i, last)", rows=", rows"):
    return parse(f"""m (int64 n, bool c, float[{dims}] x, float[{dims}] z) => (u, w {rows}) <int64 three = {{3}}> {{
        u, w, rows = Loop<body = step (int64 i, bool go, a, b) => (more, a2, b2, row) {{
            last = Constant<value = int64 {{3}}>() more = {again} {step}
        }}>({bounds}, x, z)
    }}""")


@pytest.mark.parametrize("dims", ["2", "k"])
@pytest.mark.parametrize("bounds", ["n, c", 'three, ""'])
@pytest.mark.parametrize("case", STEPS)
def test_loop(case, bounds, dims):
    x, z = noise(2, 2)
    model = looping(STEPS[case], dims, bounds, "Less(i, last)" if bounds == "n, c" else "Identity(go)")
    check_runs(model, (3, True, x, z), (1, True, z, x), (9, True, x, z), (2, True, z, x))


@pytest.mark.parametrize("dims", ["2", "k"])
@pytest.mark.parametrize("case", STEPS)
def test_loop_of_no_steps_gives_its_first_values(case, dims):
    x, z = noise(2, 2)
    runs = (0, True, x, z), (2, True, x, z), (0, True, z, x), (2, False, x, x), (-1, True, z, z)
    check_runs(looping(STEPS[case], dims, rows=""), *runs)


@pytest.mark.parametrize("bounds", ["n, c", '"", c', 'n, ""'])
def test_loop_of_no_steps_collects_nothing(bounds):
    x, z = noise(2, 2)
    model = looping("a2 = Add(a, x) b2 = Neg(b) row = Neg(x)", bounds=bounds)
    check_runs(model, (2, True, x, z), (0, False, z, x), (1, True, x, z))


@pytest.mark.parametrize("again", ["Identity(on)", "Identity(d)", "Identity(on2)"])
def test_loop_whose_condition_is_an_input_of_its_body(again):
    model = parse(f"""m (int64 n, bool c, bool d, float[2] x) => (y, flag) {{
        y, flag = Loop<body = step (int64 i, bool go, a, on) => (more, a2, on2) {{
            a2 = Add(a, x) on2 = Not(on) more = {again}
        }}>(n, c, x, d)
    }}""")
    check_runs(model, (4, True, True, noise(2)), (4, True, False, noise(2)), (4, False, True, noise(2)))


def test_cost_of_a_loop_is_its_body_times_its_steps():
    model = parse("""m (float[4,4] x) => (y) <int64 n = {5}> {
        y = Loop<body = step (int64 i, bool go, a) => (more, b) { more = Identity(go) b = MatMul(a, x) }>(n, "", x)
    }""")
    [loop] = (node for node in convert(model).walk() if node.kind == "Loop")
    assert loop.op.cost(*loop.input_types).macs == 5 * 4**3


@pytest.mark.parametrize(
    "ways",
    [
        "",
        ", scan_input_directions = [1, 0], scan_output_directions = [1]",
        ", scan_input_axes = [1, -1], scan_output_axes = [-1]",
    ],
)
@pytest.mark.parametrize("dims", ["3,3", "n,k"])
def test_scan(ways, dims):
    model = parse(f"""m (float[3] first, float[{dims}] x, float[{dims}] z) => (last, rows) {{
        last, rows = Scan<num_scan_inputs = 2 {ways}, body = step (s, a, b) => (next, row) {{
            scaled = Mul(s, a) next = Add(scaled, b) row = Sub(next, first)
        }}>(first, x, z)
    }}""")
    check_runs(model, (noise(3), *noise(2, 3, 3)))


def test_scan_of_opset_8_has_a_batch_axis():
    text = """m (float[2,3] first, float[2,4,3] x) => (last, rows) {
        last, rows = Scan<num_scan_inputs = 1, directions = [1], body = step (float[3] s, float[3] a) => (t, row) {
            t = Add(s, a) row = Neg(t)
        }>("", first, x)
    }"""
    check_runs(parse(text, opset=8), (noise(2, 3), noise(2, 4, 3)))


@pytest.mark.parametrize(
    ("declared", "scanned"),
    [("int64 i, bool[1] going", "going"), ("int64[1] i, bool[1] going", "i")],
)
def test_a_loop_takes_vectors_of_one_element_for_its_scalars(declared, scanned):
    model = parse(f"""g (float[1] x, int64[1] most) => (y, seen) {{
        limit = Constant <value = float[1] {{20}}> ()
        start = Less (x, limit)
        y, seen = Loop (most, start, x) <body = step ({declared}, float[1] v) => (again, doubled, row) {{
            doubled = Add (v, v)
            again = Less (doubled, limit)
            row = Cast <to = 1> ({scanned})
        }}>
    }}""")
    check_runs(model, [np.float32([1]), [50]], [np.float32([1]), [2]])
