"""The custom layers of old plugins."""

from mo.plugin import Operation, Unsupported, Value

from ..layer import Layer, ir


@ir.writes("CustomLayer")
def custom(node: Operation, *inputs: Value | None) -> Layer:
    if None in inputs[: len(node.operands)]:
        raise Unsupported("a layer cannot omit an input before its last")
    layer = Layer(node.op.layer_type, node.op.version, *node.operands)
    layer.data = dict(node.op.data)  # not as keywords, since a plugin may use any name
    return layer
