"""The old Model Optimizer's path to the base class of analyzers."""

from mo.legacy.analysis import AnalysisResults, graph_contains_scope
from mo.passes.analyzer import AnalyzeAction

__all__ = ["AnalysisResults", "AnalyzeAction", "graph_contains_scope"]
