"""Converts the ONNX project's operator tests, and runs each result on its runtime. Prints what is not right.

Exits with 1 if a case is wrong, does not run or crashes, unless tests/conformance_excused*.txt blames the runtime.
"""

import argparse
import resource
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from fnmatch import fnmatch
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from mo.extensions.formats.litert import litert_runner
from onnx.backend.test.loader import load_model_tests

import mo
from mo.plugin import import_runtime

TESTS = Path(__file__).resolve().parent.parent / "tests"
SUFFIXES = {"ir": ".xml", "onnx": ".onnx", "tflite": ".tflite"}
FAULTS = ("wrong", "unrunnable", "crashed")
RANDOM = ("test_bernoulli*", "test_random*", "test_training_dropout*")
# A runtime that allocates without end must not take the machine down.
MOST_BYTES = 6 << 30
# Filled before the workers fork.
CASES: dict[str, Any] = {}


def load_cases(pattern: str) -> None:
    """Those that repeat, and whose inputs and outputs are tensors of NumPy's own types."""
    np.random.seed(0)
    with warnings.catch_warnings(action="ignore"):
        for case in load_model_tests(kind="node"):
            dtypes = [getattr(value, "dtype", np.dtype(object)) for side in case.data_sets[0] for value in side]
            is_plain = all(dtype.isbuiltin == 1 and dtype.kind in "biuf" for dtype in dtypes)
            if is_plain and fnmatch(case.name, pattern) and not any(fnmatch(case.name, each) for each in RANDOM):
                CASES[case.name] = case


def run(path: Path, feeds: dict[str, Any]) -> list[Any]:
    if path.suffix == ".onnx":
        runtime = import_runtime("onnxruntime")
        runtime.set_default_logger_severity(4)
        return runtime.InferenceSession(path).run(None, feeds)
    if path.suffix == ".tflite":
        return litert_runner(str(path), list(feeds)).run(feeds)
    model = import_runtime("openvino").Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return list(model([feeds[name] for port in model.inputs for name in port.names & feeds.keys()]).to_tuple())


def runs(path: Path, feeds: dict[str, Any]) -> bool:
    try:
        run(path, feeds)
    except Exception:
        return False
    return True


def agree(got: Any, want: Any) -> bool:
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return False
    if want.dtype.kind != "f":
        return np.array_equal(got, want)
    scale = float(np.abs(want[np.isfinite(want)]).max(initial=1e-6))
    tolerance = scale * (5e-3 if want.dtype == np.float16 else 1e-3)
    return np.allclose(got.astype(float), want.astype(float), rtol=0, atol=tolerance, equal_nan=True)


def judge(name: str, target: str, peer: bool) -> str:
    case, converter = CASES[name], import_runtime("openvino") if peer else mo
    inputs, expected = (list(map(np.asarray, side)) for side in case.data_sets[0])
    feeds = dict(zip((port.name for port in case.model.graph.input), inputs))
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "source.onnx"), Path(folder, "result" + SUFFIXES[target])
        onnx.save(case.model, source)
        try:
            converter.save_model(converter.convert_model(source), result, compress_to_fp16=False)
        except Exception as error:
            return "refused" if peer or isinstance(error, mo.Error) else "crashed"
        try:
            got = run(result, feeds)
        except Exception:
            if target != "onnx" or runs(source, feeds):
                return "unrunnable"
            onnx.checker.check_model(result, full_check=True)
            return "beyond the runtime"
    return "right" if len(got) == len(expected) and all(map(agree, got, expected)) else "wrong"


def verdicts(target: str, peer: bool) -> Iterator[tuple[str, str]]:
    """One worker judges case after case. If the runtime takes it down, that costs one case."""
    pool = ProcessPoolExecutor(1, get_context("fork"))
    for name in CASES:
        try:
            yield name, pool.submit(judge, name, target, peer).result()
        except BrokenProcessPool:
            pool = ProcessPoolExecutor(1, get_context("fork"))
            yield name, "unrunnable"
        except onnx.checker.ValidationError:
            yield name, "unrunnable"
    pool.shutdown()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=SUFFIXES, default="ir")
    parser.add_argument("--only", default="*", metavar="PATTERN")
    parser.add_argument("--peer", action="store_true", help="convert with OpenVINO's own converter")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    load_cases(arguments.only)
    excuses = TESTS / f"conformance_excused_{arguments.format}.txt".replace("_ir", "")
    lines = [] if arguments.peer else excuses.read_text().splitlines()
    excused, counts = {line.partition(" ")[0] for line in lines}, Counter[str]()
    for name, verdict in verdicts(arguments.format, arguments.peer):
        verdict = "runtime at fault" if name in excused and verdict in ("wrong", "unrunnable") else verdict
        counts[verdict] += 1
        if verdict != "right":
            print(f"{verdict:20}{name}", flush=True)
    print(f"{len(CASES):,} cases:", ", ".join(f"{count:,} {verdict}" for verdict, count in counts.most_common()))
    return int(not counts or any(map(counts.get, FAULTS)))


if __name__ == "__main__":
    raise SystemExit(main())
