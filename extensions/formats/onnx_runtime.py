"""Runs an ONNX model on ONNX Runtime, for `--verify`."""

from pathlib import Path

from mo.plugin import Runner, Unsupported, import_runtime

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
    try:
        session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        if type(error).__name__ == "NotImplemented" or "is not a registered function/op" in str(error):
            raise Unsupported(f"ONNX Runtime lacks one of its ops: {str(error).strip()}") from error
        raise
    return Runner(f"ONNX Runtime {runtime.__version__}", lambda feeds: session.run(None, dict(feeds)))
