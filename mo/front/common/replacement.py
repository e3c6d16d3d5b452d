"""The old Model Optimizer's path to the base classes of front passes."""

from mo.legacy.replacers import FrontReplacementOp, FrontReplacementSubgraph
from mo.passes.steps import FrontReplacementPattern

__all__ = ["FrontReplacementOp", "FrontReplacementPattern", "FrontReplacementSubgraph"]
