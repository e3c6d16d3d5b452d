"""Tells from its first bytes what a file is, when it is not the model that its name promises."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_HEAD_BYTES = 512
_ZIP = rb"PK\x03\x04"


class Signature(NamedTuple):
    """A pattern for a file's first bytes, and what such a file is. A format that is read has `suffixes`."""

    head: bytes
    what: str
    suffixes: tuple[str, ...] = ()
    # In a zip archive, how the name of some member ends.
    member: str = ""


# Files that no loader or writer knows.
_STRANGERS = [
    Signature(rb"\Z", "empty"),
    Signature(rb"version https://git-lfs", "a Git LFS pointer, not the file itself. Run git lfs pull"),
    Signature(rb"(?is)(\xef\xbb\xbf)?\s*<(!doctype html|html|head)", "a web page. Download the raw file instead"),
    Signature(rb"(?s)\xff\xfe.\0|\xfe\xff\0", "UTF-16 text. Save it as UTF-8"),
    Signature(rb"GGUF", "a GGUF file: weights without a graph. Export the model to ONNX"),
    Signature(
        rb"(?s)PK\x03\x04|\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|.{257}ustar",
        "an archive. Unpack it, and name the model inside",
    ),
]


def what_it_is(path: Path, formats: Iterable[Signature]) -> str | None:
    """A phrase for a file that is something else than its suffix says, with what to do about it."""
    if (found := identify(path, formats)) is None or path.suffix.lower() in found.suffixes:
        return None
    return f"{found.what}. Rename it to end in {found.suffixes[0]}" if found.suffixes else found.what


def identify(path: Path, formats: Iterable[Signature]) -> Signature | None:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    members = [""]
    if re.match(_ZIP, head):
        import zipfile  # few runs need it

        try:
            with zipfile.ZipFile(path) as archive:
                members += archive.namelist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            return None
    fitting = (each for each in (*formats, *_STRANGERS) if re.match(each.head, head))
    return next((each for each in fitting if any(name.endswith(each.member) for name in members)), None)
