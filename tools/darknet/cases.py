"""Small networks for each layer and option, and the published ones at a small size."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mo.extensions.front.darknet.activations import OF_CONVOLUTIONS

from mo.plugin import Array

from ..frameworks.case import Case, between, grid, normal

# Darknet computes relu6 only on a GPU.
_ACTIVATIONS = [name for name in OF_CONVOLUTIONS if name != "relu6"]
_ANCHORS = "3,4, 5,7.5, 9,6, 12,11"


class Network(Case):
    """`text` is a .cfg file whose [net] has no sizes yet."""

    @property
    def feeds(self) -> dict[str, Array]:
        return {"input": self.arrays[0]}

    @property
    def cfg(self) -> str:
        _, channels, height, width = self.arrays[0].shape
        return self.text.replace("[net]", f"[net]\nchannels={channels}\nheight={height}\nwidth={width}", 1)


def _layer(kind: str, **options: Any) -> str:
    return f"[{kind}]\n" + "".join(f"{key.rstrip('_')}={value}\n" for key, value in options.items())


def _conv(filters: int, **options: Any) -> str:
    return _layer("convolutional", filters=filters, **{"activation": "linear"} | options)


def _net(*layers: str, shape: tuple[int, ...] = (4, 9, 12)) -> Network:
    """Darknet needs a layer with an image for its statistics, and cannot start with some kinds."""
    return Network("".join(["[net]\n", _conv(shape[0]), *layers]), (normal(1, *shape),))


def layers() -> Iterator[Network]:
    return (case for family in (_products, _activations, _sampling, _joins, _heads) for case in family())


def _products() -> Iterator[Network]:
    strides = {"stride": [None, 2, 3], "stride_x": [None, None, 1, 2], "stride_y": [None, None, 1, 3]}
    windows = {"size": [None, 2, 3, 5], "pad": [None, 1, 2], "padding": [None, 1, 2], "dilation": [None, None, 2]}
    for options in grid(80, **strides, **windows, groups=[None, 0, 2, 4], antialiasing=[None, None, 1, 2]):
        yield _net(_layer("conv", filters=8, **options), *[_layer("connected", output=3)] * (len(options) % 2))
    for options in grid(batch_normalize=[None, 1], cbn=[None, 1], flipped=[None, 1], groups=[None, 2]):
        yield _net(_conv(4, size=3, **options), _conv(4, size=3, share_index=-1, activation="leaky", **options))
    for options in ("sway", "rotate", "stretch", "stretch_sway", "assisted_excitation", "reverse", "bin_output"):
        yield _net(_conv(4, size=3, **{options: 1}))
    for options in grid(batch_normalize=[None, 1], output=[None, 5]):
        yield _net(_layer("connected", **options), _conv(2))
    yield _net(_layer("batchnorm"))


def _activations() -> Iterator[Network]:
    wide = _layer("upsample", stride=1, scale=4)
    for name in _ACTIVATIONS:
        yield _net(_conv(4, activation=name))
        yield _net(wide, _layer("activation", activation=name))
        yield _net(wide, _layer("shortcut", from_=0, activation=name))
        yield _net(_layer("connected", output=9, activation=name))
    for options in grid(groups=[None, 2, 3], temperature=[None, 2.5]):
        yield _net(_layer("softmax", **options))
        yield _net(_conv(6), _layer("avgpool"), _layer("softmax", **options), _layer("cost"))


def _sampling() -> Iterator[Network]:
    window = {"size": [None, 2, 3, 9], "stride": [None, 2, 3], "padding": [None, None, 0, 1, 3]}
    window |= {"stride_x": [None, None, 2], "stride_y": [None, None, 1]}
    shrinking = [_layer("maxpool", **options) for options in grid(50, **window, antialiasing=[None, None, 1, 2])]
    shrinking += [_layer("maxpool", size=13, stride=stride) for stride in (1, 3)]
    shrinking += [_layer("local_avgpool", **options) for options in grid(30, **window)]
    shrinking += [_layer("maxpool", maxpool_depth=1, **options) for options in grid(out_channels=[None, 2, 4])]
    shrinking += [_layer("upsample", **options) for options in grid(stride=[None, 1, 3, -3], scale=[None, 0.5])]
    shrinking += [_layer("crop", **x) for x in grid(crop_height=[4, 9], crop_width=[7], noadjust=[None, 1], flip=[1])]
    for layer in (*shrinking, _layer("dropout", probability=0.5), _layer("empty"), _layer("avgpool")):
        yield _net(layer)
        yield _net(layer, _layer("connected", output=3))
    for kind in ("reorg", "reorg3d"):
        for options in grid(stride=[None, 2, 3], reverse=[None, 1]):
            yield _net(_layer(kind, **options), shape=(2 * options.get("stride", 1) ** 4, 6, 12))


def _joins() -> Iterator[Network]:
    for options in grid(layers=["-1", "0", "-1,0", "1, -3, 2"], groups=[None, 2], group_id=[None, 1]):
        if options.get("group_id", 0) < options.get("groups", 1):
            yield _net(_conv(6), _conv(2), _layer("route", **options), _conv(3))
    for sources in ("0", "1", "2", "-1", "0,1,2"):
        yield _net(_conv(8), _conv(2), _conv(5), _layer("shortcut", from_=sources))
        for options in grid(weights_type=["per_feature", "per_channel"], weights_normalization=["relu", "softmax"]):
            yield _net(_conv(8), _conv(2), _conv(5), _layer("shortcut", from_=sources, **options), _conv(2))
    for shape in ((4, 8, 12), (4, 7, 9), (4, 2, 2)):
        yield _net(_conv(6, size=3, pad=1, stride=2), _layer("shortcut", from_=0), shape=shape)
    for options in grid(activation=[None, "logistic", "swish"]):
        yield _net(_conv(4), _layer("sam", from_=-2, **options))
        yield _net(_layer("avgpool"), _layer("scale_channels", from_=-2, **options))
        yield _net(_conv(1), _layer("scale_channels", from_=0, scale_wh=1, **options), _layer("connected"))


def _heads() -> Iterator[Network]:
    shared = {"mask": [None, "2", "3,0"], "scale_x_y": [None, 1.2], "anchors": [None, _ANCHORS, "3,4,5"]}
    for kind, numbers, own in (
        ("yolo", 5, {"new_coords": [None, 1]}),
        ("Gaussian_yolo", 9, {"yolo_point": [None, "left_top", "right_bottom"]}),
    ):
        for options in grid(20, **shared, **own, classes=[None, 1, 3], num=[4]):
            boxes = len(options["mask"].split(",")) if "mask" in options else 4
            yield _net(_conv(boxes * (numbers + options.get("classes", 20)), stride=2), _layer(kind, **options))
    for options in grid(12, softmax=[None, 1], anchors=[None, _ANCHORS], num=[None, 3], classfix=[None, 1], sqrt=[1]):
        yield _net(_conv(options.get("num", 1) * 8, stride=2), _layer("region", classes=3, **options))


def published(folder: Path) -> Iterator[tuple[str, Network]]:
    """Each at the least size that its strides allow, or at its own if it ends in a fully connected layer."""
    for path in sorted(folder.glob("*.cfg")):
        text = path.read_text().replace("relu6", "relu")
        sizes = [re.search(rf"^{key} *= *(\d+)", text, re.M) for key in ("channels", "height", "width")]
        if all(sizes):
            channels, *image = (int(size[1]) for size in sizes)
            if "[connected]" not in text and "[crop]" not in text:
                least = 128 if re.search("p7|contrastive", path.stem) else 64
                image = [least, 2 * least]
            yield path.name, Network(text, (between(0, 1, 1, channels, *image),))
