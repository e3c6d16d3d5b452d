"""What a plugin imports, besides the ops of `mo.opset` and the helpers of `mo.toolkit`. See docs/plugins.md."""

from mo import opset, toolkit
from mo.back.half import as_half
from mo.back.interface import require_input_rank, separate_outputs
from mo.back.isolation import isolated
from mo.back.lowering import Blocker, Lowering, Refusal, declined, find_blockers
from mo.back.precision import WeightPolicy
from mo.back.runner import Rejection, Runner, import_runtime
from mo.back.table import Table
from mo.back.weights import Span, WeightFile, stored_bytes, stored_size
from mo.back.writer import Quantization, Writer
from mo.context import Approximation, Context, context_of
from mo.front.dialect import ANY_OP, LAST_RESORT, Dialect, NonTensor, NoTranslator
from mo.front.interface import BEAM_INDICES, Size, State
from mo.front.loader import Loader
from mo.front.stand_ins import lacks_weights, stand_in
from mo.front.translation import MOST_NESTING, NodeError, emit_with_bodies, inline, retype, translate
from mo.front.two_files import NetworkFile, TwoFileLoader, require_shapes
from mo.graph.axes import Axes, Reordering
from mo.graph.builder import Builder
from mo.graph.constants import Array, Constant, release_pages
from mo.graph.dims import Dim, Expr, Shape
from mo.graph.graph import Graph
from mo.graph.op import Cost, Op, Retype
from mo.graph.operation import Operation, Value
from mo.graph.patterns import Const, Match, Maybe, OneOf, OpPattern, Pattern, Var, p
from mo.graph.rewrite import rewrite
from mo.graph.rules import Replacement, Skip, rule, rules_in
from mo.graph.structure import ConstOp, Opaque, Parameter, Result, SourceOp
from mo.graph.types import BOOL, FLOAT16, FLOAT32, FLOAT64, INT32, INT64, STRING, UNKNOWN, DType, TensorType
from mo.options.flag import Flag, names, path, switch
from mo.options.grammar import InputSpec
from mo.options.options import Options
from mo.passes.analyzer import AnalyzeAction
from mo.passes.steps import (
    BackReplacementPattern,
    CompressReplacementPattern,
    Finish,
    FrontReplacementPattern,
    MiddleReplacementPattern,
    Start,
)
from mo.plugins.registry import Registry
from mo.utils.error import Curable, Error, NotKnown, ShapeError, Unsupported, UsageError
from mo.utils.files import map_file, read_text
from mo.utils.signatures import Signature
from mo.utils.staging import Staging
from mo.utils.version import VERSION

__all__ = [
    "ANY_OP", "AnalyzeAction", "Approximation", "Array", "Axes", "BEAM_INDICES", "BOOL", "BackReplacementPattern",
    "Blocker", "Builder", "CompressReplacementPattern", "Const", "ConstOp", "Constant", "Context", "Cost", "Curable",
    "DType", "Dialect", "Dim", "Error", "Expr", "FLOAT16", "FLOAT32", "FLOAT64", "Finish", "Flag",
    "FrontReplacementPattern", "Graph", "INT32", "INT64", "InputSpec", "LAST_RESORT", "Loader", "Lowering",
    "MOST_NESTING", "Match", "Maybe", "MiddleReplacementPattern", "NetworkFile", "NoTranslator", "NodeError",
    "NonTensor", "NotKnown", "OneOf", "Op", "OpPattern", "Opaque", "Operation", "Options", "Parameter", "Pattern",
    "Quantization", "Refusal", "Registry", "Rejection", "Reordering", "Replacement", "Result", "Retype", "Runner",
    "STRING", "Shape", "ShapeError", "Signature", "Size", "Skip", "SourceOp", "Span", "Staging", "Start", "State",
    "Table", "TensorType", "TwoFileLoader", "UNKNOWN", "Unsupported", "UsageError", "VERSION", "Value", "Var",
    "WeightFile", "WeightPolicy", "Writer", "as_half", "context_of", "declined", "emit_with_bodies", "find_blockers",
    "import_runtime", "inline", "isolated", "lacks_weights", "map_file", "names", "opset", "p", "path", "read_text",
    "release_pages", "require_input_rank", "require_shapes", "retype", "rewrite", "rule", "rules_in",
    "separate_outputs", "stand_in", "stored_bytes", "stored_size", "switch", "toolkit", "translate"
]  # fmt: skip
