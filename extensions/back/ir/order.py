"""The back passes for IR, in running order."""

from .passes import CheckInterface, LowerToIr, SeparateHazards, SeparateOutputs
from .rounding import KeepArithmeticBeforeJumps
from .stored_order import KeepStoredOrder
from .wide_ranks import FlattenWideArithmetic

ORDER = [
    CheckInterface,
    LowerToIr,
    KeepArithmeticBeforeJumps,
    SeparateHazards,
    KeepStoredOrder,
    SeparateOutputs,
    FlattenWideArithmetic,
]
