"""Where the command line wants the result."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mo.context import Context
from mo.plugins.registry import Registry
from mo.utils.error import UsageError


def flags_for_output_model(path: Path, given: Mapping[str, Any], registry: Registry) -> dict[str, Any]:
    """The flags that `--output_model` stands for. A folder, or a name without a suffix, leaves the rest as it is."""
    for name in ("output_dir", "model_name"):
        if name in given:
            raise UsageError(f"--output_model and --{name} cannot be used together.")
    if path.is_dir():
        return {"output_dir": path}
    formats = {writer.suffix: format for format, writer in registry.writers.items()}
    if (format := formats.get(path.suffix.lower())) is None:
        if path.suffix[1:].isalpha():
            raise UsageError(f"--output_model must end in {' or '.join(formats)}, not in {path.suffix}.")
        return {"output_dir": path.parent, "model_name": path.name}
    if given.get("output_format", format).lower() != format:
        raise UsageError(f"--output_model ends in {path.suffix}, which contradicts --output_format.")
    return {"output_dir": path.parent, "model_name": path.stem, "output_format": format}


def warn_of_file_as_folder(context: Context) -> None:
    folder = context.options.output_dir
    if folder.suffix.lower() in (writer.suffix for writer in context.registry.writers.values()):
        context.journal.warn(f"-o and --output_dir name a folder, so {folder} is one. For a file, use --output_model.")
