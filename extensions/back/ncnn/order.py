"""The back passes for ncnn, in running order."""

from .passes import (
    AvoidEmptySlices,
    AvoidFourAxes,
    CheckInterface,
    DecodeIntegers,
    FoldWeights,
    FuseLayers,
    LowerToNcnn,
    RunPerSample,
    SpellSizes,
    UnrollLoops,
)

ORDER = [
    FoldWeights,
    UnrollLoops,
    CheckInterface,
    RunPerSample,
    AvoidEmptySlices,
    SpellSizes,
    LowerToNcnn,
    DecodeIntegers,
    FuseLayers,
    AvoidFourAxes,
]
