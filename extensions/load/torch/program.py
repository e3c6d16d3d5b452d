"""An exported program's inputs, weights and outputs."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from mo.plugin import INT64, MOST_NESTING, Constant, Context, Dim, Error, Graph, TensorType, Value
from mo.toolkit import Namespace, differ, lowest, unknown

from .archive import Archive
from .graphs import GraphReader, names_in

_SCHEMA = 8
_WEIGHTS = {"parameter": "parameter_name", "buffer": "buffer_name", "tensor_constant": "tensor_constant_name"}
_SEQUENCES = ("builtins.tuple", "builtins.list", "collections.namedtuple", "collections.deque")


def stateful(what: str, name: str, writer: str = "The model") -> Error:
    cure = "Write to a .clone() of it" if what == "input" else "Export after model.eval(), with any state as an input"
    return Error(f"{writer} writes to the {what} '{name}', which a converted model cannot do. {cure}.")


class Program:
    def __init__(self, context: Context, archive: Archive) -> None:
        self.context, self.archive, self.document = context, archive, archive.program()
        if (schema := self.document["schema_version"]["major"]) != _SCHEMA:
            raise Error(f"The archive has schema {schema}, where mo reads schema {_SCHEMA}.")
        self.module = self.document["graph_module"]
        self.module_results: dict[str, str] = {}
        # By an output's name, its place among the results of the program.
        self.output_places: dict[str, int] = {}
        # By name, each input's type as exported, with the bounds of its sizes.
        self._exported: dict[str, TensorType] = {}

    def read(self) -> Graph:
        reader = GraphReader(Graph(self.context), self.module["graph"])
        self._refuse_mutations()
        self._add_inputs(reader)
        outputs = reader.read()
        self.module_results = reader.module_results
        places = [place for place, output in enumerate(outputs) if output is not None]
        keys, names = self._output_keys(len(outputs)), Namespace(x.name for x in reader.graph.inputs)
        for number, place in enumerate(places):
            name = names.claim(keys[place] if keys else f"output{number}")
            self.output_places[name] = place
            reader.graph.add_output(name, reader.as_value(outputs[place]))
            if isinstance(namesake := reader.values.get(name), Value) and namesake is not outputs[place]:
                namesake.names.remove(name)
        return reader.graph

    def result_tree(self) -> Any:
        """How the results nest."""
        return json.loads(self.module["module_call_graph"][0]["signature"]["out_spec"])[1]

    def warn_of_other_sizes(self, graph: Graph) -> None:
        """What Python computed from a size while the model was traced is a constant in the archive."""
        for x in graph.inputs:
            if (exported := self._exported.get(x.name)) and x.type.dims is not None:
                pairs = list(enumerate(zip(exported.shape, x.shape)))
                # A changed batch is proven right, or refused.
                fixed = any(axis and isinstance(old, int) and old != new for axis, (old, new) in pairs)
                if fixed or any(not isinstance(old, int) and differ(old, new) for _, (old, new) in pairs):
                    self.context.journal.warn(
                        f"The input '{x.name}' was not exported for {x.type}. Sizes and branches that the model chose "
                        "while it was traced stay as they were. Export it with these sizes, or with dynamic_shapes."
                    )

    def _refuse_mutations(self) -> None:
        for spec in self.module["signature"]["output_specs"]:
            [(kind, details)] = spec.items()
            if kind.endswith("_mutation"):
                what = kind.removesuffix("_mutation")
                raise stateful(what.removeprefix("user_"), details[f"{what}_name"])
            if kind != "user_output":
                raise Error(f"The program has an output of the kind '{kind}', which is not supported.")

    def _add_inputs(self, reader: GraphReader) -> None:
        graph, tensors = reader.graph, self.archive.tensors()
        weights: dict[Constant, Value] = {}
        free, bounded = cache(self._symbol), cache(lambda name: self._symbol(name, bounded=True))
        for spec in self.module["signature"]["input_specs"]:
            [(kind, details)] = spec.items()
            if kind in _WEIGHTS:
                if (constant := tensors.get(path := details[_WEIGHTS[kind]])) is None:
                    raise Error(f"The archive holds no values for '{path}'.")
                if constant not in weights:
                    weights[constant] = graph.add_const(path, constant)
                weights[constant].names.append(path)
                reader.define(details["arg"]["name"], weights[constant])
            elif kind == "user_input":
                if name := next(names_in(details["arg"])):
                    layout = reader.layout_of(name)
                    if not (layout.is_strided if layout else "as_sym_int" in details["arg"]):
                        raise Error(f"The input '{name}' is neither a dense tensor nor an integer.")
                    value = graph.add_input(name, layout.type_in(free) if layout else TensorType(INT64, ()))
                    value.names.clear()
                    reader.define(name, value)
                    self._exported[name] = layout.type_in(bounded) if layout else value.type
            elif kind != "constant_input":
                raise Error(f"The program has an input of the kind '{kind}', which is not supported.")

    def _symbol(self, name: str, *, bounded: bool = False) -> Dim:
        """The converted model gets no upper bound, for which a runtime would set memory aside."""
        limits = self.document["range_constraints"].get(name, {})
        least, most = int(limits.get("min_val") or 0), limits.get("max_val")
        size = unknown(name, least if least > 2 else 1)  # PyTorch writes 2, and runs the program at 1 all the same
        return unknown(name, lowest(size), int(most)) if bounded and most else size

    def _output_keys(self, count: int) -> list[str]:
        """A name for each result, if the model returns a mapping."""
        tree = self.result_tree()
        names = ["_".join(path) for path in _paths(tree)] if _keys(tree) else []
        return names if len(names) == count else []


def _keys(tree: Any) -> list[str]:
    if tree["type"] is None or tree["type"] in _SEQUENCES:
        return []
    try:
        keys = json.loads(tree["context"]) if isinstance(tree["context"], str) else tree["context"]
    except ValueError:  # a class may describe itself in any way
        return []
    match keys:
        case {"dict_context": list(keys)} | [list(keys), list()]:  # a defaultdict; a dataclass
            pass
    fits = isinstance(keys, list) and len(keys) == len(tree["children_spec"])
    return list(map(str, keys)) if fits and all(isinstance(key, str | int) for key in keys) else []


def _paths(tree: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    if len(path) > MOST_NESTING:
        raise Error(f"The model's results nest more than {MOST_NESTING} deep.")
    if tree["type"] is None:
        yield path
    keys = _keys(tree)
    for index, child in enumerate(tree["children_spec"]):
        yield from _paths(child, (*path, keys[index] if keys else str(index)))
