"""Makes a failing case smaller. Every tensor's values are known, so any can become an input or an output."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from .case import Case


def shrink(case: Case, fails: Callable[[Case], bool]) -> Case:
    while smaller := next(filter(fails, _smaller_cases(case)), None):
        case = smaller
    return case


def _smaller_cases(case: Case) -> Iterator[Case]:
    nodes, outputs = case.nodes, list(case.outputs)
    for name in case.choices:
        yield replace(case, choices={other: value for other, value in case.choices.items() if other != name})
    inner = list(dict.fromkeys(x for node in nodes for x in node.tensors if x not in case.starts))
    for y in [*inner, *outputs]:
        if [y] != outputs:
            yield replace(case, outputs=[y])
    for y in outputs:
        others = [other for other in outputs if other is not y]
        earlier = [x for x in y.producer.tensors if x in inner and x not in outputs]
        for kept in filter(None, (others, *([*others, x] for x in earlier))):
            yield replace(case, outputs=kept)
    for x in reversed(inner):
        if x not in outputs and len(x.producer.results) == 1 and (x.dtype.kind == "f" or x.rank > 1):
            yield replace(case, starts=[*case.starts, x])
