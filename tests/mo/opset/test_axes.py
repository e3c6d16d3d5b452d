"""What each op says of its axes is held against what it computes."""

import zlib

import numpy as np
import pytest

import mo
from mo import pipeline, testing
from mo.front.batch.change import translate_with_new_batch
from mo.front.interface import BatchChange
from mo.plugin import Builder, Graph, TensorType
from mo.toolkit import inverse, transposed, with_size
from mo.toolkit.reordering import Reorderable
from tests.support.draws import Draw
from tests.support.op_samples import OPS, sample_use

TRIALS = 40
# Their results depend on all the samples, or on how many there are.
ALWAYS_REFUSED = {"ConstantOfShape", "DynamicQuantizeLinear", "MaxPoolWithIndices", "NonMaxSuppression", "NonZero"}
ALWAYS_REFUSED |= {"Range", "Unique"}


def use_of(name, seed):
    """A graph of one op, and arrays for its inputs. Of its other operands, some are the same along an axis."""
    draw, graph, feeds = Draw([seed, zlib.crc32(name.encode())]), Graph(pipeline.new_context({})), {}
    g = Builder(graph)
    op, operands = sample_use(name, draw, g)
    for port, array in enumerate(operands):
        if isinstance(array, np.ndarray) and array.ndim and draw.one_of(True, True, False):
            feeds[f"x{port}"] = array
            operands[port] = graph.add_input(f"x{port}", TensorType(array.dtype, array.shape))
        elif isinstance(array, np.ndarray) and array.ndim and draw.flag():
            operands[port] = np.broadcast_to(array[:1], array.shape)
    for index, y in enumerate(g.emit(op, *operands)):
        graph.add_output(f"y{index}", y)
    graph.prune()
    return draw, graph, feeds


def other_samples(draw, array, axis, count):
    """Floats of the same range, or else the array's own elements in another order."""
    shape = with_size(array.shape, axis, count)
    if array.dtype.kind == "f":
        return draw.between(array.min() * 0.99, array.max() * 1.01 + 0.05, *shape)
    return draw.random.choice(array.reshape(-1), shape)


@pytest.mark.parametrize("name", OPS)
def test_a_changed_batch_gives_the_single_results_or_is_refused(name):
    accepted = 0
    for seed in range(TRIALS):
        draw, source, feeds = use_of(name, seed)
        old, first = draw.one_of(1, 1, 2), draw.flag()
        fitting = {key: [axis for axis, size in enumerate(x.shape) if size == old] for key, x in feeds.items()}
        axes = {key: found[0] if first else draw.one_of(*found) for key, found in fitting.items() if found}
        if not axes:
            continue
        change, wider = BatchChange(old, axes), source.copy()
        for x in wider.inputs:
            wider.set_input_type(x, change.with_batch(x, 3))
        wider.context.options.batch = 3
        try:
            graph = translate_with_new_batch(wider, change, lenient=False)
        except mo.Error:
            continue
        accepted += 1
        feeds |= {key: other_samples(draw, feeds[key], axis, 3) for key, axis in axes.items()}

        def run(graph, feeds):
            return testing.evaluate(graph, *(feeds[x.name] for x in graph.inputs))

        singles = graph.context.interface.batch.in_parts(lambda part, source=source: run(source, part), feeds)
        for y, got, want in zip(graph.outputs, run(graph, feeds), singles, strict=True):
            op, message = y.producer.op, f"seed {seed}, batch on {axes}:\n{source}"
            assert op.comparable(got).shape == op.comparable(want).shape, message
            if not op.random:
                np.testing.assert_allclose(op.comparable(got), op.comparable(want), 1e-4, 1e-5, err_msg=message)
    assert bool(accepted) == (name not in ALWAYS_REFUSED)


@pytest.mark.parametrize("name", OPS)
def test_an_op_that_takes_any_order_of_axes_does(name):
    for seed in range(TRIALS // 4):
        draw, graph, feeds = use_of(name, seed)
        changed = graph.copy()
        node = changed.outputs[0].producer
        if node.kind != name or not (member := Reorderable.of(node)):
            continue
        g, order = Builder(changed), tuple(draw.random.permutation(member.rank).tolist())
        lifted = {
            x: g.Unsqueeze(x, range(member.rank - x.rank)) if x.rank < member.rank else x for x in member.operands
        }
        moved = {x: transposed(g, y, order) for x, y in lifted.items()}
        for result, y in zip(changed.results, member.build(g, moved, order), strict=True):
            changed.set_input(result, 0, transposed(g, y, inverse(member.result_order(order))))
        testing.assert_same_results(graph, changed, *feeds.values())
