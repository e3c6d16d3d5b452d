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
    """Old files and forks pad a shape with ones to four axes."""
    wanted = blob.type.with_shape(shape)
    if not wanted.contradicts(blob.type):
        return blob
    stored = [size for size in blob.shape if size != 1]
    if wanted.is_static and stored == [size for size in shape if size != 1]:
        return g.Reshape(blob, wanted.static_shape)
    for dims in (blob.shape[max(blob.rank - len(shape), 0) :], stored):
        candidate = blob.type.with_shape(dims)
        if candidate.size == blob.type.size and not wanted.contradicts(candidate):
            return g.Reshape(blob, candidate.static_shape)
    raise Error(f"its blob {index} is {list(blob.shape)}, where it needs {wanted.listed_shape}. {_MISMATCH}")
