import json

import numpy as np

from mo.plugin import ConstOp, Parameter, Result, Runner, Table, WeightFile, WeightPolicy, Writer, context_of

FUNCTIONS = {"Add": "add", "Mul": "multiply", "Max": "maximum", "Min": "minimum", "MatMul": "matmul"}


@Table("tape").writes(*FUNCTIONS)
def call(node, a, b):
    return {"call": FUNCTIONS[node.kind], "of": [a.name, b.name]}


class TapeWriter(Writer):
    """A list of NumPy calls, with the weights in a second file."""

    format = "tape"
    title = "Tape"
    suffix = ".tape"

    def write(self, graph, path, staging):
        table, policy, steps = context_of(graph).registry.table("tape"), WeightPolicy.of(graph), {}
        with staging.open(path) as tape, staging.open(path.with_suffix(".weights")) as stream:
            weights = WeightFile(stream)
            for node in graph.ordered():
                if isinstance(node.op, ConstOp):
                    span = policy.store(weights, node.output)
                    steps[node.output.name] = {"at": span.offset, "type": span.dtype.name, "shape": node.output.shape}
                elif not isinstance(node.op, Parameter | Result):
                    steps[node.output.name] = table[node.kind](node)
            tape.write(json.dumps({"steps": steps, "outputs": [y.name for y in graph.outputs]}).encode())
        policy.report(graph.context.journal)

    def runner(self, graph, path):
        tape, weights = json.loads(path.read_bytes()), path.with_suffix(".weights").read_bytes()

        def run(feeds):
            tensors = dict(feeds)
            for name, step in tape["steps"].items():
                if "call" in step:
                    tensors[name] = getattr(np, step["call"])(*map(tensors.get, step["of"]))
                else:
                    tensors[name] = np.ndarray(step["shape"], step["type"], weights, step["at"])
            return [tensors[name] for name in tape["outputs"]]

        return Runner("NumPy", run)
