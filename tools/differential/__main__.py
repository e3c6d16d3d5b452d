import argparse
import logging
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from . import __doc__ as description
from .case import Case
from .flags import SAVING, plan_of
from .generator import generate
from .runtimes import Runtimes
from .shrinking import shrink
from .trial import SUFFIXES, VERDICTS, Outcome, try_case


def attempt(case: Case, targets: Sequence[str], runtimes: Runtimes) -> dict[str, Outcome]:
    with tempfile.TemporaryDirectory() as folder:
        return try_case(case, targets, runtimes, Path(folder))


def report(seed: int, case: Case, target: str, outcome: Outcome, runtimes: Runtimes, keep: Path | None) -> None:
    """Prints the smallest part of a case that has the same verdict."""

    def fails(smaller: Case) -> bool:
        nonlocal outcome
        found = attempt(smaller, [target], runtimes)[target]
        if found.verdict == outcome.verdict:
            outcome = found
        return found is outcome

    case = shrink(case, fails)
    flags = plan_of(case).flags | {name: case.choices[name] for name in SAVING if name in case.choices}
    print(f"{seed} {target} {outcome.verdict}: {_one_line(outcome.detail)}")
    print(textwrap.indent(f"{case}\n{flags or ''}", "    ").rstrip(), flush=True)
    if keep:
        (folder := keep / str(seed) / target).mkdir(parents=True, exist_ok=True)
        try_case(case, [target], runtimes, folder)


def _one_line(text: str) -> str:
    return " ".join(text.split())[-400:]


def main(command: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--start", type=int, default=0, help="the first graph's number, which is its random seed")
    parser.add_argument("--seeds", type=int, nargs="+", help="these graphs instead")
    parser.add_argument("--targets", nargs="+", choices=SUFFIXES, default=list(SUFFIXES))
    parser.add_argument("--opset", type=int, help="write ONNX in this opset, and not in a random one")
    parser.add_argument("--disable_pass", help="back passes to leave out")
    parser.add_argument("--python", default=sys.executable, help="the interpreter that has the runtimes")
    parser.add_argument("--keep", type=Path, help="a folder for the files that show a fault")
    parser.add_argument("--verbose", action="store_true", help="print every refusal")
    arguments = parser.parse_args(command)
    logging.getLogger("mo").setLevel(logging.ERROR)
    counts: Counter[tuple[str, str]] = Counter()
    faults = 0
    with closing(Runtimes(arguments.python)) as runtimes:
        for seed in arguments.seeds or range(arguments.start, arguments.start + arguments.count):
            case = generate(seed)
            case.choices.update({name: value for name in SAVING if (value := vars(arguments).get(name))})
            for target, outcome in attempt(case, arguments.targets, runtimes).items():
                counts[target, outcome.verdict] += 1
                if outcome.is_fault:
                    faults += 1
                    report(seed, case, target, outcome, runtimes, arguments.keep)
                elif arguments.verbose and outcome.detail:
                    print(f"{seed} {target} refused: {_one_line(outcome.detail)}", flush=True)
    for target in arguments.targets:
        print(f"{target}:", ", ".join(f"{counts[target, verdict]} {verdict}" for verdict in VERDICTS))
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
