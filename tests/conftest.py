import os

import pytest

from mo.context import Context

# Both runtimes report usage over the network unless told not to.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["CI"] = "true"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


@pytest.fixture(autouse=True)
def check_graph_after_every_pass(monkeypatch):
    initialise = Context.__init__

    def initialise_with_check(self, *arguments):
        initialise(self, *arguments)
        self.observers.append(lambda record, graph: graph.check())

    monkeypatch.setattr(Context, "__init__", initialise_with_check)
