"""Batch normalisation, which nearly every fork stores in a way of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.plugin import Array, Builder, Operation, SourceOp, Value, lacks_weights
from mo.toolkit import from_axis

from .dialect import caffe, caffe_fork, fit_blobs, is_training, label

_LEAST_NVIDIA_EPS = 1e-5
_SEGNET_EPS = 1e-9


def _scaled(g: Builder, x: Value, learned: Sequence[Value]) -> Value:
    for combine, vector in zip((g.Mul, g.Add), learned):
        x = combine(x, from_axis(g, vector, 1, x.rank))
    return x


def _normalise(g: Builder, x: Value, eps: float, statistics: Sequence[Value], learned: Sequence[Value]) -> Value:
    """Without a stored mean and variance, by the batch's own. `learned` is a scale and a shift, as far as present."""
    if x.rank == 1:
        return g.Squeeze(_normalise(g, g.Unsqueeze(x, [1]), eps, statistics, learned), [1])
    if not statistics:
        return _scaled(g, g.Standardize(x, axes=(0, *range(2, x.rank)), epsilon=float(eps)), learned)
    shape = statistics[0].type.static_shape
    neutral = [g.const(np.broadcast_to(np.float32(number), shape)) for number in (1, 0)[len(learned) :]]
    return g.BatchNormalization(x, *learned, *neutral, *statistics, epsilon=float(eps))


def _divided(statistic: Array, factor: Array) -> Any:
    return statistic * (1 / factor) if factor.item() else np.zeros_like(statistic)


@caffe.translates("BatchNorm", ignores=("moving_average_fraction",))
def batch_norm(
    g: Builder,
    x: Value,
    *blobs: Value,
    node: Operation[SourceOp],
    eps: float = 1e-5,
    use_global_stats: bool | None = None,
    scale_bias: bool | None = None,
    scale_filler: object = None,
    bias_filler: object = None,
) -> Value:
    """The last three fields, and DIGITS's order of blobs, are those of NVIDIA's fork, which has rules of its own."""
    is_from_digits = len(blobs) == 5 and blobs[4].type.size == 1
    if is_from_digits:
        blobs = (*blobs[2:], *blobs[:2])
    channels, has_fillers = x.shape[1:2] or [1], (scale_filler, bias_filler) != (None, None)
    learned = [channels] * 2 if scale_bias or len(blobs) == 5 or (has_fillers and not blobs) else []
    fitted = fit_blobs(g, blobs, channels, channels, None if len(blobs) == 2 else [1], *learned)
    statistics, factor = fitted[:2], fitted[2:3]
    if is_from_digits or has_fillers or scale_bias is not None:
        eps, use_global_stats = max(eps, _LEAST_NVIDIA_EPS), None
    elif factor:
        statistics = [g.computed(statistic.type, _divided, statistic, *factor) for statistic in statistics]
    uses_stored = not is_training(node) if use_global_stats is None else use_global_stats
    return _normalise(g, x, eps, statistics if uses_stored else (), fitted[3:])


@caffe.translates("CuDNNBatchNorm", ignores=("moving_average_fraction", "use_global_stats"))
def cudnn_batch_norm(g: Builder, x: Value, *blobs: Value, node: Operation[SourceOp], eps: float = 1e-5) -> Value:
    fitted = fit_blobs(g, blobs, *[x.shape[1:2]] * min(max(len(blobs), 2), 4))
    return _normalise(g, x, eps, () if is_training(node) else fitted[:2], fitted[2:])


@caffe_fork.translates("BN", ignores=("momentum",))
def bn(
    g: Builder,
    x: Value,
    *blobs: Value,
    node: Operation[SourceOp],
    eps: float | None = None,
    frozen: bool = False,
    bn_mode: str | int | None = None,
) -> Value:
    """PSPNet's has a scale, a shift, a mean and a variance. SegNet's has only the first two."""
    if bn_mode is None and (len(blobs) > 2 or lacks_weights(g)):
        fitted = fit_blobs(g, blobs, *[x.shape[1:2]] * 4)
        statistics = fitted[2:] if frozen or not is_training(node) else ()
        return _normalise(g, x, 1e-5 if eps is None else eps, statistics, fitted[:2])
    learned = fit_blobs(g, blobs, *[x.shape[1:2]] * 2)
    if label(bn_mode or 0, "LEARN", "INFERENCE") == "INFERENCE":
        return _scaled(g, x, learned)
    return _normalise(g, x, _SEGNET_EPS if eps is None else eps, (), learned)
