"""The built-in analyzers, in running order."""

from .advice import BlockersAnalysis, CommandAnalysis
from .cost import CostAnalysis
from .inputs import InputsAnalysis
from .overview import IntermediatesNodesAnalysis, OpsAnalysis, OutputsAnalysis
from .states import StatesAnalysis
from .switches import TrainingPhaseAnalysis

ORDER = [
    InputsAnalysis,
    OutputsAnalysis,
    OpsAnalysis,
    IntermediatesNodesAnalysis,
    BlockersAnalysis,
    TrainingPhaseAnalysis,
    StatesAnalysis,
    CommandAnalysis,
    CostAnalysis,
]
