"""The built-in compress passes, in running order."""

from .passes import Quantize

ORDER = [Quantize]
