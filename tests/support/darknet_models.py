"""Writes small Darknet models."""

import struct

import numpy as np

from tests.support.targets import write_files


def write_darknet(folder, cfg, count, *, minor=2):
    """Each word of `cfg` is a line. The `count` weights are positive, as variances must be. Returns their path."""
    numbers = np.random.default_rng(0).uniform(0.1, 0.6, count).astype(np.float32)
    header = struct.pack("<iiiq" if minor > 1 else "<iiii", 0, minor, 0, 0)
    return write_files(folder, {"net.weights": header + numbers.tobytes(), "net.cfg": "\n".join(cfg.split()).encode()})
