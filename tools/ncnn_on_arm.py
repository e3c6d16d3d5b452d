"""Runs a converted net as ncnn ships, which on ARM is in FP16, and says how far each output is from that in FP32.

It needs only NumPy and ncnn, so it also runs on an emulated processor. docs/ncnn.md shows how.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import ncnn
import numpy as np


def run(path: Path, feeds: Any, *, half: bool) -> dict[str, Any]:
    net = ncnn.Net()
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = half
    if net.load_param(str(path)) or net.load_model(str(path.with_suffix(".bin"))):
        sys.exit(f"ncnn cannot load {path}.")
    extractor = net.create_extractor()
    for name, batch in feeds.items():
        sample = np.ascontiguousarray(batch[0], np.int32 if batch.dtype.kind == "i" else np.float32)
        extractor.input(name, ncnn.Mat(sample).clone())
    found = {name: extractor.extract(name) for name in net.output_names()}
    if any(status for status, _ in found.values()):
        sys.exit(f"ncnn fails to run {path}.")
    return {name: np.zeros(0) if blob.empty() else np.array(blob) for name, (_, blob) in found.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("param", type=Path)
    parser.add_argument("inputs", help="an .npz with a batch for each input, of which the first sample is run")
    parser.add_argument("--tolerance", type=float, default=0.05, help="as a share of an output's largest value")
    arguments = parser.parse_args()
    if not ncnn.cpu_support_arm_asimdhp():
        sys.exit("ncnn does not compute in FP16 on this processor.")
    wide, half = (run(arguments.param, np.load(arguments.inputs), half=half) for half in (False, True))
    errors = []
    for name, want in wide.items():
        gap = np.abs(half[name] - want).max(initial=0) if half[name].shape == want.shape else np.inf
        errors.append(gap / np.abs(want).max(initial=1e-30))
        print(f"{errors[-1]:.1e}  {name} {list(want.shape)}")
    return int(not all(error <= arguments.tolerance for error in errors))


if __name__ == "__main__":
    sys.exit(main())
