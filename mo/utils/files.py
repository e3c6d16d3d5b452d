"""Reading files without copying them, and writing files that appear whole or not at all."""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mo.utils.error import Error


def map_file(path: Path) -> mmap.mmap:
    try:
        with path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except ValueError:
        raise Error(f"{path} is empty.") from None
    except OSError as error:
        raise Error(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "surrogateescape")  # a comment may be in any code page
    except OSError as error:
        raise Error(f"Cannot read {path}: {error.strerror}.") from error


class WouldOverwriteSource(Error):
    """An output has the path of a file that the model was read from."""


class Staging:
    """Output files under temporary names. Use it through `staged`."""

    def __init__(self, sources: Iterable[Path]) -> None:
        self.sources = list(sources)
        self.temporaries: dict[Path, Path] = {}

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
        except BaseException:
            for source, destination in reversed(begun):
                if not os.path.lexists(source):
                    destination.replace(source)
            raise
        for aside in retired:
            aside.unlink()

    def discard(self) -> None:
        for temporary in self.temporaries.values():
            with suppress(OSError):
                temporary.unlink()


def _temporary_beside(path: Path) -> Path:
    return path.with_name(f".mo-{os.urandom(6).hex()}.partial")


@contextmanager
def staged(main: Path, sources: Iterable[Path] = ()) -> Iterator[Staging]:
    """Files opened through the result replace their namesakes only if the block ends well. `sources` never are."""
    staging = Staging(sources)
    try:
        yield staging
        staging.commit(main)
    except OSError as error:
        raise Error(f"Cannot write {main}: {error.strerror}.") from error
    finally:
        staging.discard()
