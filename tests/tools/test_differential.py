import re
import subprocess
import sys

import numpy as np
import pytest

from tools.differential.generator import generate
from tools.differential.runtimes import Crashed, Runtimes
from tools.differential.shrinking import shrink
from tools.differential.trial import try_case


@pytest.fixture(scope="module")
def runtimes():
    yield (runtimes := Runtimes())
    runtimes.close()


def test_random_graphs_are_right_or_refused(pytestconfig):
    command = [sys.executable, "-m", "tools.differential", "--count", "150"]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, check=False)
    counts = re.findall(r"^\w+: (\d+) right, \d+ refused, 0 wrong, 0 unrunnable, 0 crashed$", done.stdout, re.MULTILINE)
    assert len(counts) == 4, done.stdout + done.stderr
    ir, onnx, ncnn, tflite = map(int, counts)
    assert min(ir, onnx) > 140
    assert tflite > 125
    assert ncnn > 70


def test_small_error_is_found_and_its_graph_shrunk(runtimes, tmp_path):
    def is_wrong(case):
        return try_case(case, ["onnx"], runtimes, tmp_path)["onnx"].verdict == "wrong"

    case = next(case for case in map(generate, range(0, 100, 2)) if not case.choices and len(case.nodes) > 10)
    y = next(y for y in case.outputs if y.dtype == np.float32)
    assert not is_wrong(case)
    y.values[-1] = y.values[-1] * np.float32(1.001)
    assert shrink(case, is_wrong).nodes == [y.producer]


def test_runtime_is_started_again_after_a_crash(runtimes, tmp_path):
    class Abort:
        def __reduce__(self):
            return sys.exit, (3,)

    with pytest.raises(Crashed, match="code 3"):
        runtimes.run("onnx", "", [Abort()])
    assert try_case(generate(0), ["onnx"], runtimes, tmp_path)["onnx"].verdict == "right"
