"""The size of each layer's result. A weights file has no shapes: they follow from these, at the .cfg's own size."""

from collections.abc import Sequence
from typing import NamedTuple

from .cfg import Section

# The layers whose sizes and weights are known, translated or not. Any other is taken to keep its input's sizes.
KNOWN_KINDS = """
    Gaussian_yolo activation avgpool batchnorm connected contrastive convolutional cost crop detection dropout empty
    local_avgpool maxpool normalization region reorg reorg3d route sam scale_channels shortcut softmax upsample yolo
""".split()


class Sizes(NamedTuple):
    channels: int
    height: int = 1
    width: int = 1

    def scaled(self, factor: int, divisor: int) -> "Sizes":
        return Sizes(self.channels, self.height * factor // divisor, self.width * factor // divisor)


def image_sizes(net: Section) -> Sizes:
    """A network without convolutions may state only a number of `inputs`."""
    if "inputs" in net.options and not all(map(net.options.get, Sizes._fields)):
        return Sizes(net.positive("inputs"))
    return Sizes(*(net.positive(key, 0) for key in Sizes._fields))


def output_sizes(section: Section, inputs: Sequence[Sizes]) -> Sizes:
    x, options = inputs[0], section.options
    match section.kind:
        case "convolutional":
            size = section.positive("size")
            padding = size // 2 if options.get("pad") else options.get("padding", 0)
            return _slid(section, x, size, 2 * padding)._replace(channels=section.positive("filters"))
        case "maxpool" if options.get("maxpool_depth"):
            return x._replace(channels=section.positive("out_channels"))
        case "maxpool" | "local_avgpool":
            size = section.positive("size", section.positive("stride"))
            return _slid(section, x, size, options.get("padding", size - 1))
        case "avgpool":
            return Sizes(x.channels)
        case "connected":
            return Sizes(section.positive("output"))
        case "crop":
            return Sizes(x.channels, section.positive("crop_height"), section.positive("crop_width"))
        case "route":
            return x._replace(channels=sum(part.channels for part in inputs) // section.positive("groups"))
        case "sam" | "scale_channels":
            return inputs[1]
        case "upsample":
            stride = options.get("stride", 2)
            return x.scaled(1, -stride) if stride < 0 else x.scaled(section.positive("stride", 2), 1)
        case "reorg" | "reorg3d":
            stride = section.positive("stride")
            if options.get("reverse"):
                return x.scaled(stride, 1)._replace(channels=x.channels // stride**2)
            return x.scaled(1, stride)._replace(channels=x.channels * stride**2)
    return x


def _slid(section: Section, x: Sizes, size: int, padding: int) -> Sizes:
    """Antialiasing leaves the stride to a blur, which takes a pixel off if it is the small one."""
    strides = (section.positive(key, section.positive("stride")) for key in ("stride_y", "stride_x"))
    lost = section.kind != "local_avgpool" and section.options.get("antialiasing") == 2
    counts = ((length + padding - size - lost) // stride + 1 for length, stride in zip(x[1:], strides))
    return Sizes(x.channels, *(max(count, 1) for count in counts))
