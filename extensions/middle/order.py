"""The built-in middle passes, in running order."""

from .no_ops import RemoveNoOps

ORDER = [RemoveNoOps]
