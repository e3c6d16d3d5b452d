from mypy import api

from tools.stubs import FILES, ROOT

SLIPS = """
import mo
from mo.plugin import Builder, Value, Var, p

def translate(g: Builder, x: Value) -> Value:
    g.Convolution(x, x)
    g.Conv(x, x, stride=(2, 2))
    g.Softmax(x, axis="last")
    g.Concat(x, x)
    p.Negate(Var("x"))
    mo.convert_model("model.onnx", input_shapes=[1])
    return g.TopK(g.Conv(x, x, strides=(2, 2)), [1])[0]
"""


def test_the_stubs_are_current():
    assert [name for name, write in FILES.items() if (ROOT / name).read_text() != write()] == [], "Run tools/stubs.py"


def test_a_type_checker_finds_a_plugins_slips(monkeypatch):
    monkeypatch.chdir(ROOT)
    report, *_ = api.run(["--config-file=", "--strict", "--follow-imports=silent", "-c", SLIPS])
    assert {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line} == set(range(6, 12))
