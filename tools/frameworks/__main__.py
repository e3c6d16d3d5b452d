"""Has the framework write and run each case, then converts its files and runs them on every target's runtime."""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

import numpy as np

import mo
from mo import pipeline
from mo.plugin import Array, Graph

from .case import Case

TOLERANCE = 1e-4
MODELS = {"caffe": "net.caffemodel", "mxnet": "net-0000.params", "paddle": "."}
TARGETS = ["ir", "onnx", "ncnn", "tflite"]


def difference(got: Array, want: Array, per_element: bool) -> str | None:
    """Where the framework gives NaN, as for the mean of an empty window, anything goes. Its maximum may be the
    lowest float or -inf.
    """
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return f"{got.dtype}{list(got.shape)} for {want.dtype}{list(want.shape)}"
    if want.dtype.kind == "f":
        got, want = (np.maximum(x, np.finfo(want.dtype).min) for x in (got, want))
    sizes = np.abs(want.astype(np.float64))
    scale = sizes if per_element else max(sizes[sizes < 1e37].max(initial=0), 1e-2)
    with np.errstate(all="ignore"):
        wrong = ~((got == want) | np.isnan(sizes) | (np.abs(got - want.astype(np.float64)) <= TOLERANCE * scale))
    return f"{wrong.sum()} of {wrong.size} differ: {got[wrong][:4]} for {want[wrong][:4]}" if wrong.any() else None


def judge(graph: Graph, target: str, case: Case, folder: Path) -> tuple[str, str]:
    writer = graph.context.registry.writers[target]()
    try:
        saved = pipeline.save(graph, folder / target / f"model{writer.suffix}", compress_to_fp16=False)
    except mo.Error as error:
        return "refused", str(error)
    try:
        got = writer.runner(saved.graph, saved.paths[0]).run({x.name: case.feeds[x.name] for x in graph.inputs})
    except Exception as error:
        return "unrunnable", str(error)
    with np.load(folder / "outputs.npz") as stored:
        wanted = dict(stored)
    names = list(wanted) if "0" in wanted else graph.output_names
    if sorted(names) != sorted(wanted) or len(got) != len(names):
        return "wrong", f"the outputs are {graph.output_names}"
    for name, ours in zip(names, got):
        if fault := difference(np.asarray(ours), wanted[name], case.per_element):
            return "wrong", f"output {name}: {fault}"
    return "ok", ""


def verdicts(
    case: Case, folder: Path, model: str, targets: Sequence[str], seen: set[str]
) -> Iterator[tuple[str, str, str]]:
    """With the inputs' own shapes, and with a common batch and all axes after the channels dynamic."""
    fixed_axes = (1,) if len({len(x) for x in case.arrays}) == 1 else (0, 1)
    for sizes in ("fixed",) if case.fixed_only else ("fixed", "dynamic"):
        inputs = [
            name + str([size if sizes == "fixed" or axis in fixed_axes else -1 for axis, size in enumerate(x.shape)])
            for name, x in case.feeds.items()
        ]
        try:
            graph = mo.convert_model(folder / model, input=",".join(inputs).replace(" ", "") or None)
        except mo.Error as error:
            yield from ((f"{target}, {sizes}", "refused", str(error)) for target in targets)
            continue
        seen.update(graph.context.source.ops)
        yield from ((f"{target}, {sizes}", *judge(graph, target, case, folder)) for target in targets)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("framework", choices=MODELS)
    parser.add_argument("python", help="the command of an interpreter that has the framework")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases whose text has a match")
    parser.add_argument("--formats", nargs="+", default=TARGETS)
    parser.add_argument("--verbose", action="store_true", help="list what is refused or rejected too")
    arguments = parser.parse_args()
    cases = import_module(f"{__package__}.{arguments.framework}_cases").cases()
    chosen = [case for case in cases if re.search(arguments.only, case.text)]
    counts: Counter[tuple[str, str]] = Counter()
    seen: set[str] = set()
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, str(index)) for index in range(len(chosen))]
        for case, folder in zip(chosen, folders):
            folder.mkdir()
            (folder / "case.txt").write_text(case.text)
            np.savez(folder / "inputs.npz", **case.feeds)
        subprocess.run(
            [*shlex.split(arguments.python), Path(__file__).with_name("worker.py"), arguments.framework, root],
            check=True,
        )
        for case, folder in zip(chosen, folders):
            if (folder / "outputs.npz").exists():
                found = list(verdicts(case, folder, MODELS[arguments.framework], arguments.formats, seen))
            else:
                found = [(arguments.framework, "rejected", (folder / "log.txt").read_text()[-200:])]
            for place, verdict, why in found:
                counts[place, verdict] += 1
                if verdict in ("wrong", "unrunnable") or (arguments.verbose and verdict != "ok"):
                    line = f"{verdict} ({place}) {case.text} on {[x.shape for x in case.arrays]}: {why[:300]}"
                    print(*line.split(), flush=True)
    for (place, verdict), count in sorted(counts.items()):
        print(f"{place:16}{verdict:12}{count}")
    if not arguments.only:
        print("Not compared:", *untried_ops(arguments.framework, seen))
    return int(any(verdict in ("wrong", "unrunnable") for _, verdict in counts))


def untried_ops(framework: str, seen: set[str]) -> list[str]:
    """One name for each translator that no case has reached: the framework lacks its op, or the cases do."""
    table = pipeline.new_registry().translators(framework)
    tried = {translator.function for (_, kind), found in table.items() if kind in seen for translator in found}
    return sorted(
        {found[0].function: kind for (_, kind), found in table.items() if found[0].function not in tried}.values()
    )


if __name__ == "__main__":
    sys.exit(main())
