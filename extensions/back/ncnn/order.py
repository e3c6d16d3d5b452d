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
    UseTransformerLayers,
)

ORDER = [
    MarkIntegerLayers,
    FoldWeights,
    UnrollLoops,
    CheckInterface,
    RunPerSample,
    UseTransformerLayers,
    AvoidEmptySlices,
    SpellSizes,
    LowerToNcnn,
    DecodeIntegers,
    FuseLayers,
    MakeIntegerLayers,
    AvoidFourAxes,
]
