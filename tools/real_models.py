"""Converts full-size models, and compares each result on its runtime with the source on its framework."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from models import RECIPES, model

import mo
from mo.front.interface import Feeds
from mo.front.sizes import candidate_shapes
from mo.verify.inputs import made_up_inputs
from mo.verify.reference import framework_runner

REAL = [name for name in RECIPES if not name.startswith(("six-", "chain-", "wide-"))]
KOKORO_PROSODY = ("/encoder/Div_output_0", "/encoder/F0_proj/Conv_output_0", "/encoder/N_proj/Conv_output_0")
KOKORO_SPECTRUM = "/decoder/decoder/generator/Concat_3_output_0"


def inputs_for(path: Path) -> list[Feeds]:
    """Inputs at up to two sizes. The voices need settings that mean something."""
    random = np.random.default_rng(0)
    tokens = [random.integers(1, 100, (1, length)) for length in (12, 23)]
    if path.name == "piper.onnx":  # both noise scales are 0
        return [{"input": x, "input_lengths": np.array([x.size]), "scales": np.float32([0, 1, 0])} for x in tokens]
    if path.name == "wav2vec2.pt2":  # the least sizes that fit it give only two frames
        return [{"input_values": random.standard_normal(shape, np.float32)} for shape in ((1, 16_000), (2, 9_000))]
    if path.name == "kokoro.onnx":
        style = random.normal(0, 0.1, (1, 256)).astype(np.float32)
        return [{"input_ids": x, "style": style, "speed": np.float32([1])} for x in tokens]
    graph = mo.convert_model(path)
    likeliest = (shapes for variants in candidate_shapes(graph) for shapes in islice(variants, 1))
    return [made_up_inputs(graph, shapes, "normal", 0).feeds for shapes in islice(likeliest, 2)]


def runs_for(path: Path) -> Iterator[tuple[Feeds, list[str]]]:
    """Inputs with the flags to convert by."""
    for feeds in inputs_for(path):
        if path.name != "kokoro.onnx":
            yield feeds, []
            continue
        # Its harmonic source takes the phase of near-silent bins, which any rounding scatters. So the parts before and
        # after that are checked apart, the second on the spectrum that the source model computes.
        yield feeds, ["--output", ",".join(KOKORO_PROSODY)]
        [spectrum] = framework_runner(mo.convert_model(path), [KOKORO_SPECTRUM]).run(feeds)
        yield feeds | {KOKORO_SPECTRUM: spectrum}, ["--input", f"{KOKORO_SPECTRUM}[1,22,?]"]


def check(name: str, target: str) -> bool:
    passed = True
    for feeds, flags in runs_for(model(name)):
        with tempfile.TemporaryDirectory() as folder:
            np.savez(f"{folder}/inputs.npz", **feeds)
            command = [sys.executable, "-m", "mo", model(name), "--output_format", target, "--output_dir", folder]
            command += [*flags, "--compress_to_fp16=False", "--silent", "--verify_inputs", f"{folder}/inputs.npz"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        ok = done.returncode == 0 and "interpreter" not in done.stdout
        print(f"{'ok' if ok else 'FAILED':7}{name}{done.stdout}{done.stderr}", flush=True)
        passed &= ok
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", default="ir")
    parser.add_argument("names", nargs="*", default=REAL, metavar="NAME", help=", ".join(REAL))
    arguments = parser.parse_args()
    verdicts = [check(name, arguments.format) for name in arguments.names]
    print(f"{sum(verdicts)} of {len(verdicts)} match")
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
