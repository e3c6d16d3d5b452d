"""Models that are written in JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mo.plugin import Error, read_text


@contextmanager
def json_document(path: Path, what: str) -> Iterator[Any]:
    """The parsed file. A field that turns out to be missing or misshapen while it is read is the file's fault."""
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise Error(f"{path} is not {what}: {error}.") from error
    try:
        yield document
    except (KeyError, TypeError, IndexError, AttributeError, ValueError) as error:
        cause = f"the field {error} is missing" if isinstance(error, KeyError) else "a field has the wrong form"
        raise Error(f"{path} is not {what}: {cause}.") from error
