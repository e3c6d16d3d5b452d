import argparse
import contextlib
import io
import shlex
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from mo.cli.main import main as mo

from . import __doc__ as description
from .mutators import by_byte, by_structure
from .seeds import Seed, built_in_seeds, seeds_in
from .trial import try_model

_TASKS = ([], [], *(["--output_format", name] for name in ("onnx", "ncnn", "tflite")), ["--analyze"])
_STRUCTURED = tuple(".onnx .pb .pbtxt .meta .prototxt .caffemodel .json .params .pt2 .cfg .pdmodel .tflite".split())


def mutant(seeds: list[Seed], number: int) -> Seed:
    """Even numbers are changed by structure, odd ones by byte."""
    random = Random(number)
    seed = random.choice(seeds)
    name = random.choice([name for name in seed.files if number % 2 or name.endswith(_STRUCTURED)])
    data = seed.files[name]
    damaged = by_byte(data, random) if number % 2 else by_structure(data, Path(name).suffix, random)
    return Seed(seed.files | {name: damaged}, [*seed.arguments, *random.choice(_TASKS)])


def write_files(seed: Seed, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in seed.files.items():
        (folder / name).write_bytes(data)


def warm_up(seeds: list[Seed]) -> None:
    """Imports here what every child would import, and makes sure that the seeds are sound."""
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            write_files(seed, Path(folder))
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(log := io.StringIO()):
                codes = [mo([*seed.arguments, *task]) for task in _TASKS[1:]]
        if codes[0]:
            raise SystemExit(f"A seed does not convert: {log.getvalue()}")


def main() -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--start", type=int, default=0, help="the first mutant's number, which is its random seed")
    parser.add_argument("--seeds", type=Path, help="a folder of further models, each with a case.json")
    parser.add_argument("--keep", type=Path, help="a folder for the files that show a fault")
    parser.add_argument("--verbose", action="store_true", help="print every refusal")
    arguments = parser.parse_args()
    seeds = built_in_seeds() + (seeds_in(arguments.seeds) if arguments.seeds else [])
    warm_up(seeds)
    counts: Counter[str] = Counter()
    for number in range(arguments.start, arguments.start + arguments.count):
        damaged = mutant(seeds, number)
        outcome = try_model(*damaged)
        counts["faults" if outcome.fault else "refused" if outcome.code else "accepted"] += 1
        if outcome.fault or (arguments.verbose and outcome.code):
            message = " ".join(outcome.message.rpartition("mo: error:")[2].split())[:300]
            print(f"{number} {outcome.fault or 'refused'}: mo {shlex.join(damaged.arguments)}: {message}", flush=True)
        if outcome.fault and arguments.keep:
            write_files(damaged, arguments.keep / str(number))
    print(", ".join(f"{counts[verdict]} {verdict}" for verdict in ("accepted", "refused", "faults")))
    return int(counts["faults"] > 0)


if __name__ == "__main__":
    sys.exit(main())
