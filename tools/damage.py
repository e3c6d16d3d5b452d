"""Damages one random op of a real model at a time, and counts how much of that --verify catches.

A damage counts if it moves an output by more than 1% of its range in the interpreter, on inputs of its own.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

import mo
from mo import pipeline
from mo.front.sizes import candidate_shapes
from mo.opset import Conv, Gemm, Unary
from mo.plugin import Builder, Graph, Operation, Value
from mo.toolkit import holds_floats, interpret
from mo.verify.inputs import made_up_inputs
from mo.verify.verification import verify

ACTIVATIONS = ("Relu", "Sigmoid", "HardSigmoid", "Tanh", "Gelu", "Swish", "HardSwish", "LeakyRelu", "Elu", "Softplus")
# No verification draws its inputs from this seed.
OWN_SEED = 1000


def another_activation(g: Builder, node: Operation, random: np.random.Generator) -> Value | None:
    if not isinstance(node.op, Unary) or node.kind not in ACTIVATIONS:
        return None
    return getattr(g, random.choice([name for name in ACTIVATIONS if name != node.kind]))(*node.inputs)


def dropped_bias(g: Builder, node: Operation, random: np.random.Generator) -> Value | None:
    if node.kind == "Add" and node.operands[1].is_constant and node.operands[0].type == node.output.type:
        return g.Identity(node.operands[0])
    return g.apply(node.op, *node.inputs[:2]) if isinstance(node.op, Conv | Gemm) and node.input(2) else None


def swapped_channels(g: Builder, node: Operation, random: np.random.Generator) -> Value | None:
    axis = 1 if isinstance(node.op, Conv) else -1
    if not (isinstance(node.op, Conv) or node.op.multiplies_matrices) or not isinstance(node.output.shape[axis], int):
        return None
    order = np.arange(node.output.shape[axis])
    pair = random.choice(order, min(2, len(order)), replace=False)
    order[pair] = pair[::-1]
    return g.Gather(g.apply(node.op, *node.inputs), order, axis=axis)


def wrong_epsilon(g: Builder, node: Operation, random: np.random.Generator) -> Value | None:
    if "epsilon" not in node.op.attributes:
        return None
    return g.apply(node.op.replace(epsilon=float(random.choice([1e-3, 1e-2, 1e-1]))), *node.inputs)


DAMAGES = [another_activation, dropped_bias, swapped_channels, wrong_epsilon]


def damaged(graph: Graph, damage: Callable[..., Value | None], random: np.random.Generator) -> tuple[Graph, str] | None:
    copy = graph.copy()
    nodes = [node for node in copy.ordered() if node.inputs and node.outputs and holds_floats(node.output)]
    for index in random.permutation(len(nodes)):
        g, node = Builder(copy, "damaged", nodes[index].lineage), nodes[index]
        if node.output.type.dims and (value := damage(g, node, random)):
            copy.replace(node.output, value, except_in=g.created)
            copy.prune()
            return copy, node.origin
    return None


def moves(got: np.ndarray, want: np.ndarray) -> bool:
    if got.shape != want.shape:
        return True
    got, want = np.nan_to_num(got.astype(float)), np.nan_to_num(want.astype(float))
    return bool(np.abs(got - want).max(initial=0) > 0.01 * np.abs(want).max(initial=0))


class Subject:
    def __init__(self, path: Path) -> None:
        self.path, self.graph = path, mo.convert_model(path)
        shapes = next(shapes for variants in candidate_shapes(self.graph) for shapes in variants)
        self.inputs = list(made_up_inputs(self.graph, shapes, "normal", OWN_SEED).feeds.values())
        self.results = interpret(self.graph, self.inputs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="default: MiniLM and ResNet-50")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--suffix", default=".xml", help="that of the target")
    arguments = parser.parse_args()
    if not arguments.models:
        from models import model

        arguments.models = [model("minilm.onnx"), model("resnet50.onnx")]
    subjects, random = list(map(Subject, arguments.models)), np.random.default_rng(arguments.seed)
    tried, caught = Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        while tried.total() < arguments.count:
            subject, damage = subjects[random.integers(len(subjects))], DAMAGES[random.integers(len(DAMAGES))]
            if (found := damaged(subject.graph, damage, random)) is None:
                continue
            graph, place = found
            if any(map(moves, interpret(graph, subject.inputs), subject.results)):
                verification = verify(graph, pipeline.save(graph, Path(folder, "m" + arguments.suffix)), blames=False)
                tried[damage.__name__] += 1
                caught[damage.__name__] += verification.verdict == "mismatch"
                if verification.verdict != "mismatch":
                    print(
                        f"Missed: {damage.__name__} at '{place}' of {subject.path}: {verification.verdict}", flush=True
                    )
    for name, count in tried.items():
        print(f"{name.replace('_', ' '):20}{caught[name]} of {count}")
    print(f"Caught {caught.total()} of {tried.total()}.")
    return int(caught.total() < 0.99 * tried.total())


if __name__ == "__main__":
    raise SystemExit(main())
