"""The parsed options of one conversion."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mo.options.flag import Flag
from mo.options.grammar import Bounds, InputSpec
from mo.options.image_grammar import Layout, LayoutChange
from mo.options.retired import RETIRED, Retired
from mo.options.state_grammar import Pairs
from mo.utils.error import UsageError
from mo.utils.text import did_you_mean, quoted, shortened

_EXCLUSIVE = [
    ("batch", "input_shape"),
    ("scale", "scale_values"),
    ("layout", "source_layout"),
    ("layout", "target_layout"),
    ("stateful", "transform"),
    ("use_legacy_frontend", "use_new_frontend"),
]


class Options:
    """One attribute per flag, those of loaders and writers included. `given` holds what the user passed, unparsed."""

    input_model: Any
    framework: str | None
    output_format: str
    output_dir: Path
    model_name: str | None
    compress_to_fp16: bool | None
    input: tuple[InputSpec, ...]
    input_shape: tuple[Bounds, ...]
    output: tuple[str, ...]
    freeze_placeholder_with_value: tuple[InputSpec, ...]
    batch: int | None
    trust_dim_names: bool
    stateful: Pairs
    mean_values: tuple[tuple[str, tuple[float, ...]], ...]
    scale_values: tuple[tuple[str, tuple[float, ...]], ...]
    scale: float | None
    reverse_input_channels: bool
    layout: tuple[tuple[str, LayoutChange], ...]
    source_layout: tuple[tuple[str, Layout], ...]
    target_layout: tuple[tuple[str, Layout], ...]
    silent: bool
    verify_timeout: int
    extensions: tuple[object, ...]
    disable_pass: tuple[str, ...]

    def __init__(self, flags: Iterable[Flag], given: Mapping[str, Any]) -> None:
        self.flags = {flag.name: flag for flag in flags}
        self.given: dict[str, Any] = {}
        vars(self).update({name: flag.default for name, flag in self.flags.items()})
        self._take(given)

    def __getattr__(self, name: str) -> Any:
        # Never finds anything. It tells type checkers that loaders and writers add attributes.
        raise AttributeError(name)

    def replace(self, **given: Any) -> Options:
        twin = copy.copy(self)
        twin._take(given)
        return twin

    def agrees_with(self, other: Options, name: str) -> bool:
        try:
            np.testing.assert_equal(getattr(self, name), getattr(other, name))  # a value may hold arrays
        except AssertionError:
            return False
        return True

    def _take(self, given: Mapping[str, Any]) -> None:
        for name, value in given.items():
            if name not in self.flags:
                raise UsageError(f"There is no option '{name}'.{did_you_mean(name, self.flags)}")
            if value is not None:
                setattr(self, name, parse(self.flags[name], value))
                self.given = self.given | {name: value}
        if given.get("data_type") is not None:
            if self.compress_to_fp16 not in (None, self.data_type):
                raise UsageError("--data_type contradicts --compress_to_fp16. Keep only the latter.")
            self.compress_to_fp16 = self.data_type
        if given.get("transform"):
            self.stateful = self.transform
        self._check()

    def notes(self) -> list[str]:
        """A sentence for each of the old tool's flags that was given and no longer matters."""
        notes = [f"--{name} has no effect: {retired.reason}." for name, retired in self._retired()]
        if "data_type" in self.given:
            notes.append(f"--data_type is taken as --compress_to_fp16={self.data_type}, which concerns weights only.")
        return notes

    def _retired(self) -> list[tuple[str, Retired]]:
        flags = ((flag.name, retired) for retired in RETIRED for flag in retired.flags)
        return [(name, retired) for name, retired in flags if getattr(self, name, None) not in (None, False, "")]

    def _check(self) -> None:
        for name, retired in self._retired():
            if retired.refused:
                raise UsageError(f"--{name} is not supported: {retired.reason}.")
        for one, other in _EXCLUSIVE:
            if one in self.given and other in self.given:
                raise UsageError(f"--{one} and --{other} cannot be used together.")
        frozen = {spec.name for spec in self.freeze_placeholder_with_value}
        fed = [spec for spec in self.input if spec.value is None and spec.name not in frozen]
        if (self.input_shape or self.batch) and any(spec.shape for spec in fed):
            raise UsageError(
                f"Shapes in --input cannot be used together with --{'batch' if self.batch else 'input_shape'}."
            )
        if len({bool(spec.name) for spec in self.input if spec.value is None}) > 1:
            raise UsageError("In --input, give names to all the shapes or to none.")


def parse(flag: Flag, value: Any) -> Any:
    try:
        return flag.parse(value)
    except (ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"Cannot read --{flag.name} {quoted(value)}: {shortened(str(error))}.") from error
