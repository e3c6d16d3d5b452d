"""Runs the analyzers and merges what they say into one report."""

from collections.abc import Iterable
from typing import Any

from mo.analysis.survey import Survey
from mo.context import Context, context_of
from mo.graph.graph import Graph
from mo.passes.analyzer import AnalyzeAction, Findings
from mo.passes.schedule import is_enabled
from mo.pipeline import load, warn_of_slips
from mo.utils.error import Error, Unsupported
from mo.utils.modules import is_built_in

# A report has these keys, in this order, whichever analyzers fail or are turned off.
_KEYS = ("framework", "inputs", "outputs", "ops", "unsupported", "cost", "messages", "failed_analyzers")


def analyze(context: Context) -> dict[str, Any]:
    """The report of docs/analysis.md. Only an unreadable model, a wrong cut or a broken plugin is an error."""
    loaded = load(context)
    findings = _consult(context.registry.analyzers, loaded)
    _ = Survey.of(loaded).settled  # raises for a wrong cut, which the analyzers would each merely report
    ours = {"framework": context.source.framework, "messages": findings.messages, "failed_analyzers": findings.failed}
    return dict.fromkeys((*_KEYS, "suggested_command")) | findings.results | ours


def explain_failure(context: Context, error: Error) -> list[str]:
    """The analyzers' messages about a model that was read, but not converted.

    Ours only know ways round what is unsupported, and their dry runs would meet any other error again and again.
    """
    explaining = (analyzer for analyzer in context.registry.analyzers if analyzer.explains_failure)
    analyzers = [analyzer for analyzer in explaining if isinstance(error, Unsupported) or not is_built_in(analyzer)]
    return _consult(analyzers, load(context)).messages if analyzers else []


def _consult(analyzers: Iterable[type[AnalyzeAction]], loaded: Graph) -> Findings:
    context = context_of(loaded)
    # A fault in the plugins is no fact about the model, so it must not be met first within the survey.
    context.registry.every_pass(context.source.framework, context.options.output_format)
    warn_of_slips(context, f"back/{context.options.output_format}")
    survey, findings = Survey.of(loaded), Findings()

    def ends_well(analyzer: type[AnalyzeAction]) -> bool:
        graph = survey.typed if analyzer.needs_shapes else loaded
        if graph is None:
            findings.failed[analyzer.__name__] = "It needs shapes, but the model cannot be translated."
        return graph is not None and findings.consult(analyzer, graph)

    for analyzer in analyzers:
        if is_enabled(analyzer, context) and not ends_well(analyzer):
            built_in = context.registry.built_in_analyzers.get(analyzer.__name__, analyzer)
            if built_in is not analyzer:
                ends_well(built_in)
    return findings
