"""The front passes for TensorFlow, in running order."""

from .cleaning import FillRepeatedValues, RestoreDilations
from .frames import BuildBodies, MarkScopes
from .inputs import FeedQueuesAndIterators, SettleDefaults
from .state import KeepVariableUpdates

ORDER = [
    FeedQueuesAndIterators,
    SettleDefaults,
    KeepVariableUpdates,
    MarkScopes,
    BuildBodies,
    FillRepeatedValues,
    RestoreDilations,
]
