"""What a source graph does with a list, which tells how to hold it."""

from collections.abc import Iterator

from mo.plugin import Operation, Value
from mo.toolkit import walk

from .dialect import origin_of

# By op type, the input that takes the list which the op adds to.
WRITES = {"TensorListSetItem": 0, "TensorListPushBack": 0, "TensorArrayWriteV3": 3}
_JOINS = ("TensorListConcat", "TensorListConcatV2", "TensorArrayConcatV3")
_MOST_VERSIONS = 256


def is_stacked(items: Value) -> bool:
    """Whether its elements become the rows of a tensor, which shows that they have one shape."""

    def stacks(node: Operation) -> bool:
        gathers_a_range = node.kind == "TensorArrayGatherV3" and origin_of(node.operands[1]).producer.kind == "Range"
        return gathers_a_range or node.kind == "TensorListStack"

    return any(map(stacks, _readers(items)))


def is_joined(items: Value) -> bool:
    """Whether its elements are put one after another, for which they may differ in length."""
    return any(node.kind in _JOINS for node in _readers(items))


def _readers(items: Value) -> Iterator[Operation]:
    """Those of the list, of its copies, and of what it becomes by more writes."""

    def versions(value: Value) -> Iterator[Value]:
        for node, port in value.uses:
            if node.kind in ("Identity", "IdentityN"):
                yield node.outputs[port]
            elif WRITES.get(node.kind) == port:
                yield node.output

    return (node for value in walk([items], versions, _MOST_VERSIONS) for node in value.consumers)
