"""Evens out the channels between two convolutions. They share one scale, at which a faint one would round to little."""

from collections.abc import Collection, Sequence

import numpy as np

from mo.opset import AveragePool, Conv, LeakyRelu, MaxPool, Relu
from mo.plugin import Array, Builder, Graph, Operation, Value
from mo.toolkit import Weighted, first_operand, walk

from .lockstep import Sample, run_together, side_by_side

# A positive factor for each channel passes through these.
_PASSING = Relu | LeakyRelu | MaxPool | AveragePool
_MOST_VALUES_FOLLOWED = 8
# A channel counts as no fainter than this share of the strongest, since the samples are few.
_LEAST_SHARE = 0.05


def equalise(graph: Graph, layers: Collection[Operation], samples: Sequence[Sample]) -> None:
    """The graph's results stay the same. The readers' weights get half of the unevenness, and the tensor keeps half."""
    stretches = {node: found for node in graph.ordered() if (found := _stretch(node, layers))}
    read = {first_operand(readers[0]): node for node, (_, readers) in stretches.items()}
    largest: dict[Operation, Array] = {}

    def observe(x: Value, arrays: list[Array]) -> None:
        if x in read:
            largest[read[x]] = np.max([abs(each).max((0, *range(2, each.ndim)), initial=0) for each in arrays], 0)

    if stretches:
        with side_by_side(len(samples)) as pool:
            run_together(pool, graph, samples, observe)
    for node, sizes in largest.items():
        if 0 < sizes.max() < np.inf:
            _rescale(graph, node, *stretches[node], np.sqrt(np.maximum(sizes / sizes.max(), _LEAST_SHARE)))


def _stretch(node: Operation, layers: Collection[Operation]) -> tuple[list[Value], list[Operation]] | None:
    """The tensors from a convolution to the next ones, and those, if nothing else reads any."""

    def is_changeable(each: Operation) -> bool:
        weighted = Weighted.of(each) if each in layers and isinstance(each.op, Conv) else None
        return weighted is not None and weighted.obstacle(scales=True) is None

    def onward(x: Value) -> list[Value]:
        return [reader.output for reader in x.consumers if isinstance(reader.op, _PASSING)]

    tensors = list(walk([node.output], onward, _MOST_VALUES_FOLLOWED)) if is_changeable(node) else []
    readers = [reader for x in tensors for reader in x.consumers if not set(reader.outputs) & set(tensors)]
    return (tensors, readers) if readers and all(map(is_changeable, readers)) else None


def _rescale(graph: Graph, node: Operation, tensors: list[Value], readers: list[Operation], sizes: Array) -> None:
    for each in (node, *readers):
        layer, g = Weighted(each), Builder(graph, each.id, each.lineage)
        if each is node:
            layer.scale_outputs(g, 1 / sizes, np.zeros_like(sizes))
        else:
            layer.scale_inputs(g, sizes, np.zeros_like(sizes))
        graph.set_inputs(each, [layer.x, layer.w, *filter(None, [layer.bias])])
    for x in tensors:
        x.names = []  # it is no longer the source's tensor
