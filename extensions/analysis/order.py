"""The built-in analyzers, in running order."""

from .advice import BlockersAnalysis, CommandAnalysis, TrainingPhaseAnalysis
from .cost import CostAnalysis
from .inputs import InputsAnalysis
from .overview import IntermediatesNodesAnalysis, OpsAnalysis, OutputsAnalysis

ORDER = [
    InputsAnalysis,
    OutputsAnalysis,
    OpsAnalysis,
    IntermediatesNodesAnalysis,
    BlockersAnalysis,
    TrainingPhaseAnalysis,
    CommandAnalysis,
    CostAnalysis,
]
