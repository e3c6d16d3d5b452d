"""The common losses, which a model returns when it is given labels."""

from mo.plugin import Builder, ShapeError, Unsupported, Value

from .activations import log_sigmoid
from .dialect import Node, aten, name_of
from .operands import as_floats
from .reductions import mean, total

_NONE, _MEAN, _SUM = range(3)


def _reduced(g: Builder, losses: Value, reduction: int) -> Value:
    if reduction not in (_NONE, _MEAN, _SUM):
        raise ShapeError(f"{reduction} is no reduction")
    return losses if reduction == _NONE else mean(g, losses) if reduction == _MEAN else total(g, losses)


@aten("mse_loss", "l1_loss")
def by_distance(g: Builder, x: Value, target: Value, *, node: Node, reduction: int = _MEAN) -> Value:
    gap = g.Sub(*as_floats(g, x, target))
    return _reduced(g, g.Abs(gap) if name_of(node) == "l1_loss" else g.Mul(gap, gap), reduction)


@aten("huber_loss")
def huber(g: Builder, x: Value, target: Value, *, reduction: int = _MEAN, delta: float = 1) -> Value:
    gap = g.Abs(g.Sub(*as_floats(g, x, target)))
    near = g.Min(gap, delta)
    return _reduced(g, g.Mul(near, g.Sub(gap, g.Mul(near, 0.5))), reduction)


@aten("smooth_l1_loss")
def smooth_distance(g: Builder, x: Value, target: Value, *, reduction: int = _MEAN, beta: float = 1) -> Value:
    if not beta:
        return _reduced(g, g.Abs(g.Sub(*as_floats(g, x, target))), reduction)
    return g.Div(huber(g, x, target, reduction=reduction, delta=beta), beta)


@aten("binary_cross_entropy_with_logits")
def binary_cross_entropy(
    g: Builder,
    x: Value,
    target: Value,
    *,
    weight: Value | None = None,
    pos_weight: Value | None = None,
    reduction: int = _MEAN,
) -> Value:
    hits = g.Mul(g.Mul(target, pos_weight) if pos_weight else target, log_sigmoid(g, x))
    losses = g.Sub(g.Mul(g.Sub(target, 1), log_sigmoid(g, g.Neg(x))), hits)
    return _reduced(g, g.Mul(losses, weight) if weight else losses, reduction)


@aten("nll_loss", "nll_loss_nd", "cross_entropy_loss")
def cross_entropy(
    g: Builder,
    x: Value,
    target: Value,
    *,
    node: Node,
    weight: Value | None = None,
    reduction: int = _MEAN,
    ignore_index: int = -100,
    label_smoothing: float = 0,
) -> Value:
    if label_smoothing or target.rank == x.rank:
        raise Unsupported("its targets must be classes, without smoothing")
    axis = min(x.rank - 1, 1)
    scores = g.LogSoftmax(x, axis=axis) if name_of(node) == "cross_entropy_loss" else x
    is_ignored = g.Equal(target, ignore_index)
    classes = g.Where(is_ignored, 0, target)
    weights = g.Where(is_ignored, 0, g.Gather(weight, classes) if weight else g.const(1, x.dtype))
    picked = g.Squeeze(g.GatherElements(scores, g.Unsqueeze(classes, [axis]), axis=axis), [axis])
    losses = g.Where(is_ignored, 0, g.Neg(g.Mul(picked, weights)))
    return g.Div(total(g, losses), total(g, weights)) if reduction == _MEAN else _reduced(g, losses, reduction)
