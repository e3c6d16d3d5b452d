"""What a verification found."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from mo.utils.tables import table
from mo.utils.text import printable
from mo.verify.blame import Blame
from mo.verify.comparison import Difference

Verdict = Literal["ok", "mismatch", "not verified"]


class Check(NamedTuple):
    """One output or inner tensor, with its largest error on any set of inputs."""

    name: str
    error: Difference
    tolerance: float
    verdict: Verdict
    remark: str = ""


class Verification:
    """`source` and `result` name what ran each side. `notes` say what else the reader should know."""

    def __init__(self) -> None:
        self.source = self.result = self.inputs = ""
        self.checks: list[Check] = []
        self.notes: list[str] = []
        # For a mismatch or a crash, what is at fault. Where nothing could be shown, why not.
        self.blame: Blame | None = None
        self.verdict: Verdict = "ok"

    def fail(self, blame: Blame) -> None:
        self.verdict, self.blame = "mismatch", blame

    def give_up(self, reason: Blame) -> None:
        self.verdict, self.blame = "not verified", reason

    def amend(self, name: str, **changes: Any) -> None:
        self.checks = [check._replace(**changes) if check.name == name else check for check in self.checks]

    @property
    def passed(self) -> bool:
        return self.verdict == "ok"

    @property
    def errors(self) -> dict[str, float]:
        """By output, relative to the scale of the channel in which it lies."""
        return {check.name: check.error.relative for check in self.checks}

    @property
    def conclusion(self) -> str:
        """The verdict, and what to do next."""
        if self.verdict == "mismatch":
            return f"Verification failed. {self.blame}"
        if self.verdict == "not verified":
            return f"The result is written, but not verified. {self.blame}"
        return "Verification passed, so the result is ready to use. --verify_inputs also checks it on data of your own."

    @property
    def rows(self) -> list[tuple[str, str, str, str, str]]:
        return [(c.name, str(c.error), f"{c.tolerance:.0e}", c.verdict, c.remark) for c in self.checks]

    def table(self) -> str:
        if not self.checks:
            return ""
        rows = ((*row[:3], "MISMATCH" if row[3] == "mismatch" else row[3], row[4]) for row in self.rows)
        lines = [
            f"Verification: the source on {self.source}, the result on {self.result}",
            table([("Output", "Error", "Tolerance", "", ""), *rows]),
        ]
        return "\n".join([*lines, *map(printable, [self.inputs, *self.notes])])

    def __str__(self) -> str:
        return "\n".join(filter(None, (self.table(), printable(self.conclusion))))

    __repr__ = __str__
