"""Modules and exported programs in memory. PyTorch writes them as an archive, which is read like any other."""

import dataclasses
import inspect
import mmap
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

from mo.plugin import Context, Error, InputSpec, Options, UsageError

from .archive import Archive


def exported(context: Context, model: Any) -> Any:
    """An `ExportedProgram`, without the ATen ops that we lack and PyTorch can decompose."""
    if isinstance(model, torch.jit.ScriptModule):
        raise Error("A TorchScript module cannot be exported. Pass the torch.nn.Module that it was made from.")
    if isinstance(model, torch.nn.Module):
        model = _export(model, context.options)
    elif not isinstance(model, torch.export.ExportedProgram):
        raise Error(f"A {type(model).__name__} is no model. Pass a torch.nn.Module or an ExportedProgram.")
    translators = context.registry.translators("torch")

    def is_lacking(op: Any) -> bool:
        if not isinstance(op, torch._ops.OpOverload):
            return False
        kind = str(op).rpartition(".")[0]
        return ("torch", kind) not in translators and ("torch", kind.removesuffix("_")) not in translators

    graphs = (each.graph for each in model.graph_module.modules() if isinstance(each, torch.fx.GraphModule))
    lacking = (node for graph in graphs for node in graph.nodes if is_lacking(node.target))
    if not any(node.users or node.target._schema.is_mutable for node in lacking):  # the others are checks
        return model
    with _blaming_pytorch("decompose"):
        table = {op: rule for op, rule in torch.export.default_decompositions().items() if is_lacking(op)}
        return model.run_decompositions(table)


def archived(program: Any) -> Archive:
    with tempfile.TemporaryFile() as file:
        with _blaming_pytorch("save"):
            torch.export.save(program, file)
        file.flush()
        return Archive(file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), "the exported program")


@contextmanager
def _blaming_pytorch(action: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        raise Error(f"PyTorch cannot {action} the model: {type(error).__name__}: {error}") from error


def _export(module: Any, options: Options) -> Any:
    specs = [spec for spec in options.input if spec.value is None]
    if options.input_shape:
        named = [*specs, *[InputSpec("")] * len(options.input_shape)]
        specs = [spec._replace(shape=shape) for spec, shape in zip(named, options.input_shape)]
    example = _made_up(specs) if options.example_input is None else options.example_input
    if isinstance(example, Mapping):
        arguments: Any = (), dict(example)
    else:
        arguments = tuple(example) if isinstance(example, tuple | list) else (example,), {}
    leaves, tree = pytree.tree_flatten_with_path(arguments)
    parameters = list(inspect.signature(module.forward).parameters)
    by_name, nameless = {spec.name: spec for spec in specs}, (spec for spec in specs if not spec.name)
    dynamic, fitted = torch.export.ShapesCollection(), []
    for path, leaf in leaves:
        if isinstance(leaf, torch.Tensor | np.ndarray):
            # Two arguments that are one tensor would be traced as one.
            leaf = leaf.detach().clone() if isinstance(leaf, torch.Tensor) else torch.tensor(leaf)
            spec = by_name.get(_input_name(path, parameters)) or next(nameless, None)
            if spec and spec.shape is not None and len(spec.shape) == leaf.dim():
                leaf = _fitted(leaf, spec.shape)
                free = (axis for axis, (low, high) in enumerate(spec.shape) if low != high)
                dynamic[leaf] = dict.fromkeys(free, torch.export.Dim.DYNAMIC)
        fitted.append(leaf)
    with _evaluating(module), _blaming_pytorch("export"):
        return torch.export.export(module, *pytree.tree_unflatten(fitted, tree), dynamic_shapes=dynamic or None)


def _made_up(specs: list[InputSpec]) -> tuple[Any, ...]:
    shapes = [spec.shape for spec in specs if spec.shape is not None]
    if not specs or len(shapes) < len(specs):
        raise UsageError("A torch.nn.Module needs example_input, or a shape for each of its inputs.")
    return tuple(np.ones([1] * len(shape), spec.dtype or np.float32) for spec, shape in zip(specs, shapes))


def _input_name(path: Any, parameters: list[str]) -> str:
    """As PyTorch names a tensor among the positional and the keyword arguments."""
    is_keyword, first, *rest = (dataclasses.astuple(key)[0] for key in path)
    head = first if is_keyword or first >= len(parameters) else parameters[first]
    return "_".join(map(str, (head, *rest))).lower()


def _fitted(example: Any, shape: Any) -> Any:
    """Repeated or cut to these bounds. PyTorch takes a size of 1 for fixed, so a dynamic one is at least 2."""
    for axis, (low, high) in enumerate(shape):
        size = example.shape[axis]
        if size and (wanted := int(min(max(size, low, 2), high))) != size:
            example = example.index_select(axis, torch.arange(wanted, device=example.device) % size)
    return example


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    modes = {each: each.training for each in module.modules()}
    module.eval()
    try:
        yield
    finally:
        for each, mode in modes.items():
            each.training = mode
