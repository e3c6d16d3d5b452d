"""Keeps Python's cycle collector from searching what is not garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Imports and graphs make many objects that stay. Collecting meanwhile makes large models slower than linear."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def age_all_objects() -> None:
    """Moves them to the oldest generation unsearched. Otherwise each younger one would search them all first."""
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()
