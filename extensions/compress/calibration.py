"""Goes through the calibration data once, and keeps what quantising needs. That does not grow with the data."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import chain, islice

import numpy as np

from mo.plugin import Array, Error, Graph, Value, context_of

from .lockstep import Sample, run_together, side_by_side
from .ranges import Histogram
from .samples import read_samples

_RUN_TOGETHER = 4
# The most of the first samples, and of those that are set aside.
_MOST_KEPT = 4
_SET_ASIDE_EVERY = 5


class Calibration:
    """`first` can be looked at before `run`. `set_aside` has no part in either, and is empty if the samples are few."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.count = graph, 0
        self.set_aside: list[Sample] = []
        self.histograms: dict[Value, Histogram] = {}
        # By tensor and channel axis, the sum of each channel and the count of its elements.
        self._sums: dict[tuple[Value, int], tuple[Array | float, int]] = {}
        self._others = self._samples()
        self.first = list(islice(self._others, _MOST_KEPT))
        if not self.first:
            raise Error("The calibration data holds no samples. A generator can be used only once.")

    def _samples(self) -> Iterator[Sample]:
        context = context_of(self.graph)
        for sample, share in read_samples(self.graph, context.options.calibration):
            self.count += 1
            context.progress(f"Calibrating on sample {self.count:,}", share)
            if not self.count % _SET_ASIDE_EVERY and len(self.set_aside) < _MOST_KEPT:
                self.set_aside.append(sample)
            else:
                yield sample

    def run(self, tensors: Iterable[Value], channels: Iterable[tuple[Value, int]]) -> None:
        """Makes a histogram of each of the `tensors`, and finds the means of the `channels` along axis 1 or -1."""
        self.histograms, self._sums, varies = {x: Histogram() for x in tensors}, dict.fromkeys(channels, (0, 0)), False
        samples = chain(self.first, self._others)
        with side_by_side(_RUN_TOGETHER) as pool:
            while some := list(islice(samples, _RUN_TOGETHER)):
                pairs = (pair for sample in some for pair in zip(sample, self.first[0]) if pair[1].size)
                varies = varies or any((x != first.flat[0]).any() for x, first in pairs)
                run_together(pool, self.graph, some, partial(self._observe, pool))
        if not varies:
            raise Error("The calibration data is constant. Give samples like those that the model will be fed.")

    def mean(self, x: Value, axis: int) -> Array:
        total, count = self._sums[x, axis]
        return np.asarray(total / max(count, 1))

    @np.errstate(all="ignore")  # a sum that overflows only keeps the biases as they are
    def _observe(self, pool: Executor, x: Value, arrays: list[Array]) -> None:
        if x in self.histograms and not self.histograms[x].add(pool, arrays):
            raise Error(
                f"On the calibration data, node '{x.producer.origin}' gives numbers that are not finite. "
                "Check the data, or leave the layers around it alone with --keep_float."
            )
        for array in arrays:
            for axis in (axis for axis in (1, -1) if (x, axis) in self._sums):
                channels, (total, count) = np.moveaxis(array, axis, 0), self._sums[x, axis]
                self._sums[x, axis] = total + channels.sum(tuple(range(1, array.ndim))), count + channels[0].size
