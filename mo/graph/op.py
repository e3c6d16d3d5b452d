"""The base class of ops: attributes, shape inference, evaluation and cost in one place."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeAlias, TypeVar, dataclass_transform

import numpy as np

from mo.graph.axes import Axes
from mo.graph.constants import Array
from mo.graph.dims import Dim
from mo.graph.types import TensorType
from mo.utils.error import Error, ShapeError, Unsupported

if TYPE_CHECKING:
    from mo.graph.graph import Graph

Retype: TypeAlias = "Callable[[Graph, Sequence[TensorType]], Graph]"
T = TypeVar("T")
_REQUIRED: Any = object()


class Cost(NamedTuple):
    """Multiply-accumulates of products, and the floating-point operations besides them."""

    macs: Dim = 0
    flops: Dim = 0


@dataclass_transform(kw_only_default=True)
class Op:
    """What a node computes. Annotated class attributes are the op's attributes; an instance is never changed.

    The methods below take one argument per operand, None for an omitted one. An op with several outputs returns
    tuples. Only `infer` is required.

    - `infer(*types)` gives the output types, or raises `ShapeError`. It may use ranks freely: when one is not known,
      `infer_unranked` answers instead.
    - `evaluate(*arrays)` computes with NumPy, for folding and the interpreter. Results are cast to the inferred type.
    - `cost(*types)` gives a `Cost`. An op without it is reported as uncounted.
    - `expand(g, *values)` spells the op in simpler ones, for a target that lacks it.
    - `label_axes(*types)` says what it does to its axes, as `Axes`. Without that, a changed batch and a target that
      runs each sample alone judge the op by its expansion, or refuse it.
    """

    infer: ClassVar[Callable[..., Any]]
    evaluate: ClassVar[Callable[..., Any]]
    cost: ClassVar[Callable[..., Cost]]
    expand: ClassVar[Callable[..., Any]]

    defaults: ClassVar[dict[str, Any]] = {}
    # A base of other ops, by the class keyword `abstract`.
    is_abstract: ClassVar[bool] = True
    # Has the name, operands and meaning of the newest ONNX op.
    standard: ClassVar[bool] = True
    commutative: ClassVar[bool] = False
    # May be replaced by its result when its operands are constant.
    foldable: ClassVar[bool] = True
    # Gives other results for the same operands, so is neither folded nor merged with its twin.
    random: ClassVar[bool] = False
    # The operands that share one element type. The builder gives Python numbers among them that type.
    same_dtype: ClassVar[Sequence[int]] = ()
    # The operands for which `evaluate` also works on object arrays of dims.
    symbolic: ClassVar[Sequence[int]] = ()
    # Its constant operands are learned, where those of other ops are settings: bounds, scales, thresholds.
    reads_weights: ClassVar[bool] = False
    # Sums products of the rows of one operand with the columns of another.
    multiplies_matrices: ClassVar[bool] = False
    takes_only_floats: ClassVar[bool] = False
    # Rounds activations to a few bits.
    quantises: ClassVar[bool] = False
    # Runtimes compute it to a fixed number of places, however close to zero the result is.
    is_approximated: ClassVar[bool] = False
    # Every runtime that follows IEEE 754 gives the same bits for it.
    is_reproducible: ClassVar[bool] = False
    # The attributes that hold graphs.
    body_names: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, *, abstract: bool = False) -> None:
        cls.is_abstract = abstract
        # Not a dataclass, since making a few hundred of those would double our start-up time.
        declared = [name for name, hint in inspect.get_annotations(cls).items() if "ClassVar" not in str(hint)]
        cls.defaults = {name: getattr(cls, name, _REQUIRED) for name in (*cls.defaults, *declared)}

    def __init__(self, **attributes: Any) -> None:
        for name, value in attributes.items():
            if name not in self.defaults:
                raise Unsupported(f"its attribute '{name}' is not supported")
            setattr(self, name, tuple(value) if isinstance(value, list | range) else value)
        for name, default in self.defaults.items():
            if default is _REQUIRED and name not in attributes:
                raise Error(f"its attribute '{name}' is missing")

    @property
    def kind(self) -> str:
        """The name that patterns match and reports print."""
        return type(self).__name__

    @classmethod
    def kinds(cls) -> list[str]:
        """The name of this op, or of each that derives from an abstract one."""
        return [kind for op in cls.__subclasses__() for kind in op.kinds()] if cls.is_abstract else [cls.__name__]

    @property
    def is_discontinuous(self) -> bool:
        """It chooses, compares or rounds, so that the least change in a near tie changes its result entirely."""
        return False

    @property
    def magnifies_errors(self) -> bool:
        """It reads angles, sizes or quantisation steps, in which a small relative error is a large one."""
        return False

    @property
    def attributes(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.defaults}

    @property
    def bodies(self) -> list[Graph]:
        return [getattr(self, name) for name in self.body_names] if self.body_names else []

    def replace(self, **changes: Any) -> Self:
        return type(self)(**vars(self) | changes)

    def with_bodies(self, change: Callable[[Graph], Graph]) -> Self:
        if not self.body_names:
            return self
        return self.replace(**{name: change(getattr(self, name)) for name in self.body_names})

    def fit_bodies(self, retype: Retype, inputs: Sequence[TensorType | None]) -> Self:
        """This op with its bodies typed for these operands. `retype(body, input_types)` types one body."""
        return self

    def infer_unranked(self, *inputs: Any) -> TensorType | tuple[TensorType, ...]:
        """Override this when the op has several outputs, or another element type than its first operand."""
        return TensorType(inputs[0].dtype)

    def label_axes(self, *inputs: Any) -> Axes | None:
        return None

    def contracted_dims(self, *inputs: Any) -> Sequence[tuple[Dim, Dim]]:
        """Pairs of a dim of the first operand and the dim of the weights that it must equal."""
        return ()

    def equal_dims(self, *inputs: Any) -> Sequence[tuple[Dim, Dim]]:
        """Pairs of dims that are equal in every run in which the op does not fail."""
        return self.contracted_dims(*inputs)

    def comparable(self, result: Array) -> Array:
        """A result without what runtimes are free to differ in, such as the padding of a list."""
        return result

    def propagate(self, *inputs: Any) -> Array | Sequence[Array] | None:
        """The elements of a small integer result as object arrays of dims, where they follow from the operands'."""
        operands: list[Array | None] = []
        for port, tensor in enumerate(inputs):
            if tensor is None:
                operands.append(None)
            elif port in self.symbolic and (elements := tensor.known_elements) is not None:
                operands.append(elements)
            elif port not in self.symbolic and tensor.constant is not None:
                operands.append(tensor.array)
            else:
                return None
        result = self.evaluate(*operands)
        return result if isinstance(result, tuple) else np.asarray(result, object)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.attributes == other.attributes

    def __hash__(self) -> int:
        return hash((type(self), *self.attributes.values()))

    def __repr__(self) -> str:
        changed = (f"{name}={value!r}" for name, value in self.attributes.items() if value is not self.defaults[name])
        return f"{self.kind}({', '.join(changed)})"


# For `same_dtype` and `symbolic` of an op with any number of operands.
EVERY_OPERAND = range(1 << 31)


# The most outputs that one node may have.
MOST_OUTPUTS = 100_000


def padded(operands: Sequence[T], count: int) -> list[T | None]:
    """The first `count` operands, with None for those that are omitted at the end."""
    return [*operands[:count], *[None] * (count - len(operands))]


def check_operand_count(operands: Sequence[object], schema: inspect.FullArgSpec) -> None:
    """Holds operands against the parameters of a function, whose first one is not among them."""
    names = schema.args[1:]
    if len(operands) > len(names) and not schema.varargs:
        raise Unsupported(f"it has {len(operands)} inputs, where at most {len(names)} are supported")
    for port, name in enumerate(names[: len(names) - len(schema.defaults or ())]):
        if port >= len(operands) or operands[port] is None:
            raise ShapeError(f"its input {port} ({name}) is missing")
