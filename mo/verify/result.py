"""What a verification found."""

from __future__ import annotations

import math
from itertools import islice
from typing import Any, Literal, NamedTuple

from mo.utils.tables import table
from mo.utils.text import printable
from mo.verify.blame import Blame
from mo.verify.comparison import Difference

Verdict = Literal["ok", "mismatch", "not verified"]
_LAYERS_SHOWN = 5


class Check(NamedTuple):
    """One output or inner tensor, with its largest error on any set of inputs."""

    name: str
    error: Difference
    tolerance: float
    verdict: Verdict
    remark: str = ""


class Likeness(NamedTuple):
    """Of a quantised tensor to the exact one. Both numbers are NaN where only the remark applies."""

    cosine: float
    decibels: float
    remark: str = ""

    @property
    def cells(self) -> tuple[str, str, str]:
        return (
            ("", "", self.remark)
            if math.isnan(self.cosine)
            else (f"{self.cosine:.5f}", f"{self.decibels:.1f} dB", self.remark)
        )


class Verification:
    """`source` and `result` name what ran each side. `notes` say what else the reader should know."""

    def __init__(self) -> None:
        self.source = self.result = self.inputs = ""
        self.checks: list[Check] = []
        self.notes: list[str] = []
        # False where mo's interpreter stood in for the framework or the runtime.
        self.is_end_to_end = True
        # For a mismatch or a crash, what is at fault. Where nothing could be shown, why not.
        self.blame: Blame | None = None
        self.verdict: Verdict = "ok"
        # For a quantised result: each output, and each layer by itself with the worst first. `checks` are then those
        # of an unquantised copy.
        self.quality: dict[str, Likeness] = {}
        self.layer_quality: dict[str, Likeness] = {}
        self.measured_on = self.advice = ""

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
        if self.quality:
            return f"Verification passed. Judge by your task whether the loss is small enough. {self.advice}".strip()
        if not self.is_end_to_end:
            return "Verification passed, but not from end to end: mo's own interpreter ran one side or both."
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
        return "\n".join([*lines, *map(printable, [self.inputs, *self.notes]), *self._quality_lines()])

    def _quality_lines(self) -> list[str]:
        if not self.quality:
            return []
        outputs = ((name, *likeness.cells) for name, likeness in self.quality.items())
        layers = [(name, *likeness.cells) for name, likeness in islice(self.layer_quality.items(), _LAYERS_SHOWN)]
        return [
            f"That was an unquantised copy. The quantised result, on {self.measured_on}:",
            table([("Output", "Cosine", "Signal to noise", ""), *outputs]),
            *([table([("Layer that loses most", "Cosine", "Signal to noise", ""), *layers])] if layers else []),
        ]

    def __str__(self) -> str:
        return "\n".join(filter(None, (self.table(), printable(self.conclusion))))

    __repr__ = __str__
