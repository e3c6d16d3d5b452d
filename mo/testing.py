"""Builds small graphs, runs one pass on them, and asserts their structure and their numbers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mo import pipeline
from mo.api import log_warnings
from mo.context import context_of
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import unknown
from mo.graph.graph import Graph
from mo.graph.inference import as_tuple
from mo.graph.interpreter import interpret
from mo.graph.rewrite import fold_constants
from mo.graph.structure import ConstOp, Parameter, Result
from mo.graph.types import TensorType, is_float
from mo.passes.schedule import run_pass
from mo.passes.steps import Replacer
from mo.plugins.slips import find_slips

__all__ = ["apply_pass", "assert_same_results", "build", "evaluate", "op_types", "random_inputs", "tensor"]


def tensor(shape: Sequence[int | str | None], dtype: Any = np.float32) -> TensorType:
    """An input's type. A dim that is None or a name is dynamic."""
    return TensorType(dtype, [dim if isinstance(dim, int) else unknown(dim, low=1) for dim in shape])


def build(
    function: Callable[..., Any], *, extensions: Any = None, **inputs: TensorType | Sequence[int | str | None]
) -> Graph:
    """The graph of `function(g, *inputs)`, with outputs y0, y1 and so on. A bare shape makes a float32 input."""
    graph = Graph(pipeline.new_context({"extensions": extensions}))
    values = [graph.add_input(name, x if isinstance(x, TensorType) else tensor(x)) for name, x in inputs.items()]
    for index, value in enumerate(as_tuple(function(Builder(graph), *values))):
        graph.add_output(f"y{index}", value)
    graph.prune()
    return graph


def op_types(graph: Graph) -> list[str]:
    """The types of the computing nodes, in running order."""
    return [node.kind for node in graph.ordered() if not isinstance(node.op, ConstOp | Parameter | Result)]


def random_inputs(graph: Graph, *, seed: int = 0, dynamic_size: int = 3) -> list[Array]:
    """Normally distributed floats, and zeros and ones for other types."""
    random = np.random.default_rng(seed)

    def sample(type: TensorType) -> Array:
        shape = [dim if isinstance(dim, int) else dynamic_size for dim in type.shape]
        return np.asarray(
            random.standard_normal(shape) if is_float(type.dtype) else random.integers(0, 2, shape), type.dtype
        )

    return [sample(value.type) for value in graph.inputs]


def evaluate(graph: Graph, *inputs: Array) -> list[Array]:
    """Runs a graph with NumPy, and asserts that every tensor has the type that was inferred for it."""

    def check(value: Any, array: Array) -> None:
        if value.type.contradicts(TensorType(array.dtype, array.shape)):
            raise AssertionError(f"{value} is {array.dtype}{list(array.shape)} at run time")

    return interpret(graph, inputs, check)


def assert_same_results(before: Graph, after: Graph, *inputs: Array, tolerance: float = 1e-5) -> None:
    """Compares two graphs on these inputs, or random ones. The tolerance is relative to an output's largest value."""
    arrays = inputs or random_inputs(before)
    np.testing.assert_equal(after.output_names, before.output_names)
    for name, want, got in zip(before.output_names, evaluate(before, *arrays), evaluate(after, *arrays)):
        scale = np.abs(want[np.isfinite(want)]).max(initial=0) if is_float(want.dtype) else 0
        np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * float(scale), err_msg=name, strict=True)


def apply_pass(replacer: type[Replacer], graph: Graph, *inputs: Array, tolerance: float = 1e-5) -> Graph:
    """Runs a pass on a copy, asserts that the copy is sound and computes the same, and returns it."""
    result = graph.copy(context=context_of(graph).fork())
    log_warnings(find_slips([replacer], graph.context.registry.ops))
    fold_constants(result)
    run_pass(replacer, result)
    result.check()
    assert_same_results(graph, result, *inputs, tolerance=tolerance)
    return result
