"""Reads a picture as a sample."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from mo.plugin import Array, Error, Graph
from mo.toolkit import holds_floats

_MODES = {1: "L", 3: "RGB"}
_PREPROCESSING = ("mean_values", "scale_values", "scale")


def read_picture(graph: Graph, file: Path) -> Array:
    """From 0 to 255, stretched to the input's size where that is fixed."""
    x, *others = graph.inputs
    axes = [axis for axis in (1, 3) if len(x.type.dims or ()) == 4 and x.shape[axis] in _MODES]
    if others or not axes or x.type.contradicts(x.type.with_shape((1, *x.shape[1:]))):
        raise Error("pictures suit only a model whose one input takes a single image of 1 or 3 channels")
    options = graph.context.options
    if holds_floats(x) and not any(getattr(options, name) for name in _PREPROCESSING):
        graph.context.journal.warn(
            f"The pictures are fed to '{x.name}' as numbers from 0 to 255. If the model expects others, "
            "add --mean_values and --scale_values, or calibrate on arrays."
        )
    with Image.open(file) as stored:
        picture = ImageOps.exif_transpose(stored).convert(_MODES[x.type.static_dim(axes[0])])
    sizes = [size for axis, size in enumerate(x.shape) if axis not in (0, axes[0])]
    width, height = (wanted if isinstance(wanted, int) else own for wanted, own in zip(sizes[::-1], picture.size))
    pixels = np.atleast_3d(np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR)))
    return np.moveaxis(pixels[None], 3, axes[0])
