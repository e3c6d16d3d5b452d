"""The base class of target formats."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from mo.back.runner import Runner
from mo.graph.graph import Graph
from mo.graph.operation import Operation
from mo.graph.types import DType
from mo.options.flag import Flag
from mo.utils.error import Unsupported
from mo.utils.staging import Staging


class Quantization(NamedTuple):
    """What `--quantize` may make for a runtime. All but the first two and the last concern the mode `int8`."""

    modes: Sequence[str] = ()
    # Weights that stand alone may be unsigned, with a zero point.
    has_weight_zero_points: bool = False
    activations: DType = np.dtype(np.int8)
    has_activation_zero_points: bool = True
    # Less than 127 where sums of full-range products can overflow.
    largest_weight: int = 127
    # Whether a convolution or a product has an integer kernel.
    takes: Callable[[Operation], bool] = lambda node: True
    # Sums, pools and the like between two layers run on integers too.
    joins_layers: bool = True
    # An op runs on integers only if its result is quantised as well as its operands.
    quantises_results: bool = True
    has_integer_ports: bool = True
    # The scales of groups of 4-bit weights may be stored as FP16.
    has_half_scales: bool = False


class Writer:
    """Turns a lowered graph into files. Every run imports this class, so import the writing code inside `write`."""

    format: ClassVar[str]
    # The name that messages use.
    title: ClassVar[str]
    # Of the file that a user opens, in lower case.
    suffix: ClassVar[str]
    # Of the files that go with it. Two formats that share one cannot have the same name in one folder.
    companions: ClassVar[Sequence[str]] = ()
    # If no loader reads that file, a pattern for its first bytes, by which it is recognised as no source.
    signature: ClassVar[bytes | None] = None
    compresses_by_default: ClassVar[bool] = False
    # It writes the `states` of the interface, which `--stateful` asks for.
    keeps_states: ClassVar[bool] = False
    quantization: ClassVar[Quantization] = Quantization()
    # The format's own flags. Their values are attributes of the options.
    flags: ClassVar[Sequence[Flag]] = ()

    def objection(self, node: Operation) -> str | None:
        """Why a node cannot be written although the table takes its op, if there is a reason that holds for any op."""
        return None

    def write(self, graph: Graph, path: Path, staging: Staging) -> Mapping[str, int] | None:
        """Writes `path` and its companions, each opened through `staging`.

        Returns the file's layers by type, in the format's own words, where those are not the graph's.
        """
        raise NotImplementedError

    def runner(self, graph: Graph, path: Path) -> Runner:
        """The file that `graph` was written to, on its real runtime. Raises `Unsupported` if it cannot be run."""
        raise Unsupported(f"mo does not run {self.title} itself")

    def narrow_runner(self, graph: Graph, path: Path) -> Runner:
        """The same in 16 bits, if the runtime computes so by default on some processors."""
        raise Unsupported
