"""Simplifies slices and concatenations, and joins parallel slices into a split."""

from collections import defaultdict
from itertools import accumulate, pairwise

from mo.opset import Concat, Gather, Slice, Split
from mo.plugin import Builder, Const, Graph, Maybe, MiddleReplacementPattern, Operation, Value, Var, p, rule
from mo.toolkit import Editor, first_operand, is_small, normal_axes, normal_axis, reshaped

# Going through a long concatenation for each of its neighbours would take quadratic time.
_MOST_PARTS = 32


def cuts(node: Operation[Slice]) -> dict[int, slice] | None:
    """A slice with constant bounds, by axis and without the axes that it leaves whole."""
    x, starts, ends, axes, steps = node.inputs_at(0, 1, 2, 3, 4)
    if not (x and starts and ends) or x.type.dims is None or not all(v.is_constant for v in node.operands[1:]):
        return None
    count = len(starts.ints)
    bounds = map(slice, starts.ints, ends.ints, steps.ints if steps else (1,) * count)
    by_axis = zip(normal_axes(axes.ints if axes else range(count), x.rank), bounds)
    return {axis: cut for axis, cut in by_axis if cut.step < 0 or node.output.shape[axis] != x.shape[axis]}


def sole_cut(node: Operation[Slice]) -> tuple[int, range] | None:
    """The axis and the indices of a forward slice along one axis of fixed size."""
    match list((cuts(node) or {}).items()):
        case [(axis, cut)] if cut.step > 0 and isinstance(size := first_operand(node).shape[axis], int):
            return axis, range(size)[cut]
    return None


@rule(Slice)
def drop_whole_slice(g: Builder, node: Operation[Slice]) -> Value | None:
    return first_operand(node) if cuts(node) == {} else None


@rule(p.Slice(p.Slice(Var("x"), ..., name="first"), ..., name="second"))
def merge_slices(g: Builder, x: Value, first: Operation[Slice], second: Operation[Slice]) -> Value | None:
    earlier, later = cuts(first), cuts(second)
    if not earlier or not later or earlier.keys() & later.keys():
        return None
    columns = zip(*((cut.start, cut.stop, axis, cut.step) for axis, cut in sorted((earlier | later).items())))
    return g.Slice(x, *map(list, columns))


@rule(Slice)
def take_part_before_concat(g: Builder, node: Operation[Slice]) -> Value | None:
    concat = first_operand(node).producer
    cut = sole_cut(node) if isinstance(concat.op, Concat) and len(concat.inputs) <= _MOST_PARTS else None
    if cut is None or cut[0] != normal_axis(concat.op.axis, concat.output.rank):
        return None
    axis, taken = cut
    spans = pairwise(accumulate((part.type.static_dim(axis) for part in concat.operands), initial=0))
    return next((part for part, span in zip(concat.operands, spans) if range(*span) == taken), None)


@rule(Concat)
def simplify_parts(g: Builder, node: Operation[Concat]) -> Value | None:
    """Leaves out empty parts, and takes over the parts of inner concatenations along the same axis."""
    rank = node.output.rank
    axis, parts = normal_axis(node.op.axis, rank), []
    for part in node.operands:
        inner = part.producer
        nested = isinstance(inner.op, Concat) and normal_axis(inner.op.axis, rank) == axis and len(part.uses) == 1
        if nested and len(inner.inputs) + len(node.inputs) <= _MOST_PARTS:
            parts += inner.operands
            g.lineage = (inner.lineage, g.lineage)
        elif part.shape[axis] != 0:
            parts.append(part)
    return g.apply(node.op, *parts) if parts and parts != node.operands else None


@rule(p.Concat(p.Split(Var("x"), Maybe(Var()), name="split"), ..., name="node"), shared=True)
def drop_split_and_concat(g: Builder, x: Value, split: Operation[Split], node: Operation[Concat]) -> Value | None:
    same_axis = normal_axis(split.op.axis, x.rank) == normal_axis(node.op.axis, x.rank)
    return x if same_axis and node.inputs == split.outputs else None


@rule(p.Gather(Var("x"), Const("indices", is_small), name="node"))
def drop_gather_of_whole_axis(g: Builder, x: Value, indices: Value, node: Operation[Gather]) -> Value | None:
    size = x.shape[node.op.axis]
    if size != indices.type.size or indices.ints != tuple(range(indices.array.size)) or x.type.symbols is not None:
        return None
    return reshaped(g, x, node.output.shape)


@rule(p.GatherND(Var("x"), Var("indices", lambda indices: indices.shape[-1] == 1)))
def gather_rows_plainly(g: Builder, x: Value, indices: Value) -> Value:
    """Every runtime has the simpler op, and is faster at it."""
    return g.Gather(x, g.Squeeze(indices, [-1]))


class JoinSlices(MiddleReplacementPattern):
    """Turns slices that together take each element of an axis once into one Split."""

    def find_and_replace_pattern(self, graph: Graph) -> None:
        editor = Editor(graph)
        parallel: dict[tuple[Value, int], list[tuple[range, Operation]]] = defaultdict(list)
        for node in editor.sweep():
            cut = sole_cut(node) if isinstance(node.op, Slice) and node.output.type.symbols is None else None
            if cut and cut[1] and cut[1].step == 1 and not first_operand(node).is_constant:
                parallel[first_operand(node), cut[0]].append((cut[1], node))
        for (_, axis), found in parallel.items():
            spans, nodes = zip(*sorted(found, key=lambda item: item[0].start))
            x = first_operand(nodes[0])  # an earlier split may have taken the place of the key
            if [0, *(span.stop for span in spans)] == [*(span.start for span in spans), x.shape[axis]]:
                g = editor.builder(*nodes)
                parts = g.Split(x, list(map(len, spans)), axis=axis)
                for node, part in zip(nodes, parts):
                    editor.replace(node, [part])
                g.name_producer(parts[0])
                graph.context.journal.applied("join_slices", g.lineage)
