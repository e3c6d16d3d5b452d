"""Full-size models for the benchmark and the real-model check, each built or downloaded once into a cache folder.

Needs the `benchmark` extra. MO_MODELS names the folder.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "CI": "true", "HF_HUB_DISABLE_TELEMETRY": "1", "TF_CPP_MIN_LOG_LEVEL": "3"}
os.environ |= {"YOLO_OFFLINE": "true", "NNCF_CI": "1"}

CACHE = Path(os.environ.get("MO_MODELS", "~/.cache/mo/models")).expanduser()


def download(repository: str, file: str, path: Path) -> None:
    from huggingface_hub import hf_hub_download

    path.symlink_to(hf_hub_download(repository, file))


def example(name: str, dims: list[Any]) -> Any:
    import torch

    shape = [{"batch": 2, "length": 7, "steps": 5, "samples": 8000}.get(dim, dim) for dim in dims]
    return torch.ones(shape, dtype=torch.int64) if name.endswith(("_ids", "_mask")) else torch.randn(shape)


def export_transformer(repository: str, part: str, inputs: dict[str, list[Any]], path: Path) -> None:
    """Exports a model, or the submodule `part`, by the exporter in the path's name. Named dims are dynamic."""
    import torch
    from transformers import AutoModel

    class Wrapper(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            attention = "eager" if "swin" in repository else None  # its default does not export
            self.model = AutoModel.from_pretrained(repository, attn_implementation=attention).get_submodule(part)
            self.model.config.use_cache = False

        def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
            return self.model(**dict(zip(inputs, tensors))).last_hidden_state

    dynamic = {name: {i: dim for i, dim in enumerate(dims) if isinstance(dim, str)} for name, dims in inputs.items()}
    by_tracing = {"dynamo": False, "dynamic_axes": dynamic, "opset_version": 17}
    torch.onnx.export(
        Wrapper().eval(),
        tuple(example(name, dims) for name, dims in inputs.items()),
        path,
        input_names=list(inputs),
        output_names=["output"],
        **{"dynamic_shapes": (tuple(dynamic.values()),)} if "dynamo" in path.name else by_tracing,
    )


def decoder_step(repository: str, path: Path) -> None:
    """A language model that takes its cache as `past_<layer>_<0 or 1>`, and gives `present_<layer>_<key or value>`."""
    import torch
    from transformers import AutoModelForCausalLM, DynamicCache

    class Step(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.net = AutoModelForCausalLM.from_pretrained(repository, dtype=torch.float32)

        def forward(self, input_ids: Any, attention_mask: Any, position_ids: Any, past: list[list[Any]]) -> Any:
            cache = DynamicCache()
            for layer, (keys, values) in enumerate(past):
                cache.update(keys, values, layer)
            logits = self.net(input_ids, attention_mask, position_ids, past_key_values=cache, use_cache=True).logits
            return {"logits": logits, "present": [{"key": x.keys, "value": x.values} for x in cache.layers]}

    step, dynamic = Step().eval(), torch.export.Dim.DYNAMIC
    layers, heads, size = (
        getattr(step.net.config, x) for x in ("num_hidden_layers", "num_key_value_heads", "head_dim")
    )
    tokens = [torch.ones(2, length, dtype=torch.int64) for length in (3, 3 + 5, 3)]
    past = [[torch.randn(2, heads, 5, size) for _ in "kv"] for _ in range(layers)]
    shapes = (*[{0: dynamic, 1: dynamic}] * 3, [[{0: dynamic, 2: dynamic}] * 2] * layers)
    program = torch.export.export(step, (*tokens, past), dynamic_shapes=shapes)
    if path.suffix == ".pt2":
        torch.export.save(program, path)
    else:
        names = [f"present_{layer}_{part}" for layer in range(layers) for part in ("key", "value")]
        torch.onnx.export(program, (), path, output_names=["logits", *names])


def save_program(module: Any, inputs: dict[str, list[Any]], path: Path) -> None:
    """A dim that is a name is dynamic."""
    import torch

    examples = {name: example(name, dims) for name, dims in inputs.items()}
    dynamic = {
        name: {axis: torch.export.Dim.DYNAMIC for axis, dim in enumerate(dims) if isinstance(dim, str)}
        for name, dims in inputs.items()
    }
    torch.export.save(torch.export.export(module.eval(), (), examples, dynamic_shapes=dynamic), path)


def transformer_program(repository: str, head: str, inputs: dict[str, list[Any]], path: Path) -> None:
    import transformers

    module = getattr(transformers, f"AutoModel{head}").from_pretrained(repository)
    for part in module.modules():  # an encoder and a decoder may each have their own configuration
        if hasattr(part, "config"):
            part.config.use_cache = False
    if not head:  # for the benchmark, whose peer loads no archive that returns a class of transformers
        module.register_forward_hook(lambda module, inputs, results: results.to_tuple())
    save_program(module, inputs, path)


def export(module: Any, inputs: dict[str, list[Any]], path: Path) -> None:
    """As ONNX or as a program, by the suffix, at fixed sizes."""
    import torch

    if path.suffix == ".pt2":
        save_program(module, inputs, path)
    else:
        examples = tuple(example(name, dims) for name, dims in inputs.items())
        torch.onnx.export(module.eval(), examples, path, input_names=list(inputs), opset_version=17, dynamo=False)


def mobilenet(path: Path) -> None:
    import timm

    export(timm.create_model("mobilenetv3_large_100.ra_in1k", pretrained=True), {"x": [1, 3, 224, 224]}, path)


def classifier(repository: str, path: Path) -> None:
    from transformers import AutoModelForImageClassification

    export(AutoModelForImageClassification.from_pretrained(repository), {"x": [1, 3, 224, 224]}, path)


def yolo(path: Path) -> None:
    """YOLO11n with random weights, and statistics that keep the signal alive."""
    import torch
    from ultralytics.nn.tasks import DetectionModel

    class Detector(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.net = DetectionModel("yolo11n.yaml", verbose=False)

        def forward(self, images: torch.Tensor) -> Any:
            results = self.net(images)
            return results[0] if path.suffix == ".onnx" and not self.training else results

    torch.manual_seed(0)
    detector = Detector()
    for layer in detector.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        detector.train()(torch.randn(2, 3, 640, 640))
        detector.eval()(torch.randn(1, 3, 640, 640))  # its head works out the anchors in the first run
    export(detector, {"images": [1, 3, 640, 640]}, path)


def keras_application(name: str, path: Path) -> None:
    """With random weights, and statistics that keep the signal alive. A .pb path gets a frozen graph."""
    import keras
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    keras.utils.set_random_seed(0)
    model = getattr(keras.applications, name)(weights=None, input_shape=(224, 224, 3), classifier_activation=None)
    random = np.random.default_rng(0)
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    for weight in model.weights:
        if weight.name in ("gamma", "beta", "bias") or "layer_scale" in weight.path:
            weight.assign_add(random.normal(0, 0.1, weight.shape).astype(np.float32))
    model(random.standard_normal((4, 224, 224, 3), np.float32), training=True)
    if path.suffix == ".pb":
        function = tf.function(model).get_concrete_function(tf.TensorSpec([1, 224, 224, 3], name="image"))
        path.write_bytes(convert_variables_to_constants_v2(function).graph.as_graph_def().SerializeToString())
    else:
        model.save(path)


def save_onnx(path: Path, nodes: list[Any], width: int, weights: list[Any]) -> None:
    import onnx
    from onnx import helper

    ports = [helper.make_tensor_value_info(name, 1, [1, width]) for name in ("t0", nodes[-1].output[0])]
    graph = helper.make_graph(nodes, path.stem, ports[:1], ports[1:], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)


def six_gigabytes(path: Path) -> None:
    from onnx import TensorProto, helper

    width, random, nodes, weights = 4096, np.random.default_rng(0), [], []
    with path.with_suffix(".data").open("wb") as data:
        for layer in range(90):
            weights.append(TensorProto(name=f"w{layer}", data_type=1, dims=[width, width], data_location="EXTERNAL"))
            for key, value in ("location", Path(data.name).name), ("offset", data.tell()):
                weights[-1].external_data.add(key=key, value=str(value))
            data.write((random.random((width, width), np.float32) - 0.5) / 16)
            nodes.append(helper.make_node("MatMul", [f"t{layer}", f"w{layer}"], [f"p{layer}"]))
            nodes.append(helper.make_node("Tanh", [f"p{layer}"], [f"t{layer + 1}"]))
    save_onnx(path, nodes, width, weights)


def many_nodes(count: int, wide: bool, path: Path) -> None:
    """Blocks of Mul, Add, Transpose and Tanh, one after another or side by side."""
    from onnx import helper, numpy_helper

    random, nodes, weights, blocks = np.random.default_rng(0), [], [], range(count // 4)
    for i in blocks:
        weights += [numpy_helper.from_array(random.random(4, np.float32), f"{name}{i}") for name in "sb"]
        nodes += [
            helper.make_node("Mul", [f"t{0 if wide else i}", f"s{i}"], [f"m{i}"]),
            helper.make_node("Add", [f"m{i}", f"b{i}"], [f"a{i}"]),
            helper.make_node("Transpose", [f"a{i}"], [f"p{i}"], perm=[0, 1]),
            helper.make_node("Tanh", [f"p{i}"], [f"t{i + 1}"]),
        ]
    if wide:
        nodes.append(helper.make_node("Sum", [f"t{i + 1}" for i in blocks], ["sum"]))
    save_onnx(path, nodes, 4, weights)


TOKENS = {"input_ids": ["batch", "length"], "attention_mask": ["batch", "length"]}
IMAGES = {"pixel_values": ["batch", 3, 224, 224]}
WHISPER_ENCODER = {"input_features": ["batch", 80, 3000]}
WHISPER_DECODER = TOKENS | {"encoder_hidden_states": ["batch", 1500, 384]}
DECODED = {"decoder_input_ids": ["batch", "steps"]}
PROGRAMS = {
    "resnet50": ("microsoft/resnet-50", "", IMAGES),
    "vit": ("google/vit-base-patch16-224", "ForImageClassification", IMAGES),
    "detr": ("facebook/detr-resnet-50", "ForObjectDetection", {"pixel_values": [1, 3, 480, 640]}),
    "bert-base": ("google-bert/bert-base-uncased", "", TOKENS),
    "gpt2": ("openai-community/gpt2", "ForCausalLM", TOKENS),
    "t5-small": ("google-t5/t5-small", "ForSeq2SeqLM", TOKENS | DECODED),
    "whisper-tiny": ("openai/whisper-tiny", "ForSpeechSeq2Seq", WHISPER_ENCODER | DECODED),
    "wav2vec2": ("facebook/wav2vec2-base-960h", "ForCTC", {"input_values": ["batch", "samples"]}),
}
DYNAMO = {
    "bert-base": ("google-bert/bert-base-uncased", "", TOKENS),
    "vit": ("google/vit-base-patch16-224", "", IMAGES),
    "whisper-encoder": ("openai/whisper-tiny", "encoder", WHISPER_ENCODER),
    "whisper-decoder": ("openai/whisper-tiny", "decoder", WHISPER_DECODER),
    "swin": ("microsoft/swin-tiny-patch4-window7-224", "", IMAGES),
}
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
APPLICATIONS = ("ResNet50", "MobileNetV3Large", "EfficientNetB0", "ConvNeXtTiny")

RECIPES: dict[str, Callable[[Path], None]] = {
    "minilm.onnx": partial(download, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "kokoro.onnx": partial(download, "onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
    "piper.onnx": partial(download, "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "bert-base.onnx": partial(export_transformer, "google-bert/bert-base-uncased", "", TOKENS),
    "gpt2.onnx": partial(export_transformer, "openai-community/gpt2", "", TOKENS),
    "vit.onnx": partial(export_transformer, "google/vit-base-patch16-224", "", IMAGES),
    "resnet50.onnx": partial(export_transformer, "microsoft/resnet-50", "", IMAGES),
    "whisper-encoder.onnx": partial(export_transformer, "openai/whisper-tiny", "encoder", WHISPER_ENCODER),
    "whisper-decoder.onnx": partial(export_transformer, "openai/whisper-tiny", "decoder", WHISPER_DECODER),
    **{f"{name}.pt2": partial(transformer_program, *recipe) for name, recipe in PROGRAMS.items()},
    **{f"{name}-dynamo.onnx": partial(export_transformer, *recipe) for name, recipe in DYNAMO.items()},
    **dict.fromkeys(["smollm2.pt2", "smollm2-dynamo.onnx"], partial(decoder_step, SMOLLM2)),
    **dict.fromkeys(["yolo11n.pt2", "yolo11n.onnx"], yolo),
    "mobilenetv3.onnx": mobilenet,
    "resnet50-logits.onnx": partial(classifier, "microsoft/resnet-50"),
    "resnet50.pb": partial(keras_application, "ResNet50"),
    **{f"{name}.keras": partial(keras_application, name) for name in APPLICATIONS},
    "six-gigabytes.onnx": six_gigabytes,
    **{
        f"{form}-{count}.onnx": partial(many_nodes, count, form == "wide")
        for form in ("chain", "wide")
        for count in (10_000, 100_000)
    },
}


def model(name: str) -> Path:
    """Builds in a process of its own, so that the caller stays small."""
    if not (CACHE / f"{name}.done").exists():
        print(f"Preparing {name}", file=sys.stderr)
        subprocess.run([sys.executable, __file__, name], check=True, stdout=subprocess.DEVNULL)
    return CACHE / name


if __name__ == "__main__":
    CACHE.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:]:
        (CACHE / name).unlink(missing_ok=True)
        RECIPES[name](CACHE / name)
        (CACHE / f"{name}.done").touch()
