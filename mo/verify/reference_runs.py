"""Finds sets of inputs that the source accepts, and runs it on them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

from mo.back.runner import Runner
from mo.context import context_of
from mo.front.sizes import Shapes, candidate_shapes
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.utils.error import Error, Unsupported
from mo.verify.inputs import RANGES, InputSet, made_up_inputs
from mo.verify.probes import with_probes
from mo.verify.reference import framework_runner
from mo.verify.rounding import comparable, run

Run = tuple[InputSet, dict[str, Array]]
_SIZES_WANTED = 2
# A model with fewer input elements gets more sets of each range, so that it still meets this many numbers.
_FEWEST_NUMBERS, _MOST_ROUNDS = 64, 8


def run_source(graph: Graph, source: Runner, given: InputSet | None) -> list[Run]:
    """Inputs that the source rejects prove nothing. Raises `Unsupported` if it cannot run the model at all."""
    failure, seeds = "no sizes that were tried fit it", count(1)

    def attempts(inputs: InputSet) -> Iterator[Run]:
        nonlocal failure
        try:
            yield inputs, comparable(graph, source.run(inputs.feeds))
        except Unsupported:
            raise
        except Error as error:
            failure = str(error)

    runs = list(attempts(given)) if given else []
    fitting: list[Shapes] = []
    for variants in () if given else candidate_shapes(graph):
        for shapes in variants:
            # Which numbers an integer input takes differs from seed to seed, and the first seed's are the safest.
            if found := list(attempts(made_up_inputs(graph, shapes, "normal", next(seeds) if runs else 0))):
                runs, fitting = runs + found, [*fitting, shapes]
                break
        if len(fitting) == _SIZES_WANTED:
            break
    if not runs:
        advice = "Check the inputs." if given else "Give inputs that suit it with --verify_inputs."
        raise Unverifiable(f"{source.name} cannot run the source: {failure.rstrip('.')}.", advice)
    for shapes in fitting[:1] if graph.inputs else ():
        numbers = sum(array.size for array in runs[0][0].feeds.values())
        for _ in range(min(-(-_FEWEST_NUMBERS // max(numbers, 1)), _MOST_ROUNDS)):
            for name in RANGES:
                runs += attempts(made_up_inputs(graph, shapes, name, next(seeds)))
    return runs


def run_probes(first_graph: Graph, names: Sequence[str], input_sets: Sequence[InputSet]) -> list[Run]:
    """Inner tensors of the source: from its framework if that gives them out, else from the interpreter, or none."""
    interface = context_of(first_graph).interface
    with suppress(Error):
        if not interface.batch:  # the framework's would be those of another batch
            source = framework_runner(first_graph, names)
            return [(each, dict(zip(names, source.run(interface.source_feeds(each.feeds))))) for each in input_sets]
    with suppress(Error):
        probed = with_probes(first_graph, names)
        return [(each, run(probed, each.feeds)) for each in input_sets]
    return []


class Unverifiable(Error):
    """No comparison can show anything. `advice` says what to do."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause)
        self.advice = advice
