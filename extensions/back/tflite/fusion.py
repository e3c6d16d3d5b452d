"""Takes a clamp into the layer before it."""

from mo.opset import Clip, Relu, Reshaping
from mo.plugin import Builder, Operation, Value, context_of, rule
from mo.toolkit import first_operand

from ...formats.tflite import OPTIONS_OF, SCHEMA
from .operator import draft_of
from .operators.elementwise import CLAMPS, bounds_of
from .ops import Activated


def _takes_activation(name: str) -> bool:
    """CONCATENATION has the option, but its kernel refuses it."""
    fields = SCHEMA.fields(OPTIONS_OF[name]) if name in OPTIONS_OF and name != "CONCATENATION" else ()
    return any(field.name == "activation" for field in fields)


@rule(Relu, Clip)
def fuse_clamp(g: Builder, node: Operation[Relu | Clip]) -> Value | None:
    x = first_operand(node)
    view = x.producer if isinstance(x.producer.op, Reshaping) else None
    y = first_operand(view) if view else x
    layer, bounds = y.producer, bounds_of(node)
    if bounds is None or bounds not in CLAMPS:
        return None
    if len(x.uses) > 1 or len(y.uses) > 1 or isinstance(layer.op, Activated):
        return None
    if (operator := draft_of(layer, context_of(g.graph))) is None or not _takes_activation(operator.name):
        return None
    g.lineage = (layer.lineage, g.lineage)
    fused = g.apply(Activated(layer=layer.op, low=bounds[0], high=bounds[1]), *layer.inputs)
    return g.apply(view.op, fused, *view.inputs[1:]) if view else fused
