"""The parsed options of one conversion."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mo.options.flag import Flag
from mo.options.grammar import Bounds, InputSpec
from mo.utils.error import UsageError
from mo.utils.text import did_you_mean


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

    def _take(self, given: Mapping[str, Any]) -> None:
        for name, value in given.items():
            if name not in self.flags:
                raise UsageError(f"There is no option '{name}'.{did_you_mean(name, self.flags)}")
            if value is not None:
                setattr(self, name, parse(self.flags[name], value))
                self.given = self.given | {name: value}
        if self.input_shape and any(spec.shape is not None and spec.value is None for spec in self.input):
            raise UsageError("Give shapes either in --input or in --input_shape, not in both.")
        if len({bool(spec.name) for spec in self.input if spec.value is None}) > 1:
            raise UsageError("In --input, give names to all the shapes or to none.")


def parse(flag: Flag, value: Any) -> Any:
    try:
        return flag.parse(value)
    except (ValueError, TypeError) as error:
        raise UsageError(f"Cannot read --{flag.name} {value!r}: {error}.") from error
