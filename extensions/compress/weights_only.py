"""`int8-weights` and `int4-weights`, which need no data."""

from collections import Counter
from collections.abc import Sequence

from mo.opset import Add, Attention, Concat, Reshaping, Transpose
from mo.plugin import Approximation, Context, Graph, Value, context_of
from mo.toolkit import walk

from .layers import Layer, kept_in_floats, layers_in, scheme_of
from .rounding import Grid
from .stored import StoredWeights

# With fewer weights in a channel, its scale takes what they save.
FEWEST_TERMS = 4
_MOST_STEPS_TO_ATTENTION = 6


def byte_grid(context: Context) -> Grid:
    return Grid("uint8", 255) if scheme_of(context).has_weight_zero_points else Grid("int8", 127)


def quantize_weights(graph: Graph) -> None:
    context = context_of(graph)
    is_kept, exact, done = kept_in_floats(context), graph.copy(), list[tuple[Layer, Grid]]()
    for each in list(graph.nested()):
        layers = [layer for layer in layers_in(each) if layer.terms >= FEWEST_TERMS and not is_kept(layer.node)]
        weights = StoredWeights(each)
        for layer, grid in zip(layers, _grids(context, layers)):
            if node := weights.give(layer, grid):
                done.append((layer._replace(node=node), grid))
        each.prune()
    if not done:
        context.journal.warn("Nothing is quantised: no product, convolution or embedding has float weights to round.")
        return
    counts = Counter(4 if grid.group_size else 8 for _, grid in done)
    sizes = " and ".join(f"{count:,} in {bits} bits" for bits, count in sorted(counts.items()))
    context.journal.note(f"Layers whose weights are stored as integers: {sizes}.")
    if any(layer.kind == "convolution" for layer, _ in done):
        context.journal.note(
            "The runtime widens the weights of convolutions again, so for those only the file shrinks."
        )
    names = [layer.node.id for layer, _ in done if graph.holds(layer.node)]
    context.approximation = Approximation(exact, graph.copy(), names)


def _grids(context: Context, layers: Sequence[Layer]) -> list[Grid]:
    """4 bits are too few for embeddings, the last product and attention's values, and for what shares their weights."""
    size, products = context.options.group_size, [layer for layer in layers if layer.kind == "product"]
    wide = {layer.stored for layer in layers if layer.kind != "product" or layer is products[-1] or _is_values(layer)}

    def is_narrow(layer: Layer) -> bool:
        return context.options.quantize == "int4-weights" and layer.stored not in wide and not layer.terms % size

    halves = scheme_of(context).has_half_scales and bool(context.options.compress_to_fp16)
    return [Grid("uint4", 15, size, halves) if is_narrow(layer) else byte_grid(context) for layer in layers]


def _is_values(layer: Layer) -> bool:
    """Whether it computes the values of an attention, and not its queries with them."""

    def onward(y: Value) -> list[Value]:
        return [node.output for node in y.consumers if isinstance(node.op, Add | Concat | Reshaping | Transpose)]

    uses = (use for y in walk([layer.node.output], onward, _MOST_STEPS_TO_ATTENTION) for use in y.uses)
    return {port for node, port in uses if isinstance(node.op, Attention)} == {2}
