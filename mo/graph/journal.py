"""The record of what a conversion did, for its summary, `--explain` and `--report`."""

from typing import NamedTuple

from mo.graph.operation import Lineage, flatten


class Event(NamedTuple):
    """A rule that was applied, or with a `reason` refused, at some source nodes."""

    rule: str
    lineage: Lineage
    reason: str = ""

    @property
    def origins(self) -> list[str]:
        return flatten(self.lineage)

    @property
    def root(self) -> str:
        """The source node at which the match began. It comes last in the lineage."""
        lineage = self.lineage
        while lineage and not isinstance(lineage, str):
            lineage = lineage[-1]
        return lineage if isinstance(lineage, str) else ""


class PassRecord:
    def __init__(self, name: str, phase: str) -> None:
        self.name, self.phase = name, phase
        self.applied: list[Event] = []
        self.skipped: list[Event] = []
        self.changed = False
        self.nodes_before = self.nodes_after = 0

    @property
    def distinct_skips(self) -> list[Event]:
        """A rule may look at one node several times."""
        return list({(event.rule, event.root): event for event in reversed(self.skipped)}.values())[::-1]


class Journal:
    def __init__(self) -> None:
        self.passes: list[PassRecord] = []
        # Decisions that the user should know of, and risks. Both are sentences.
        self.notes: list[str] = []
        self.warnings: list[str] = []
        # The source nodes that became constants, and those that only passed a tensor on.
        self.folded: list[Lineage] = []
        self.passed_on: list[Lineage] = []

    def begin(self, name: str, phase: str) -> PassRecord:
        self.passes.append(PassRecord(name, phase))
        return self.passes[-1]

    def applied(self, rule: str, lineage: Lineage) -> None:
        if self.passes:
            self.passes[-1].applied.append(Event(rule, lineage))

    def skipped(self, rule: str, lineage: Lineage, reason: str) -> None:
        if self.passes:
            self.passes[-1].skipped.append(Event(rule, lineage, reason))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def copy(self) -> "Journal":
        twin = Journal()
        vars(twin).update({name: list(entries) for name, entries in vars(self).items()})
        return twin
