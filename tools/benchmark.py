"""Measures `mo` beside its peers: whole processes, in alternating runs. Prints the tables of docs/performance.md."""

import argparse
import compileall
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from models import DYNAMO, SMOLLM2, model

BIN = Path(sys.executable).parent
# The most that we may take of `ovc`'s time and memory.
TO_IR = {
    "bert-base.onnx": (0.55, 0.3),
    "minilm.onnx": (0.85, 0.7),
    "resnet50.onnx": (0.85, 0.7),
    "resnet50.pb": (0.7, 0.7),
    "kokoro.onnx": (0.5, 0.7),
    "resnet50.pt2": (0.2, 0.2),
    "bert-base.pt2": (0.2, 0.2),
}
# Only their results are timed.
TRANSFORMERS = [f"{name}-dynamo.onnx" for name in DYNAMO]
# The inputs at which both sides convert, and the flags that give ours onnx2tf's order of axes.
_NHWC = ["--layout", "nchw->nhwc"]
_TOKENS = dict.fromkeys(["input_ids", "attention_mask", "token_type_ids"], "1,128")
TO_TFLITE = {
    "yolo11n.onnx": ({"images": "1,3,640,640"}, _NHWC),
    "mobilenetv3.onnx": ({"x": "1,3,224,224"}, _NHWC),
    "resnet50.onnx": ({"pixel_values": "1,3,224,224"}, _NHWC),
    "minilm.onnx": (_TOKENS, []),
}
_BY_TENSORFLOW = """
import pathlib, sys, keras, tensorflow
converter = tensorflow.lite.TFLiteConverter.from_keras_model(keras.saving.load_model(sys.argv[1]))
pathlib.Path(sys.argv[2]).write_bytes(converter.convert())
"""
# A process's peak counts what its parent held, so a small one starts it.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
Row = Sequence[object]


class Usage(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mebibytes:,.0f} MiB"


def measure(command: Sequence[object]) -> Usage:
    """Runs in an empty folder, so that no run pays for deleting another's files."""
    with tempfile.TemporaryDirectory() as folder:
        launcher = [sys.executable, "-c", _LAUNCHER, BIN / str(command[0]), *map(str, command[1:])]
        done = subprocess.run(launcher, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"Failed: {command}\n{done.stderr}")
    seconds, peak = map(float, done.stdout.split())
    return Usage(seconds, peak / (1024**2 if sys.platform == "darwin" else 1024))


def alternate(runs: int, *commands: Sequence[object]) -> list[Usage]:
    """Medians, after one round that warms the file cache."""
    rounds = [[measure(command) for command in commands] for _ in range(runs + 1)][1:]
    return [Usage(*map(statistics.median, zip(*column))) for column in zip(*rounds)]


def against(value: float, target: float, digits: int = 2) -> str:
    return f"{value:.{digits}f} ({'≤' if value <= target else 'misses'} {target:g})"


def at_least(value: float, target: float, digits: int = 2) -> str:
    return f"{value:.{digits}f} ({'≥' if value >= target else 'misses'} {target:g})"


def conversion(arguments: argparse.Namespace) -> Iterator[Row]:
    yield "Work", "Peer", "`mo`", "Peer's", "Time ratio", "Memory ratio"
    names = [name for name in arguments.models if name in TO_IR]
    work = [(f"{name} to IR", ["mo", model(name)], ["ovc", model(name)], TO_IR[name]) for name in names]
    if "bert-base.onnx" in arguments.models:
        bert = model("bert-base.onnx")
        work += [
            (
                "bert-base.onnx to ONNX",
                ["mo", bert, "--output_format", "onnx"],
                ["onnxslim", bert, "out.onnx"],
                (0.33, 0.25),
            ),
            ("bert-base.onnx, analysis", ["mo", bert, "--analyze"], ["onnxslim", "--inspect", bert], (0.5, 0.2)),
        ]
    for title, command, peer, goals in work:
        ours, theirs = alternate(arguments.runs, command, peer)
        yield title, f"`{peer[0]}`", ours, theirs, *(against(a / b, goal) for a, b, goal in zip(ours, theirs, goals))


def size(arguments: argparse.Namespace) -> Iterator[Row]:
    yield "6 GB of external data to", "Seconds", "Peak MiB"
    for target in "ir", "onnx":
        usage = measure(["mo", model("six-gigabytes.onnx"), "--output_format", target])
        yield target.upper(), f"{usage.seconds:.1f}", against(usage.mebibytes, 600, 0)


def scaling(arguments: argparse.Namespace) -> Iterator[Row]:
    yield "Graph", "10,000 nodes", "100,000 nodes", "Time ratio", "Memory ratio"
    for form in "chain", "wide":
        small, large = alternate(
            min(arguments.runs, 3), *(["mo", model(f"{form}-{n}.onnx")] for n in (10_000, 100_000))
        )
        yield form, small, large, *(against(a / b, 12, 1) for a, b in zip(large, small))


def latencies(runs: int, *calls: Callable[[], object]) -> Row:
    """The median milliseconds of two calls, their ratio, and the middle half of the ratios of single rounds."""

    def timed(call: Callable[[], object]) -> float:
        start = time.perf_counter()
        call()
        return 1000 * (time.perf_counter() - start)

    rounds = [[timed(call) for call in calls] for _ in range(6 * runs + 2)][2:]
    low, middle, high = statistics.quantiles(ours / theirs for ours, theirs in rounds)
    return *(f"{statistics.median(column):.2f}" for column in zip(*rounds)), f"{middle:.2f}", f"{low:.2f} to {high:.2f}"


def inference(arguments: argparse.Namespace) -> Iterator[Row]:
    import openvino
    from real_models import inputs_for

    yield "OpenVINO inference", "Our IR, ms", "`ovc`'s IR, ms", "Ratio", "Spread"
    for name in arguments.models:
        with tempfile.TemporaryDirectory() as folder:
            measure(["mo", model(name), "--output_dir", folder, "--model_name", "ours"])
            measure(["ovc", model(name), "--output_model", f"{folder}/theirs.xml"])
            models = [openvino.compile_model(f"{folder}/{side}.xml", "CPU") for side in ("ours", "theirs")]
            feeds = list(inputs_for(model(name))[0].values())
            ours, theirs = (partial(each, feeds) for each in models)
            try:
                theirs()
            except RuntimeError:
                yield name, latencies(1, ours, ours)[0], "fails to run", "", ""
            else:
                yield name, *latencies(arguments.runs, ours, theirs)


def simplified(arguments: argparse.Namespace) -> Iterator[Row]:
    import onnxruntime
    from real_models import inputs_for

    def counted(path: Path) -> int:
        return sum(json.loads(subprocess.check_output([BIN / "mo", path, "--analyze", "--json"]))["ops"].values())

    yield "ONNX Runtime inference", "Nodes", "Ours, ms", "Source, ms", "Ratio", "Spread"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4  # idle threads spin, and would slow the other side
    for source in arguments.onnx or [model(name) for name in arguments.models if name.endswith(".onnx")]:
        with tempfile.TemporaryDirectory() as folder:
            measure(
                ["mo", source.absolute(), "--output_format", "onnx", "--output_dir", folder, "--model_name", "ours"]
            )
            paths, feeds = (Path(folder, "ours.onnx"), source), inputs_for(source)[0]
            calls = [partial(onnxruntime.InferenceSession(path, options).run, None, feeds) for path in paths]
            title = f"{source.parent.name}/{source.name}" if arguments.onnx else source.name
            yield title, f"{counted(source)} → {counted(paths[0])}", *latencies(arguments.runs, *calls)


def tflite(arguments: argparse.Namespace) -> Iterator[Row]:
    yield "To TFLite", "Peer", "`mo`", "Peer's", "Time ratio", "Our file, ms", "Peer's, ms", "Ratio", "Spread"
    # It calls onnxsim, without which some of its files do not run.
    os.environ["PATH"] += f"{os.pathsep}{(BIN / arguments.onnx2tf).parent}"
    for name in *TO_TFLITE, "MobileNetV3Large.keras":
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = Path(folder, "ours.tflite"), Path(folder, f"{Path(name).stem}_float32.tflite")
            command = ["mo", model(name), "--output_model", ours, "--compress_to_fp16=False"]
            title, peer = "TensorFlow", ["python", "-c", _BY_TENSORFLOW, model(name), theirs]
            if name in TO_TFLITE:
                shapes, flags = TO_TFLITE[name]
                command += ["--input", ",".join(f"{x}[{sizes}]" for x, sizes in shapes.items()), *flags]
                source = shutil.copy(model(name), folder)  # it overwrites the file that it is given
                title, peer = "onnx2tf", [arguments.onnx2tf, "-i", source, "-o", folder, "-ois"]
                peer += [f"{x}:{sizes}" for x, sizes in shapes.items()]
            usage, peer_usage = alternate(min(arguments.runs, 3), command, peer)
            ratio = usage.seconds / peer_usage.seconds
            speeds = latencies(2 * arguments.runs, on_litert(ours), on_litert(theirs))
            yield name, title, usage, peer_usage, against(ratio, 0.3) if name in TO_TFLITE else f"{ratio:.2f}", *speeds


def quantization(arguments: argparse.Namespace) -> Iterator[Row]:
    import quantised

    yield "Work", "Tool", "Cosine", "MB", "Usage", "Time ratio", "Memory ratio", "Its run, ms", "Ours, ms"
    with tempfile.TemporaryDirectory() as folder:
        samples = Path(folder, "samples.npz")
        subprocess.run([sys.executable, quantised.__file__, "samples", samples], check=True)
        for work in quantised.WORKS:
            paths, usages = _quantise(work, samples, arguments.runs)
            fastest = min(usages[tool] for tool in quantised.TIMED_PEERS)
            runs = {tool: quantised.runner(path) for tool, path in paths.items()}
            for tool, path in paths.items():
                cosine, size = quantised.cosine(work, runs[tool]), quantised.megabytes(path)
                if tool in work.peers:
                    ours = runs[quantised.PEERS[tool]]
                    calls = (partial(run, quantised.inputs(work.model)[0]) for run in (runs[tool], ours))
                    speeds = latencies(arguments.runs, *calls)[:2]
                    yield work.title, tool, f"{cosine:.4f}", f"{size:.1f}", usages[tool], "", "", *speeds
                    continue
                figures = at_least(cosine, work.cosines[tool], 4), against(size, work.size, 1)
                ratios = (against(a / b, goal) for a, b, goal in zip(usages[tool], fastest, work.ratios))
                yield work.title, f"`mo`, {tool}", *figures, usages[tool], *ratios, "", ""
    usage = measure(["mo", model("six-gigabytes.onnx"), "--quantize", "int8-weights"])
    yield "6 GB, int8-weights", "`mo`, .xml", "", "", usage, "", against(usage.mebibytes, 600, 0), "", ""


def _quantise(work: Any, samples: Path, runs: int) -> tuple[dict[str, Path], dict[str, Usage]]:
    """By the suffix of each of our targets and by each peer, its result and what it took."""
    import quantised

    source, commands, paths = model(work.model), {}, {}
    for tool in (*work.cosines, *work.peers):
        (folder := samples.parent / f"{work.mode}{tool}").mkdir()
        paths[tool] = folder / f"model{quantised.PEERS.get(tool, tool)}"
        ours = ["mo", source, "--output_model", paths[tool], "--quantize", work.mode]
        ours += ["--calibration", samples] * (work.mode == "int8")
        theirs = ["python", quantised.__file__, tool, work.mode, source, paths[tool], samples]
        commands[tool] = theirs if tool in work.peers else ours
    return paths, dict(zip(commands, alternate(min(runs, 3), *commands.values())))


def generation(arguments: argparse.Namespace) -> Iterator[Row]:
    import language_model as language

    yield "SmolLM2-135M", "Tool", "KL divergence", "MB", "Tokens per second", "Usage", "Time ratio", "Memory ratio"
    for mode, (flags, most_divergence, most_megabytes) in language.MODES.items():
        with tempfile.TemporaryDirectory() as folder:
            paths = Path(folder, "ours.xml"), Path(folder, "theirs", "openvino_model.xml")
            command = ["mo", model("smollm2.pt2"), "--stateful", language.STATES, "--quantize", mode]
            peer = [arguments.optimum, *language.PEER, *flags, paths[1].parent]
            usage, peer_usage = alternate(1, [*command, "--output_model", paths[0]], peer)
            ours, theirs = map(language.Decoder, paths)
            size, peer_size = (path.with_suffix(".bin").stat().st_size / 1e6 for path in paths)
            *times, ratio, _ = latencies(arguments.runs, ours.generation(), theirs.generation())
            speed, peer_speed = (f"{1000 * language.NEW_TOKENS / float(str(each)):.1f}" for each in times)
            speed += f": {at_least(1 / float(str(ratio)), 0.97)}"
            figures = against(ours.divergence(), most_divergence, 4), against(size, most_megabytes, 1), speed
            ratios = [a / b for a, b in zip(usage, peer_usage)]
            yield mode, "`mo`", *figures, usage, *(against(x, 0.2) if "8" in mode else f"{x:.2f}" for x in ratios)
            peer_figures = f"{theirs.divergence():.4f}", f"{peer_size:.1f}", peer_speed
            yield mode, "optimum-intel", *peer_figures, peer_usage, "", ""
    export = f"import models, pathlib; models.decoder_step({SMOLLM2!r}, pathlib.Path('model.pt2'))"
    usage = measure(["python", "-c", f"import sys; sys.path.append({str(Path(__file__).parent)!r}); {export}"])
    yield "Making the `.pt2`", "`torch.export`", "", "", "", usage, "", ""


def on_litert(path: Path) -> Callable[[], object]:
    import numpy as np
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()

    def run() -> None:
        for port in interpreter.get_input_details():
            interpreter.set_tensor(port["index"], np.ones(port["shape"], port["dtype"]))
        interpreter.invoke()

    return run


def compile_checkout() -> None:
    """An installed package has its bytecode. A checkout may not, and would be compiled anew in every run."""
    spec = importlib.util.find_spec("mo")
    package = Path(spec.origin if spec and spec.origin else sys.exit("Install mo first.")).parent
    for folder in filter(Path.is_dir, (package, package.with_name("extensions"))):
        compileall.compile_dir(folder, quiet=1)


def main() -> None:
    works = conversion, size, scaling, inference, simplified, generation, tflite, quantization
    tables, models = {table.__name__: table for table in works}, [*TO_IR, *TRANSFORMERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", choices=tables, nargs="+", default=tables)
    parser.add_argument("--models", choices=models, nargs="+", default=models)
    parser.add_argument("--onnx", type=Path, nargs="+", help="other models to run on ONNX Runtime")
    parser.add_argument("--onnx2tf", default="onnx2tf", help="that command, if it has an environment of its own")
    parser.add_argument("--optimum", default="optimum-cli", help="likewise")
    arguments = parser.parse_args()
    compile_checkout()
    for name in arguments.only:
        for index, row in enumerate(tables[name](arguments)):
            print(f"| {' | '.join(map(str, row))} |" + ("" if index else "\n" + "|---" * len(row) + "|"), flush=True)
        print()


if __name__ == "__main__":
    main()
