"""The built-in front passes for MXNet, in running order."""

from .labels import SoftmaxInputPruning

ORDER = [SoftmaxInputPruning]
