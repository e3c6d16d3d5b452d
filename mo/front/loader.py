"""The base class of source formats."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.types import TensorType
from mo.options.flag import Flag
from mo.runner import Runner
from mo.utils.error import Unsupported

if TYPE_CHECKING:
    from mo.context import Context
    from mo.options.options import Options


class Loader:
    """Turns files into a source graph. Every run imports this class, so import the reading code inside `load`."""

    framework: ClassVar[str]
    # The name that messages use.
    title: ClassVar[str]
    # In lower case.
    suffixes: ClassVar[Sequence[str]] = ()
    # Op types that the loader or a front pass deals with, so that no translator has to. For `--list_ops`.
    absorbed_ops: ClassVar[Sequence[str]] = ()
    # The format's own flags. Their values are attributes of the options.
    flags: ClassVar[Sequence[Flag]] = ()

    def __init__(self, context: Context) -> None:
        self.context = context

    @classmethod
    def claims(cls, options: Options) -> bool:
        """Whether the options point at a model of this format."""
        return isinstance(options.input_model, Path) and options.input_model.suffix.lower() in cls.suffixes

    def load(self) -> Graph:
        """Inputs become `Parameter`, weights `Const`, outputs `Result` and all else `SourceOp`, known or not.

        Adds each file that it reads to `context.source_files`, the one that names the model first.
        """
        raise NotImplementedError

    def tensor_names(self, graph: Graph) -> dict[str, Value]:
        """What `--input` and `--output` may call each tensor, besides `node:port`."""
        values = (value for node in graph.operations.values() for value in node.outputs)
        return {name: value for value in values for name in value.names}

    def interface_name(self, typed: str, value: Value) -> str:
        """The converted model's name for a tensor that the user made an input or output by typing this."""
        return typed

    def check_convertible(self, graph: Graph) -> None:
        """Raises if the cut graph lacks something that only the user can give. Analysis does without it."""

    def mean_image(self, name: str, type: TensorType) -> Array | None:
        """What the format's own flags subtract from an input, in place of `--mean_values`."""
        return None

    def runner(self, inputs: Mapping[str, TensorType], outputs: Sequence[str]) -> Runner:
        """The source on its own framework, from these tensors to those. Raises `Unsupported` if it cannot be run.

        Both are named as in the loaded graph: by an output's name, or else by `Value.name`. An input may be an inner
        tensor, and may have another shape than the source declares.
        """
        raise Unsupported(f"mo does not run {self.title} itself")

    def default_name(self) -> str:
        """The name of the converted model, unless the user gives one."""
        return self.context.source_files[0].stem if self.context.source_files else "model"
