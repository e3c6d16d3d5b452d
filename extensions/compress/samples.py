"""Reads calibration data one sample at a time, and fits it to the model's inputs."""

import math
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from mo.plugin import Array, Error, Graph, TensorType, Value
from mo.toolkit import holds_floats, listing

from .lockstep import Sample

_ARRAY_SUFFIXES = (".npy", ".npz")
_PICTURE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")


class _Stored:
    """An array in a file, whose rows are read in order."""

    def __init__(self, file: IO[bytes]) -> None:
        major, _ = np.lib.format.read_magic(file)
        read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        self.shape, is_by_columns, self.dtype = read_header(file)
        self.file = file
        self.whole = self._next(self.shape[::-1]).T if is_by_columns else None

    def _next(self, shape: Sequence[int]) -> Array:
        return np.frombuffer(self.file.read(math.prod(shape) * self.dtype.itemsize), self.dtype).reshape(shape)

    def __getitem__(self, rows: Any) -> Array:
        if self.whole is not None:
            return np.asarray(self.whole[rows])
        return self._next(self.shape if rows is ... else (rows.stop - rows.start, *self.shape[1:]))


def read_samples(graph: Graph, data: Any) -> Iterator[tuple[Sample, float | None]]:
    """Each sample, and the share of the data that has been read, if that is known."""
    is_path = isinstance(data, Path)
    if is_path and data.is_dir():
        items, is_stack = _files_in(data), False
    else:
        is_stack = is_path or isinstance(data, Mapping) or hasattr(data, "shape")
        items = [data] if is_stack else data
    if not isinstance(items, Iterable):
        raise Error("The calibration data must be a path, arrays by name, or an iterable of samples.")
    count = len(items) if isinstance(items, Sequence) else None
    for index, item in enumerate(items):
        where = f" in {item}" if isinstance(item, Path) else "" if is_stack else f" in item {index}"
        with _blaming(where), ExitStack() as files:
            arrays = _by_input(graph, _opened(graph, item, files) if isinstance(item, Path) else item)
            for sample, share in _split(graph.inputs, arrays, is_stack):
                yield sample, count and (index + share) / count


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except (Error, OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise Error(f"The calibration data{where} cannot be used: {str(error).rstrip('.')}.") from error


def _files_in(folder: Path) -> list[Path]:
    files = sorted(
        file for file in folder.rglob("*") if not any(part[0] == "." for part in file.relative_to(folder).parts)
    )
    for suffixes in (_ARRAY_SUFFIXES, _PICTURE_SUFFIXES):
        if found := [file for file in files if file.suffix.lower() in suffixes]:
            return found
    raise Error(f"{folder} holds no calibration data: no .npz or .npy files, and no pictures.")


def _opened(graph: Graph, file: Path, files: ExitStack) -> Any:
    if file.suffix.lower() in _PICTURE_SUFFIXES:
        from .pictures import read_picture

        return read_picture(graph, file)
    if file.suffix.lower() == ".npy":
        return _Stored(files.enter_context(file.open("rb")))
    archive = files.enter_context(zipfile.ZipFile(file))
    return {name.removesuffix(".npy"): _Stored(files.enter_context(archive.open(name))) for name in archive.namelist()}


def _by_input(graph: Graph, item: Any) -> list[Any]:
    """The one array for a model of one input needs no name."""
    names = [x.name for x in graph.inputs]
    if not isinstance(item, Mapping):
        arrays = list(item) if isinstance(item, tuple) or (isinstance(item, list) and len(names) > 1) else [item]
    elif len(item) == len(names) == 1:
        arrays = list(item.values())
    elif missing := [name for name in names if name not in item]:
        raise Error(f"there is no array for {listing(missing)}, only {listing(item) or 'none'}")
    else:
        arrays = [item[name] for name in names]
    if len(arrays) != len(names):
        raise Error(f"there are {len(arrays)} arrays, but the model takes {listing(names)}")
    return [x if isinstance(x, _Stored) else np.asarray(x) for x in arrays]


def _split(inputs: Sequence[Value], arrays: Sequence[Any], is_stack: bool) -> Iterator[tuple[Sample, float]]:
    """Arrays that are not the inputs of one run hold samples along axis 0, each with or without a batch axis."""
    pairs = list(zip(inputs, arrays))
    if all(_shape_for(x, array.shape) is not None for x, array in pairs) and not (is_stack and _rows_fit(pairs)):
        yield [_checked(x, array[...]) for x, array in pairs], 1
        return
    if not _rows_fit(pairs):
        given = ", ".join(f"{list(array.shape)} for '{x.name}', which is {x.type}" for x, array in pairs)
        raise Error(f"the shapes do not fit, with samples along axis 0 or as one sample: {given}")
    steps = [_rows_per_run(x, array) for x, array in pairs]
    count = arrays[0].shape[0] // steps[0]
    for run in range(count):
        rows = (array[run * step : (run + 1) * step] for array, step in zip(arrays, steps))
        yield [_checked(x, array) for x, array in zip(inputs, rows)], (run + 1) / count


def _rows_per_run(x: Value, array: Any) -> int:
    is_batch = x.type.dims and len(array.shape) == x.rank
    return size if is_batch and isinstance(size := x.shape[0], int) and size else 1


def _rows_fit(pairs: Sequence[tuple[Value, Any]]) -> bool:
    if not all(array.shape for _, array in pairs):
        return False
    counts = {array.shape[0] // _rows_per_run(x, array) for x, array in pairs}
    shapes = (_shape_for(x, (_rows_per_run(x, array), *array.shape[1:])) for x, array in pairs)
    return len(counts) == 1 and 0 not in counts and None not in shapes


def _shape_for(x: Value, shape: tuple[int, ...]) -> tuple[int, ...] | None:
    """The shape in which an input takes an array, which may lack the batch axis or have one too many."""
    variants = [shape, (1, *shape), *([shape[1:]] if shape[:1] == (1,) else [])]
    return next((each for each in variants if not x.type.contradicts(TensorType(x.dtype, each))), None)


def _checked(x: Value, array: Array) -> Array:
    if array.dtype.kind not in "biuf":
        raise Error(f"'{x.name}' is given {array.dtype}, and not numbers")
    with np.errstate(all="ignore"):
        typed = array.astype(x.dtype).reshape(_shape_for(x, array.shape) or array.shape)
    if not np.isfinite(typed).all() or not np.isfinite(array).all():
        raise Error(f"'{x.name}' is given numbers that are not finite")
    if not holds_floats(x) and not np.array_equal(typed.ravel(), array.ravel()):
        raise Error(f"'{x.name}' is {x.dtype}, which cannot hold the numbers that it is given")
    return typed
