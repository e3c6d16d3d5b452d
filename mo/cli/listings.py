"""Prints what a conversion can use: `--list_passes` and `--list_ops`."""

from collections.abc import Iterable

from mo.context import Context
from mo.front.loading import choose_loader
from mo.passes.schedule import is_enabled
from mo.passes.steps import Step
from mo.utils.error import UsageError
from mo.utils.modules import origin_of
from mo.utils.tables import table


def list_passes(context: Context) -> str:
    """For the source and target that the options name, or else for all."""
    registry, options = context.registry, context.options
    named = options.input_model is not None or options.framework is not None
    sources = [options.framework or choose_loader(context).framework] if named else list(registry.loaders)
    targets = [options.output_format] if "output_format" in options.given else list(registry.writers)

    def rows(stage: str, steps: Iterable[type[Step]]) -> list[tuple[str, ...]]:
        return [
            (
                stage,
                step.__name__,
                origin_of(step),
                ("" if is_enabled(step, context) else "(off) ") + step.description(),
            )
            for step in steps
        ]

    listed = [("Phase", "Name", "Origin", "Description"), *rows("analysis", registry.analyzers)]
    for source in sources:
        passes = sorted(registry.passes("front", source), key=lambda step: not getattr(step, "before_cut", False))
        listed += rows(f"front/{source}", passes)
    for phase in ("middle", "compress"):
        listed += rows(phase, registry.passes(phase))
    for target in targets:
        listed += rows(f"back/{target}", registry.passes("back", target))
    return table(listed, indent="")


def list_ops(context: Context, framework: str) -> str:
    """One op type a line, followed by its dialect where that is not the framework's own."""
    if framework not in context.registry.loaders:
        raise UsageError(f"--list_ops takes one of {', '.join(context.registry.loaders)}.")
    ops = context.registry.source_ops(framework)
    rows = ((kind, "" if dialect == framework else dialect) for dialect, kinds in ops.items() for kind in kinds)
    return table(rows, indent="")
