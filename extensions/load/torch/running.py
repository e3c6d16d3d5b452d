"""Runs a source on PyTorch itself, for `--verify`."""

import json
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from mo.plugin import Array, Error, Rejection, Runner, Unsupported, import_runtime
from mo.toolkit import dtype_named


def archive_runner(path: Path, result_tree: Any, output_places: Mapping[str, int], outputs: Sequence[str]) -> Runner:
    torch = import_runtime("torch")
    with _attempt(Unsupported), path.open("rb") as file:
        _stand_in_for_classes(torch.utils._pytree, result_tree)
        exported = torch.export.load(file)
    runner = program_runner(exported, output_places, outputs)
    return Runner(f"{runner.name} (which unpickles parts of the file, and so trusts it)", runner.run)


def program_runner(exported: Any, output_places: Mapping[str, int], outputs: Sequence[str]) -> Runner:
    torch = import_runtime("torch")
    graph, stored = exported.graph, {**exported.state_dict, **exported.constants}
    weights = {spec.arg.name: spec.target for spec in exported.graph_signature.input_specs if spec.target in stored}
    results = list(graph.output_node().args[0])
    known = {node.name: node for node in graph.nodes} | {name: results[at] for name, at in output_places.items()}
    if unknown := [name for name in outputs if name not in known]:
        raise Unsupported(f"PyTorch has no tensor '{unknown[0]}'")
    wanted = [known[name] for name in outputs]

    def run(feeds: Mapping[str, Array]) -> list[Array]:
        """Node by node in the program's order, since writes through views are no edges of the graph."""
        interpreter = torch.fx.Interpreter(exported.graph_module, garbage_collect_values=False)
        values, inner = interpreter.env, {}
        with _attempt(Rejection), torch.no_grad():
            for node in graph.nodes:
                if fed := [name for name in (node.name, weights.get(node.name, "")) if name in feeds]:
                    values[node] = _tensor(torch, feeds[fed[0]], node)
                elif node.name in weights:
                    values[node] = stored[weights[node.name]]
                elif node.op in ("call_function", "get_attr") and all(x in values for x in node.all_input_nodes):
                    values[node] = interpreter.run_node(node)
                if node.name in outputs and node.name not in output_places and node in values:
                    inner[node] = _array(torch, values[node])  # before a later node writes to it
            return [inner[y] if y in inner else _array(torch, values.get(y, y)) for y in wanted]

    return Runner(f"PyTorch {torch.__version__}", run)


@contextmanager
def _attempt(failure: type[Error]) -> Iterator[None]:
    level = logging.root.manager.disable
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        first_line = str(error).partition("\n")[0]
        raise failure(f"PyTorch cannot run it: {first_line[:200]}") from error
    finally:
        logging.disable(level)


def _stand_in_for_classes(pytree: Any, tree: Any) -> None:
    """PyTorch loads no program whose results are in a class that is not imported, though the graph needs none."""
    if (name := tree["type"]) and name not in pytree.SERIALIZED_TYPE_TO_PYTHON_TYPE:
        pytree.register_pytree_node(
            type("Results", (list,), {}),
            lambda results: (results, None),
            lambda results, _: list(results),
            serialized_type_name=name,
            to_dumpable_context=json.dumps,
            from_dumpable_context=str,
        )
    for child in tree["children_spec"]:
        _stand_in_for_classes(pytree, child)


def _tensor(torch: Any, array: Array, node: Any) -> Any:
    if not isinstance(node.meta.get("val"), torch.Tensor):
        return array.item()
    if array.dtype.name == "bfloat16":
        return torch.tensor(array.astype(np.float32)).bfloat16()
    return torch.tensor(array)


def _array(torch: Any, result: Any) -> Array:
    if not isinstance(result, torch.Tensor):
        return np.array(result)
    if result.dtype == torch.bfloat16:
        return np.array(result.float().numpy(force=True), dtype_named("bfloat16"))
    return np.array(result.numpy(force=True))
