"""Weights whose shape follows from their layer, so that a model can be analyzed without its weights file."""

from collections.abc import Sequence

import numpy as np

from mo.context import context_of
from mo.graph.builder import Builder
from mo.graph.dims import Dim
from mo.graph.operation import Value
from mo.graph.types import FLOAT32, TensorType


def lacks_weights(g: Builder) -> bool:
    return context_of(g.graph).source.lacks_weights


def stand_in(g: Builder, shape: Sequence[Dim]) -> Value:
    """A weight that takes no memory. Its loader refuses to convert the model, so the numbers never reach a file."""
    return g.const(np.broadcast_to(np.float32(0.5), TensorType(FLOAT32, shape).static_shape))
