"""Runs converted random graphs on the oldest release of each runtime that we support: `python -m tools.old_runtimes`.

Each release gets an environment of its own. They have wheels for Python 3.11. Further arguments go to the
differential tester.
"""

import argparse
import subprocess
import sys
import venv
from pathlib import Path
from typing import NamedTuple

from tools.differential.__main__ import main as differential


class Release(NamedTuple):
    requirement: str
    arguments: tuple[str, ...] = ()


OLDEST = {
    "ir": Release("openvino==2023.3.0"),
    "onnx": Release("onnxruntime==1.17.3", ("--opset", "17")),
    "ncnn": Release("ncnn==1.0.20250916", ("--disable_pass", "UseTransformerLayers")),
    "tflite": Release("tflite-runtime==2.14.0"),
}
# They were built against NumPy 1, whose last release can read the arrays that NumPy 2 pickles.
_NUMPY = "numpy==1.26.4"


def environment(requirement: str, folder: Path) -> Path:
    """The interpreter of an environment with this release, and none of its optional or reporting dependencies."""
    home = folder / requirement.replace("==", "-")
    python = home / "bin" / "python"
    if not python.exists():
        venv.create(home, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-deps", requirement, _NUMPY], check=True)
    return python


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=OLDEST, default=list(OLDEST))
    parser.add_argument("--count", default="1000")
    parser.add_argument("--folder", type=Path, default=Path("build/old_runtimes"), help="where the environments are")
    arguments, others = parser.parse_known_args()
    codes = []
    for target in arguments.targets:
        requirement, own = OLDEST[target]
        python = environment(requirement, arguments.folder.resolve())
        print(requirement, flush=True)
        codes.append(
            differential(["--targets", target, "--python", str(python), "--count", arguments.count, *own, *others])
        )
    return max(codes)


if __name__ == "__main__":
    sys.exit(main())
