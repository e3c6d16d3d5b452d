"""A small Darknet detector that also classifies."""

import struct

import numpy as np

# Each word is a line.
_CFG = """
[net] channels=2 height=8 width=8
[convolutional] filters=8 size=3 stride=1 pad=1 dilation=1 groups=2 batch_normalize=1 activation=mish
[maxpool] size=2 stride=2 padding=1 antialiasing=0
[upsample] stride=2 scale=1
[shortcut] from=-3 weights_type=per_channel weights_normalization=relu activation=leaky
[route] layers=-1,0 groups=2 group_id=1
[reorg] stride=2 reverse=0
[convolutional] filters=14 size=1 padding=0 activation=linear
[yolo] mask=0,2 anchors=1,2,3,4,5,6 num=3 classes=2 scale_x_y=1.1 new_coords=0
[route] layers=-2
[region] anchors=1,2,3,4 num=2 classes=2 softmax=1
[route] layers=6
[avgpool]
[scale_channels] from=-2 scale_wh=0
[crop] crop_height=3 crop_width=3
[local_avgpool] size=2 stride=2
[connected] output=4 activation=logistic
[softmax] groups=2 temperature=2
"""
# Of the two convolutions, the shortcut between them, and the fully connected layer.
_COUNT = 8 * (4 + 9) + 2 * 8 + 14 * (1 + 32) + 4 * (1 + 56)


def seed() -> dict[str, bytes]:
    weights = struct.pack("<iiiq", 0, 2, 5, 0) + np.linspace(0.5, 2, _COUNT, dtype=np.float32).tobytes()
    return {"net.cfg": "\n".join(_CFG.split()).encode(), "net.weights": weights}
