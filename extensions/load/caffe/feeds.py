"""What a prototxt says about its inputs: their shapes, and the preprocessing that they were trained with."""

from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from mo.plugin import FLOAT32, Dim, Error, TensorType
from mo.toolkit import unknown

from .layer import Layer
from .prototxt import Message
from .roles import FEEDS, IMAGE_READERS


def is_feed(layer: Layer) -> bool:
    """Whether a layer's tops come from outside. Forks and Python layers have many ways to read data."""
    return not layer.bottoms and (layer.type in FEEDS or layer.type == "Python" or layer.type.endswith("Data"))


def declared_inputs(net: Message) -> list[tuple[str, TensorType]]:
    """The inputs that are listed outside any layer."""
    names, sizes = net.all("input"), net.all("input_dim")
    if sizes and len(sizes) != 4 * len(names):
        raise Error(f"The prototxt has {len(sizes)} input_dim fields for {len(names)} inputs. Each needs four.")
    shapes = [sizes[start : start + 4] for start in range(0, len(sizes), 4)]
    return _paired(names, shapes or [shape.all("dim") for shape in net.all("input_shape")])


def fed_inputs(layer: Layer, channels: int | None) -> list[tuple[str, TensorType]]:
    """The tops of a feed. `channels` is what its first consumer expects, if that is known."""
    if layer.type == "Input":
        return _paired(layer.tops, [shape.all("dim") for shape in layer.message.block("input_param").all("shape")])
    if layer.type == "DummyData":
        return _paired(layer.tops, dummy_shapes(layer.message.block("dummy_data_param")))
    first = _image_type(layer, channels) if layer.type in IMAGE_READERS else TensorType(FLOAT32)
    return [(top, TensorType(FLOAT32) if index else first) for index, top in enumerate(layer.tops)]


def dummy_shapes(block: Message) -> list[list[int]]:
    if shapes := block.all("shape"):
        return [shape.all("dim") for shape in shapes]
    axes = [block.all(axis) for axis in ("num", "channels", "height", "width")]
    return [[sizes[min(index, len(sizes) - 1)] for sizes in axes] for index in range(max(map(len, axes)))]


def _paired(names: list[str], shapes: list[list[int]]) -> list[tuple[str, TensorType]]:
    if len(shapes) not in (0, 1, len(names)):
        raise Error(f"The prototxt has {len(shapes)} shapes for the {len(names)} inputs that start with '{names[0]}'.")
    return [(name, _type(shapes[index % len(shapes)] if shapes else None)) for index, name in enumerate(names)]


def _type(sizes: Iterable[object] | None) -> TensorType:
    def dim(size: object) -> Dim:
        if not isinstance(size, int):
            raise Error(f"The prototxt gives an input the size {size!r}, which is no whole number.")
        return size if size > 0 else unknown(low=1)

    return TensorType(FLOAT32, None if sizes is None else map(dim, sizes))


def _image_type(layer: Layer, channels: int | None) -> TensorType:
    """The batch stays dynamic: a data layer's batch size is a setting of training, not a part of the model."""
    fields = layer.attributes
    means = len(fields.get("mean_value", ()))
    colours = 1 if fields.get("force_gray") or not fields.get("is_color", True) else 3 * fields.get("force_color", 0)
    sizes = (
        fields.get("crop_size")
        or fields.get(f"crop_{axis[0]}")
        or fields.get("resize_param", {}).get(axis)
        or fields.get(f"new_{axis}")
        or fields.get(axis, 0)
        for axis in ("height", "width")
    )
    return _type([0, fields.get("channels") or channels or colours or (means if means > 1 else 0), *sizes])


def suggested_flags(layer: Layer, folder: Path) -> list[str]:
    """The flags that do what a data layer does. Caffe multiplies by its scale, where `--scale` divides."""
    fields, flags = layer.attributes, []
    if means := fields.get("mean_value"):
        flags += ["--mean_values", f"[{','.join(f'{mean:.9g}' for mean in means)}]"]
    elif stated := fields.get("mean_file"):
        beside = folder / PureWindowsPath(stated).name
        flags += ["--mean_file", str(beside) if beside.is_file() else stated]
    if (scale := fields.get("scale", 1)) not in (0, 1):
        flags += ["--scale", f"{1 / scale:.7g}"]
    return flags
