"""The back passes for ONNX."""

from mo.opset import Add, LayerNormalization
from mo.plugin import (
    BackReplacementPattern,
    Builder,
    Graph,
    Lowering,
    Operation,
    Value,
    rule,
    rules_in,
    separate_outputs,
)

from . import lowering
from .lowering.chains import Chain


class LowerToOnnx(Lowering):
    """Rewrites ops into a form that the chosen opset has, and ONNX Runtime runs."""

    rules = rules_in(lowering)
    rules_are_workarounds = True


@rule(Add)
def _add_as_sum(g: Builder, node: Operation[Add]) -> Value | None:
    y = node.output
    is_residual = y.type.dims is not None and y.rank == 3 and not any(x.is_constant for x in node.operands)
    is_normalized = any(isinstance(reader.op, LayerNormalization) for reader in y.consumers)
    return g.apply(Chain(op_type="Sum"), *node.operands) if is_residual and is_normalized else None


class KeepResidualsApart(BackReplacementPattern):
    """Writes the sum before a layer norm as `Sum`. ONNX Runtime would fuse an `Add` into a slower kernel on a CPU."""

    rules = (_add_as_sum,)


class SeparateOutputs(BackReplacementPattern):
    """Gives each output a tensor of its own, since a tensor has only one name."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        for each in graph.nested():
            separate_outputs(each, is_body=each is not graph, from_constants=True)
