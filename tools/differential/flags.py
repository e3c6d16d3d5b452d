"""Turns a case's choices into flags, and says what the converted model must then give for which inputs.

| Choice | Value |
|---|---|
| `opset`, `compress_to_fp16`, `disable_pass` | That of the flag |
| `batch` | The model is for one sample, and is to take those of all its runs at once |
| `fix` | The dynamic inputs get the sizes of the first run |
| `cut_input`, `cut_outputs` | A tensor that becomes an input; those that become the outputs |
| `preprocessing` | A `Preprocessing` |
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .case import Case, Tensor, needed

SAVING = ("opset", "compress_to_fp16", "disable_pass")


class Preprocessing(NamedTuple):
    """Of one input, whose axes are `layout` in the source and `new_layout` in the result."""

    input: Tensor
    layout: str
    new_layout: str
    means: Sequence[float]
    scales: Sequence[float]
    reverses: bool

    def flags(self) -> dict[str, Any]:
        name = self.input.name
        flags = {"layout": f"{name}({self.layout}->{self.new_layout})", "reverse_input_channels": self.reverses}
        values = {"mean_values": self.means, "scale_values": self.scales}
        return flags | {flag: f"{name}{list(numbers)}" for flag, numbers in values.items() if numbers}

    def undone(self, x: np.ndarray) -> np.ndarray:
        """What the preprocessing turns into `x`."""
        channels = self.layout.index("c")
        raw = np.moveaxis(x, channels, -1) * np.float32(self.scales or 1) + np.float32(self.means or 0)
        raw = np.moveaxis(raw[..., ::-1] if self.reverses else raw, -1, channels)
        return raw.transpose([self.layout.index(axis) for axis in self.new_layout])


class Plan(NamedTuple):
    """Each entry of `runs` lists the runs of the source that one run of the result stands for."""

    flags: dict[str, Any]
    outputs: Sequence[Tensor]
    runs: list[list[int]]
    feeds: list[dict[str, np.ndarray]]


def plan_of(case: Case) -> Plan:
    choices, flags = case.choices, {}
    tensors = [y for node in case.nodes for y in node.results]
    outputs = [y for y in choices.get("cut_outputs", ()) if y in tensors]
    if outputs:
        flags["output"] = ",".join(y.name for y in outputs)
    outputs = outputs or case.outputs
    cut = [x for x in [choices.get("cut_input")] if x in tensors and x not in outputs]
    inputs = needed([*case.inputs, *cut], outputs)
    runs = [[run] for run in range(len(inputs[0].values))]
    if "fix" in choices:
        flags["input"], runs = ",".join(f"{x.name}{list(x.values[0].shape)}" for x in inputs), runs[:1]
    elif cut and cut[0] in inputs:
        flags["input"] = cut[0].name
    if "batch" in choices:
        flags["batch"], runs = len(runs), [list(range(len(runs)))]
    feeds = [{x.name: _joined([x.values[run] for run in group]) for x in inputs} for group in runs]
    if (steps := choices.get("preprocessing")) and steps.input in inputs:
        flags |= steps.flags()
        for feed in feeds:
            feed[steps.input.name] = steps.undone(feed[steps.input.name])
    return Plan(flags, outputs, runs, feeds)


def _joined(samples: list[np.ndarray]) -> np.ndarray:
    return samples[0] if len(samples) == 1 else np.concatenate(samples)
