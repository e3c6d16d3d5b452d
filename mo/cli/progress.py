"""Shows on a terminal what a long run is doing. In a pipe, or within the first second, it shows nothing."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE_SECONDS = 1.0
_REFRESH_SECONDS = 0.1
_BAR_WIDTH = 24


def bar(share: float | None) -> str:
    return "" if share is None else f"[{'#' * round(share * _BAR_WIDTH):-<{_BAR_WIDTH}}]"


@contextmanager
def progress(activity: Callable[[], str]) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    done, start = threading.Event(), time.monotonic()

    def show() -> None:
        if done.wait(_PATIENCE_SECONDS):
            return
        # Imported here, since that takes a tenth of a short conversion's time.
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("") as status:
            while not done.wait(_REFRESH_SECONDS):
                status.update(Text(f"{activity()} ({time.monotonic() - start:.0f} s)"))

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
