"""Reads .h5 and .keras files with the Keras that wrote them, once it is clear that this runs none of their code."""

import json
import math
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mo.plugin import Context, Error, Graph

from .framework import import_extra, tensorflow
from .objects import read_object

MOST_CONFIG_BYTES = 64 << 20
_MOST_WEIGHTS_PER_BYTE = 100  # a file may be compressed

_HOLDING_CODE = ("Lambda", "__lambda__", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer")
_OWN_MODULES = re.compile(r"(tensorflow\.(python\.)?)?(tf_)?keras(\..*)?")
# Keras 2 stores a TensorFlow function that a model calls by its name. These only compute.
_COMPUTING = re.compile(
    r"(compat\.v[12]\.)?((__operators__|bitwise|dtypes|image|linalg|math|nn|signal)\.\w+"
    r"|(?!load_|print|py_func|numpy_function|\w*_file)[a-z_\d]+)"
)


def read_keras(context: Context, path: Path) -> Graph:
    context.source.files.append(path)
    trusted = context.options.allow_keras_lambda
    with tensorflow("A Keras file"):
        try:
            version, config = _read_archive(path) if zipfile.is_zipfile(path) else _read_hdf5(path)
        except (OSError, KeyError, ValueError, RecursionError, zipfile.BadZipFile) as error:
            raise Error(f"{path} is not a Keras model, or is cut short or damaged.") from error
        if not trusted and (code := next(_code_in(config), None)):
            raise Error(
                f"{path} holds {code}, and loading that could run any Python code. "
                "If you trust the file, add --allow_keras_lambda."
            )
        if (declared := _most_weights_declared(config)) > _MOST_WEIGHTS_PER_BYTE * path.stat().st_size:
            raise Error(f"{path} declares a layer of {declared:,} weights, which it is too small to hold.")
        os.environ.setdefault("KERAS_BACKEND", "tensorflow")
        keras = import_extra("tf_keras" if version.startswith(("1.", "2.")) else "keras", f"A Keras {version} file")
        try:
            model = keras.models.load_model(str(path.resolve()), compile=False, safe_mode=not trusted)
        except Exception as error:
            raise Error(
                f"Keras cannot load {path}: {str(error).partition(chr(10))[0][:300].rstrip('.')}. If the model has "
                "layers of its own, load it in Python and pass it to mo.convert_model."
            ) from error
    return read_object(context, model)


def _read_archive(path: Path) -> tuple[str, Any]:
    with zipfile.ZipFile(path) as archive:
        if max(archive.getinfo(name).file_size for name in ("metadata.json", "config.json")) > MOST_CONFIG_BYTES:
            raise Error(f"The description of the model in {path} is larger than {MOST_CONFIG_BYTES >> 20} MiB.")
        return json.loads(archive.read("metadata.json"))["keras_version"], json.loads(archive.read("config.json"))


def _read_hdf5(path: Path) -> tuple[str, Any]:
    def lies_elsewhere(name: str, link: Any) -> str | None:
        if isinstance(link, h5py.HardLink) and isinstance(item := file[name], h5py.Dataset):
            return name if item.external or item.is_virtual else None
        return name if isinstance(link, h5py.ExternalLink) else None

    h5py = import_extra("h5py", "A Keras file")
    with h5py.File(path) as file:
        if "model_config" not in file.attrs:
            raise Error(f"{path} holds weights, but no model. Save it with model.save(), not save_weights().")
        if name := file.visititems_links(lies_elsewhere):
            raise Error(f"{path} takes '{name}' from another file, which a model may not do.")
        version = file.attrs.get("keras_version", "2.0")
        return version if isinstance(version, str) else version.decode(), json.loads(file.attrs["model_config"])


def _parts(config: Any) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each object in a model's description, with its settings."""
    pending = [config]
    while pending:
        part = pending.pop()
        if isinstance(part, list):
            pending += part
        elif isinstance(part, dict):
            pending += (value for key, value in part.items() if key != "compile_config")
            yield part, settings if isinstance(settings := part.get("config"), dict) else {}


def _most_weights_declared(config: Any) -> int:
    """At least so many weights has the largest layer. Keras allocates them before it looks into the file."""

    def weights(part: dict[str, Any], settings: dict[str, Any]) -> int:
        sizes = [settings.get(key) for key in ("units", "filters", "input_dim", "output_dim")]
        with suppress(KeyError, IndexError, TypeError):
            sizes += part["build_config"]["input_shape"][-1:] if settings["units"] else []
        return math.prod(size for size in sizes if isinstance(size, int))

    return max((weights(*each) for each in _parts(config)), default=0)


def _code_in(config: Any) -> Iterator[str]:
    """Each part of a model's description that holds code, or names code that is not Keras's own."""
    for part, settings in _parts(config):
        kind = part.get("class_name")
        if kind in _HOLDING_CODE:
            yield f"the {kind} layer '{settings.get('name', '')}'"
        elif kind in ("TFOpLambda", "SlicingOpLambda") and not _COMPUTING.fullmatch(str(settings.get("function"))):
            yield f"a call of tf.{settings.get('function')}"
        elif kind and part.get("module") not in (None, "builtins") and not _OWN_MODULES.fullmatch(part["module"]):
            yield f"a reference to the module {part['module']}"
