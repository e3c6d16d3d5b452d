"""The built-in middle passes, in running order."""

from .simplification import Simplify, TidyUp
from .sizes import RebuildSizes
from .slices import JoinSlices
from .transposes import CancelTransposes
from .twins import MergeTwins

ORDER = [Simplify, RebuildSizes, MergeTwins, CancelTransposes, TidyUp, JoinSlices]
