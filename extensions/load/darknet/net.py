"""Turns the layers of a .cfg file into a source graph."""

from collections.abc import Sequence
from pathlib import Path

from mo.plugin import FLOAT32, Builder, Context, Error, Graph, SourceOp, TensorType, Value, stand_in

from . import LOSSES
from .cfg import read_cfg
from .layers import INPUT, Layer, link_layers
from .sizes import image_sizes
from .weights import read_weights, stored_shapes

# Their anchors are in pixels, so they also read the input, for its size.
_YOLOS = ("Gaussian_yolo", "yolo")
_HEADS = (*_YOLOS, "region")
# The order in which a node takes the arrays that it has.
_ROLES = ("weights", "biases", "scales", "means", "variances")


def read_net(context: Context, cfg: Path, weights: Path | None) -> Graph:
    net, *sections = read_cfg(context, cfg)
    image = image_sizes(net)
    layers = link_layers(sections, image)
    graph = Graph(context)
    results = {INPUT: graph.add_input("input", TensorType(FLOAT32, (1, *image)))}
    arrays = _add_weights(graph, layers, weights)
    for index, layer in enumerate(layers):
        kind = layer.section.kind
        inputs = [_read_by_layers(results[source]) for source in layer.sources]
        if kind in _YOLOS:
            inputs.append(results[INPUT])
        op = SourceOp(dialect="darknet", op_type=kind, attrs=layer.section.options)
        results[index] = graph.add(layer.name, op, [*inputs, *arrays.get(layers[layer.owner].name, ())]).port(0)
        results[index].names.append(layer.name)
        if kind in _HEADS:
            graph.add_output(layer.name, results[index])
    last = next(result for result in reversed(results.values()) if result.producer.kind not in LOSSES)
    if last.producer.kind not in _HEADS:
        graph.add_output("output", last)
    return graph


def _read_by_layers(result: Value) -> Value:
    """A head's boxes are not what Darknet hands to another layer. That is its second output."""
    return result.producer.port(1) if result.producer.kind in _HEADS else result


def _add_weights(graph: Graph, layers: Sequence[Layer], path: Path | None) -> dict[str, list[Value]]:
    owners = [layer for index, layer in enumerate(layers) if layer.owner == index]
    for layer in layers:
        if stored_shapes(layer) != stored_shapes(owner := layers[layer.owner]):
            raise Error(f"The weights of {owner} do not fit {layer}, which shares them.")
    if path is None:
        return {layer.name: _stand_ins(graph, layer) for layer in owners}
    return {
        name: [graph.add_const(f"{name}/{role}", arrays[role]) for role in _ROLES if role in arrays]
        for name, arrays in read_weights(path, owners).items()
    }


def _stand_ins(graph: Graph, layer: Layer) -> list[Value]:
    shapes = stored_shapes(layer)
    return [stand_in(Builder(graph, f"{layer.name}/{role}"), shapes[role]) for role in _ROLES if role in shapes]
