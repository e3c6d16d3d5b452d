import networkx as nx
import pytest

import mo
from mo import testing


def diamond(g, x):
    low, _ = g.Split(x, axis=0, num_outputs=2)
    return g.Sub(g.Relu(low), g.Mul(low, low))


@pytest.fixture
def graph():
    return testing.build(diamond, x=[4])


def test_networkx_sees_one_edge_per_input_port(graph):
    assert nx.ancestors(graph, "Sub") == {"x", "Split", "Relu", "Mul"}
    assert sorted(graph.in_edges("Mul", keys=True)) == [("Split", "Mul", 0), ("Split", "Mul", 1)]
    assert list(nx.topological_sort(graph.subgraph(["x", "Split"]))) == ["x", "Split"]


def test_a_copy_is_independent(graph):
    twin = graph.copy()
    twin.replace(twin.operations["Relu"].output, twin.operations["Mul"].output)
    twin.prune()
    twin.check()
    assert testing.op_types(twin) == ["Split", "Mul", "Sub"]
    assert testing.op_types(graph) == ["Split", "Relu", "Mul", "Sub"]


def test_networkx_mutators_keep_both_views_or_raise(graph):
    with pytest.raises(mo.Error, match="Builder"):
        graph.add_edge("x", "Sub")
    graph.remove_node("Relu")
    graph.check()
    assert graph.operations["Sub"].inputs[0] is None


def test_check_notices_an_edit_behind_its_back(graph):
    graph.operations["Sub"].inputs.reverse()
    with pytest.raises(mo.Error, match="inconsistent"):
        graph.check()


def test_a_cycle_is_named(graph):
    graph.set_input(graph.operations["Relu"], 0, graph.operations["Sub"].output)
    with pytest.raises(mo.Error, match="cycle: Relu -> Sub -> Relu"):
        graph.ordered()
