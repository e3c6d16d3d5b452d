"""Restates the types with the dims that must be equal as one, so that later passes can compare shapes."""

from functools import cache

import numpy as np

from mo.plugin import Dim, Graph, MiddleReplacementPattern, TensorType
from mo.toolkit import equated, forced_equalities, is_plain_unknown, substituted


class UnifyDims(MiddleReplacementPattern):
    """Makes one dim of the dynamic dims that an op forces to be equal."""

    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        given = {dim for x in graph.inputs for dim in x.type.dims or () if is_plain_unknown(dim)}
        found = forced_equalities(graph) if len(given) > 1 else {}
        # An input keeps a dynamic dim even if only one size can work.
        if known := {old: new for old, new in found.items() if not (isinstance(new, int) and is_plain_unknown(old))}:
            _restate(graph, known)


def _restate(graph: Graph, known: dict[Dim, Dim]) -> None:
    new_dim = cache(lambda dim: substituted(dim, known))
    for x in graph.inputs:
        dims = [equated(dim, new_dim(dim)) if is_plain_unknown(dim) else dim for dim in x.type.dims or ()]
        graph.set_input_type(x, x.type.with_shape(x.type.dims and dims))
    for value in (value for node in graph.operations.values() if node.inputs for value in node.outputs):
        old = value.type
        symbols = None if old.symbols is None else np.vectorize(new_dim, [object])(old.symbols)
        value.type = TensorType(old.dtype, old.dims and map(new_dim, old.dims), constant=old.constant, symbols=symbols)
