"""Runs the middle phase on small graphs, and checks the numbers after every pass."""

from mo import testing
from mo.graph.rewrite import fold_constants
from mo.passes.schedule import run_phase
from tests.support.arrays import noise


def batch_norm(g, x, seed=1):
    gain, offset, mean, spread = noise(4, x.shape[1], seed=seed)
    return g.BatchNormalization(x, gain, offset, mean, spread**2 + 0.5, epsilon=1e-3)


def channels_first(g, x):
    return g.Transpose(x, perm=(0, x.rank - 1, *range(1, x.rank - 1)))


def channels_last(g, x):
    return g.Transpose(x, perm=(0, *range(2, x.rank), 1))


def conv_channels_last(g, x, channels=4, kernel=1, seed=0, **attributes):
    """A convolution as TensorFlow's translators give it."""
    w = noise(channels, x.shape[-1], *[kernel] * (x.rank - 2), seed=seed) / kernel
    return channels_last(g, g.Conv(channels_first(g, x), w, **attributes))


def optimised(function, /, *arrays, tolerance=2e-5, **inputs):
    """The graph of `function(g, *inputs)` after the middle phase, each pass of which has kept its results."""
    source = testing.build(function, **inputs)
    graph = source.copy(context=source.context.fork())

    def compare(record, graph):
        if record.changed:
            try:
                testing.assert_same_results(source, graph, *arrays, tolerance=tolerance)
            except AssertionError as error:
                raise AssertionError(f"{record.name} turned\n{source}\ninto\n{graph}") from error

    graph.context.observers.append(compare)
    fold_constants(graph)
    run_phase(graph, "middle")
    graph.context.observers.remove(compare)
    return graph


def ops_left(function, *arrays, **inputs):
    return testing.op_types(optimised(function, *arrays, **inputs))


def only(graph, kind):
    [node] = (node for node in graph.ordered() if node.kind == kind)
    return node


def reasons(graph):
    """Every reason for which a rule declined, as one text."""
    return "\n".join(event.reason for record in graph.context.journal.passes for event in record.skipped)
