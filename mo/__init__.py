"""Converts and analyzes neural network models. Plugins import from `mo.plugin`."""

import sys

from mo.plugins.moved import MovedModules
from mo.utils.collector import age_all_objects, collector_paused

with collector_paused():
    from mo.api import analyze, convert_model, explain, save_model, to_bytes, verify_model, write_report
    from mo.utils.error import Error
    from mo.utils.version import VERSION as __version__

    age_all_objects()

sys.meta_path.append(MovedModules())

__all__ = [
    "Error",
    "__version__",
    "analyze",
    "convert_model",
    "explain",
    "save_model",
    "to_bytes",
    "verify_model",
    "write_report",
]
