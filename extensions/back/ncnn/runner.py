"""Runs written files on ncnn, with whole batches in the graph's own shapes and types."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mo.opset import DetectionOutput
from mo.plugin import Array, Error, Graph, Runner, Value, import_runtime
from mo.toolkit import lowest

from .ops import PerSample


def load(graph: Graph, path: Path, *, half: bool = False) -> Runner:
    """With `half`, the net computes in 16 bits: FP16 where the processor has it, else on blobs of bfloat16."""
    return restoring(graph, load_net(path, graph.output_names, half))


def restoring(graph: Graph, net: Runner) -> Runner:
    return net._replace(run=lambda feeds: list(map(_restored, net.run(feeds), graph.outputs)))


def load_net(path: Path, outputs: Sequence[str], half: bool) -> Runner:
    """It gives each output's blobs, stacked."""
    ncnn = import_runtime("ncnn")
    net = ncnn.Net()
    fp16 = half and bool(ncnn.cpu_support_arm_asimdhp())
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = fp16
    net.opt.use_bf16_storage, net.opt.use_vulkan_compute = half and not fp16, False
    if net.load_param(str(path)) or net.load_model(str(path.with_suffix(".bin"))):
        raise Error(f"ncnn cannot load {path}.")

    def run_sample(feeds: Mapping[str, Array], index: int) -> list[Array]:
        extractor = net.create_extractor()
        for name, batch in feeds.items():
            dtype = np.int32 if batch.dtype.kind == "i" else np.float32
            sample = np.ascontiguousarray(np.atleast_1d(batch)[index], dtype)
            extractor.input(name, ncnn.Mat(sample).clone())
        found = [extractor.extract(name) for name in outputs]
        if any(status for status, _ in found):
            raise Error(f"ncnn fails to run {path}.")
        return [np.zeros(0) if blob.empty() else np.array(blob) for _, blob in found]

    def run(feeds: Mapping[str, Array]) -> list[Array]:
        count = len(np.atleast_1d(next(iter(feeds.values()))))
        columns = zip(*map(partial(run_sample, feeds), range(count)))
        return list(map(np.stack, columns))

    return Runner(f"ncnn {ncnn.__version__}" + (" in FP16" if fp16 else " in bfloat16" if half else ""), run)


def _restored(samples: Array, y: Value) -> Any:
    source = y.producer.op.body.outputs[y.index].producer.op if isinstance(y.producer.op, PerSample) else y.producer.op
    if isinstance(getattr(source, "layer", source), DetectionOutput):
        rows = samples.reshape(-1, 6)
        rows = np.pad(rows[np.argsort(rows[:, 0], kind="stable")], [(0, 0), (1, 0)])
        unused = np.tile([-1, 0, 0, 0, 0, 0, 0], (max(int(lowest(y.shape[2])) - len(rows), 0), 1))
        samples = np.concatenate([rows, unused])[None, None]
    return (samples if y.rank > 1 else samples.reshape([-1] * y.rank)).astype(y.dtype)
