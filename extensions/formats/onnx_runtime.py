"""Runs an ONNX model on ONNX Runtime, for `--verify`."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mo.plugin import Array, Runner, Unsupported, import_runtime

_ONLY_FATAL_MESSAGES = 4


def onnx_runner(model: str | bytes, folder: Path) -> Runner:
    """`model` is a path or a serialised message, and `folder` holds its external data."""
    runtime = import_runtime("onnxruntime")
    options = runtime.SessionOptions()
    options.log_severity_level = _ONLY_FATAL_MESSAGES
    # Its fused 8-bit kernels saturate on processors without VNNI, which would look like a fault of the conversion.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    options.add_session_config_entry("session.x64quantprecision", "1")
    if isinstance(model, bytes):
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
    with _lacks_told_apart():
        session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def run(feeds: Mapping[str, Array]) -> list[Array]:
        with _lacks_told_apart():
            return list(session.run(None, dict(feeds)))

    return Runner(f"ONNX Runtime {runtime.__version__}", run)


@contextmanager
def _lacks_told_apart() -> Iterator[None]:
    """What the runtime lacks says nothing about the model, or about its inputs."""
    try:
        yield
    except Exception as error:
        if re.search("NOT_IMPLEMENTED|not a registered function/op|not supported", str(error)):
            raise Unsupported(f"ONNX Runtime lacks something that it needs: {str(error).strip()}") from error
        raise
