"""Computes each thing once, and stores each constant once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress

from mo.plugin import Constant, ConstOp, Graph, MiddleReplacementPattern, Operation, Parameter, Result
from mo.toolkit import SMALL, Editor

_SAMPLED_ELEMENTS = 16


class MergeTwins(MiddleReplacementPattern):
    """Merges equal constants, and nodes that apply the same op to the same operands."""

    def find_and_replace_pattern(self, graph: Graph) -> None:
        _merge_constants(graph)
        editor = Editor(graph)
        known: dict[Hashable, Operation] = {}
        for node in editor.sweep():
            if (twin := _earlier_twin(node, known)) is not node:
                twin.lineage = (twin.lineage, node.lineage)
                editor.replace(node, twin.outputs)
                graph.context.journal.applied("merge_common_subexpression", node.lineage)
        editor.run()


def _earlier_twin(node: Operation, known: dict[Hashable, Operation]) -> Operation:
    op = node.op
    if not (isinstance(op, ConstOp | Parameter | Result) or op.random or op.body_names):
        operands = frozenset(node.inputs) if op.commutative and len(node.inputs) == 2 else tuple(node.inputs)
        with suppress(TypeError):  # a plugin's op may have attributes that cannot be hashed
            return known.setdefault((op, operands, len(node.outputs)), node)
    return node


def _merge_constants(graph: Graph) -> None:
    """Each test is dearer than the one before, and is put only to the constants that still look alike."""
    groups = [[node for node in graph.operations.values() if isinstance(node.op, ConstOp)]]
    for key in (_type_of, _sample_of, _digest_of):
        groups = [alike for group in groups for alike in _alike(group, key)]
    for first, *others in groups:
        for twin in others:
            graph.replace(twin.output, first.output)
            graph.remove(twin)
            if twin.op.constant.size > SMALL:
                graph.context.journal.applied("merge_duplicate_weights", twin.lineage)


def _alike(nodes: Iterable[Operation[ConstOp]], key: Callable[[Constant], Hashable]) -> list[list[Operation]]:
    groups = defaultdict(list)
    for node in nodes:
        groups[key(node.op.constant)].append(node)
    return [group for group in groups.values() if len(group) > 1]


def _type_of(constant: Constant) -> Hashable:
    """Strings, and numbers that would have to be computed first, equal only themselves."""
    return constant if constant.is_deferred or constant.dtype == object else (constant.dtype, constant.shape)


def _sample_of(constant: Constant) -> Hashable:
    if constant.is_deferred or constant.dtype == object:
        return None
    if constant.size <= SMALL:
        return constant.read().tobytes()
    middle = constant.size // 2
    sample = constant.read().flat[middle : middle + _SAMPLED_ELEMENTS].tobytes()
    constant.release()
    return sample


def _digest_of(constant: Constant) -> Hashable:
    if constant.is_deferred or constant.dtype == object or constant.size <= SMALL:
        return None
    import hashlib  # slow to import, and rarely needed

    digest = hashlib.sha256()
    for chunk in constant.chunks():
        digest.update(chunk.view("u1").data)
    return digest.digest()
