"""Reads files without copying them."""

from __future__ import annotations

import mmap
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mo.utils.error import Error
from mo.utils.staging import Staging as Staging  # its first released path
from mo.utils.staging import staged as staged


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


class Stamp(NamedTuple):
    """The state of a file that may be mapped."""

    path: Path
    status: os.stat_result

    @classmethod
    def of(cls, path: Path) -> Stamp:
        return cls(path, path.stat())

    def check(self) -> None:
        """Raises if it was written to. One that was removed or replaced stays mapped as it was."""
        with suppress(OSError):
            now, then = self.path.stat(), self.status
            if os.path.samestat(now, then) and (now.st_size, now.st_mtime_ns) != (then.st_size, then.st_mtime_ns):
                raise Error(f"{self.path} has changed since it was read, and the weights stay in it. Convert it again.")
