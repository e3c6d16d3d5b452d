"""The back passes for IR, in running order."""

from .passes import CheckInterface, LowerToIr, SeparateOutputs
from .rounding import KeepArithmeticBeforeJumps

ORDER = [CheckInterface, LowerToIr, KeepArithmeticBeforeJumps, SeparateOutputs]
