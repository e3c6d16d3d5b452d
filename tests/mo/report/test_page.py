"""The report, as a reader meets it in a browser."""

import numpy as np
import onnx
import pytest
from onnx.helper import make_node

from tests.support import browsers
from tests.support.command import run_mo
from tests.support.onnx_models import make_model
from tests.support.onnx_text import parse
from tests.support.plugins import write_plugin

HOSTILE = "</td><script>document.title='taken'</script><img src=x>"
LONG_NAME = "/model/encoder/layers.0/self_attention/query_projection/MatMul"
WRONG_SIN = """
    from mo.plugin import *

    @rule(p.Sin(Var("x")))
    def wrong(g, x):
        return g.Tanh(x)

    class Wrong(MiddleReplacementPattern):
        rules = [wrong]
"""
LAYER_NORM = """g (float[2,8] x) => (y) <int64[1] last = {-1}, float two = {2}, float tiny = {1e-5}> {
    mean = ReduceMean(x, last)  centred = Sub(x, mean)  squared = Pow(centred, two)
    variance = ReduceMean(squared, last)  padded = Add(variance, tiny)  spread = Sqrt(padded)  y = Div(centred, spread)
}"""
# How many lines a cell's text takes.
LINES = """[...document.querySelectorAll(argument)].filter((cell) => cell.innerText).map((cell) => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    return Math.round(range.getBoundingClientRect().height / parseFloat(getComputedStyle(cell).lineHeight));
})"""


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox])
def tab(request):
    with request.param() as opened:
        yield opened


@pytest.fixture
def report(tab, tmp_path):
    def run(model, *flags, code=0):
        onnx.save(model, tmp_path / "net.onnx")
        outcome = run_mo(tmp_path / "net.onnx", "-o", tmp_path, "--report", tmp_path / "report.html", *flags)
        assert outcome.code == code, outcome.err
        tab.open(tmp_path / "report.html")
        tab.resize(1200)
        return outcome

    return run


def chain(length, first="product", op="Sin", width=8, **attributes):
    nodes = [make_node("MatMul", ["x", "w"], ["t0"], name=first)]
    nodes += [make_node(op, [f"t{i}"], [f"t{i + 1}"], name=f"step_{i}", **attributes) for i in range(length)]
    weights = {"w": np.full((width, width), 1 / width, np.float32)}
    return make_model(nodes, {"x": np.zeros((1, width), np.float32)}, [f"t{length}"], weights)


def row_of(tab, words):
    tab.type("#search", words)
    assert tab.text("#shown").startswith("1 of")
    return tab.visible("#nodes tbody td")


@pytest.mark.parametrize("flag", ["--verify", "--analyze"])
def test_names_stay_text(flag, tab, report):
    report(chain(3, HOSTILE), flag)
    assert tab.evaluate("document.title").startswith("net: ")
    assert tab.visible("#cost tbody td")[0] == HOSTILE
    assert len(tab.visible("#verification .good")) == (flag == "--verify")


@pytest.mark.parametrize("tab", [browsers.chromium], indirect=True)
def test_the_page_stands_alone(tab, report):
    events = []
    tab.page.on("request", lambda request: events.append(request.url))
    tab.page.on("console", lambda message: events.append(message.text))
    report(chain(3, HOSTILE), "--verify")
    assert events == [tab.page.url]


def test_five_thousand_nodes_can_be_searched(tab, report):
    report(chain(5000))
    assert row_of(tab, "STEP_4321 sin")[0] == "step_4321"
    assert tab.text("#shown") == "1 of 5001"


def test_a_model_that_draws_random_numbers_has_the_terminals_reason(tab, report):
    outcome = report(parse("g (float[8] x) => (y) { n = RandomNormalLike(x) y = Add(x, n) }"), "--verify", code=3)
    reason = tab.visible("[role=alert] p")[0]
    assert "random" in reason and reason in outcome.out + outcome.err
    assert "not verified" in tab.visible("dd")


def test_a_failed_verification_stands_out_and_says_what_to_do(tab, report, tmp_path):
    report(chain(1), "--verify")
    passed = tab.style("dl div:last-child dd", "color")
    assert not tab.visible("[role=alert]")
    report(chain(1), "--verify", "--extensions", write_plugin(tmp_path / "plugin", WRONG_SIN), code=3)
    assert tab.style("dl div:last-child dd span", "color") != passed
    assert "--disable_pass Wrong" in tab.text("[role=alert]")
    assert tab.top("[role=alert]") < tab.top("dl")


def test_a_failed_conversion_replaces_the_earlier_page(tab, report):
    report(chain(1), "--verify")
    assert "passed" in tab.visible("dd")
    assert "net.onnx" in tab.text("header") and tab.text("#command").endswith("--verify")
    report(chain(1, op="Mystery", domain="ours"), "--verify", "--silent", code=1)
    assert "Mystery" in tab.text("[role=alert]") and "passed" not in tab.text("body")
    assert "net.onnx" in tab.text("header") and tab.text("#command").endswith("--silent")


@pytest.mark.parametrize("flags", [(), ("--analyze",)])
def test_the_search_finds_the_cost_of_any_layer(flags, tab, report):
    report(chain(30, width=1000), *flags)
    assert "step_27" not in tab.text("#cost")
    assert "1,000" in row_of(tab, "step_27")


def test_a_partial_cost_is_marked_and_leaves_the_search_within_reach(tab, report):
    sines = " ".join(f"s{i + 1} = Sin(s{i})" for i in range(900))
    weights = "<float[2,2] w = {1,2,3,4}>"
    start = "p = MatMul(x, w) at = NonZero(p) s0 = Cast<to=1>(at)"
    report(parse(f"g (float[1,2] x) => (s900) {weights} {{ {start} {sines} }}"))
    assert "at least 4" in tab.visible("dd")
    assert "layers are not counted" in tab.text("summary")
    assert tab.top("#search") < 2 * 800


def test_a_node_that_was_folded_and_merged_with_its_twin_says_so(tab, report):
    twins = "first = Sqrt(c) second = Sqrt(c) a = Pow(x, first) same = Identity(a) y = Max(same, second)"
    report(parse(f"g (float[2] x) => (y) <float[2] c = {{2, 3}}> {{ {twins} }}"))
    for name in ("first", "second"):
        assert "folded into a constant" in row_of(tab, name)
    assert "no node: it only passes a tensor on" in row_of(tab, "same identity")


def test_a_pass_that_was_turned_off_is_the_reason(tab, report):
    report(parse(LAYER_NORM), "--disable_pass", "FuseNorms")
    assert "FuseNorms was turned off" in tab.text("section:has(#passes) p")
    assert "not used only as" not in tab.evaluate("document.body.textContent")


def test_an_analysis_where_no_cut_helps_suggests_no_command(tab, report):
    report(parse("g (float[2] x) => (y) { y = local.Mystery(x) }"), "--analyze")
    assert "Mystery" in tab.text("li") and "\\n" not in tab.text("main")
    assert not tab.visible("#suggestion")


def test_the_suggested_command_has_a_label_and_a_copy_button(tab, report):
    report(chain(1), "--analyze")
    assert tab.text("h3").startswith("Suggested command")
    tab.click("#copy")
    tab.wait_for("document.getElementById('copy').textContent === 'Copied'")
    assert tab.evaluate("getSelection().toString()").strip() == tab.text("#suggestion")


def test_a_skip_is_counted_once(tab, report):
    attentions = " ".join(
        f"s{i} = MatMul(x{i}, t) p{i} = Softmax<axis=0>(s{i}) x{i + 1} = MatMul(p{i}, v)" for i in range(12)
    )
    report(parse(f"g (float[4,8] x0, float[4,8] v) => (x12) {{ t = Transpose(v) {attentions} }}"))
    assert tab.visible("#passes summary") == ["12 times"]


@pytest.mark.parametrize("width", [390, 700, 1000])
def test_a_narrow_window_is_readable(width, tab, report):
    report(chain(2, LONG_NAME, width=1500), "--verify")
    tab.resize(width)
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert set(tab.evaluate(LINES, ".number, dd")) == {1}
    assert max(tab.evaluate(LINES, "#nodes td:first-child, #cost td:first-child")) <= 5
    edge = "document.querySelector(argument).getBoundingClientRect().right"
    assert tab.evaluate(edge, "#verification .good") <= tab.evaluate(edge, ".table:has(#verification)")


def test_the_filter_applies_after_going_back(tab, report, tmp_path):
    report(chain(20))
    tab.type("#search", "step_17")
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    tab.open(tmp_path / "other.html")
    tab.back()
    tab.wait_for("document.getElementById('shown').textContent === '1 of 21'")
    assert tab.visible("#nodes tbody td")[0] == "step_17"
