"""Tells from its first bytes what a file is, when it is not the model that its name promises."""

import re
import zipfile
from pathlib import Path

_HEAD_BYTES = 512
_PYTORCH = "a PyTorch checkpoint, which only PyTorch can run. Export the model with torch.onnx.export"
_ARCHIVE = "an archive. Unpack it, and name the model inside"

_SIGNATURES = [
    (rb"version https://git-lfs", "a Git LFS pointer, not the file itself. Run git lfs pull"),
    (rb"(?is)(\xef\xbb\xbf)?\s*<(!doctype html|html|head)", "a web page. Download the raw file instead"),
    (rb"(?s)(\xef\xbb\xbf)?\s*(<\?xml.*)?<net\b", "OpenVINO IR, which mo writes but does not read"),
    (rb"(?s)\xff\xfe.\0|\xfe\xff\0", "UTF-16 text. Save it as UTF-8"),
    (rb"7767517\s", "an ncnn model, which mo writes but does not read"),
    (rb"(?s)....TFL3", "a TensorFlow Lite model. Convert the model that it was made from, or export it with tf2onnx"),
    (rb"\x80[\x02-\x05][\x8a\x95c}]", f"a pickle, perhaps {_PYTORCH}"),
    (
        rb'(?s).{8}\{"(__metadata__|[^"]*":\{"dtype)',
        "a safetensors file: weights without a graph. Export the model to ONNX",
    ),
    (rb"GGUF", "a GGUF file: weights without a graph. Export the model to ONNX"),
    (rb"(?s)\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|.{257}ustar", _ARCHIVE),
]
# The formats that we read: by signature, what the file is and its usual suffixes.
_MODELS = [
    (rb"\x89HDF", "a Keras HDF5 file", (".h5", ".hdf5", ".keras")),
    (rb"\x12\x01\0\0\0\0\0\0", "an MXNet parameter file", (".params",)),
    (rb"(?s)\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a](?!.*serve)", "an ONNX model", (".onnx",)),
    (rb"(?s)\x0a.{1,5}\x0a.[ -~]+\x12.(Placeholder|Const|NoOp|Variable|Iterator)", "a TensorFlow graph", (".pb",)),
    (rb"(?s)(\x0a.[ -~]*)?\xa2\x06.{1,5}\x0a.[ -~]+\x12.[A-Z]", "a Caffe model", (".caffemodel",)),
]


def what_it_is(path: Path) -> str | None:
    """A phrase for a file that is something else than its suffix says, with what to do about it."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head:
        return "empty"
    if head.startswith(b"PK\x03\x04") and zipfile.is_zipfile(path):
        return _what_zip_holds(path)
    for signature, what, suffixes in _MODELS:
        if re.match(signature, head) and path.suffix.lower() not in suffixes:
            return f"{what}. Rename it to end in {suffixes[0]}"
    return next((what for signature, what in _SIGNATURES if re.match(signature, head)), None)


def _what_zip_holds(path: Path) -> str | None:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if "model.weights.h5" in names:
        return None if path.suffix.lower() == ".keras" else "a Keras model. Rename it to end in .keras"
    return _PYTORCH if any(name.endswith((".pkl", "archive_format")) for name in names) else _ARCHIVE
