"""Undoes two habits of TensorFlow's graphs that would make the result larger or slower."""

from mo.plugin import INT64, Constant, FrontReplacementPattern, Graph, Operation, SourceOp

from .dialect import add_node, literal, nodes_of

# Up to here a repeated value may be a bias or a scale, which fuses only as a constant.
MOST_REPEATED_ELEMENTS = 8192


class FillRepeatedValues(FrontReplacementPattern):
    """Keeps a large constant that is stored as one value from being written out in full."""

    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        for node in nodes_of(graph, "Const"):
            constant = node.output.type.constant
            if constant and constant.size > MOST_REPEATED_ELEMENTS and not any((array := constant.read()).strides):
                shape = graph.add_const(f"{node.id}/shape", Constant.of(array.shape, INT64), node.lineage)
                value = graph.add_const(f"{node.id}/value", Constant.of(array.flat[0], array.dtype), node.lineage)
                graph.replace(node.output, add_node(graph, node, "Fill", [shape, value]).port(0))


class RestoreDilations(FrontReplacementPattern):
    """Makes one dilated convolution of a convolution between SpaceToBatchND and BatchToSpaceND."""

    def find_and_replace_pattern(self, graph: Graph) -> None:
        for last in nodes_of(graph, "BatchToSpaceND"):
            chain: list[Operation] = []
            value = last.operands[0]
            while len(chain) < 3 and len(value.uses) == 1 and value.producer.kind != "SpaceToBatchND":
                chain.insert(0, value.producer)
                value = next(iter(value.producer.operands), value)
            first, blocks = value.producer, literal(last.operands[1])
            if first.kind == "SpaceToBatchND" and blocks and literal(first.operands[1]) == blocks:
                _dilate(graph, first, chain, last, blocks)


def _dilate(
    graph: Graph, first: Operation, chain: list[Operation[SourceOp]], last: Operation, blocks: list[int]
) -> None:
    """A convolution over one axis comes between ExpandDims and Squeeze."""
    kinds, axes = [node.kind for node in chain], list(range(1, len(blocks) + 1))
    if kinds == ["ExpandDims", "Conv2D", "Squeeze"] or kinds == ["ExpandDims", "DepthwiseConv2dNative", "Squeeze"]:
        added = [axis % 4 for axis in literal(chain[0].operands[1]) or ()]
        if len(added) != 1 or added == [0] or added != [axis % 4 for axis in chain[2].op.attrs.get("squeeze_dims", ())]:
            return
        axes = [axis + (axis >= added[0]) for axis in axes]
    elif kinds not in (["Conv2D"], ["Conv3D"], ["DepthwiseConv2dNative"]):
        return
    convolution = chain[len(chain) // 2]
    attrs = convolution.op.attrs
    dilations = [dict(zip(axes, blocks)).get(axis, 1) for axis in range(len(attrs["strides"]))]
    channel = 1 if attrs.get("data_format", "NHWC").startswith("NC") else -1
    if attrs["padding"] != "VALID" or max(*attrs["strides"], *attrs.get("dilations", ()), dilations[channel]) > 1:
        return
    graph.set_input(chain[0], 0, first.operands[0])
    operands = [convolution.operands[0], first.operands[2], last.operands[2]]
    graph.set_input(convolution, 0, add_node(graph, first, "_PadThenCrop", operands, axes=tuple(axes)).port(0))
    graph.set_op(convolution, convolution.op.replace(attrs=attrs | {"dilations": tuple(dilations)}))
    for node in chain:
        node.output.names.clear()
    graph.replace(last.output, chain[-1].output)
