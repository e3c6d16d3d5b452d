"""Runs a graph on several samples, node by node, so that each weight is read once for all and then let go."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from threadpoolctl import ThreadpoolController

from mo.plugin import Array, ConstOp, Error, Graph, Operation, Parameter, Result, Unsupported, Value
from mo.toolkit import evaluate

# The inputs of one run, in the graph's order.
Sample = Sequence[Array]
# Sees a tensor's arrays for all the samples, and may give others.
Observer = Callable[[Value, list[Array]], list[Array] | None]


@contextmanager
def side_by_side(count: int) -> Iterator[Executor]:
    """Shares the cores out among `count` samples, since NumPy itself uses them only for products."""
    blas = ThreadpoolController().select(user_api="blas")
    cores = max((library["num_threads"] for library in blas.info()), default=1)
    workers = min(count, cores)
    with blas.limit(limits=cores // workers), ThreadPoolExecutor(workers) as pool:
        yield pool


def run_together(
    pool: Executor, graph: Graph, samples: Sequence[Sample], observe: Observer | None = None
) -> list[list[Array]]:
    """For each output that depends on the inputs, its arrays."""
    arrays: dict[Value, list[Array]] = {}
    readers_left = Counter(x for node in graph.operations.values() for x in node.operands)

    def keep(value: Value, found: list[Array]) -> None:
        arrays[value] = (observe and observe(value, found)) or found

    for x, given in zip(graph.inputs, zip(*samples)):
        keep(x, list(given))
    for node in graph.ordered():
        if isinstance(node.op, Parameter | Result) or not any(x in arrays for x in node.operands):
            continue
        columns = [arrays[x] if x in arrays else [x and fixed(x)] * len(samples) for x in node.inputs]
        results = list(pool.map(partial(_evaluated, node), zip(*columns)))
        del columns
        for x in node.operands:
            readers_left[x] -= 1
            if not readers_left[x]:
                arrays.pop(x, None)
        for y, found in zip(node.outputs, zip(*results)):
            keep(y, list(found))
    return [arrays[y] for y in graph.outputs if y in arrays]


def fixed(x: Value) -> Array:
    """A tensor that no input affects."""
    node = x.producer
    if isinstance(node.op, ConstOp):
        numbers = node.op.constant.read()
        node.op.constant.release()
        return numbers
    return _evaluated(node, [fixed(each) if each else None for each in node.inputs])[x.index]


def _evaluated(node: Operation, operands: Sequence[Array | None]) -> list[Array]:
    if not hasattr(node.op, "evaluate"):
        raise Unsupported(f"Calibration cannot run the node '{node.origin}' ({node.kind}).")
    try:
        return evaluate(node.op, operands, [y.type for y in node.outputs])
    except (Error, ArithmeticError, LookupError, ValueError) as error:
        raise Error(f"Node '{node.origin}' ({node.kind}) fails on the calibration data: {error}") from error
