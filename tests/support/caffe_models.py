"""Writes small Caffe models, and checks their conversion against OpenCV or written-out arithmetic."""

import tempfile
from pathlib import Path

import numpy as np
from mo.extensions.formats.protobuf import delimited_header, varint

import mo
from tests.support.runtimes import assert_runs_everywhere


def field(number, body):
    return delimited_header(number, len(body)) + body


def encode_blob(array, *, old_shape=False):
    if old_shape:
        sizes = enumerate((1,) * (4 - array.ndim) + array.shape, 1)
        shape = b"".join(varint(number << 3) + varint(size) for number, size in sizes)
    else:
        shape = field(7, field(1, b"".join(map(varint, array.shape))))
    return shape + field(8 if array.dtype == np.float64 else 5, array.tobytes())


def encode_weights(blobs, *, v1=False):
    """A caffemodel, from each layer's name to its arrays."""
    layer_field, name_field, blob_field = (2, 4, 6) if v1 else (100, 1, 7)
    layers = (
        field(name_field, name.encode()) + b"".join(field(blob_field, encode_blob(x, old_shape=v1)) for x in arrays)
        for name, arrays in blobs.items()
    )
    return field(1, b"net") + b"".join(field(layer_field, layer) for layer in layers)


def write_model(folder, text, blobs=None, *, v1=False):
    """Returns the caffemodel's path."""
    Path(folder, "net.prototxt").write_text(text)
    Path(folder, "net.caffemodel").write_bytes(encode_weights(blobs or {}, v1=v1))
    return Path(folder, "net.caffemodel")


def input_layer(name, shape):
    dims = " ".join(f"dim: {size}" for size in shape)
    return f'layer {{ name: "{name}" type: "Input" top: "{name}" input_param {{ shape {{ {dims} }} }} }}\n'


def layer(name, type, bottoms, settings="", tops=None):
    """`bottoms` and `tops` are names separated by spaces. The top is the layer's name by default."""
    ends = [f'bottom: "{blob}"' for blob in bottoms.split()]
    ends += [f'top: "{blob}"' for blob in (name if tops is None else tops).split()]
    return f'layer {{ name: "{name}" type: "{type}" {" ".join(ends)} {settings} }}\n'


def convert(text, blobs=None, **flags):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return mo.convert_model(write_model(folder, text, blobs), **flags)


def run_opencv(text, blobs, feeds, outputs):
    import cv2

    net = cv2.dnn.readNetFromCaffe(*(np.frombuffer(file, np.uint8) for file in (text.encode(), encode_weights(blobs))))
    for name, array in feeds.items():
        net.setInput(array, name)
    return list(net.forward(outputs))


def one_layer(type, settings, inputs, tops=1):
    """The prototxt of a layer `y` with the inputs x0, x1 and so on."""
    names = [f"x{index}" for index in range(len(inputs))]
    text = "".join(input_layer(name, x.shape) for name, x in zip(names, inputs))
    return text + layer("y", type, " ".join(names), settings, " ".join(["y", *(f"y{n}" for n in range(1, tops))]))


def check_layer(type, settings, *inputs, blobs=(), want=None, **flags):
    """One layer gives `want`, an array or a list, or else OpenCV's result, on every runtime. Returns its graph."""
    wanted = want if isinstance(want, list) else [want]
    text = one_layer(type, settings, inputs, len(wanted))
    if want is None:
        wanted = run_opencv(text, {"y": blobs}, {f"x{index}": x for index, x in enumerate(inputs)}, ["y"])
    graph = convert(text, {"y": blobs}, **flags)
    assert not graph.context.journal.warnings
    fed = [inputs[int(value.name[1:])] for value in graph.inputs]
    assert_runs_everywhere(graph, fed, [np.asarray(y, np.float32) for y in wanted])
    return graph
