"""The passes that replace a spelled-out layer by one op."""

from mo.opset import Attention, Softmax
from mo.plugin import MiddleReplacementPattern, rules_in
from mo.toolkit import fold_transpose_into_weights, merge_reshapes, merge_transposes

from . import activations, attention, moments, norm_layers, norms, products, rotary, shuffles, windows
from .no_ops import drop_change_to_same_shape, drop_idle_transpose, drop_neutral_operand


class FuseActivations(MiddleReplacementPattern):
    """Fuses ReLU6, PReLU, Swish, HardSwish, HardSigmoid, Mish, GELU and softmax."""

    rules = rules_in(activations)


class FindMoments(MiddleReplacementPattern):
    """Turns the mean and the variance of a tensor into Moments."""

    rules = [*rules_in(moments), merge_reshapes, drop_change_to_same_shape]


class FuseNorms(MiddleReplacementPattern):
    """Fuses standardisation, RMSNorm and L2 normalisation."""

    rules = [*rules_in(norms), drop_neutral_operand]


class FuseGroupNorms(MiddleReplacementPattern):
    """Fuses the norms that work between two reshapes."""

    rules = [
        norm_layers.standardise_without_reshaping,
        norm_layers.fuse_group_norm,
        norm_layers.fuse_group_norm_on_instance_norm,
    ]


class ChooseNormLayers(MiddleReplacementPattern):
    """Makes LayerNorm or InstanceNorm of a standardisation, and gives LayerNorm and RMSNorm their scale and shift."""

    rules = [norm_layers.choose_norm_layer, norm_layers.fold_into_layer_norm]


class FuseShuffles(MiddleReplacementPattern):
    """Turns a channel shuffle and its slices into gathers, and repeated pixels into Resize."""

    rules = rules_in(shuffles)


class FuseIntoLayers(MiddleReplacementPattern):
    """Takes padding, biases, reshapes and transposes into convolutions, pools and matrix products."""

    rules = [windows.fuse_padding, *rules_in(products), fold_transpose_into_weights]


class FuseAttention(MiddleReplacementPattern):
    """Fuses scaled dot-product attention."""

    rules = [*rules_in(attention), merge_transposes, drop_idle_transpose, merge_reshapes, drop_change_to_same_shape]
    graph_condition = (lambda graph: any(isinstance(node.op, Softmax | Attention) for node in graph.walk()),)


class FuseRotaryEmbeddings(MiddleReplacementPattern):
    """Fuses the rotary embeddings of queries and keys."""

    rules = [*rules_in(rotary), merge_reshapes]
