"""Runs a TFLite model on LiteRT, for `--verify`."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from mo.plugin import Array, Runner, import_runtime


def litert_runner(model: str | bytes, inputs: Sequence[str], *, plain: bool = False) -> Runner:
    """Runs the first subgraph of a path or a file's contents. `inputs` names its inputs, in their order.

    With `plain`, LiteRT's own kernels run it, as on a device without XNNPACK.
    """
    runtime = import_runtime("ai_edge_litert.interpreter")
    kernels = runtime.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES if plain else runtime.OpResolverType.AUTO
    source = {"model_content" if isinstance(model, bytes) else "model_path": model}

    def load() -> Any:
        return runtime.Interpreter(**source, experimental_op_resolver_type=kernels)

    def run(feeds: Mapping[str, Array]) -> list[Array]:
        interpreter = load()  # afresh, since a fused LSTM keeps its state between calls
        ports = interpreter.get_input_details()
        for name, port in zip(inputs, ports):
            interpreter.resize_tensor_input(port["index"], feeds[name].shape)
        interpreter.allocate_tensors()
        for name, port in zip(inputs, ports):
            interpreter.set_tensor(port["index"], feeds[name])
        interpreter.invoke()
        # Its Python interface refuses to copy an empty result.
        return [
            interpreter.get_tensor(port["index"]) if port["shape"].all() else np.empty(port["shape"], port["dtype"])
            for port in interpreter.get_output_details()
        ]

    load()
    return Runner(f"LiteRT {version('ai-edge-litert')}" + (" without XNNPACK" if plain else ""), run)
