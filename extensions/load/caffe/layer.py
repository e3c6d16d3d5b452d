"""One layer of a prototxt, in today's spelling."""

from typing import Any

from .prototxt import Message

# The V1 types by their numbers, from 1 on.
_V1_NUMBERS = (
    *("Accuracy", "BNLL", "Concat", "Convolution", "Data", "Dropout", "EuclideanLoss", "Flatten", "HDF5Data"),
    *("HDF5Output", "Im2col", "ImageData", "InfogainLoss", "InnerProduct", "LRN", "MultinomialLogisticLoss", "Pooling"),
    *("ReLU", "Sigmoid", "Softmax", "SoftmaxWithLoss", "Split", "TanH", "WindowData", "Eltwise", "Power"),
    *("SigmoidCrossEntropyLoss", "HingeLoss", "MemoryData", "ArgMax", "Threshold", "DummyData", "Slice", "MVN"),
    *("AbsVal", "Silence", "ContrastiveLoss", "Exp", "Deconvolution"),
)
# Today's names by their V1 labels without underscores. Forks have added labels, but their numbers clash.
_V1_LABELS = {"SOFTMAXLOSS": "SoftmaxWithLoss"} | {
    type.upper(): type for type in (*_V1_NUMBERS, "BN", "ELU", "LSTM", "PReLU", "RNN", "ROIPooling", "SPP")
}

# Caffe's own types, and the one block of parameters that each reads.
_OWN_BLOCKS = {
    **{
        type: f"{type.lower()}_param"
        for type in (
            *("AbsVal", "ArgMax", "Bias", "BNLL", "Clip", "Concat", "Convolution", "Crop", "Dropout", "Eltwise", "ELU"),
            *("Embed", "Exp", "Flatten", "Log", "LRN", "MVN", "Pooling", "Power", "PReLU", "Reduction", "ReLU"),
            *("Reshape", "Scale", "Sigmoid", "Slice", "Softmax", "Split", "SPP", "Swish", "TanH", "Threshold", "Tile"),
        )
    },
    "BatchNorm": "batch_norm_param",
    "InnerProduct": "inner_product_param",
    "SoftmaxWithLoss": "softmax_param",
    **dict.fromkeys(("Deconvolution", "Im2col"), "convolution_param"),
    **dict.fromkeys(("LSTM", "RNN"), "recurrent_param"),
}
_CAFFES_BLOCKS = frozenset(_OWN_BLOCKS.values())


class Layer:
    def __init__(self, message: Message, *, is_v1: bool) -> None:
        self.message = message
        self.bottoms: list[str] = list(map(str, message.all("bottom")))
        self.tops: list[str] = list(map(str, message.all("top")))
        self.type = _from_v1(message.get("type", "")) if is_v1 else str(message.get("type", ""))
        self.name = str(message.get("name") or next(iter(self.tops), self.type))

    @property
    def attributes(self) -> dict[str, Any]:
        """The fields of its `*_param` blocks. As in Caffe, a block that belongs to another type counts for nothing."""
        blocks = [name for name in self.message.fields if name.endswith("_param") and name != "loss_param"]
        if own := _OWN_BLOCKS.get(self.type):
            blocks = [*(name for name in blocks if name not in _CAFFES_BLOCKS), own]
        return {field: value for name in blocks for field, value in self.message.block(name).plain().items()}

    @property
    def shared_names(self) -> list[str]:
        """For each blob, the name under which layers share it, or an empty one."""
        return [spec.get("name", "") if isinstance(spec, Message) else spec for spec in self.message.all("param")]

    @property
    def shares_memory(self) -> bool:
        """Whether its tops are views of its one bottom, rather than copies."""
        if len(self.bottoms) != 1:
            return False
        if self.type == "Permute":
            return all(axis == place for place, axis in enumerate(self.attributes.get("order", ())))
        return self.type in ("Split", "Flatten", "Reshape", "Concat") or (self.type, len(self.tops)) == ("Slice", 1)

    def runs_in_test(self, state: Message) -> bool:
        """Whether the layer belongs to the TEST phase of a net with this level and these stages."""
        if includes := self.message.all("include"):
            return any(_meets(state, rule) for rule in includes)
        return not any(_meets(state, rule) for rule in self.message.all("exclude"))


def _from_v1(type: object) -> str:
    if isinstance(type, int):
        return dict(enumerate(_V1_NUMBERS, 1)).get(type, str(type))
    label = str(type)
    return _V1_LABELS.get(label.replace("_", ""), label.title().replace("_", "")) if label.isupper() else label


def _meets(state: Message, rule: Message) -> bool:
    level, stages = state.get("level", 0), set(state.all("stage"))
    return bool(
        rule.get("phase", "TEST") in ("TEST", 1)
        and rule.get("min_level", level) <= level <= rule.get("max_level", level)
        and stages.issuperset(rule.all("stage"))
        and stages.isdisjoint(rule.all("not_stage"))
    )
