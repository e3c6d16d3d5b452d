"""Converts a case, runs the results, and judges them."""

import re
import traceback
from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx

import mo
from mo.plugin import Graph

from .case import Case, Tensor
from .flags import SAVING, Plan, plan_of
from .runtimes import Crashed, Runtimes, Unrunnable

SUFFIXES = {"ir": ".xml", "onnx": ".onnx", "ncnn": ".param", "tflite": ".tflite"}
VERDICTS = ("right", "refused", "wrong", "unrunnable", "crashed")
# What is allowed besides a tensor's own errors, relative to its largest value, by whether the weights became FP16.
_TOLERANCE = {False: 2e-5, True: 3e-3}


class Outcome(NamedTuple):
    verdict: str
    detail: str = ""

    @property
    def is_fault(self) -> bool:
        return self.verdict not in ("right", "refused")


def try_case(case: Case, targets: Iterable[str], runtimes: Runtimes, folder: Path) -> dict[str, Outcome]:
    plan = plan_of(case)
    flags = case.source.write(case, folder) | plan.flags
    try:
        graph = mo.convert_model(**flags)
    except Exception as error:
        return dict.fromkeys(targets, _failure(error))
    if "input" in flags or "output" in flags:  # a cut drops an input of which only a fixed shape is read
        kept = [x.name for x in graph.inputs]
        plan = plan._replace(feeds=[{name: x for name, x in feed.items() if name in kept} for feed in plan.feeds])
    return {target: _try_target(case, plan, graph, target, runtimes, folder) for target in targets}


def _try_target(case: Case, plan: Plan, graph: Graph, target: str, runtimes: Runtimes, folder: Path) -> Outcome:
    flags = {"compress_to_fp16": False} | {name: case.choices[name] for name in SAVING if name in case.choices}
    if target != "onnx":
        flags.pop("opset", None)
    path = folder / f"{target}{SUFFIXES[target]}"
    try:
        mo.save_model(graph, path, **flags)
        if target == "onnx":
            onnx.checker.check_model(path, full_check=True)
        results = runtimes.run(target, str(path), plan.feeds, flags["compress_to_fp16"])
    except Exception as error:
        return _failure(error)
    for runs, got in zip(cycle(plan.runs), results):
        for y in plan.outputs:
            if y.name not in got:
                return Outcome("wrong", f"{y.name} is not among {list(got)}")
            result = _from_blobs(got[y.name], y) if target == "ncnn" else got[y.name]
            if difference := _difference(result, y, runs, _TOLERANCE[flags["compress_to_fp16"]]):
                return Outcome("wrong", f"{y.name} in run {runs}: {difference}")
    return Outcome("right")


def _failure(error: Exception) -> Outcome:
    if isinstance(error, Unrunnable | onnx.checker.ValidationError | onnx.shape_inference.InferenceError):
        return Outcome("unrunnable", str(error))
    # mo also wraps what Python raised within a translator or a rule.
    if isinstance(error, mo.Error) and not re.search(r"\b[A-Z]\w+Error: ", str(error)):
        return Outcome("refused", str(error))
    return Outcome(
        "crashed", str(error) if isinstance(error, Crashed) else "".join(traceback.format_exception(error, limit=-2))
    )


def _from_blobs(samples: np.ndarray, y: Tensor) -> np.ndarray:
    """ncnn gives only floats, and a blob of one element for a number."""
    if y.rank < 2 and samples.size == len(samples) and (y.rank or samples.size == 1):
        samples = samples.reshape([-1] * y.rank)
    return samples.astype(y.dtype) if np.array_equal(samples.astype(y.dtype), samples) else samples


def _difference(got: np.ndarray, y: Tensor, runs: Sequence[int], tolerance: float) -> str | None:
    """Several runs must come out side by side along one axis, within which they may alternate."""
    want = np.stack([y.values[run] for run in runs])
    single = want.shape[1:]
    shapes = [(*single[:axis], size * len(runs), *single[axis + 1 :]) for axis, size in enumerate(single)]
    if got.dtype != y.dtype or got.shape not in (shapes or [()]):
        return f"{got.dtype}{list(got.shape)} for {y.dtype}{list(single)}"
    want, got = want.reshape(len(runs), -1).astype(np.float64), got.astype(np.float64)
    allowed = max(abs(y.errors[run]).max() for run in runs) + tolerance * abs(want).max() * (y.dtype.kind == "f")
    blocks = [count for count in range(1, want.shape[1] + 1) if want.shape[1] % count == 0] if len(runs) > 1 else [1]
    error = min(abs(got.reshape(count, len(runs), -1).swapaxes(0, 1).ravel() - want.ravel()).max() for count in blocks)
    return None if error <= allowed else f"off by {error:.2g}, where {allowed:.2g} is allowed"
