"""The back passes for IR, in running order."""

from .passes import CheckInterface, LowerToIr, SeparateHazards, SeparateOutputs
from .rounding import KeepArithmeticBeforeJumps

ORDER = [CheckInterface, LowerToIr, KeepArithmeticBeforeJumps, SeparateHazards, SeparateOutputs]
