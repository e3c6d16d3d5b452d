"""The old Model Optimizer's `--transformations_config`. Its code is imported only when the flag is given."""

from functools import partial
from pathlib import Path

from mo.plugin import Flag, FrontReplacementPattern, Graph, UsageError, context_of, path

_NAME, _OLD_NAME = "transformations_config", "tensorflow_use_custom_operations_config"


def _read(flag: str, file: str | Path) -> object:
    from ..legacy.configs import read_config

    return read_config(flag, path(file)) if file else None


class ApplyTransformationsConfig(FrontReplacementPattern):
    """Gives a detector the outputs that the old Model Optimizer's configuration gave it."""

    before_cut = run_not_recursively = required = True
    flags = (
        Flag(
            _NAME, "one of the old Model Optimizer's configurations for detectors", partial(_read, _NAME), None, "FILE"
        ),
        Flag(_OLD_NAME, "", partial(_read, _OLD_NAME)),
    )

    def find_and_replace_pattern(self, graph: Graph) -> None:
        context = context_of(graph)
        configs = [config for flag in self.flags if (config := getattr(context.options, flag.name))]
        if len(configs) > 1:
            raise UsageError(f"--{_OLD_NAME} is the old name of --{_NAME}. Give just one.")
        if configs:
            context.interface.derivation = configs[0].derivation(graph)
