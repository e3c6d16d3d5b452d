"""Writes files that appear whole or not at all."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

from mo.utils.error import Error


class WouldOverwriteSource(Error):
    """An output has the path of a file that the model was read from."""


class Staging:
    """Output files under temporary names. Use it through `staged`."""

    def __init__(self, sources: Iterable[Path]) -> None:
        self.sources = list(sources)
        self.temporaries: dict[Path, Path] = {}
        self._retired: list[Path] = []

    def open(self, path: Path) -> BinaryIO:
        if path.exists() and any(source.exists() and path.samefile(source) for source in self.sources):
            raise WouldOverwriteSource(f"{path} is part of the source model, and is never overwritten.")
        if path.is_dir():
            raise Error(f"Cannot write {path}: it is a folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.temporaries[path] = _temporary_beside(path)
        return self.temporaries[path].open("xb")

    def paths(self, main: Path) -> list[Path]:
        """The files that were opened, the main one first."""
        return sorted(self.temporaries, key=lambda path: path != main)

    def commit(self, main: Path) -> None:
        """Swaps the new files in, or on any failure puts the old ones back."""
        # The main file leaves first and comes last, so that even after a kill it never lies beside another run's.
        paths = self.paths(main)
        moves = [(path, _temporary_beside(path)) for path in paths if len(paths) > 1 and os.path.lexists(path)]
        retired = [aside for _, aside in moves]
        moves += [(self.temporaries[path], path) for path in reversed(paths)]
        begun: list[tuple[Path, Path]] = []
        try:
            for move in moves:
                begun.append(move)
                move[0].replace(move[1])
            self._retired = retired
        except BaseException:
            for source, destination in reversed(begun):
                if not os.path.lexists(source):
                    destination.replace(source)
            raise

    def discard(self) -> None:
        for temporary in (*self.temporaries.values(), *self._retired):
            with suppress(OSError):
                temporary.unlink()


def _temporary_beside(path: Path) -> Path:
    return path.with_name(f".mo-{os.urandom(6).hex()}.partial")


@contextmanager
def staged(main: Path, sources: Iterable[Path] = (), check: Callable[[], None] = lambda: None) -> Iterator[Staging]:
    """Files opened through the result replace their namesakes only if the block ends well. `sources` never are.

    `check` has the last word, at a moment when no other run can change the folder.
    """
    staging = Staging(sources)
    with _termination_raised():
        try:
            yield staging
            with _locked(main.parent):
                check()
                staging.commit(main)
        except OSError as error:
            raise Error(f"Cannot write {main}: {error.strerror}.") from error
        finally:
            staging.discard()


@contextmanager
def _termination_raised() -> Iterator[None]:
    """Lets SIGTERM unwind the stack as SIGINT does, unless the program has a handler of its own."""

    def stop(number: int, frame: object) -> NoReturn:
        signal.signal(number, signal.SIG_IGN)  # a second one must not cut the cleaning short
        raise SystemExit(128 + number)

    ours = threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if ours:
        signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """A lock on the folder itself leaves no file behind. Windows and some network file systems have none."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield
