"""Writes graphs for ncnn, and runs the files on it as a user would."""

import tempfile
from pathlib import Path

import ncnn
import numpy as np

from mo import pipeline, testing
from mo.graph.types import is_float
from tests.support.runtimes import assert_close


def run_ncnn(path, feeds, outputs, packing=True, half=False):
    """Each sample goes in alone. The net must have just these inputs and outputs."""
    net = ncnn.Net()
    net.opt.num_threads, net.opt.use_packing_layout = 1, packing
    for option in ("vulkan_compute", "fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
        setattr(net.opt, f"use_{option}", False)
    net.opt.use_bf16_storage = half
    assert net.load_param(str(path)) == 0, path.read_text()
    assert net.load_model(str(path.with_suffix(".bin"))) == 0
    assert (net.input_names(), sorted(net.output_names())) == (list(feeds), sorted(outputs))
    samples = []
    for sample in zip(*feeds.values()):
        extractor = net.create_extractor()
        for name, x in zip(feeds, sample):
            array = np.ascontiguousarray(x, np.int32 if x.dtype.kind == "i" else np.float32)
            extractor.input(name, ncnn.Mat(array).clone())
        found = [extractor.extract(name) for name in outputs]
        assert not any(status for status, _ in found)
        samples.append([np.array(blob) for _, blob in found])
    return [np.stack(column) for column in zip(*samples)]


def layers_in(path):
    """The lines of a .param as lists of words, without those of the inputs."""
    return [words for words in map(str.split, path.read_text().splitlines()[2:]) if words[0] != "Input"]


def sample_inputs(graph, seed=0):
    """Dynamic sizes differ by axis, and the batch is 3."""
    random = np.random.default_rng(seed)

    def sample(x):
        sizes = (3, 8 + seed, 7 + 3 * seed, 12 - seed, 5)
        shape = [dim if isinstance(dim, int) else size for dim, size in zip(x.shape, sizes)]
        return np.asarray(random.normal(size=shape) if is_float(x.dtype) else random.integers(0, 5, shape), x.dtype)

    return list(map(sample, graph.inputs))


def assert_runs(graph, *runs, tolerance=1e-4, **flags):
    """The lowered graph, and the files on ncnn, compute what the graph does. Returns the types of the layers.

    Each run is a list of inputs. Without any, random ones are used.
    """
    is_static = all(x.type.is_static for x in graph.inputs)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.param")
        lowered = pipeline.save(graph, path, **flags).graph
        for arrays in runs or [sample_inputs(graph, seed) for seed in range(1 if is_static else 2)]:
            want = testing.evaluate(graph, *arrays)
            assert_close(testing.evaluate(lowered, *arrays), want, tolerance)
            feeds = {x.name: array for x, array in zip(graph.inputs, arrays)}
            for packing in (True, False):
                got = run_ncnn(path, feeds, graph.output_names, packing)
                blobs = [(y if y.ndim > 1 else y.reshape(-1, 1)).astype(np.float32) for y in want]
                assert_close(got, blobs, tolerance)
        return [words[0] for words in layers_in(path)]


def check(function, *inputs, tolerance=1e-4, **types):
    """`assert_runs` on the graph of `function(g, *values)`, whose inputs have these types."""
    return assert_runs(testing.build(function, **types), *filter(None, [inputs]), tolerance=tolerance)


def random_shape(random, rank):
    """With a batch of any kind, and sizes that ncnn packs by 4, 8 or 16, or not at all."""
    batch = [1, 2, "n"][random.integers(3)]
    return [batch, *random.choice([1, 2, 3, 4, 5, 8, 16] if rank < 5 else [1, 2, 3, 4, 8], rank - 1).tolist()]


def with_dynamic_sizes(random, shape, axes):
    return [None if axis in axes and random.random() < 0.4 else size for axis, size in enumerate(shape)]
