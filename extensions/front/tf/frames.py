"""Rebuilds TensorFlow 1's conditionals and loops, which are only wiring, as If and While nodes with bodies.

Each node first gets its scope: the branches and loops that it lies in, outermost first. That has to come before
the cut, because a constant belongs to a branch only through a control input, and the cut drops what those lead to.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import networkx as nx

from mo.plugin import ConstOp, Error, FrontReplacementPattern, Graph, Operation, TensorType, Value

from .dialect import add_node, controls_of, nodes_of, origin_of

_SWITCHES, _ENTERS = ("Switch", "RefSwitch"), ("Enter", "RefEnter")


class _Level(NamedTuple):
    """One side of the conditional on the tensor of this name or, without a side, the loop of this name."""

    name: str
    side: int | None = None


_Scope: TypeAlias = tuple[_Level, ...]


class MarkScopes(FrontReplacementPattern):
    """Notes the branches and loops that each node lies in, and gives each conditional's Merge its condition."""

    before_cut = required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        if not nodes_of(graph, *_SWITCHES):
            return
        scopes: dict[Operation, _Scope] = {}
        conditions: dict[tuple[_Scope, str], Value] = {}

        def scope_of(value: Value) -> _Scope:
            node = value.producer
            if node.kind not in _SWITCHES or node.operands[1].producer.kind == "LoopCond":
                return scopes.get(node, ())
            name = origin_of(node.operands[1]).name
            conditions.setdefault((scopes[node], name), node.operands[1])
            return (*scopes[node], _Level(name, value.index))

        for node in _in_running_order(graph):
            around = [*map(scope_of, node.operands), *(scopes[control] for control in controls_of(graph, node))]
            scope = max(around, key=len, default=())
            if node.kind in _ENTERS:
                scope = (*scope, _Level(node.op.attrs["frame_name"]))
            elif node.kind == "Exit":
                scope = scope[:-1]
            elif node.kind == "Merge" and (sides := _sides(node, around[: len(node.operands)])):
                scope, name = around[0][:-1], around[0][-1].name
                graph.set_inputs(node, [*sides, conditions[scope, name]])
                graph.nodes[node.id]["condition"] = name
            scopes[node] = graph.nodes[node.id]["scope"] = scope


def _in_running_order(graph: Graph) -> list[Operation]:
    order: nx.DiGraph[Operation] = nx.DiGraph()
    order.add_nodes_from(graph.operations.values())
    for node in graph.operations.values():
        sources = (*(value.producer for value in node.operands), *controls_of(graph, node))
        order.add_edges_from((source, node) for source in sources if source.kind != "NextIteration")
    try:
        return list(nx.topological_sort(order))
    except nx.NetworkXUnfeasible:
        raise Error(f"The graph has a cycle that is no loop, through '{nx.find_cycle(order)[0][0].id}'.") from None


def _sides(merge: Operation, scopes: Sequence[_Scope]) -> list[Value]:
    """The false and the true input, if that is what the Merge joins."""
    if len(scopes) != 2 or not scopes[0] or (side := scopes[0][-1].side) is None:
        return []
    if scopes[1] != (*scopes[0][:-1], scopes[0][-1]._replace(side=1 - side)):
        return []
    return merge.operands[::-1] if side else merge.operands


class BuildBodies(FrontReplacementPattern):
    """Turns Switch and Merge into If, and loop frames into While."""

    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        members: dict[_Scope, list[Operation]] = defaultdict(list)
        for node in nodes_of(graph, "Merge", "LoopCond"):
            notes = graph.nodes[node.id]
            if "condition" in notes and not any(value.uses for value in node.outputs[1:]):
                members[(*notes["scope"], _Level(notes["condition"], 1))].append(node)
            elif notes.get("scope") and (node.kind == "LoopCond" or _is_loop_variable(node)):
                members[notes["scope"]].append(node)
        # The scopes now say all that these did.
        for node in nodes_of(graph, *_SWITCHES, *_ENTERS):
            if node.kind in _SWITCHES or node.op.attrs.get("is_constant"):
                for value in node.outputs:
                    value.names.clear()
                    graph.replace(value, node.operands[0])
        for scope in sorted(members, key=len, reverse=True):
            (_build_loop if scope[-1].side is None else _build_conditionals)(graph, scope, members[scope])


def _is_loop_variable(merge: Operation) -> bool:
    return [value.producer.kind for value in merge.operands] == ["Enter", "NextIteration"]


def _build_conditionals(graph: Graph, scope: _Scope, merges: Sequence[Operation]) -> None:
    """One condition may steer several conditionals in a row. Merges belong together if their branches share nodes."""
    sides = [(*scope[:-1], scope[-1]._replace(side=side)) for side in (0, 1)]
    owners: dict[Operation, Operation] = {}
    groups = nx.utils.UnionFind(merges)
    for merge in merges:
        for side, value in zip(sides, merge.operands):
            for node in _Region(graph, side, [value]).nodes:
                if node.inputs:  # anyone may share a constant
                    groups.union(merge, owners.setdefault(node, merge))
    together: dict[Operation, list[Operation]] = defaultdict(list)
    for merge in merges:
        together[groups[merge]].append(merge)
    for group in together.values():
        otherwise, then = (_Region(graph, sides[i], [merge.operands[i] for merge in group]) for i in (0, 1))
        captures = list(otherwise.captures | then.captures)
        bodies = {"then_branch": then.body(captures), "else_branch": otherwise.body(captures)}
        node = add_node(graph, group[0], "If", [group[0].operands[2], *captures], from_switches=True, **bodies)
        graph.nodes[node.id]["scope"] = scope[:-1]
        for port, merge in enumerate(group):
            graph.replace(merge.output, node.port(port))


def _build_loop(graph: Graph, scope: _Scope, members: Sequence[Operation]) -> None:
    merges = [node for node in members if node.kind == "Merge"]
    tests = [node.operands[0] for node in members if node.kind == "LoopCond"]
    if len(tests) != 1:
        raise Error(f"The loop '{scope[-1].name}' has {len(tests)} conditions. A cut cannot lie within a loop.")
    variables = [merge.output for merge in merges]
    first, following = ([merge.operands[port].producer.operands[0] for merge in merges] for port in (0, 1))
    test, step = _Region(graph, scope, tests, variables), _Region(graph, scope, following, variables)
    captures = list(test.captures | step.captures)
    inputs = [*variables, *captures]
    bodies = {"cond": test.body(inputs), "body": step.body(inputs, captures)}
    node = add_node(graph, members[0], "While", [*first, *captures], from_switches=True, **bodies)
    graph.nodes[node.id]["scope"] = scope[:-1]
    node.port(len(inputs) - 1)
    for variable, last in zip(variables, node.outputs):
        for reader in variable.consumers:
            if reader.kind == "Exit":
                graph.replace(reader.output, last)


class _Region:
    """The nodes of a scope that compute some values from `given` ones, and what else they read from outside."""

    def __init__(self, graph: Graph, scope: _Scope, results: Sequence[Value], given: Iterable[Value] = ()) -> None:
        self.context, self.results = graph.context, results
        self.nodes: dict[Operation, None] = {}
        self.captures: dict[Value, None] = {}
        pending, stops = list(results), set(given)
        while pending:
            node = (value := pending.pop()).producer
            if value in stops or node in self.nodes:
                continue
            # A node that a later pass added has no scope. A copy of it can do no harm.
            is_within = node.inputs and graph.nodes[node.id].get("scope", scope)[: len(scope)] == scope
            if is_within or isinstance(node.op, ConstOp):
                self.nodes[node] = None
                pending += node.operands
            else:
                self.captures[value] = None

    def body(self, inputs: Sequence[Value], passed_on: Sequence[Value] = ()) -> Graph:
        body = Graph(self.context)
        copies = {value: body.add_input(value.name, TensorType()) for value in inputs}
        twins = [
            body.add(node.id, node.op, (), [value.type for value in node.outputs], node.lineage) for node in self.nodes
        ]
        for node, twin in zip(self.nodes, twins):
            copies.update(zip(node.outputs, twin.outputs))
        for node, twin in zip(self.nodes, twins):
            body.set_inputs(twin, [value and copies[value] for value in node.inputs])
        for port, value in enumerate((*self.results, *passed_on)):
            body.add_output(f"output_{port}", copies[value])
        return body
