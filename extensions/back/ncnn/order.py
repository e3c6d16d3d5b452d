"""The back passes for ncnn, in running order."""

from .passes import (
    AvoidEmptySlices,
    AvoidFourAxes,
    CheckInterface,
    DecodeIntegers,
    FoldWeights,
    FuseLayers,
    LowerToNcnn,
    MakeIntegerLayers,
    MarkIntegerLayers,
    RunPerSample,
    SpellSizes,
    UnrollLoops,
)

ORDER = [
    MarkIntegerLayers,
    FoldWeights,
    UnrollLoops,
    CheckInterface,
    RunPerSample,
    AvoidEmptySlices,
    SpellSizes,
    LowerToNcnn,
    DecodeIntegers,
    FuseLayers,
    MakeIntegerLayers,
    AvoidFourAxes,
]
