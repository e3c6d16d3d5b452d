"""Makes sparse weights dense."""

import math
from collections.abc import Sequence

import numpy as np

from mo.plugin import Array, Constant, Error

from ...formats.flatbuffer import Record

# A sparse tensor is made dense, whatever the size of its file.
MOST_SPARSE_ELEMENTS = 1 << 26


class Sparsity:
    """Each level runs along one axis, and lists either all its entries or some. An axis may be split into blocks,
    whose inner axis has a number from the rank on."""

    def __init__(self, record: Record, shape: Sequence[int]) -> None:
        self.shape, self.levels, rank = shape, record["levels"], len(shape)
        order, blocked = record["traversal_order"].tolist(), record["block_map"].tolist()
        if not 0 < math.prod(shape) <= MOST_SPARSE_ELEMENTS:
            raise Error(f"a sparse tensor must have from 1 to {MOST_SPARSE_ELEMENTS:,} elements")
        if sorted(order) != [*range(rank + len(blocked))] or len(self.levels) != len(order):
            raise Error("its sparse format does not have one level for each axis")
        sizes, strides = list(shape), [math.prod(shape[axis + 1 :]) for axis in range(rank)]
        for inner, axis in enumerate(blocked, rank):
            block = self.levels[order.index(inner)]["dense_size"]
            if not 0 <= axis < rank or block < 1 or sizes[axis] % block:
                raise Error("the blocks of its sparse format do not fit its shape")
            sizes.append(block)
            strides.append(strides[axis])
            sizes[axis] //= block
            strides[axis] *= block
        self.axes = [(sizes[axis], strides[axis]) for axis in order]

    def places(self) -> Array:
        """Where each stored number goes in the flattened tensor."""
        places = np.zeros(1, np.int32)
        for level, (size, stride) in zip(self.levels, self.axes):
            if level["format"] == "DENSE":
                places = np.add.outer(places, np.arange(size, dtype=np.int32) * stride).reshape(-1)
                continue
            counts, indices = np.diff(_numbers(level["segments"])), _numbers(level["indices"])
            fits = len(counts) == len(places) and counts.sum() == len(indices) and (counts >= 0).all()
            if not fits or (counts > size).any() or (indices < 0).any() or (indices >= size).any():
                raise Error("the indices of its sparse format do not fit its shape")
            places = np.repeat(places, counts) + indices * stride
        return places

    def dense(self, stored: Constant) -> Constant:
        def scatter(numbers: Array) -> Array:
            flat = np.zeros(math.prod(self.shape), stored.dtype)
            flat[self.places()] = numbers
            return flat

        return Constant.deferred(stored.dtype, self.shape, scatter, stored)


def _numbers(vector: tuple[str, Record] | None) -> Array:
    return np.asarray(vector[1].get("values", ()) if vector else (), np.int32)
