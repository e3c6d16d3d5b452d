"""Makes the case of a seed: ONNX for an even one, TensorFlow for an odd one."""

from contextlib import suppress
from random import Random
from typing import Any

import numpy as np

from .case import Case, Tensor, between
from .draft import Draft, Unfit
from .flags import Preprocessing
from .onnx_source import OnnxDraft
from .recipes.book import Book
from .recipes.onnx_ops import ONNX
from .recipes.shared import SHARED
from .recipes.tf_ops import TF
from .tf_source import TfDraft

_FEWEST_OPS, _MOST_OPS = 5, 25
# By whether the weights become FP16. Each is ten times or more what one op really loses.
_ROUNDING = {False: 1e-5, True: 3e-3}


def generate(seed: int) -> Case:
    random = Random(seed)
    half, rebatched = random.random() < 0.2, random.random() < 0.15
    draft_class, book = ((OnnxDraft, ONNX), (TfDraft, TF))[seed % 2]
    d = draft_class(random, _ROUNDING[half], spares_batch=random.random() < (0.85 if rebatched else 0.6))
    inputs = _inputs(d, rebatched)
    choices: dict[str, Any] = {"compress_to_fp16": True} if half else {}
    if d.chance(0.25) and (steps := _preprocessing(d, inputs)):
        choices["preprocessing"] = steps
        steps.input.errors = [d.noise(value, 1) for value in steps.input.values]
    d.pool += inputs
    outputs = _grow(d, book, random.randint(_FEWEST_OPS, _MOST_OPS))
    inner = [x for x in d.pool if x.producer and x not in outputs]
    outputs += random.sample(inner, min(d.pick(0, 0, 1, 2), len(inner)))
    random.shuffle(outputs)
    if d.chance(0.4):
        choices["opset"] = random.randint(13, 26)
    if rebatched:
        choices["batch"] = True
    elif d.chance(0.15):
        choices["fix"] = True
    batched = [x for x in inner if x.rank and all(len(a) == len(b) for a, b in zip(x.values, inputs[0].values))]
    if batched and not rebatched and "preprocessing" not in choices and d.chance(0.2):
        cut = d.pick(*batched)
        # Fed from outside, a rounded tensor no longer ties with those that it equals by construction.
        if not (cut.is_rounded and any(map(_compares_rounded_tensors, d.pool))):
            choices["cut_input"] = cut
    if inner and d.chance(0.1):
        choices["cut_outputs"] = [d.pick(*inner), d.pick(*(y for y in outputs if y not in inner))]
    return Case(d.source, inputs, outputs, choices)


def _compares_rounded_tensors(y: Tensor) -> bool:
    return y.dtype == bool and y.producer is not None and sum(x.is_rounded for x in y.producer.tensors) > 1


def _inputs(d: Draft, rebatched: bool) -> list[Tensor]:
    """They share their batch, and broadcast with each other."""
    rank = d.pick(2, 3, 3, 4, 4, 4, 4, 4, 5)
    sizes = (1, 2, 3, 4) if rank == 5 else (1, 2, 3, 4, 4, 5, 6, 8)
    shape = [1 if rebatched else d.pick(1, 1, 2, 3), *(d.pick(*sizes) for _ in range(rank - 1))]
    shape[d.channel_axis] = d.pick(1, 2, 3, 3, 4, 8, 16 if rank < 5 else 3)
    shapes = [shape] * (d.pick(2, 3) if rebatched else 1)
    if not rebatched and d.chance():
        dynamic = [d.chance(0.1 if axis == d.channel_axis % rank else 0.5) for axis in range(rank)]
        shapes.append(
            [d.pick(*sizes[: 6 if axis else 3]) if dynamic[axis] else size for axis, size in enumerate(shape)]
        )
    inputs = []
    for index in range(d.pick(1, 1, 1, 2, 2, 3)):
        single = [bool(index and axis and d.chance(0.25)) for axis in range(rank)]
        values = [d.numbers.standard_normal(np.where(single, 1, each), np.float32) for each in shapes]
        inputs.append(Tensor(f"x{index}{d.lone_port}", values, list(map(np.zeros_like, values))))
    return inputs


def _preprocessing(d: Draft, inputs: list[Tensor]) -> Preprocessing | None:
    x = inputs[0]
    if not (channels := x.shape[d.channel_axis]):
        return None
    spatial = "dhw"[5 - x.rank :]
    first, last = f"nc{spatial}", f"n{spatial}c"
    means, scales = (d.pick([], d.weights(channels, positive=True).tolist()) for _ in range(2))
    reverses = channels == 3 and len(inputs) == 1 and d.chance()
    return Preprocessing(x, first if d.channel_axis == 1 else last, d.pick(first, last), means, scales, reverses)


def _grow(d: Draft, book: Book, count: int) -> list[Tensor]:
    """Adds ops until there are `count`, and returns the results that nothing reads."""
    ends: list[Tensor] = []
    nodes = []
    while len(nodes) < count:
        x = d.pool[-1] if d.chance(0.75) else d.pick(*d.pool)
        with suppress(Unfit), np.errstate(all="ignore"):
            y = d.pick(*SHARED[x.dtype.kind], *book[x.dtype.kind])(d, x)
            added = [node for node in between(d.pool, [y]) if node not in nodes]
            if len(nodes) + len(added) <= _MOST_OPS:
                nodes += added
                d.pool += [*(each for node in added for each in node.results if each is not y and _is_data(each)), y]
                ends = [*(end for end in ends if not any(end in node.tensors for node in added)), y]
    return ends


def _is_data(x: Tensor) -> bool:
    """Not a size."""
    return not x.producer or (x.producer.op != "Shape" and any(map(_is_data, x.producer.tensors)))
