import gc
import json
import subprocess
import sys

import numpy as np
import pytest

import mo
from mo import testing
from mo.cli.main import main
from mo.plugin import (
    AnalyzeAction,
    Dialect,
    Finish,
    Graph,
    Loader,
    MiddleReplacementPattern,
    Start,
    Table,
    Var,
    Writer,
    p,
    rule,
)
from mo.utils.model_analysis import AnalysisResults
from tests.support.plugins import node, unknown, write_model, write_plugin

GREETER = """
    from mo.plugin import AnalyzeAction

    class Greeter(AnalyzeAction):
        '''Says hello.'''

        def analyze(self, graph):
            print("noise")
            return {"greeting": {"framework": graph.graph["fw"]}}, "Hello."
"""


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path, [node("Relu", ["x"], ["y"])])


def recorder(name, log, **members):
    members["find_and_replace_pattern"] = lambda self, graph: log.append(name)
    return type(name, (MiddleReplacementPattern,), members | {"__module__": __name__})


def test_results_and_messages_are_printed_and_merged(model, tmp_path, capsys):
    flags = [str(model), "--analyze", "--extensions", str(write_plugin(tmp_path / "mine", GREETER))]
    assert main(flags) == 0
    text = capsys.readouterr().out
    assert "greeting\n  framework  onnx" in text and "Hello." in text
    assert main([*flags, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["greeting"] == {"framework": "onnx"}
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["plugin.py"]


def test_messages_precede_the_error_of_a_failed_conversion(model, tmp_path, capsys):
    flags = ["--extensions", str(write_plugin(tmp_path / "mine", GREETER)), "--output_dir", str(tmp_path)]
    assert main([str(model), *flags]) == 0
    assert "Hello." not in "".join(capsys.readouterr())
    assert main([str(write_model(tmp_path, [unknown("Odd")])), *flags]) == 1
    errors = capsys.readouterr().err
    assert errors.index("Hello.") < errors.index("mo: error:")


def test_analysis_json_print_prints_one_line_and_converts_nothing(model, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("MO_ENABLED_TRANSFORMS", "ANALYSIS_JSON_PRINT")
    assert main([str(model), "--output_dir", str(tmp_path / "out")]) == 0
    [line] = capsys.readouterr().out.splitlines()
    assert json.loads(line)["intermediate"]["y"]["shape"] == [1, 2, 4, 4]
    assert not (tmp_path / "out").exists()


def test_any_result_becomes_strict_json(model):
    class Odd(AnalyzeAction):
        def analyze(self, graph):
            values = [np.float32, np.dtype("int8"), np.array([[1.5, np.inf]]), b"text", float("nan"), np.bool_(True)]
            return {"odd": values, np.int64(3): {"b", "a"}}, None

    report = mo.analyze(model, extensions=Odd)
    assert report["odd"] == ["float32", "int8", [[1.5, "inf"]], "text", "nan", True]
    assert report["3"] == ["a", "b"]


def test_failing_analyzers_are_all_named_and_the_others_go_on(model, tmp_path):
    broken = """
        from mo.plugin import AnalyzeAction, Error

        class Raises(AnalyzeAction):
            def analyze(self, graph):
                raise Error("no luck")

        class ReturnsNothing(AnalyzeAction):
            def analyze(self, graph):
                pass
    """
    folder = write_plugin(tmp_path / "mine", {"a.py": broken, "b.py": GREETER})
    report = mo.analyze(model, extensions=folder)
    assert report["failed_analyzers"]["Raises"] == f"no luck ({folder / 'a.py'}, line 5)"
    assert "must return" in report["failed_analyzers"]["ReturnsNothing"]
    assert "greeting" in report


def test_an_analyzer_replaces_its_namesake_unless_it_raises(model):
    class InputsAnalysis(AnalyzeAction):
        def analyze(self, graph):
            return {"inputs": "mine"}, None

    assert mo.analyze(model, extensions=InputsAnalysis)["inputs"] == "mine"
    InputsAnalysis.analyze = lambda self, graph: 1 / 0
    report = mo.analyze(model, extensions=InputsAnalysis)
    assert list(report["inputs"]) == ["x"]
    assert "ZeroDivisionError" in report["failed_analyzers"]["InputsAnalysis"]


def test_an_analyzer_may_ask_for_shapes_and_read_earlier_results(model):
    class Shapes(AnalyzeAction):
        needs_shapes = True

        def analyze(self, graph):
            return {"seen": [graph.outputs[0].shape, list(AnalysisResults.get_result("inputs"))]}, None

    assert mo.analyze(model, extensions=[Shapes])["seen"] == [[1, 2, 4, 4], ["x"]]


def test_a_pass_reads_what_an_analyzer_found_in_the_same_conversion(model):
    class Counter(AnalyzeAction):
        def analyze(self, graph):
            return {"relus": len(graph.get_op_nodes(op="ReLU"))}, None

    class Reader(MiddleReplacementPattern):
        def find_and_replace_pattern(self, graph):
            seen.append(AnalysisResults.get_result("relus"))

    seen = []
    mo.convert_model(model, extensions=[Counter, Reader])
    mo.convert_model(model, extensions=[Reader])
    assert seen == [1, None]


def test_plugins_do_not_leak_and_are_read_afresh(model, tmp_path):
    folder = write_plugin(tmp_path / "mine", GREETER)
    gc.collect()
    mounted = {name for name in sys.modules if name.startswith("_mo_plugin")}
    assert mo.analyze(model, extensions=folder)["messages"] == ["Hello."]
    assert "greeting" not in mo.analyze(model)
    write_plugin(folder, GREETER.replace("Hello.", "Howdy."))
    assert mo.analyze(model, extensions=folder)["messages"] == ["Howdy."]
    gc.collect()
    assert {name for name in sys.modules if name.startswith("_mo_plugin")} <= mounted


def test_a_translator_replaces_the_built_in_for_one_conversion(model):
    @Dialect("onnx").translates("Relu")
    def as_abs(g, x):
        return g.Abs(x)

    assert testing.op_types(mo.convert_model(model, extensions=as_abs)) == ["Abs"]
    assert testing.op_types(mo.convert_model(model)) == ["Relu"]


def test_a_loader_and_a_writer(tmp_path):
    class ListLoader(Loader):
        framework, title, suffixes = "list", "op list", (".ops",)

        def load(self):
            graph = Graph(self.context)
            value = graph.add_input("x", testing.tensor([2]))
            for name in self.context.options.input_model.read_text().split():
                value = graph.add(name, self.context.registry.op(name)(), [value]).port(0)
            graph.add_output("y", value)
            return graph

    class ListWriter(Writer):
        format, title, suffix = "list", "op list", ".list"

        def write(self, graph, path, staging):
            with staging.open(path) as file:
                file.write(" ".join(testing.op_types(graph)).encode())

    @Table("list").writes("Sin", "Exp")
    def listed(node, x):
        return node.kind

    (tmp_path / "in.ops").write_text("Sin Identity Exp")
    graph = mo.convert_model(tmp_path / "in.ops", extensions=[ListLoader, ListWriter, listed])
    mo.save_model(graph, tmp_path / "out.list")
    assert (tmp_path / "out.list").read_text() == "Sin Exp"


def test_an_installed_package_is_found_by_its_entry_point(model, tmp_path, monkeypatch):
    files = {
        "mo_greeter/__init__.py": "",
        "mo_greeter/inner.py": GREETER,
        "mo_greeter-1.dist-info/METADATA": "Name: mo-greeter\nVersion: 1\n",
        "mo_greeter-1.dist-info/entry_points.txt": "[mo.plugins]\ngreeter = mo_greeter\n",
    }
    monkeypatch.syspath_prepend(write_plugin(tmp_path / "site", files))
    assert mo.analyze(model)["messages"] == ["Hello."]


def test_a_plain_run_loads_neither_the_old_interface_nor_package_metadata(model):
    code = f"import mo, sys; mo.convert_model({str(model)!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "mo.pipeline" in loaded
    assert not [name for name in loaded if "legacy" in name.split(".") or name == "mo.plugins.mounting"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x = 1\nimport not_installed", r"No module named 'not_installed' \(.*plugin\.py, line 2\)"),
        ("x = 1\ndef broken(:", r"SyntaxError: .*plugin\.py, line 2\)"),
        ("from mo.ops.eye import Eye", r"mo has no 'Eye' in mo.ops.eye \(.*plugin\.py, line 1\)"),
        ("from extensions.load.loader import Loader", "extensions.load.loader is not among"),
        ("x = 1", "registers no plugin"),
    ],
)
def test_a_broken_folder_is_a_clear_error(model, tmp_path, source, expected):
    with pytest.raises(mo.Error, match=expected):
        mo.analyze(model, extensions=write_plugin(tmp_path / "mine", source))


def test_only_the_subfolders_of_the_source_in_use_are_imported(model, tmp_path):
    folder = write_plugin(tmp_path / "mine", {"analysis/a.py": GREETER, "front/tf/b.py": "raise RuntimeError"})
    assert mo.analyze(model, extensions=folder)["messages"] == ["Hello."]
    (folder / "analysis/a.py").unlink()
    assert mo.analyze(model, extensions=folder)["messages"] == []


def test_an_instance_is_no_plugin(model):
    with pytest.raises(mo.Error, match="is no plugin"):
        mo.analyze(model, extensions=[AnalyzeAction()])


def test_a_pass_or_rule_that_raises_is_named_with_its_line(model):
    @rule(p.Relu(Var("x")))
    def gives_up(g, x):
        raise mo.Error("no luck")

    class GivesUp(MiddleReplacementPattern):
        rules = [gives_up]

    with pytest.raises(mo.Error, match=r"The pass GivesUp failed: .*no luck \(.*test_plugins\.py, line \d+\)"):
        mo.convert_model(model, extensions=GivesUp)


def test_order(model):
    log = []
    last = recorder("Last", log, run_after=lambda self: [Finish])
    plain = recorder("Plain", log)
    second = recorder("Second", log, run_before=lambda self: [plain])
    first = recorder("First", log, run_before=lambda self: [Start])
    passes = mo.convert_model(model, extensions=[last, plain, second, first]).context.journal.passes
    assert log == ["First", "Second", "Plain", "Last"]
    assert passes[-1].name == "Last"


def test_a_cycle_in_the_order_is_named(model):
    a = recorder("A", [], run_after=lambda self: [b])
    b = recorder("B", [], run_after=lambda self: [a])
    with pytest.raises(mo.Error, match="cycle: A -> B -> A"):
        mo.convert_model(model, extensions=[a, b])


def test_switches(model, monkeypatch):
    log = []
    passes = [
        recorder("Off", log, enabled=False),
        recorder("TurnedOn", log, enabled=False, id="ON"),
        recorder("TurnedOff", log),
        recorder("ByFlag", log),
        recorder("Unmet", log, graph_condition=[lambda graph: graph.graph["fw"] == "tf"]),
        recorder("Met", log, graph_condition=[lambda graph: graph.graph["cmd_params"].framework == "onnx"]),
    ]
    monkeypatch.setenv("MO_ENABLED_TRANSFORMS", "ON,TurnedOff")
    monkeypatch.setenv("MO_DISABLED_TRANSFORMS", "mine.middle.file.TurnedOff")
    mo.convert_model(model, extensions=passes, disable_pass="ByFlag", framework="onnx")
    assert log == ["TurnedOn", "Met"]


def test_an_unknown_pass_name_is_wrong_usage(model, capsys):
    assert main([str(model), "--disable_pass", "InputAnalysis"]) == 2
    assert "Did you mean 'InputsAnalysis'" in capsys.readouterr().err


def test_list_passes_gives_origin_and_description(tmp_path, capsys):
    folder = write_plugin(tmp_path / "mine", GREETER)
    assert main(["--list_passes", "--extensions", str(folder)]) == 0
    rows = {row[1]: row for row in (line.split(maxsplit=3) for line in capsys.readouterr().out.splitlines())}
    assert rows["Greeter"] == ["analysis", "Greeter", str(folder / "plugin.py"), "Says hello."]
    assert rows["LowerToIr"][0::2] == ["back/ir", "built-in"]
    assert [name for name, row in rows.items() if len(row) < 4] == []


def test_list_ops(capsys):
    assert main(["--list_ops", "onnx"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert {"Conv", "Constant", "Loop"} <= set(lines) and "Moments" not in lines
    assert main(["--list_ops", "kaldi"]) == 2
