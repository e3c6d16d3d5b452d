"""A node's attributes as `Node` shows them, under the old Model Optimizer's names, and how edits reach the op."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from mo.context import context_of
from mo.graph.constants import Array, Constant
from mo.graph.dims import unknown
from mo.graph.op import Op
from mo.graph.operation import Operation, Value
from mo.graph.structure import ConstOp, Opaque, Parameter, SourceOp
from mo.graph.types import UNKNOWN, TensorType
from mo.plugins.sources import BUILT_IN
from mo.utils.error import Error

if TYPE_CHECKING:
    from mo.graph.graph import Graph

# The dialects of the nodes that old plugins make: with our op classes, and with their own.
OLD_BUILT_IN, OLD_CUSTOM = "old", "old custom"
MISSING: Any = object()
_EDITS: WeakKeyDictionary[Graph, dict[Operation | Value, dict[str, Any]]] = WeakKeyDictionary()


def edits_of(graph: Graph) -> dict[Operation | Value, dict[str, Any]]:
    """What the running pass has set through `Node` and `Port` so far."""
    return _EDITS.setdefault(graph, {})


class Alias(NamedTuple):
    """An old attribute. `read` finds it, or None, from the node; `write` gives the op's own attributes for a value."""

    read: Callable[[Operation], Any]
    write: Callable[[Any], dict[str, Any]] | None = None


class Vocabulary(NamedTuple):
    """What the old tool called a family's ops, and by op type ("*" for all) the attributes that it gave them."""

    names: Mapping[str, str] = {}
    aliases: Mapping[str, Mapping[str, Alias]] = {}
    layout: str = "NCHW"

    def alias(self, kind: str, key: str) -> Alias | None:
        return self.aliases.get(kind, {}).get(key) or self.aliases.get("*", {}).get(key)


def shape_array(type: TensorType) -> Array | None:
    return None if type.dims is None else np.array(type.listed_shape, np.int64)


def read_tensor(value: Value, key: str) -> Any:
    match key:
        case "shape":
            return shape_array(value.type)
        case "data_type":
            return None if value.dtype == UNKNOWN else value.dtype.type
        case "value":
            return value.array if value.is_constant else None
    return MISSING


def read(graph: Graph, node: Operation, key: str) -> Any:
    """The attribute as the op has it now, or `MISSING`."""
    op, vocabulary = _op_of(node), _vocabulary(graph, node)
    if isinstance(op, Parameter | ConstOp) and (found := read_tensor(node.output, key)) is not MISSING:
        return found
    if alias := vocabulary.alias(op.kind, key):
        return MISSING if (found := alias.read(_unwrapped(node))) is None else found
    if key == "op":
        return vocabulary.names.get(op.kind, op.kind)
    if key == "pb" and isinstance(op, SourceOp) and op.message:
        return op.message()
    if key in op.attributes and not isinstance(op, Parameter | ConstOp):
        return op.attributes[key] if _is_old(op) else _as_numpy(op.attributes[key])
    return read(graph, node, "op") if key == "type" else MISSING


def commit(graph: Graph) -> None:
    """Writes into the ops what was assigned through `Node`, or changed in place in the arrays that it gave out."""
    edits = _EDITS.pop(graph, {})
    for item, entries in edits.items():
        for key, new in entries.items():
            if isinstance(item, Value):
                if graph.holds(item.producer) and key == "value" and not _same(new, read_tensor(item, key)):
                    _set_value(graph, item, new)
            elif graph.holds(item) and not _same(new, item.id if key == "name" else read(graph, item, key)):
                _write(graph, item, key, new)


def _write(graph: Graph, node: Operation, key: str, new: Any) -> None:
    op = _op_of(node)
    if key == "name":
        graph.rename(node, new)
    elif isinstance(op, ConstOp) and key in ("value", "shape"):  # the shape follows from the value
        _set_value(graph, node.output, new if key == "value" else None)
    elif isinstance(op, Parameter) and key == "shape":
        dims = None if new is None else [int(dim) if dim >= 0 else unknown(low=1) for dim in new]
        graph.set_input_type(node.output, node.output.type.with_shape(dims))
    elif isinstance(op, Parameter) and key == "data_type":
        graph.set_input_type(node.output, node.output.type.with_dtype(new))
    elif _is_old(op):
        graph.set_op(node, op.replace(attrs=op.attributes | {key: new}, op_type=new if key == "op" else op.kind))
    elif (alias := _vocabulary(graph, node).alias(op.kind, key)) and alias.write:
        _set_attributes(graph, node, alias.write(new))
    elif key in op.attributes or _is_taken_by_translator(graph, op, key):
        _set_attributes(graph, node, {key: _as_plain(new)})
    elif alias or key == "op":
        raise Error(f"The '{key}' of node '{node.id}' cannot be changed. Replace the node instead.")
    else:
        graph.nodes[node.id][key] = new
        if isinstance(new, np.ndarray | list | float):  # more likely a setting than a plugin's own mark
            graph.context.journal.warn(f"A plugin set '{key}' on a {op.kind} node, which does not change its result.")


def _set_attributes(graph: Graph, node: Operation, changes: dict[str, Any]) -> None:
    op = _op_of(node)
    graph.set_op(node, op.replace(attrs=op.attrs | changes) if isinstance(op, SourceOp) else op.replace(**changes))


def _set_value(graph: Graph, value: Value, numbers: Any) -> None:
    if numbers is None:
        return
    array = np.array(numbers)
    constant = Constant.of(array, value.dtype if array.dtype.kind == value.dtype.kind else None)
    if isinstance(value.producer.op, ConstOp):
        value.type = TensorType.of(constant)
        graph.set_op(value.producer, ConstOp(constant=constant))
    else:
        graph.replace(value, graph.add_const(f"{value.producer.id}/value", constant, value.producer.lineage))


def _is_taken_by_translator(graph: Graph, op: Op, key: str) -> bool:
    """Whether this is an attribute of a source op that the file left at its default."""
    if not isinstance(op, SourceOp):
        return False
    registry = context_of(graph).registry
    translators = registry.translators(context_of(graph).source.framework).get((op.dialect, op.op_type), ())
    parameters = [name for each in translators for name in inspect.getfullargspec(each.function).kwonlyargs]
    return key in parameters or (not translators and key in registry.ops.get(op.op_type, Op).defaults)


def _op_of(node: Operation) -> Op:
    op: Op = _unwrapped(node).op
    return op


def _unwrapped(node: Operation) -> Operation:
    return Operation(node.id, node.op.source, node.lineage) if isinstance(node.op, Opaque) else node


def _is_old(op: Op) -> bool:
    return isinstance(op, SourceOp) and op.dialect in (OLD_BUILT_IN, OLD_CUSTOM)


def _vocabulary(graph: Graph, node: Operation) -> Vocabulary:
    if _is_old(op := _op_of(node)):
        return Vocabulary()
    return vocabulary_of(context_of(graph).source.framework if isinstance(op, SourceOp) else "opset")


@cache
def vocabulary_of(family: str) -> Vocabulary:
    """The old names of a source format's ops, or with "opset" of the op set's."""
    return getattr(BUILT_IN.module(f"legacy/{family}"), "VOCABULARY", Vocabulary())


def _as_numpy(value: Any) -> Any:
    if isinstance(value, tuple) and all(isinstance(item, int | float) for item in value):
        return np.array(value, None if value else np.int64)
    return value.read() if isinstance(value, Constant) else value.type if isinstance(value, np.dtype) else value


def _as_plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return tuple(value) if isinstance(value, list) else np.dtype(value) if isinstance(value, type) else value


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return a.dtype == b.dtype and np.array_equal(a, b, equal_nan=a.dtype.kind == "f")
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    return a is b or (type(a) is type(b) and isinstance(a, str | int | float | np.generic) and bool(a == b))
