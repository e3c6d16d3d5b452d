"""The back passes for ncnn, in running order."""

from .passes import (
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
    SpellSizes,
    LowerToNcnn,
    DecodeIntegers,
    FuseLayers,
    AvoidFourAxes,
]
