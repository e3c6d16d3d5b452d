"""The base classes of source formats, and what a conversion knows of its source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from mo.back.runner import Runner
from mo.context import Context
from mo.graph.constants import Array, Constant
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.types import TensorType
from mo.options.flag import Flag
from mo.options.options import Options
from mo.utils.error import Unsupported
from mo.utils.files import Stamp
from mo.utils.signatures import Signature


class Source:
    """The model that was read."""

    # Set once the format is known.
    loader: Loader

    def __init__(self) -> None:
        self.framework = ""
        # Every file that the model was read from, the one that names it first. No writer may replace one.
        self.files: list[Path] = []
        # Their state, and the working folder, when they were read.
        self.stamps: list[Stamp] = []
        self.folder = Path()
        # The op type of each computing node, by id, and the counts by type.
        self.nodes: dict[str, str] = {}
        self.ops: dict[str, int] = {}
        # Its weights are stand-ins, so it can only be analyzed.
        self.lacks_weights = False
        # Flags that the file itself calls for, as words of a command line.
        self.suggested_flags: Sequence[str] = ()
        # Facts besides its graph, by names that its loader documents.
        self.metadata: dict[str, Any] = {}

    def require_unchanged(self) -> None:
        for stamp in self.stamps:
            stamp.check()


class Loader:
    """Turns files into a source graph. Every run imports this class, so import the reading code inside `load`."""

    framework: ClassVar[str]
    # The name that messages use.
    title: ClassVar[str]
    # In lower case.
    suffixes: ClassVar[Sequence[str]] = ()
    # How its files begin, so that one under another name is recognised.
    signatures: ClassVar[Sequence[Signature]] = ()
    # By full name, the protobuf messages that it takes in Python, with the suffix of the file that each would be.
    messages: ClassVar[Mapping[str, str]] = {}
    # Op types that the loader or a front pass deals with, so that no translator has to. For `--list_ops`.
    absorbed_ops: ClassVar[Sequence[str]] = ()
    # The format's own flags. Their values are attributes of the options.
    flags: ClassVar[Sequence[Flag]] = ()

    def __init__(self, context: Context) -> None:
        self.context = context

    @classmethod
    def claims(cls, options: Options) -> bool:
        """Whether the options point at a model of this format."""
        return isinstance(options.input_model, Path) and options.input_model.name.lower().endswith((*cls.suffixes,))

    @classmethod
    def guesses(cls, options: Options) -> bool:
        """Whether to try a model that no loader claims."""
        return False

    def load(self) -> Graph:
        """Inputs become `Parameter`, weights `Const`, outputs `Result` and all else `SourceOp`, known or not.

        Adds each file that it reads to `context.source.files`, the one that names the model first.
        """
        raise NotImplementedError

    def aliases(self, name: str) -> Sequence[str]:
        """The shorter names by which the framework's users know a tensor."""
        return ()

    def tensor_names(self, graph: Graph) -> dict[str, Value]:
        """What `--input` and `--output` may call each tensor, besides `node:port`."""
        full = {name: value for node in graph.operations.values() for value in node.outputs for name in value.names}
        return {alias: value for name, value in full.items() for alias in self.aliases(name)} | full

    def interface_name(self, typed: str, value: Value) -> str:
        """The converted model's name for a tensor that the user made an input or output by typing this."""
        meant = (name for name in value.names if typed in self.aliases(name))
        return typed if typed in value.names else next(meant, typed)

    def as_meant(self, declared: TensorType) -> TensorType:
        """The type that an input's declaration most likely stands for. Analysis reports that one."""
        return declared

    def default_of(self, node: Operation) -> Constant | None:
        """If this source node is an input that may be left unfed, its value then."""
        return None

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
        return self.context.source.files[0].stem if self.context.source.files else "model"
