import numpy as np
import pytest

import mo
from mo import testing


def test_only_the_first_node_of_unknown_rank_is_blamed(tmp_path):
    graph = testing.build(lambda g, x: g.Relu(g.Squeeze(x)), x=[None, 3])
    with pytest.raises(mo.Error, match=r"Squeeze .*rank of its result is known only at run time\nCut") as refusal:
        mo.save_model(graph, tmp_path / "model.xml")
    assert "Relu" not in str(refusal.value)


def test_a_refusal_says_why_the_op_could_not_be_expanded(tmp_path):
    graph = testing.build(lambda g, x: g.Det(x), x=testing.tensor([None, None], np.float32))
    with pytest.raises(mo.Error, match=r"Det .*must have a fixed size"):
        mo.save_model(graph, tmp_path / "model.xml")
