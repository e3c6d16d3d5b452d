"""The built-in front passes for MXNet, in running order."""

from .labels import SoftmaxInputPruning
from .open_sizes import InferOpenSizes

ORDER = [SoftmaxInputPruning, InferOpenSizes]
