"""A model, loaded on a real framework or runtime, for `--verify`. No conversion step uses one."""

import importlib
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from mo.graph.constants import Array
from mo.utils.error import Error, Unsupported


class Runner(NamedTuple):
    """`name` says what runs the model, with its version. `run` takes inputs by name and gives the outputs in order."""

    name: str
    run: Callable[[Mapping[str, Array]], list[Array]]


class Rejection(Error):
    """A framework or runtime will not load a model, or take these inputs."""


class Crash(Rejection):
    """It died, or gave no answer in time."""


def import_runtime(module: str) -> Any:
    """Imports a runtime with its usage reporting off. Raises `Unsupported` if it is not installed."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["CI"] = "true"
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Unsupported(f"{module} is not installed") from error
