"""The back passes for TFLite, in running order."""

from .infinities import KeepInfinities
from .passes import (
    CheckInterface,
    CheckKernels,
    FuseActivationsIntoLayers,
    KeepWeightsNarrow,
    LowerToTflite,
    MakeIntegerLayers,
    MakeLayers,
    NoteDelegates,
    PutChannelsLast,
    SeparateTfliteOutputs,
)
from .sharing import UnshareMemory

ORDER = [
    CheckInterface,
    KeepInfinities,
    MakeLayers,
    PutChannelsLast,
    LowerToTflite,
    KeepWeightsNarrow,
    FuseActivationsIntoLayers,
    MakeIntegerLayers,
    SeparateTfliteOutputs,
    UnshareMemory,
    CheckKernels,
    NoteDelegates,
]
