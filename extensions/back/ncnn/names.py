"""Names of layers and blobs. ncnn reads each as a word of limited length."""

import re
from collections import Counter
from collections.abc import Iterable

_MOST_BYTES = 255
# Leaves room for a suffix.
_MOST_MADE_UP_CHARACTERS = 200
_BREAKS_A_WORD = re.compile(r"[\0-\x20\x7f\ud800-\udfff]")
_NOT_PLAIN = re.compile(r"[^!-~]")


def is_blob_name(name: str) -> bool:
    return not _BREAKS_A_WORD.search(name) and 0 < len(name.encode()) <= _MOST_BYTES


class Names:
    """Hands out names that are unique, and as near to the wanted ones as ncnn can read."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)
        self._suffixes: Counter[str] = Counter()

    def like(self, wanted: str) -> str:
        name = stem = _NOT_PLAIN.sub("_", wanted[-_MOST_MADE_UP_CHARACTERS:]) or "_"
        while name in self._taken:
            self._suffixes[stem] += 1
            name = f"{stem}_{self._suffixes[stem]}"
        self._taken.add(name)
        return name
