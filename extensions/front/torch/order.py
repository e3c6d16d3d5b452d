"""The built-in front passes for PyTorch, in running order."""

from .writes import ExplicitWrites

ORDER = [ExplicitWrites]
