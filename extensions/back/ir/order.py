"""The back passes for IR, in running order."""

from .passes import CheckInterface, LowerToIr, SeparateOutputs

ORDER = [CheckInterface, LowerToIr, SeparateOutputs]
