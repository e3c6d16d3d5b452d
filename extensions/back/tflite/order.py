"""The back passes for TFLite, in running order."""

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

ORDER = [
    CheckInterface,
    MakeLayers,
    PutChannelsLast,
    LowerToTflite,
    FuseActivationsIntoLayers,
    MakeIntegerLayers,
    SeparateTfliteOutputs,
    CheckKernels,
    NoteDelegates,
]
