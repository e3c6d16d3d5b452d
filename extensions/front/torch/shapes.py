"""Views that give a tensor's elements another shape, or its axes another order."""

from collections.abc import Sequence

from mo.plugin import Builder, DType, NotKnown, Value
from mo.toolkit import broadcast, differ, merge_axes, normal_axes, normal_axis, transposed

from ..shared import swap_axes
from .dialect import Int, Ints, Node, aten, name_of
from .operands import axes_of, reshape, size_of, sizes_of, spread
from .views import by_inverse_order, by_repeating, by_shape, unless_copied, view


@view("view", "_unsafe_view", back=by_shape)
@view("reshape", back=by_shape, when=unless_copied)
@aten("view_copy")
def to_shape(g: Builder, x: Value, target: Ints | DType) -> Value:
    return reshape(g, x, *target) if isinstance(target, Sequence) else g.BitCast(x, to=target)


@view("view_as", back=by_shape)
@view("reshape_as", back=by_shape, when=unless_copied)
def to_shape_of(g: Builder, x: Value, other: Value) -> Value:
    return x if x.shape == other.shape else reshape(g, x, g.Shape(other))


@view("flatten", "ravel", back=by_shape, when=unless_copied)
def flatten(g: Builder, x: Value, *, start_dim: int = 0, end_dim: int = -1) -> Value:
    if not x.rank:
        return g.Reshape(x, [1])
    if all(differ(size, 0) for size in x.shape):
        return merge_axes(g, x, start_dim, end_dim)
    first, last = normal_axis(start_dim, x.rank), normal_axis(end_dim, x.rank) + 1
    merged = g.ReduceProd(g.Shape(x, start=first, end=last))
    return reshape(g, x, *sizes_of(g, x)[:first], merged, *sizes_of(g, x)[last:])


@view("unflatten", back=by_shape)
def unflatten(g: Builder, x: Value, dim: int, sizes: Ints) -> Value:
    axis, old = normal_axis(dim, x.rank), sizes_of(g, x)
    return reshape(g, x, *old[:axis], *sizes, *old[axis + 1 :])


@view("squeeze", back=by_shape)
@aten("squeeze_copy")
def squeeze(g: Builder, x: Value, *, node: Node, dim: int | Sequence[int] | None = None) -> Value:
    """The rank must not depend on a dynamic size, so such an axis stays, as it did when the model was traced."""
    axes = [axis for axis in axes_of(x, dim) if dim != () and _is_single(x, axis, node)]
    return g.Squeeze(x, axes) if axes else x


def _is_single(x: Value, axis: int, node: Node) -> bool:
    traced = node.op.input_layouts[0] if node.op.input_layouts else None
    if traced is None or traced.type.rank != x.rank:
        raise NotKnown("the archive does not say which axes it drops")
    return traced.type.shape[axis] == 1


@view("unsqueeze", back=by_shape)
@aten("unsqueeze_copy")
def unsqueeze(g: Builder, x: Value, dim: int) -> Value:
    return g.Unsqueeze(x, [dim])


def with_least_rank(g: Builder, x: Value, rank: int) -> Value:
    """A third axis goes to the back, and the others to the front."""
    if x.rank < min(rank, 2):
        x = g.Unsqueeze(x, range(min(rank, 2) - x.rank))
    return g.Unsqueeze(x, [2]) if x.rank < rank else x


@view("atleast_1d", "atleast_2d", "atleast_3d", back=by_shape)
def at_least(g: Builder, tensors: Value | list[Value], *, node: Node) -> list[Value]:
    listed = tensors if isinstance(tensors, list) else [tensors]
    return [with_least_rank(g, x, int(name_of(node)[-2])) for x in listed]


@view("permute", back=by_inverse_order)
@aten("permute_copy")
def permute(g: Builder, x: Value, dims: Sequence[int]) -> Value:
    return transposed(g, x, normal_axes(dims, x.rank))


@view("transpose", "swapaxes", "swapdims", back=by_repeating)
@aten("transpose_copy")
def swap(g: Builder, x: Value, first: int, second: int) -> Value:
    return swap_axes(g, x, first, second) if x.rank else x


@view("t", "numpy_T", "matrix_H", back=by_repeating)
@aten("t_copy")
def reverse_axes(g: Builder, x: Value) -> Value:
    return transposed(g, x, range(x.rank)[::-1])


@view("mT", "mH", "adjoint", back=by_repeating)
def transpose_matrices(g: Builder, x: Value) -> Value:
    return swap(g, x, -2, -1)


@view("movedim", "moveaxis")
def move_axes(g: Builder, x: Value, source: int | Sequence[int], destination: int | Sequence[int]) -> Value:
    moved = dict(zip(axes_of(x, destination), axes_of(x, source), strict=True))
    others = (axis for axis in range(x.rank) if axis not in moved.values())
    return transposed(g, x, [moved[axis] if axis in moved else next(others) for axis in range(x.rank)])


@view("expand", "broadcast_to", ignores=["implicit"])
@aten("expand_copy", ignores=["implicit"])
def expand(g: Builder, x: Value, size: Ints) -> Value:
    target = g.vector(*(1 if each == -1 else each for each in size))
    return x if broadcast(x.shape, target.type.as_shape) == x.shape else g.Expand(x, target)


@view("expand_as")
def expand_as(g: Builder, x: Value, other: Value) -> Value:
    return spread(g, x, other)


@view("broadcast_tensors")
def broadcast_together(g: Builder, tensors: list[Value]) -> list[Value]:
    widest = tensors[0]
    for x in tensors[1:]:
        widest = spread(g, widest, x)
    return [spread(g, x, widest) for x in tensors]


@view("meshgrid")
def meshgrid(g: Builder, tensors: list[Value], *, indexing: str = "ij") -> list[Value]:
    axes = list(range(len(tensors)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    sizes: list[Int] = [size_of(g, tensors[axis], 0) if tensors[axis].rank else 1 for axis in axes]
    lines = (
        reshape(g, x, *(sizes[at] if at == axis else 1 for at in range(len(axes)))) for x, axis in zip(tensors, axes)
    )
    return [expand(g, line, sizes) for line in lines]
