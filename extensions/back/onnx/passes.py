"""The back passes for ONNX."""

from mo.back.lowering import Lowering
from mo.back.replacement import BackReplacementPattern
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.rules import rules_in
from mo.graph.structure import Const, Parameter
from mo.opset.shape import Identity

from . import lowering


class LowerToOnnx(Lowering):
    """Respells ops in a form that the chosen opset has, and ONNX Runtime runs."""

    rules = rules_in(lowering)


class SeparateOutputs(BackReplacementPattern):
    """Gives each output a tensor of its own, since a tensor has only one name."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        for each in graph.nested():
            names: dict[Value, str] = {value: value.name for value in graph.inputs}
            for result, value in zip(each.results, each.outputs):
                name = result.op.name
                if each is graph and names.get(value) == name:
                    continue
                if value in names or isinstance(value.producer.op, Const | Parameter):
                    # Not through a builder, which would fold it.
                    value = each.add(name, Identity(), [value], [value.type], value.producer.lineage).output
                    each.set_input(result, 0, value)
                names[value] = name
