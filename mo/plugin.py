"""All that a plugin imports. See docs/plugins.md."""

from mo.back.replacement import BackReplacementPattern
from mo.back.table import Table
from mo.back.writer import Writer
from mo.front.common.replacement import FrontReplacementPattern
from mo.front.dialect import Dialect
from mo.front.loader import Loader
from mo.graph.builder import Builder
from mo.graph.constants import Array, Constant
from mo.graph.graph import Graph
from mo.graph.op import Cost, Op
from mo.graph.operation import Operation, Value
from mo.graph.patterns import Const, Maybe, OneOf, Var, p
from mo.graph.rules import Skip, rule
from mo.graph.structure import SourceOp
from mo.graph.types import TensorType
from mo.middle.replacement import MiddleReplacementPattern
from mo.options.flag import Flag
from mo.replacer import Finish, Start
from mo.utils.error import Error, ShapeError, Unsupported
from mo.utils.model_analysis import AnalyzeAction

__all__ = [
    "AnalyzeAction",
    "Array",
    "BackReplacementPattern",
    "Builder",
    "Const",
    "Constant",
    "Cost",
    "Dialect",
    "Error",
    "Finish",
    "Flag",
    "FrontReplacementPattern",
    "Graph",
    "Loader",
    "Maybe",
    "MiddleReplacementPattern",
    "OneOf",
    "Op",
    "Operation",
    "ShapeError",
    "Skip",
    "SourceOp",
    "Start",
    "Table",
    "TensorType",
    "Unsupported",
    "Value",
    "Var",
    "Writer",
    "p",
    "rule",
]
