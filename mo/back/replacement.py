"""Back passes, which prepare a copy of the graph for one target."""

from mo.replacer import Replacer


class BackReplacementPattern(Replacer):
    """A pass on the graph that is about to be written. `graph.context.target` names the format."""

    phase = "back"
