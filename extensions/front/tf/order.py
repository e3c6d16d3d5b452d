"""The front passes for TensorFlow, in running order."""

from .cleaning import FillRepeatedValues, RestoreDilations
from .inputs import FeedQueuesAndIterators, SettleDefaults

ORDER = [FeedQueuesAndIterators, SettleDefaults, FillRepeatedValues, RestoreDilations]
