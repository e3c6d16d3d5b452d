import json

from mo.plugin import FLOAT32, Constant, Dialect, Graph, Loader, SourceOp, TensorType, read_text


class MlpLoader(Loader):
    framework = "mlp"
    title = "MLP"
    suffixes = (".mlp",)

    def load(self):
        path = self.context.options.input_model
        self.context.source.files.append(path)
        model, graph = json.loads(read_text(path)), Graph(self.context)
        x = graph.add_input("x", TensorType(FLOAT32, model["input"]))
        for layer in model["layers"]:
            name, kind, inputs = layer.pop("name"), layer.pop("type"), [x]
            if "weights" in layer:
                inputs.append(graph.add_const(f"{name}/weights", Constant.of(layer.pop("weights"), FLOAT32)))
            x = graph.add(name, SourceOp(dialect="mlp", op_type=kind, attrs=layer), inputs).port(0)
            x.names.append(name)
        graph.add_output(x.name, x)
        return graph


@Dialect("mlp").translates("dense")
def dense(g, x, weights):
    return g.MatMul(x, weights)


@Dialect("mlp").translates("leaky")
def leaky(g, x, *, slope=0.01):
    return g.LeakyRelu(x, alpha=slope)
