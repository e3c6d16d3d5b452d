import re

import pytest

import mo
from mo import testing
from mo.plugin import MiddleReplacementPattern, OpPattern, Var, rule
from tests.support.command import run_mo
from tests.support.plugins import node, write_model, write_plugin

SOUND = """from mo.plugin import AnalyzeAction, MiddleReplacementPattern, Var, p, rule
@rule(p.Neg(p.Softmax(Var("scores"), axis=1)))
def fuse(g, scores):
    return None
class Fuse(MiddleReplacementPattern):
    rules = [fuse]
    def run_after(self):
        return []
class Count(AnalyzeAction):
    def analyze(self, graph):
        return None, None
"""


def convert_with(text, folder):
    model = write_model(folder, [node("Neg", ["x"], ["y"])])
    return run_mo(model, "--extensions", write_plugin(folder / "plugin", text), "-o", folder / "out")


@pytest.mark.parametrize(
    ("right", "wrong", "code", "line", "message"),
    [
        ("p.Neg", "p.Negate", 0, 2, "no op named 'Negate'.*Did you mean 'Neg'"),
        ("axis=1", "axes=1", 0, 2, "no attribute 'axes'.*Did you mean 'axis'"),
        ("g, scores", "g, score", 0, 3, "takes 'score'.*Did you mean 'scores'"),
        ("[fuse]", "[]", 0, 3, "No pass lists the rule 'fuse'"),
        ("rules =", "rule_list =", 0, 6, "Fuse does nothing.*'rule_list'.*Did you mean 'rules'"),
        ("def analyze", "def analyse", 0, 10, "Count does nothing.*'analyse'.*Did you mean 'analyze'"),
        ("@rule", "# @rule", 1, 3, "lists 'fuse', which is no rule"),
        ("[fuse]", "fuse", 1, 6, "must be a list"),
        ("return []", "return ['Simplyfy']", 1, 7, "list of classes, not 'Simplyfy'.*Did you mean 'Simplify'"),
        ("return []", "return 'Simplify'", 1, 7, "list of classes, not 'Simplify'"),
    ],
)
def test_a_slip_is_named(right, wrong, code, line, message, tmp_path):
    outcome = convert_with(SOUND.replace(right, wrong), tmp_path)
    [said] = [text for text in outcome.err.splitlines() if re.search(message, text)]
    assert f"plugin.py, line {line})" in said
    assert outcome.code == code


@pytest.mark.parametrize(
    "more",
    [
        "",
        "class Base(MiddleReplacementPattern): pass\nclass Derived(Base): rules = [fuse]",
        "from mo.plugin import rewrite\n@rule(p.Abs(Var()))\ndef by_hand(g): pass\n"
        "class Own(MiddleReplacementPattern):\n  def find_and_replace_pattern(self, graph): rewrite(graph, [by_hand])",
    ],
)
def test_a_sound_plugin_draws_no_warning(more, tmp_path):
    assert convert_with(SOUND + more, tmp_path).err == ""


def test_python_callers_are_warned_too(tmp_path, caplog):
    class Slipping(MiddleReplacementPattern):
        rules = [rule(OpPattern("Negate", Var("x")))(lambda g, x: x)]

    mo.convert_model(write_model(tmp_path, [node("Neg", ["x"], ["y"])]), extensions=[Slipping])
    testing.apply_pass(Slipping, testing.build(lambda g, x: g.Neg(x), x=[2]))
    assert ["'Negate'" in message for message in caplog.messages] == [True, True]
