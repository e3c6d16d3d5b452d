"""The old Model Optimizer's path to the base class of back passes."""

from mo.passes.steps import BackReplacementPattern

__all__ = ["BackReplacementPattern"]
