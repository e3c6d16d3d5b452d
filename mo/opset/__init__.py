# Written by tools/stubs.py.
# fmt: off
# ruff: noqa
"""The op set, one file per family. An op has the name, operands and meaning of the newest ONNX op.

`g.Conv(...)` builds an op and `p.Conv(...)` matches it.
"""

from mo.opset.activation import (
    Celu, Elu, Gelu, HardSigmoid, HardSwish, LeakyRelu, LogSoftmax, Mish, PRelu, Relu, Selu, Sigmoid, Softmax, Softplus,
    Softsign, Swish, ThresholdedRelu
)
from mo.opset.arithmetic import (
    Abs, Add, Ceil, Clip, Div, Erf, Erfc, Exp, Expm1, Floor, Log, Log1p, Max, Min, Mod, Mul, Neg, Pow, Reciprocal,
    Round, Sign, Sqrt, Sub, round_half_away
)
from mo.opset.assembly import Concat, ConstantOfShape, Pad, Range, Split, Tile
from mo.opset.attention import Attention, join_heads, split_heads
from mo.opset.bases import AlongAxis, Binary, ChannelsFirst, Elementwise, Movement, RealFunction, Unary, positions
from mo.opset.bitwise import BitShift, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor
from mo.opset.boxes import NonMaxSuppression
from mo.opset.casting import BitCast, Cast, CastLike
from mo.opset.control_flow import If, Loop, build_body, no_rows
from mo.opset.convolution import Conv, ConvTranspose, DeformConv
from mo.opset.decoding import CTCGreedyDecoder
from mo.opset.detection import DetectionOutput, PriorBox, cell_centres, shift_centres, survivors
from mo.opset.determinant import Det
from mo.opset.einsum import Einsum
from mo.opset.exact_products import HALF_BITS, division_rest, halves, upper_half
from mo.opset.indexing import GatherElements, GatherND, OneHot, ScatterElements, ScatterND
from mo.opset.linear import Gemm, MatMul
from mo.opset.logic import And, Equal, Greater, GreaterOrEqual, IsInf, IsNaN, Less, LessOrEqual, Not, Or, Where, Xor
from mo.opset.masks import may_hide_every_key
from mo.opset.normalization import (
    BatchNormalization, GroupNormalization, InstanceNormalization, LRN, LayerNormalization, LpNormalization, Moments,
    RMSNormalization, Standardize, along_channels
)
from mo.opset.pooling import (
    AveragePool, GlobalAveragePool, GlobalLpPool, GlobalMaxPool, LpPool, MaxPool, MaxPoolWithIndices, Pool
)
from mo.opset.quantization import (
    ConvInteger, DequantizeLinear, DynamicQuantizeLinear, MatMulInteger, QLinearConv, QLinearMatMul, QuantizeLinear,
    limits
)
from mo.opset.random import RandomNormalLike, RandomUniformLike
from mo.opset.rearrangement import DepthToSpace, ReverseSequence, SpaceToDepth, Trilu
from mo.opset.recurrent import GRU, LSTM, RNN, Recurrent
from mo.opset.reduction import (
    CumProd, CumSum, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd,
    ReduceSum, ReduceSumSquare, Reduction
)
from mo.opset.resize import Resize
from mo.opset.resize_positions import ResizedAxis
from mo.opset.roi_pooling import MaxRoiPool, PSROIPooling
from mo.opset.rotary import RotaryEmbedding
from mo.opset.sampling import GridSample, RoiAlign
from mo.opset.searching import ArgMax, ArgMin, Compress, Hardmax, NonZero, TopK, Unique
from mo.opset.shape import Expand, Flatten, Identity, Reshape, Reshaping, Shape, Squeeze, Transpose, Unsqueeze
from mo.opset.slicing import BEYOND_ANY_AXIS, Gather, Slice
from mo.opset.spectral import DFT, STFT
from mo.opset.stepped_resize import SteppedResize
from mo.opset.trigonometry import Acos, Acosh, Asin, Asinh, Atan, Atanh, Cos, Cosh, Sin, Sinh, Tan, Tanh
from mo.opset.unit_length import L2Normalize
from mo.opset.window import WindowAxis, Windowed

__all__ = [
    "Abs", "Acos", "Acosh", "Add", "AlongAxis", "And", "ArgMax", "ArgMin", "Asin", "Asinh", "Atan", "Atanh",
    "Attention", "AveragePool", "BEYOND_ANY_AXIS", "BatchNormalization", "Binary", "BitCast", "BitShift", "BitwiseAnd",
    "BitwiseNot", "BitwiseOr", "BitwiseXor", "CTCGreedyDecoder", "Cast", "CastLike", "Ceil", "Celu", "ChannelsFirst",
    "Clip", "Compress", "Concat", "ConstantOfShape", "Conv", "ConvInteger", "ConvTranspose", "Cos", "Cosh", "CumProd",
    "CumSum", "DFT", "DeformConv", "DepthToSpace", "DequantizeLinear", "Det", "DetectionOutput", "Div",
    "DynamicQuantizeLinear", "Einsum", "Elementwise", "Elu", "Equal", "Erf", "Erfc", "Exp", "Expand", "Expm1",
    "Flatten", "Floor", "GRU", "Gather", "GatherElements", "GatherND", "Gelu", "Gemm", "GlobalAveragePool",
    "GlobalLpPool", "GlobalMaxPool", "Greater", "GreaterOrEqual", "GridSample", "GroupNormalization", "HALF_BITS",
    "HardSigmoid", "HardSwish", "Hardmax", "Identity", "If", "InstanceNormalization", "IsInf", "IsNaN", "L2Normalize",
    "LRN", "LSTM", "LayerNormalization", "LeakyRelu", "Less", "LessOrEqual", "Log", "Log1p", "LogSoftmax", "Loop",
    "LpNormalization", "LpPool", "MatMul", "MatMulInteger", "Max", "MaxPool", "MaxPoolWithIndices", "MaxRoiPool", "Min",
    "Mish", "Mod", "Moments", "Movement", "Mul", "Neg", "NonMaxSuppression", "NonZero", "Not", "OneHot", "Or", "PRelu",
    "PSROIPooling", "Pad", "Pool", "Pow", "PriorBox", "QLinearConv", "QLinearMatMul", "QuantizeLinear",
    "RMSNormalization", "RNN", "RandomNormalLike", "RandomUniformLike", "Range", "RealFunction", "Reciprocal",
    "Recurrent", "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin",
    "ReduceProd", "ReduceSum", "ReduceSumSquare", "Reduction", "Relu", "Reshape", "Reshaping", "Resize", "ResizedAxis",
    "ReverseSequence", "RoiAlign", "RotaryEmbedding", "Round", "STFT", "ScatterElements", "ScatterND", "Selu", "Shape",
    "Sigmoid", "Sign", "Sin", "Sinh", "Slice", "Softmax", "Softplus", "Softsign", "SpaceToDepth", "Split", "Sqrt",
    "Squeeze", "Standardize", "SteppedResize", "Sub", "Swish", "Tan", "Tanh", "ThresholdedRelu", "Tile", "TopK",
    "Transpose", "Trilu", "Unary", "Unique", "Unsqueeze", "Where", "WindowAxis", "Windowed", "Xor", "along_channels",
    "build_body", "cell_centres", "division_rest", "halves", "join_heads", "limits", "may_hide_every_key", "no_rows",
    "positions", "round_half_away", "shift_centres", "split_heads", "survivors", "upper_half"
]
