"""What passes, translators and writers share. docs/plugin-reference.md describes each name."""

from mo.graph.dims import (
    aligned,
    at_most,
    broadcast,
    ceil_div,
    differ,
    equated,
    highest,
    is_plain_unknown,
    lowest,
    maximum,
    minimum,
    product,
    substituted,
    unknown,
    unknown_shape,
    unknowns,
    with_size,
)
from mo.graph.folding import MOST_FOLDED_BYTES
from mo.graph.inference import MOST_RANK, SMALL, evaluate
from mo.graph.interpreter import interpret
from mo.graph.op import MOST_OUTPUTS, padded
from mo.graph.operation import type_of
from mo.graph.patterns import is_near
from mo.graph.types import PACKED_BITS, dtype_named, is_float, name_of, normal_axes, normal_axis
from mo.toolkit.adaptive import average_to_size, max_to_size
from mo.toolkit.arithmetic import floor_divide, softplus_up_to
from mo.toolkit.batch import BatchAnalysis, BatchPosition, MixesSamples
from mo.toolkit.constants import (
    MOST_ELEMENTS_READ,
    as_constant,
    fill_of,
    filled,
    holds_floats,
    is_scalar,
    is_small,
    number,
    unpacked,
    varying_axes,
)
from mo.toolkit.counting import slice_instead_of_counting
from mo.toolkit.editor import Editor
from mo.toolkit.elementary import IN_EXPONENTIALS
from mo.toolkit.equalities import forced_equalities
from mo.toolkit.extremes import keep_small_losses, reach_infinity
from mo.toolkit.features import fold_transpose_into_weights
from mo.toolkit.jumps import feeds_jump
from mo.toolkit.layouts import cancel_transposes
from mo.toolkit.permutations import Order, inverse, is_ascending, move_axis, permuted, transposed, without
from mo.toolkit.recurrent import CELLS, recurrent_layers
from mo.toolkit.regions import Proposals, pool_regions
from mo.toolkit.resizing import repeat_pixels, resize_as, resize_linear, resize_nearest
from mo.toolkit.run_time_axes import as_reshape, on_every_axis
from mo.toolkit.scalings import Scaling
from mo.toolkit.tensors import (
    affine,
    crop,
    dense,
    from_axis,
    gathered_at_front,
    in_gate_order,
    merge_axes,
    pick_rows,
    roll,
)
from mo.toolkit.views import (
    any_reshape,
    axis_after,
    axis_groups,
    broadcast_sizes,
    constant_target,
    first_operand,
    is_enlarged,
    is_reshape,
    merge_reshapes,
    merge_transposes,
    order_of,
    reduced_axes,
    reshaped,
    sizes_from_inputs,
    with_rank,
)
from mo.toolkit.walks import walk
from mo.toolkit.weighted import Weighted
from mo.toolkit.windows import pool_keeping_empty_windows, window_taps
from mo.utils.namespace import Namespace
from mo.utils.text import listing

__all__ = [
    "BatchAnalysis", "BatchPosition", "CELLS", "Editor", "IN_EXPONENTIALS", "MOST_ELEMENTS_READ", "MOST_FOLDED_BYTES",
    "MOST_OUTPUTS", "MOST_RANK", "MixesSamples", "Namespace", "Order", "PACKED_BITS", "Proposals", "SMALL", "Scaling",
    "Weighted", "affine", "aligned", "any_reshape", "as_constant", "as_reshape", "at_most", "average_to_size",
    "axis_after", "axis_groups", "broadcast", "broadcast_sizes", "cancel_transposes", "ceil_div", "constant_target",
    "crop", "dense", "differ", "dtype_named", "equated", "evaluate", "feeds_jump", "fill_of", "filled", "first_operand",
    "floor_divide", "fold_transpose_into_weights", "forced_equalities", "from_axis", "gathered_at_front", "highest",
    "holds_floats", "in_gate_order", "interpret", "inverse", "is_ascending", "is_enlarged", "is_float", "is_near",
    "is_plain_unknown", "is_reshape", "is_scalar", "is_small", "keep_small_losses", "listing", "lowest", "max_to_size",
    "maximum", "merge_axes", "merge_reshapes", "merge_transposes", "minimum", "move_axis", "name_of", "normal_axes",
    "normal_axis", "number", "on_every_axis", "order_of", "padded", "permuted", "pick_rows",
    "pool_keeping_empty_windows", "pool_regions", "product", "reach_infinity", "recurrent_layers", "reduced_axes",
    "repeat_pixels", "reshaped", "resize_as", "resize_linear", "resize_nearest", "roll", "sizes_from_inputs",
    "slice_instead_of_counting", "softplus_up_to", "substituted", "transposed", "type_of", "unknown", "unknown_shape",
    "unknowns", "unpacked", "varying_axes", "walk", "window_taps", "with_rank", "with_size", "without"
]  # fmt: skip
