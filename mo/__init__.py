"""Converts and analyzes neural network models. Plugins import from `mo.plugin`."""

from typing import TYPE_CHECKING

from mo.utils.error import Error
from mo.version import VERSION as __version__

__all__ = ["Error", "__version__", "analyze", "convert_model", "save_model"]

if TYPE_CHECKING:
    from mo.api import analyze, convert_model, save_model
else:

    def __getattr__(name: str) -> object:
        """Imports NumPy, NetworkX and the rest on first use, so that the command can set its process up before."""
        if name not in __all__:
            raise AttributeError(f"module 'mo' has no attribute '{name}'")
        from mo import api

        return getattr(api, name)
