"""The Caffe dialect. A node's inputs are its bottoms, then its blobs; its attributes are its `*_param` fields."""

from collections.abc import Sequence

from mo.plugin import Builder, Dialect, Dim, Error, Operation, SourceOp, Unsupported, Value, lacks_weights, stand_in

_TUNING = ("engine", "*filler", "debug_info", "cudnn_*")
# Forks add fields to Caffe's own layers mostly for training, so an unknown one earns only a warning.
caffe = Dialect("caffe", ignores=_TUNING, warns=True)
# On a layer that only forks have, an unknown field means another variant of it, which is refused.
caffe_fork = Dialect("caffe", ignores=_TUNING)

_MISMATCH = "Do the weights belong to this prototxt?"


def label(value: str | int, *labels: str, first: int = 0) -> str:
    """An enum's label. A prototxt may also give its number, counted from `first`."""
    found = dict(enumerate(labels, first)).get(value) if isinstance(value, int) else value
    if found is None or found not in labels:
        raise Unsupported(f"{value} is not one of {', '.join(labels)}")
    return found


def is_training(node: Operation[SourceOp]) -> bool:
    """A layer may state a phase of its own, which holds whatever the net's is."""
    return node.op.message is not None and node.op.message().get("phase") in ("TRAIN", 0)


def require_own_top(node: Operation[SourceOp]) -> None:
    """For a layer that gives nonsense in place in Caffe, but not in some of its forks."""
    if node.op.message and (layer := node.op.message()).top[:1] == layer.bottom[:1]:
        raise Unsupported(
            "it writes in place, and Caffe then destroys its bottom before reading it; its top needs a new name"
        )


def bottoms_and_blobs(node: Operation[SourceOp], inputs: Sequence[Value]) -> tuple[Sequence[Value], Sequence[Value]]:
    count = len(node.op.message().bottom) if node.op.message else 1
    return inputs[:count], inputs[count:]


def fit_blobs(g: Builder, blobs: Sequence[Value], *shapes: Sequence[Dim] | None) -> list[Value]:
    """The blobs, checked against the shapes that their layer needs. A shape of None stands for no blob."""
    needed = [shape for shape in shapes if shape is not None]
    if lacks_weights(g):
        return [stand_in(g, shape) for shape in needed]
    if len(blobs) != len(needed):
        raise Error(f"it needs {len(needed)} blobs, but the caffemodel has {len(blobs) or 'none'} for it. {_MISMATCH}")
    return [_fit(g, index, *pair) for index, pair in enumerate(zip(blobs, needed))]


def _fit(g: Builder, index: int, blob: Value, shape: Sequence[Dim]) -> Value:
    """Old files and forks pad a shape with ones, on either side."""
    wanted, stored = blob.type.with_shape(shape), blob.type.static_shape
    if not wanted.contradicts(blob.type):
        return blob
    spare = abs(len(stored) - len(shape))
    for before in range(spare + 1):
        if len(stored) > len(shape):
            candidate = blob.type.with_shape(stored[before : before + len(shape)])
        else:
            candidate = blob.type.with_shape((*[1] * before, *stored, *[1] * (spare - before)))
        if candidate.size == blob.type.size and not wanted.contradicts(candidate):
            return g.Reshape(blob, candidate.static_shape)
    raise Error(f"its blob {index} is {list(stored)}, where it needs {wanted.listed_shape}. {_MISMATCH}")
