"""What the benchmark of quantisation needs: its inputs, its measure of accuracy, and the peers' recipes."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from models import model

Feeds = dict[str, np.ndarray]
Run = Callable[[Feeds], np.ndarray]


class Work(NamedTuple):
    """With the least cosine for each target, the most megabytes, and the most of the faster peer's time and memory."""

    model: str
    mode: str
    cosines: dict[str, float]
    size: float
    ratios: tuple[float, float]

    @property
    def peers(self) -> list[str]:
        """ncnn's tools come in no package, so they take part only where they have been built."""
        tools = [tool for tool, suffix in PEERS.items() if suffix in self.cosines]
        return [tool for tool in tools if tool != "ncnn" or shutil.which("ncnn2int8")]

    @property
    def title(self) -> str:
        return f"{self.model}, {self.mode}"


WORKS = [
    Work("minilm.onnx", "int8-weights", dict.fromkeys((".xml", ".onnx"), 0.999), 24.5, (0.4, 0.3)),
    Work("minilm.onnx", "int4-weights", dict.fromkeys((".xml", ".onnx"), 0.97), 19.5, (1, 0.3)),
    Work(
        "resnet50-logits.onnx",
        "int8",
        dict.fromkeys((".xml", ".onnx", ".tflite"), 0.973) | {".param": 0.945},
        28,
        (1, 0.5),
    ),
]
# The suffix of what each peer writes.
PEERS = {"NNCF": ".xml", "ONNX Runtime": ".onnx", "LiteRT": ".tflite", "ncnn": ".param"}
# The others cannot read the source, so they start from our result in floats, and their times do not compare.
TIMED_PEERS = ("NNCF", "ONNX Runtime")
_SENTENCES = (
    "A converter reads a trained model and writes it for a runtime.",
    "The ferry leaves the harbour at a quarter past six.",
    "Knead the dough until it is smooth, then let it rise for an hour.",
    "Prices rose faster than wages for the third year running.",
    "Who left the window open?",
    "The committee put off its decision until the surveyor's report had been read by all its members.",
    "Glaciers carve valleys with steep sides and flat floors.",
    "Our team lost two to one after extra time.",
)
_PHOTOGRAPHS = "astronaut chelsea coffee rocket immunohistochemistry hubble_deep_field retina camera".split()
_CALIBRATION_CROPS = _JUDGED_CROPS = 32


def crops(count: int, seed: int) -> np.ndarray:
    """Of scikit-image's photographs, normalised as for ImageNet."""
    import skimage.data
    from PIL import Image

    random, found = np.random.default_rng(seed), []
    for index in range(count):
        picture = Image.fromarray(getattr(skimage.data, _PHOTOGRAPHS[index % len(_PHOTOGRAPHS)])()).convert("RGB")
        side = int(min(picture.size) * random.uniform(0.5, 1))
        left, top = (int(random.integers(size - side + 1)) for size in picture.size)
        found.append(picture.resize((224, 224), Image.Resampling.BILINEAR, (left, top, left + side, top + side)))
    images = (np.stack(found) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2), np.float32)


@cache
def inputs(name: str) -> list[Feeds]:
    if name != "minilm.onnx":
        return [{"x": image[None]} for image in crops(_JUDGED_CROPS, 1)]
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("Xenova/all-MiniLM-L6-v2")
    return [dict(tokenizer(sentence, return_tensors="np")) for sentence in _SENTENCES]


def runner(path: Path) -> Run:
    """The first output, with each runtime's default options but for one thread."""
    if path.suffix == ".xml":
        import openvino

        compiled = openvino.compile_model(path, "CPU", {"INFERENCE_NUM_THREADS": 1})
        return lambda feeds: compiled(feeds)[0]
    if path.suffix == ".onnx":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(path, options)
        return lambda feeds: session.run(None, feeds)[0]
    if path.suffix == ".tflite":
        from ai_edge_litert.interpreter import Interpreter

        signature = Interpreter(str(path)).get_signature_runner()
        return lambda feeds: next(iter(signature(**feeds).values()))
    return _on_ncnn(path)


def _on_ncnn(path: Path) -> Run:
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = 1
    net.load_param(str(path))
    net.load_model(str(path.with_suffix(".bin")))

    def run(feeds: Feeds) -> np.ndarray:
        extractor = net.create_extractor()
        for name, x in feeds.items():
            extractor.input(name, ncnn.Mat(x[0]).clone())
        return np.array(extractor.extract(net.output_names()[0])[1])[None]

    return run


def _results(name: str, run: Run) -> np.ndarray:
    """A row for each input: its mean-pooled embedding, or its centred logits."""
    outputs = (run(feeds)[0] for feeds in inputs(name))
    return np.stack([y.mean(0) if y.ndim > 1 else y - y.mean() for y in outputs])


@cache
def _exact(name: str) -> np.ndarray:
    return _results(name, runner(model(name)))


def cosine(work: Work, run: Run) -> float:
    got, want = _results(work.model, run), _exact(work.model)
    return float(np.mean((got * want).sum(1) / np.linalg.norm(got, axis=1) / np.linalg.norm(want, axis=1)))


def megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in path.parent.iterdir()) / 1e6


def _by_nncf(mode: str, source: str, result: str, samples: str) -> None:
    import nncf
    import openvino

    graph = openvino.Core().read_model(source)
    if mode == "int8":
        graph = nncf.quantize(graph, nncf.Dataset(np.load(samples)["x"][:, None]))
    elif mode == "int4-weights":
        graph = nncf.compress_weights(graph, mode=nncf.CompressWeightsMode.INT4_ASYM, group_size=64)
    else:
        graph = nncf.compress_weights(graph)
    openvino.save_model(graph, result)


def _by_onnx_runtime(mode: str, source: str, result: str, samples: str) -> None:
    from onnxruntime import quantization
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    if mode != "int8":
        bits = int(mode[3])
        quantizer = MatMulNBitsQuantizer(source, bits=bits, block_size=16 * bits)
        quantizer.process()
        quantizer.model.save_model_to_file(result)
        return
    images = iter(np.load(samples)["x"][:, None])

    class Reader(quantization.CalibrationDataReader):
        def get_next(self) -> Any:
            return next(({"x": image} for image in images), None)

    types = {"activation_type": quantization.QuantType.QUInt8, "weight_type": quantization.QuantType.QInt8}
    quantization.quantize_static(source, result, Reader(), per_channel=True, **types)


def _in_floats(source: str, path: Path) -> str:
    import mo

    mo.save_model(mo.convert_model(source), path, compress_to_fp16=False)
    return str(path)


def _by_litert(mode: str, source: str, result: str, samples: str) -> None:
    from ai_edge_quantizer import quantizer, recipe

    with tempfile.TemporaryDirectory() as folder:
        tool = quantizer.Quantizer(_in_floats(source, Path(folder, "floats.tflite")), recipe.static_wi8_ai8())
        for end in "INPUT", "OUTPUT":  # they stay floats, as ours do
            tool.update_quantization_recipe(".*", end, algorithm_key="no_quantize")
        ranges = tool.calibrate({"serving_default": [{"x": image[None]} for image in np.load(samples)["x"]]})
        tool.quantize(ranges).export_model(result, overwrite=True)


def _by_ncnn(mode: str, source: str, result: str, samples: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        floats = _in_floats(source, Path(folder, "floats.param")), f"{folder}/floats.bin"
        images = {f"{folder}/{index}.npy": image for index, image in enumerate(np.load(samples)["x"])}
        for name, image in images.items():
            np.save(name, image)
        (listing := Path(folder, "list")).write_text("\n".join(images))
        table, options = Path(folder, "table"), ("shape=[224,224,3]", "method=kl", "type=1")
        subprocess.run(["ncnn2table", *floats, listing, table, *options], check=True, capture_output=True)
        results = result, Path(result).with_suffix(".bin")
        subprocess.run(["ncnn2int8", *floats, *results, table], check=True, capture_output=True)


if __name__ == "__main__":
    if sys.argv[1] == "samples":
        np.savez(sys.argv[2], x=crops(_CALIBRATION_CROPS, 0))
    else:
        recipes = {"NNCF": _by_nncf, "ONNX Runtime": _by_onnx_runtime, "LiteRT": _by_litert, "ncnn": _by_ncnn}
        recipes[sys.argv[1]](*sys.argv[2:])
