"""The old Model Optimizer's path to the base class of middle passes."""

from mo.passes.steps import MiddleReplacementPattern

__all__ = ["MiddleReplacementPattern"]
