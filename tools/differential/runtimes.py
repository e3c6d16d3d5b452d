"""Runs written models on the real runtimes, in a process of its own that may crash.

It needs only NumPy and the runtime that is asked for, so that it also works beside an older release.
"""

import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

Tensors = dict[str, np.ndarray]
_MOST_SECONDS, _MOST_BYTES = 30, 4 << 30
_TFLITE_KERNELS = ("BUILTIN_WITHOUT_DEFAULT_DELEGATES", "AUTO")


class Crashed(Exception):
    pass


class Unrunnable(Exception):
    pass


class Runtimes:
    """The child process, which is started again after each crash."""

    def __init__(self, python: str = sys.executable) -> None:
        self.python = python
        self._child: Any = None

    def run(self, target: str, path: str, feeds: list[Tensors], half: bool = False) -> list[Tensors]:
        """ncnn rounds weights to FP16 by default, which it may do only with `half`.

        TFLite answers all feeds twice: with its plain kernels, and with XNNPACK.
        """
        if self._child is None:
            quiet = os.environ | {"ORT_DISABLE_TELEMETRY": "1", "CI": "true"}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self._child = subprocess.Popen([self.python, "-I", __file__], env=quiet, **pipes)
        try:
            pickle.dump((target, path, feeds, half), self._child.stdin, protocol=4)
            self._child.stdin.flush()
            answer = pickle.load(self._child.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise Crashed(f"the runtime ended with the code {self.close()}") from None
        if isinstance(answer, str):
            raise Unrunnable(answer)
        return answer

    def close(self) -> int | None:
        child, self._child = self._child, None
        if child:
            child.communicate()
        return child and child.returncode


@cache
def _openvino() -> Any:
    import openvino

    return openvino.Core()


def _load_ir(path: str) -> Callable[[Tensors], Tensors]:
    # Processors with bfloat16 would use that by default.
    model = _openvino().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1})

    def run(feeds: Tensors) -> Tensors:
        results = model(feeds)
        return {name: results[index] for index, port in enumerate(model.outputs) for name in port.names}

    return run


def _load_onnx(path: str) -> Callable[[Tensors], Tensors]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda feeds: dict(zip((port.name for port in session.get_outputs()), session.run(None, feeds)))


def _load_ncnn(path: str, half: bool) -> Callable[[Tensors], Tensors]:
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = 1
    if not half:
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    if net.load_param(path) or net.load_model(path.removesuffix("param") + "bin"):
        raise RuntimeError("ncnn cannot load it")

    def run_sample(feeds: Tensors, index: int) -> Tensors:
        extractor = net.create_extractor()
        for name, batch in feeds.items():
            sample = np.ascontiguousarray(batch[index], np.int32 if batch.dtype.kind == "i" else np.float32)
            extractor.input(name, ncnn.Mat(sample).clone())
        found = {name: extractor.extract(name) for name in net.output_names()}
        if any(status or blob.empty() for status, blob in found.values()):
            raise RuntimeError("ncnn fails to run it")
        return {name: np.array(blob) for name, (_, blob) in found.items()}

    def run(feeds: Tensors) -> Tensors:
        samples = [run_sample(feeds, index) for index in range(len(next(iter(feeds.values()))))]
        return {name: np.stack([sample[name] for sample in samples]) for name in samples[0]}

    return run


def _load_tflite(path: str, kernels: str) -> Callable[[Tensors], Tensors]:
    runtime = import_module(
        "ai_edge_litert.interpreter" if find_spec("ai_edge_litert") else "tflite_runtime.interpreter"
    )
    interpreter = runtime.Interpreter(path, experimental_op_resolver_type=runtime.OpResolverType[kernels])
    runner = interpreter.get_signature_runner()
    return lambda feeds: runner(**feeds)


def _serve() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # some runtimes print
    while sys.stdin.buffer.peek():
        target, path, feeds, half = pickle.load(sys.stdin.buffer)
        signal.setitimer(signal.ITIMER_PROF, _MOST_SECONDS)
        try:
            loaders = {
                "ir": [_load_ir],
                "onnx": [_load_onnx],
                "ncnn": [partial(_load_ncnn, half=half)],
                "tflite": [partial(_load_tflite, kernels=name) for name in _TFLITE_KERNELS],
            }
            answer: Any = [results for load in loaders[target] for results in map(load(path), feeds)]
        except Exception as error:
            answer = f"{type(error).__name__}: {error}"
        pickle.dump(answer, answers, protocol=4)
        answers.flush()


if __name__ == "__main__":
    _serve()
