"""The built-in analyzers, in running order."""

from .overview import InputsAnalysis, OpsAnalysis, OutputsAnalysis

ORDER = [InputsAnalysis, OutputsAnalysis, OpsAnalysis]
