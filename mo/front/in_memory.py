"""Gives a model that is bytes, an open file or a protobuf message a file, from which its weights can be mapped."""

import io
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

from mo.context import Context
from mo.utils.error import Error, describe
from mo.utils.signatures import identify


def spool(context: Context) -> None:
    """Puts that file in the model's place in the options. It goes when the conversion's registry does."""
    model, loaders = context.options.input_model, context.registry.loaders
    message = getattr(getattr(model, "DESCRIPTOR", None), "full_name", "")
    suffix = next((loader.messages[message] for loader in loaders.values() if message in loader.messages), None)
    if not (suffix or isinstance(model, bytes | bytearray | memoryview) or hasattr(model, "read")):
        return
    if isinstance(model, io.TextIOBase):
        raise Error("The model's file is open as text. Open it with 'rb', or give its path.")
    # A file on disk may have others beside it.
    if isinstance(model, io.BufferedReader) and isinstance(model.name, str) and model.seekable() and not model.tell():
        options = context.options.replace(input_model=model.name)
        if options.input_model.is_file() and any(loader.claims(options) for loader in loaders.values()):
            context.options = options
            return
    folder = Path(tempfile.mkdtemp(prefix="mo-"))
    weakref.finalize(context.registry, shutil.rmtree, folder, ignore_errors=True)
    _write(model, path := folder / "model")
    context.options.input_model = path.rename(path.with_suffix(suffix or _suffix_of(path, context)))


def _write(model: Any, path: Path) -> None:
    try:
        with path.open("wb") as file:
            if hasattr(model, "read"):
                shutil.copyfileobj(model, file)
            else:
                file.write(model.SerializeToString() if hasattr(model, "SerializeToString") else model)
    except Exception as error:
        raise Error(
            f"Cannot copy the model into a temporary file: {describe(error)}. Save it, and give its path."
        ) from error


def _suffix_of(path: Path, context: Context) -> str:
    framework, loaders = context.options.framework, context.registry.loaders
    candidates = [loaders[framework]] if framework in loaders else list(loaders.values())
    found = identify(path, [signature for loader in candidates for signature in loader.signatures])
    if found and found.suffixes:
        return found.suffixes[0]
    if framework:
        return next(iter(candidates[0].suffixes), "")
    what = f"are {found.what}" if found else "are of no format that mo can tell. Name it with framework="
    raise Error(f"The model's bytes {what}.")
