"""Inputs that are meant to be fed from the outputs of the call before."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from mo.analysis.survey import Survey
from mo.opset import Concat, Movement, Recurrent, Shape
from mo.plugin import AnalyzeAction, Graph, Operation, Value, context_of
from mo.toolkit import is_float, walk

_MOST_STEPS = 8
# What sets an output's name apart from its input's.
_MARKS = re.compile(r"past_key_values|past|present|prev|next|new|in(put)?|out(put)?|(?<=[a-z])[0n]$|[\W_]")
_STATE_NAME = re.compile(r"state|cache|hidden|mem|past|^[hc]([\W_\d]|$)")
_NUMBER = re.compile(r"\d+")


class StatesAnalysis(AnalyzeAction):
    """Finds the caches and recurrent states that a model hands from one call to the next."""

    explains_failure = False

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        context, typed = context_of(graph), Survey.of(graph).typed
        is_open = context.registry.writers[context.options.output_format].keeps_states and not context.options.stateful
        if not is_open or typed is None or not 0 < len(pairs := _pairs(typed)) < len(typed.results):
            return None, None
        flag = shlex.join(["--stateful", _abridged(pairs, [x.name for x in typed.inputs])])
        return None, f"The model hands tensors from one call to the next. To keep them inside the IR, add {flag}"


def _pairs(graph: Graph) -> dict[str, str]:
    pairs: dict[str, str] = {}
    outputs = dict(zip(graph.outputs, graph.output_names))
    for x in (x for x in graph.inputs if is_float(x.dtype) and x.type.dims):
        namesakes = (y for y, name in outputs.items() if _are_namesakes(x.name, name))
        moved = (y for node, port in _readers(x) for new in _successors(node, port) for y in _moved(new))
        if y := next((y for y in (*moved, *namesakes) if y in outputs and _can_feed(y, x)), None):
            pairs[x.name] = outputs.pop(y)
    return pairs


def _are_namesakes(input: str, output: str) -> bool:
    return bool(_STATE_NAME.search(input.lower())) and _MARKS.sub("", input.lower()) == _MARKS.sub("", output.lower())


def _can_feed(y: Value, x: Value) -> bool:
    fixed = [size for size in x.shape if isinstance(size, int)]
    if y.type.dims is None or (y.dtype, y.rank) != (x.dtype, x.rank):
        return False
    return fixed == [new for old, new in zip(x.shape, y.shape) if isinstance(old, int)]


def _moved(x: Value) -> Iterator[Value]:
    """The tensor, and those that hold its elements after a few steps."""

    def onward(value: Value) -> list[Value]:
        readers = (node for node in value.consumers if isinstance(node.op, Movement) and not isinstance(node.op, Shape))
        return [y for node in readers for y in node.outputs]

    return walk([x], onward, 4 * _MOST_STEPS)


def _readers(x: Value) -> Iterator[tuple[Operation, int]]:
    return (use for value in _moved(x) for use in value.uses)


def _successors(node: Operation, port: int) -> list[Value]:
    """What becomes of an operand that is a cache or a recurrent layer's first state."""
    if isinstance(node.op, Recurrent):
        return node.outputs[port - 4 : port - 3] if port in (5, 6) else []
    if node.kind == "Attention":
        return node.outputs[port - 3 : port - 2] if port in (4, 5) else []
    return node.outputs if isinstance(node.op, Concat) and port == 0 and len(node.inputs) == 2 else []


def _abridged(pairs: dict[str, str], inputs: list[str]) -> str:
    """With `*` for the first number, where that stands for exactly these pairs."""
    items: dict[str, None] = {}
    for input, output in pairs.items():
        pattern, template = (_NUMBER.sub("*", name, count=1) for name in (input, output))
        expression = re.compile(re.escape(pattern).replace(r"\*", "(.+)"))
        matches = [match for name in inputs if "*" in pattern and (match := expression.fullmatch(name))]
        fits = len(matches) > 1 and all(pairs.get(match[0]) == template.replace("*", match[1]) for match in matches)
        items[f"{pattern}={template}" if fits else f"{input}={output}"] = None
    return ",".join(items)
