"""Small sound models of each source format, to be damaged."""

import json
import math
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mo

from . import archives, darknet, paddle, wire

_EXAMPLE = Path(__file__).parents[2] / "examples" / "tiny.pbtxt"

_ONNX = """
<ir_version: 9, opset_import: ["" : 17]>
net (float[N,2,6,6] x, int64 steps) => (float[N,M] y, float[N,3,12,12] large)
<float[3,2,1,1] w = {1,2,3,4,5,6}, float[3] v = {1,2,3}, int64[2] target = {0,-1}, float[4] scales = {1,1,2,2},
 int64[8] pads = {0,0,1,1,0,0,1,1}, int64[2] twice = {1,2}, int64[1] one = {1}, int64[1] nine = {9}, bool go = {1}>
{
    c = Conv <strides = [1,1], group = 1> (x, w, v)
    n = BatchNormalization (c, v, v, v, v)
    large = Resize <mode = "linear"> (n, , scales)
    padded = Pad (n, pads)
    pooled = MaxPool <kernel_shape = [2,2], strides = [2,2]> (padded)
    flat = Reshape (pooled, target)
    part = Slice (flat, one, nine, one)
    tiled = Tile (part, twice)
    size = Shape (tiled)
    filled = ConstantOfShape (size)
    y = Loop (steps, go, filled) <body = step (int64 i, bool on, float[N,M] a) => (bool again, float[N,M] b) {
        again = Identity (on)
        b = Add (a, tiled)
    }>
}
"""
_PROTOTXT = """
input: "data" input_shape { dim: 1 dim: 2 dim: 6 dim: 6 }
layer { name: "conv" type: "Convolution" bottom: "data" top: "conv"
        convolution_param { num_output: 4 kernel_size: 3 pad: 1 stride: 1 group: 2 } }
layer { name: "norm" type: "BatchNorm" bottom: "conv" top: "conv" batch_norm_param { eps: 0.001 } }
layer { name: "pool" type: "Pooling" bottom: "conv" top: "pool" pooling_param { pool: AVE kernel_size: 3 stride: 2 } }
layer { name: "cut" type: "Slice" bottom: "pool" top: "a" top: "b" slice_param { axis: 1 slice_point: 2 } }
layer { name: "sum" type: "Eltwise" bottom: "a" bottom: "b" top: "sum" eltwise_param { coeff: 1 coeff: -1 } }
layer { name: "flat" type: "Reshape" bottom: "sum" top: "flat" reshape_param { shape { dim: 0 dim: -1 } } }
layer { name: "fc" type: "InnerProduct" bottom: "flat" top: "fc" inner_product_param { num_output: 3 } }
layer { name: "tile" type: "Tile" bottom: "fc" top: "tile" tile_param { tiles: 2 } }
layer { name: "prior" type: "PriorBox" bottom: "pool" bottom: "data" top: "prior" prior_box_param { min_size: 2 } }
"""
_BLOBS = {"conv": [(4, 1, 3, 3), (4,)], "norm": [(4,), (4,), (1,)], "fc": [(3, 18), (3,)]}
# Each op reads the one before it, and then its weights.
_MXNET = [
    ("Convolution", {"kernel": "(3, 3)", "pad": "(1, 1)", "num_filter": "4"}, [(4, 2, 3, 3), (4,)]),
    ("BatchNorm", {"eps": "0.001", "fix_gamma": "False"}, [(4,)] * 4),
    ("UpSampling", {"scale": "2", "sample_type": "nearest", "num_args": "1"}, []),
    ("Pooling", {"kernel": "(4, 4)", "stride": "(4, 4)", "pool_type": "max"}, []),
    ("Reshape", {"shape": "(0, -3, -2)"}, []),
    ("slice_axis", {"axis": "1", "begin": "0", "end": "6"}, []),
    ("FullyConnected", {"num_hidden": "3"}, [(3, 18), (3,)]),
    ("tile", {"reps": "(1, 2)"}, []),
]


class Seed(NamedTuple):
    """A model's files by name, and the arguments that convert it in their folder."""

    files: dict[str, bytes]
    arguments: list[str]


def built_in_seeds() -> list[Seed]:
    import onnx.parser

    model = onnx.parser.parse_model(_ONNX).SerializeToString()
    [tflite] = mo.to_bytes(mo.convert_model(model), "tflite")
    return [
        Seed({"net.onnx": model}, ["net.onnx"]),
        Seed({"net.pbtxt": _EXAMPLE.read_bytes()}, ["net.pbtxt"]),
        Seed({"net.pb": _frozen_example()}, ["net.pb"]),
        Seed({"net.prototxt": _PROTOTXT.encode(), "net.caffemodel": _caffemodel()}, ["net.caffemodel"]),
        Seed(_mxnet_files(), ["net-0000.params", "--input_shape", "[1,2,6,6]"]),
        Seed({"net.pt2": archives.seed()}, ["net.pt2"]),
        Seed(darknet.seed(), ["net.weights"]),
        Seed(paddle.json_seed(), ["net.json"]),
        Seed(paddle.protobuf_seed(), ["net.pdmodel"]),
        Seed({"net.tflite": tflite}, ["net.tflite"]),
    ]


def seeds_in(folder: Path, most_bytes: int = 200_000) -> list[Seed]:
    """Each subfolder with a `case.json`, whose "args" convert the small model beside it."""
    seeds = []
    for case in sorted(folder.rglob("case.json")):
        models = (file for file in case.parent.iterdir() if file.is_file() and file.suffix not in ("", ".md", ".npz"))
        files = {file.name: file.read_bytes() for file in sorted(models) if file != case}
        if (
            files
            and sum(map(len, files.values())) <= most_bytes
            and not any(n.endswith((".h5", ".keras")) for n in files)
        ):
            seeds.append(Seed(files, json.loads(case.read_text())["args"]))
    return seeds


def _numbers(shape: tuple[int, ...]) -> bytes:
    return np.linspace(0.5, 2, math.prod(shape), dtype=np.float32).tobytes()


def _frozen_example() -> bytes:
    from mo.extensions.formats.schema import parse_text
    from mo.extensions.load.tf.schema import GraphDef

    return parse_text(_EXAMPLE, GraphDef, "a graph").SerializeToString()


def _caffemodel() -> bytes:
    def blob(shape: tuple[int, ...]) -> list[object]:
        return [7, [[7, [[1, size] for size in shape]], [5, _numbers(shape)]]]

    return wire.encode([[100, [[1, name.encode()], *map(blob, shapes)]] for name, shapes in _BLOBS.items()])


def _mxnet_files() -> dict[str, bytes]:
    nodes: list[dict[str, object]] = [{"op": "null", "name": "data", "inputs": []}]
    arrays = {}
    for op, attrs, shapes in _MXNET:
        first = len(nodes) - 1
        for index, shape in enumerate(shapes):
            nodes.append({"op": "null", "name": f"{op}_{index}", "inputs": []})
            arrays[f"arg:{op}_{index}".encode()] = shape
        nodes.append({"op": op, "name": op, "attrs": attrs, "inputs": [[i, 0, 0] for i in range(first, len(nodes))]})
    params = struct.pack("<QQQ", 0x112, 0, len(arrays))
    for shape in arrays.values():
        params += struct.pack(f"<IiI{len(shape)}qiii", 0xF993FAC9, 0, len(shape), *shape, 1, 0, 0) + _numbers(shape)
    params += struct.pack("<Q", len(arrays)) + b"".join(struct.pack("<Q", len(name)) + name for name in arrays)
    symbol = {"nodes": nodes, "heads": [[len(nodes) - 1, 0, 0]]}
    return {"net-symbol.json": json.dumps(symbol).encode(), "net-0000.params": params}
