"""The built-in middle passes, in running order."""

from .equal_dims import UnifyDims
from .fusions import (
    ChooseNormLayers,
    FindMoments,
    FuseActivations,
    FuseAttention,
    FuseGroupNorms,
    FuseIntoLayers,
    FuseNorms,
    FuseRotaryEmbeddings,
    FuseShuffles,
)
from .scales import FoldScales
from .simplification import Simplify, TidyUp
from .sizes import RebuildSizes
from .slices import JoinSlices
from .transposes import CancelTransposes
from .twins import MergeTwins
from .unfused_norms import ExplainNorms

ORDER = [
    UnifyDims,
    Simplify,
    RebuildSizes,
    MergeTwins,
    # Spelled-out layers are found before their parts are moved or folded.
    FuseActivations,
    FindMoments,
    FuseNorms,
    FuseGroupNorms,
    ChooseNormLayers,
    FuseRotaryEmbeddings,
    FuseShuffles,
    CancelTransposes,
    # From here on, what belongs to a layer is next to it.
    FuseIntoLayers,
    FuseAttention,
    FoldScales,
    TidyUp,
    JoinSlices,
    ExplainNorms,
]
