"""`int8`: weights and activations, in the form from which each target makes integer layers."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from mo.opset import Conv, ConvTranspose, QuantizeLinear
from mo.plugin import (
    FLOAT32,
    INT32,
    Approximation,
    Array,
    Builder,
    Graph,
    Operation,
    Quantization,
    Result,
    Unsupported,
    Value,
    context_of,
)
from mo.toolkit import Scaling, first_operand

from .biases import channel_axis, lower_the_error, shift_of
from .calibration import Calibration
from .equalisation import equalise
from .layers import Layer, kept_in_floats, layers_in, scheme_of
from .region import bias_of, region_of
from .rounding import Grid
from .stored import StoredWeights
from .weights_only import FEWEST_TERMS, byte_grid

# A bias is an int32 at the product of two scales, and must leave room for the sum.
_MOST_BIAS = 2**30


def quantize_layers(graph: Graph) -> None:
    context = context_of(graph)
    scheme, is_kept, whole = scheme_of(context), kept_in_floats(context), context.options.integer_io
    if any(node.op.quantises for node in graph.walk()):
        raise Unsupported("The model is quantised already. Convert it without --quantize.")
    calibration = Calibration(graph)
    equalise(graph, {layer.node for layer in _layers(graph, is_kept)[0]}, calibration.first)
    graph.prune()
    (layers, embeddings), exact = _layers(graph, is_kept), graph.copy()
    region = region_of(graph, (layer.node for layer in layers), scheme, is_kept, whole)
    ports = [x for x in (*graph.inputs, *graph.outputs) if whole and x.dtype == FLOAT32 and not x.is_constant]
    leaders = {x: region.leaders.get(x, x) for x in (*region.readers, *ports)}
    biases = {layer.node: place for layer in layers if (place := bias_of(layer.node))}
    inputs = {node: (first_operand(node), channel_axis(node)) for node in biases}
    calibration.run(leaders.values(), inputs.values())
    scalings = {
        x: calibration.histograms[leader].scaling(scheme.activations, has_zero_point=scheme.has_activation_zero_points)
        for x, leader in leaders.items()
    }

    weights = StoredWeights(graph)
    done = [weights.give(x, _grid(x, scheme), _least_scale(x, biases, scalings)) for x in layers]
    done += [weights.give(layer, byte_grid(context)) for layer in embeddings]
    for x, readers in region.readers.items():
        _round(graph, x, scalings[x], readers)
    graph.prune()

    context.progress("Correcting biases", None)
    shifts = {node: shift_of(node, exact.operations[node.id], calibration.mean(*x)) for node, x in inputs.items()}
    is_corrected = bool(calibration.set_aside) and lower_the_error(shifts, exact, graph, calibration.set_aside)
    for node, place in biases.items():
        _store_bias(graph, node, place, shifts[node] if is_corrected else None, scheme)
    if whole:
        _make_ports_integers(graph, scalings.__getitem__, ports)
    graph.prune()
    _report(graph, layers, calibration, is_corrected)
    context.approximation = Approximation(exact, graph.copy(), [x.id for x in done if x], calibration.set_aside)


def _layers(graph: Graph, is_kept: Callable[[Operation], bool]) -> tuple[list[Layer], list[Layer]]:
    """Those that are to run on integers, and the embeddings, which only store them."""
    scheme, found = scheme_of(context_of(graph)), [layer for layer in layers_in(graph) if not is_kept(layer.node)]
    embeddings = [layer for layer in found if layer.kind == "embedding" and layer.terms >= FEWEST_TERMS]
    return [x for x in found if _runs_on_integers(x, scheme)], embeddings if "int8-weights" in scheme.modes else []


def _runs_on_integers(layer: Layer, scheme: Quantization) -> bool:
    node = layer.node
    is_layer = layer.terms > 1 and layer.kind != "embedding" and not isinstance(node.op, ConvTranspose)
    is_layer = is_layer and not node.op.attributes.get("transA") and first_operand(node).type.dims is not None
    return is_layer and node.output.dtype == FLOAT32 and not first_operand(node).is_constant and scheme.takes(node)


def _grid(layer: Layer, scheme: Quantization) -> Grid:
    """Kernels for one channel at a time widen their numbers first, and so never overflow."""
    op = layer.node.op
    is_depthwise = isinstance(op, Conv) and 1 < op.group == layer.stored.shape[0] and layer.stored.shape[1] == 1
    return Grid("int8", 127 if is_depthwise else scheme.largest_weight)


def _least_scale(
    layer: Layer, biases: Mapping[Operation, tuple[Operation, int]], scalings: Mapping[Value, Scaling]
) -> Array | float:
    """A channel with next to no weights still needs a scale at which its bias fits."""
    holder, port = biases.get(layer.node, (None, 0))
    if holder is None or (bias := holder.input(port)) is None:
        return 0
    return np.asarray(np.abs(bias.array) / (scalings[first_operand(layer.node)].scales[0] * _MOST_BIAS))


def _round(graph: Graph, x: Value, scaling: Scaling, readers: Sequence[Operation]) -> None:
    g = Builder(graph, f"{x.producer.id}/rounded", x.producer.lineage)
    real = scaling.dequantize(g, scaling.quantize(g, x))
    for node, port in [use for use in x.uses if use[0] in readers]:
        graph.set_input(node, port, real)
    if any(isinstance(node.op, Result) for node in readers):
        real.names, x.names = x.names, []


def _store_bias(
    graph: Graph, layer: Operation, place: tuple[Operation, int], shift: Array | None, scheme: Quantization
) -> None:
    holder, port = place
    old = holder.input(port)
    parts = [part for part in (shift, old.array if old else None) if part is not None]
    if not parts:
        return
    g, bias = Builder(graph, f"{layer.id}/bias", layer.lineage), np.sum(parts, 0)
    inputs, weights = map(Scaling.before, layer.operands[:2])
    if scheme.quantises_results and holder is layer and inputs and weights:
        scales = np.float32(inputs.scales[0]) * np.array(weights.scales, FLOAT32)
        sums = Scaling(INT32, tuple(scales.tolist()), (0,) * len(scales))
        steps = np.rint(bias.astype(np.float64) / scales).clip(1 - 2 * _MOST_BIAS, 2 * _MOST_BIAS - 1)
        graph.set_input(holder, port, sums.dequantize(g, g.const(steps, INT32)))
    else:
        graph.set_input(holder, port, g.const(bias))


def _make_ports_integers(graph: Graph, scaling_of: Callable[[Value], Scaling], ports: Sequence[Value]) -> None:
    def note(side: str, name: str, scaling: Scaling) -> None:
        numbers = f"the scale {np.float32(scaling.scales[0])!s} and the zero point {scaling.zeros[0]}"
        graph.context.journal.note(f"The {side} '{name}' is {scaling.dtype}, with {numbers}.")

    for result, y in zip(graph.results, graph.outputs):
        if y in ports or Scaling.before(y):
            scaling = Scaling.before(y) or scaling_of(y)
            g = Builder(graph, f"{y.producer.id}/integers", y.producer.lineage)
            whole = first_operand(y.producer) if Scaling.before(y) else scaling.quantize(g, y)
            graph.set_input(result, 0, whole)
            if y not in graph.inputs:
                whole.names, y.names = [*whole.names, *y.names], []
            note("output", result.op.name, scaling)
    for x in filter(ports.__contains__, graph.inputs):
        scaling, uses = scaling_of(x), list(x.uses)
        graph.set_input_type(x, x.type.with_dtype(scaling.dtype))
        real = scaling.dequantize(Builder(graph, f"{x.producer.id}/real", x.producer.lineage), x)
        for node, port in uses:
            if isinstance(node.op, QuantizeLinear):
                graph.replace(node.output, x)
            graph.set_input(node, port, real)
        note("input", x.name, scaling)


def _report(graph: Graph, layers: Sequence[Layer], calibration: Calibration, is_corrected: bool) -> None:
    journal, used = graph.context.journal, calibration.count - len(calibration.set_aside)
    if not layers:
        journal.warn("No layer runs on integers: no product or convolution has float32 weights to round.")
        return
    journal.note(
        f"Layers that run on 8-bit integers: {len(layers):,}. Samples that gave the ranges: {used:,}; "
        f"set aside: {len(calibration.set_aside)}.{' Biases are corrected.' * is_corrected}"
    )
