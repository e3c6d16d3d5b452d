"""Imports TensorFlow, for the few forms of model that only it can read."""

import importlib
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from mo.plugin import Error


def import_extra(module: str, subject: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Error(
            f"{subject} needs the package {module}, which cannot be imported ({error}). "
            'Install it with: pip install ".[tensorflow]" in the checkout of mo.'
        ) from error


@contextmanager
def tensorflow(subject: str) -> Iterator[Any]:
    """The module, and silence for as long as it is used. `subject` says what needs it."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with _silence():
        yield import_extra("tensorflow", subject)


@contextmanager
def _silence() -> Iterator[None]:
    """Native code writes to the descriptor itself, before any setting can reach it."""
    sys.stderr.flush()
    descriptor, level = os.dup(2), logging.root.manager.disable
    # Loggers that are made meanwhile keep the stream that they find, so sys.stderr stays as it is.
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), warnings.catch_warnings(action="ignore"):
        os.dup2(nowhere.fileno(), 2)
        logging.disable()
        try:
            yield
        finally:
            logging.disable(level)
            sys.stderr.flush()
            os.dup2(descriptor, 2)
            os.close(descriptor)
