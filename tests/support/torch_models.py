"""Exports functions and modules with PyTorch, and compares the converted archives with PyTorch's own results."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from torch.utils._pytree import tree_leaves

import mo
from tests.support.runtimes import assert_close, run_as

DYNAMIC = torch.export.Dim.DYNAMIC


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *x):
        return self.function(*x)


def noise(*shape, seed=0):
    return torch.tensor(np.random.default_rng([seed, *shape]).standard_normal(shape).tolist())


def export(model, *inputs, dynamic=None):
    """`dynamic` has for each input the axes that may change."""
    shapes = dynamic and tuple(dict.fromkeys(axes, DYNAMIC) for axes in dynamic)
    if not isinstance(model, torch.nn.Module):
        model, shapes = Function(model), shapes and (shapes,)
    return torch.export.export(model.eval(), tuple(x.clone() for x in inputs), dynamic_shapes=shapes)


def saved(folder, program):
    torch.export.save(program, path := Path(folder, "model.pt2"))
    return path


def results(model, *inputs):
    with torch.no_grad():
        return [y.numpy() for y in tree_leaves(model(*(x.clone() for x in inputs))) if y is not None]


def assert_matches(graph, model, *inputs, targets=(".onnx", ".xml"), tolerance=1e-4):
    for suffix in targets:
        assert_close(run_as(suffix, graph, [x.numpy() for x in inputs]), results(model, *inputs), tolerance)


def check(model, *inputs, dynamic=None, again=None, decomposed=False, **comparison):
    """Converts the archive, and runs the result on these inputs, and `again` on others. Returns the graph."""
    program = export(model, *inputs, dynamic=dynamic)
    with tempfile.TemporaryDirectory() as folder:
        graph = mo.convert_model(saved(folder, program.run_decompositions() if decomposed else program))
        for run in filter(None, (inputs, again)):
            assert_matches(graph, model, *run, **comparison)
    return graph


def refusal(model, *inputs, **options):
    """The message with which the archive is refused."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            graph = mo.convert_model(saved(folder, export(model, *inputs, **options)))
            mo.save_model(graph, Path(folder, "model.onnx"))
        except mo.Error as error:
            return str(error)
    raise AssertionError("it converts")
