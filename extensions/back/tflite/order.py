"""The back passes for TFLite, in running order."""

from .infinities import KeepInfinities
from .passes import (
    CheckInterface,
    CheckKernels,
    FuseActivationsIntoLayers,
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
    FuseActivationsIntoLayers,
    MakeIntegerLayers,
    SeparateTfliteOutputs,
    UnshareMemory,
    CheckKernels,
    NoteDelegates,
]
