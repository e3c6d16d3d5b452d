"""The back passes for ONNX."""

from mo.plugin import BackReplacementPattern, Graph, Lowering, rules_in, separate_outputs

from . import lowering


class LowerToOnnx(Lowering):
    """Respells ops in a form that the chosen opset has, and ONNX Runtime runs."""

    rules = rules_in(lowering)
    rules_are_workarounds = True


class SeparateOutputs(BackReplacementPattern):
    """Gives each output a tensor of its own, since a tensor has only one name."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        for each in graph.nested():
            separate_outputs(each, is_body=each is not graph, from_constants=True)
