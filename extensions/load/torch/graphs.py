"""Turns the nodes of an exported program and of its bodies into a source graph."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from mo.plugin import Constant, Error, Graph, TensorType, Value
from mo.toolkit import is_float

from ..shared import require_shallow
from .call import add_call
from .tensors import Layout, dtype_of

_NAMESPACES = re.compile(r"^(torch\.ops\.|_(?=operator\.))")
# Each entry of the stack is a key, a path and a class.
_INNERMOST_MODULE = re.compile(r"[^;,]*,([^;,]*),[^;]*$")
# By kind, where the body is among the arguments.
_REGIONS = {"higher_order.wrap_with_set_grad_enabled": 1, "higher_order.wrap_with_autocast": 4}
_LITERALS = ("int", "ints", "bool", "bools", "string", "strings", "layout", "memory_format", "device")
_LISTS = {"as_tensors": "as_tensor", "as_sym_ints": "as_sym_int", "as_sym_floats": "as_sym_float"}
_LISTS |= {"as_sym_bools": "as_sym_bool"}
_SYMBOLIC = ("as_sym_int", "as_sym_float", "as_sym_bool")


def names_in(argument: Any) -> Iterator[str | None]:
    """The names of the tensors and computed numbers in an argument, and None for anything else."""
    [(kind, content)] = argument.items()
    if kind in _LISTS:
        for entry in content:
            yield from names_in({_LISTS[kind]: entry})
    else:
        yield content["name"] if kind == "as_tensor" else content.get("as_name") if kind in _SYMBOLIC else None


class GraphReader:
    """Reads one scope of names. A region's nodes go into the graph around it, and a body's into one of their own."""

    def __init__(self, graph: Graph, record: Any, outer: GraphReader | None = None, prefix: str = "") -> None:
        self.graph, self.record, self.prefix = graph, record, prefix
        self.depth: int = outer.depth + 1 if outer else 0
        require_shallow(self.depth)
        self.values: dict[str, Any] = {}
        self.layouts: dict[Value, Layout] = outer.layouts if outer else {}
        self.autocasts: bool = outer.autocasts if outer else False
        # By its path, the last tensor that each module computes.
        self.module_results: dict[str, str] = {}

    def layout_of(self, name: str | None) -> Layout | None:
        record = self.record["tensor_values"].get(name)
        return None if record is None else Layout(record)

    def define(self, name: str, value: Any) -> None:
        if name in self.values:
            raise Error(f"The model defines '{name}' twice.")
        self.values[name] = value
        if isinstance(value, Value):
            if not self.depth:
                value.names.append(name)
            if value not in self.layouts and (layout := self.layout_of(name)):
                self.layouts[value] = layout

    def read(self) -> list[Any]:
        """Adds the nodes, once the inputs are defined. Returns the outputs."""
        for node in self.record["nodes"]:
            self._add_node(node)
        return list(map(self._argument, self.record["outputs"]))

    def as_value(self, output: Any) -> Value:
        if isinstance(output, bool | int | float):
            return self.graph.add_const("number", Constant.of(output))
        if not isinstance(output, Value):
            raise Error(f"The model returns {output!r}, which is neither a tensor nor a number.")
        return output

    def _add_node(self, node: Any) -> None:
        kind, overload = _NAMESPACES.sub("", node["target"]), ""
        if node["target"].startswith("torch.ops.") and kind.count(".") == 2:
            kind, _, overload = kind.rpartition(".")
        names = [name for output in node["outputs"] for name in names_in(output)]
        found = _INNERMOST_MODULE.search(node["metadata"].get("nn_module_stack", "")[-1000:])
        module, own = found[1] if found else "", node.get("name") or next(filter(None, names), kind)
        id = f"{module}/{own}" if module else f"{self.prefix}{own}"
        if kind in _REGIONS:
            results = self._inline([entry["arg"] for entry in node["inputs"]], _REGIONS[kind], id)
        else:
            arguments = {
                entry["name"] or f"argument{index}": self._argument(entry["arg"], id)
                for index, entry in enumerate(node["inputs"])
            }
            outputs = list(map(self.layout_of, names))
            if self.autocasts and kind.startswith("aten.") and outputs and outputs[0] and "dtype" not in arguments:
                arguments = {key: self._autocast(x, outputs[0], id) for key, x in arguments.items()}
            details = {"overload": overload, "message": lambda: node}
            results = add_call(self.graph, id, kind, arguments, outputs, self.layouts, **details).outputs
        for name, result in zip(names, results):
            if name is not None:
                self.define(name, result)
        if names and names[0] in self.record["tensor_values"]:
            while module:
                self.module_results[module] = str(names[0])
                module = module.rpartition(".")[0]

    def _autocast(self, x: Any, result: Layout, id: str) -> Any:
        """The casts are not written, but each op works in the type that its result has."""
        layout = self.layouts.get(x) if isinstance(x, Value) else None
        if layout is None or layout.dtype == result.dtype or not (is_float(layout.dtype) and is_float(result.dtype)):
            return x
        return add_call(self.graph, f"{id}/autocast", "aten._to_copy", {"self": x, "dtype": result.dtype}).output

    def _inline(self, arguments: Sequence[Any], place: int, id: str) -> list[Any]:
        region = GraphReader(self.graph, arguments[place]["as_graph"]["graph"], self, f"{id}/")
        if place > 1:
            region.autocasts = bool(self._argument(arguments[2]))
        for parameter, argument in zip(region.record["inputs"], arguments[place + 1 :], strict=True):
            if name := next(names_in(parameter)):
                region.define(name, self._argument(argument))
        return region.read()

    def _body(self, record: Any, prefix: str) -> Graph:
        body = GraphReader(Graph(self.graph.context), record, self, prefix)
        for parameter in record["inputs"]:
            name = next(names_in(parameter))
            value = body.graph.add_input(f"{prefix}{name or 'number'}", TensorType())
            if name:
                body.define(name, value)
        for index, output in enumerate(body.read()):
            body.graph.add_output(f"{prefix}output{index}", body.as_value(output))
        return body.graph

    def _argument(self, argument: Any, id: str = "") -> Any:
        [(kind, content)] = argument.items()
        match kind:
            case "as_tensor":
                return self._find(content["name"], id)
            case "as_name":
                return self._find(content, id)
            case "as_none":
                return None
            case "as_float":
                return float(content)  # infinity and NaN are strings
            case "as_floats":
                return list(map(float, content))
            case "as_scalar_type":
                return dtype_of(content)
            case "as_graph":
                return self._body(content["graph"], f"{id}/{content['name']}/")
            case "as_optional_tensors":
                return [self._argument(entry, id) for entry in content]
            case _ if kind in _LISTS:
                return [self._argument({_LISTS[kind]: entry}, id) for entry in content]
            case _ if kind in (*_SYMBOLIC, "as_optional_tensor"):
                return self._argument(content, id)
        # Any other kind stays a record, which no translator takes for a number.
        return content if kind.removeprefix("as_") in _LITERALS else argument

    def _find(self, name: str, reader: str) -> Any:
        if name not in self.values:
            who = f"Node '{reader}' reads" if reader else "The model needs"
            raise Error(f"{who} '{name}', which nothing before it produces.")
        return self.values[name]
