"""Checks a converted graph on every target that has control flow."""

from mo import testing
from tests.support.runtimes import assert_close, run_as


def assert_right_everywhere(graph, inputs, want, tolerance=1e-4):
    assert_close(testing.evaluate(graph, *inputs), want, tolerance)
    for suffix in (".xml", ".onnx", ".tflite"):
        assert_close(run_as(suffix, graph, inputs), want, tolerance)


def write_files(folder, files):
    """Returns the path of the first."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder / next(iter(files))
