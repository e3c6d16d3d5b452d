"""Messages on stderr."""

import sys

from mo.graph.journal import Journal
from mo.utils.text import printable


def diagnose(level: str, message: str) -> None:
    print(f"mo: {level}: " + "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def warn(journal: Journal) -> None:
    for warning in journal.warnings:
        diagnose("warning", warning)
