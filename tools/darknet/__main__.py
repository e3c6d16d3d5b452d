"""Has Darknet write weights for each case and run it, then converts it and runs it on every target's runtime."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from mo.plugin import Array

from ..frameworks.__main__ import TARGETS, verdicts
from . import __doc__ as description
from .cases import Network, layers, published


def build_runner(darknet: Path, program: Path) -> None:
    includes = (f"-I{darknet / folder}" for folder in ("include", "src", "3rdparty/stb/include"))
    source, library = Path(__file__).with_name("run.c"), darknet / "libdarknet.so"
    subprocess.run(["cc", *includes, source, library, f"-Wl,-rpath,{darknet}", "-lm", "-o", program], check=True)


def read_output(path: Path) -> Array:
    words = np.fromfile(path, np.int32)
    return words[1 + words[0] :].view(np.float32).reshape(words[1 : 1 + words[0]])


def compare(case: Network, program: Path, targets: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root)
        (folder / "net.cfg").write_text(case.cfg)
        case.arrays[0].tofile(folder / "input")
        run = subprocess.run([program], cwd=folder, input=b"", capture_output=True)
        if run.returncode:
            yield "darknet", "rejected", run.stderr.decode(errors="replace")[-200:]
        else:
            np.savez(folder / "outputs.npz", **{path.stem: read_output(path) for path in folder.glob("*.bin")})
            yield from verdicts(case, folder, "net.weights", targets, set())


def main() -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("darknet", type=Path, help="a checkout of AlexeyAB's Darknet, with libdarknet.so built")
    parser.add_argument("--published", action="store_true", help="the networks in its cfg folder, not single layers")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases whose text or file name has a match")
    parser.add_argument("--formats", nargs="+", default=TARGETS)
    parser.add_argument("--verbose", action="store_true", help="list what is refused or rejected too")
    arguments = parser.parse_args()
    cases = published(arguments.darknet / "cfg") if arguments.published else ((case.text, case) for case in layers())
    counts: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        build_runner(arguments.darknet.resolve(), program := Path(folder, "run"))
        for name, case in cases:
            if re.search(arguments.only, name):
                for place, verdict, why in compare(case, program, arguments.formats):
                    counts[place, verdict] += 1
                    if verdict in ("wrong", "unrunnable") or (arguments.verbose and verdict != "ok"):
                        print(*f"{verdict} ({place}) {name}: {why[:300]}".split(), flush=True)
    for (place, verdict), count in sorted(counts.items()):
        print(f"{place:16}{verdict:12}{count}")
    return int(any(verdict in ("wrong", "unrunnable") for _, verdict in counts))


if __name__ == "__main__":
    sys.exit(main())
