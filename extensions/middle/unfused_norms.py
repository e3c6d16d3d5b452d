"""Says of each norm that is left standing why it is."""

from mo.opset import BatchNormalization, Moments
from mo.plugin import Builder, MiddleReplacementPattern, Operation, Skip, rule
from mo.toolkit import Weighted, first_operand

from .affine import step_of


@rule(BatchNormalization)
def batch_norm_left(g: Builder, node: Operation[BatchNormalization]) -> Skip:
    if off := _turned_off(g, "FoldScales"):
        return off
    if (step := step_of(node)) is None:
        return Skip("its statistics are computed at run time, or the rank of its input is not known")
    if not step.is_representable:
        return Skip("its scale or shift is out of range for weights of this element type")
    return Skip(f"{_why_not_backwards(node)}, and {_why_not_forwards(node)}")


def _why_not_backwards(node: Operation) -> str:
    x = first_operand(node)
    before = f"'{x.producer.origin}' ({x.producer.kind}) before it"
    if (layer := Weighted.of(x.producer)) is None:
        return f"{before} has no weights to fold into"
    if len(x.uses) > 1:
        return f"{before} has another consumer"
    return f"{before} cannot take it ({layer.obstacle(scales=True) or 'its channels are on another axis'})"


def _why_not_forwards(node: Operation) -> str:
    reader, *others = node.output.consumers
    if others:
        return "its result has several consumers"
    if (layer := Weighted.of(reader)) is None:
        return "no convolution or matrix product follows it"
    otherwise = "it pads its input" if layer.is_padded else "that would copy shared weights or lose precision"
    return f"'{reader.origin}' ({reader.kind}) after it cannot take it ({layer.obstacle(scales=True) or otherwise})"


@rule(Moments)
def moments_left(g: Builder, node: Operation[Moments]) -> Skip:
    unusual = Skip("this mean and variance are not used only as (x - mean) / sqrt(variance + epsilon)")
    return _turned_off(g, "FuseNorms") or unusual


def _turned_off(g: Builder, name: str) -> Skip | None:
    has_run = any(record.name == name for record in g.graph.context.journal.passes)
    return None if has_run else Skip(f"{name} was turned off")


class ExplainNorms(MiddleReplacementPattern):
    """Changes nothing, but records why each remaining batch norm or unfused norm was left."""

    rules = [batch_norm_left, moments_left]
