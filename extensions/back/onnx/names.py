"""Names for dims, and the type messages that carry them."""

from collections.abc import Iterable
from typing import Any

from mo.plugin import Expr, TensorType
from mo.toolkit import Namespace

from ...formats.onnx import code_of

_LONGEST_FORMULA = 48


class DimNames:
    """Runtimes plan their memory by these names, so two dims share one only if they are proven equal."""

    def __init__(self, inputs: Iterable[TensorType], reserved: Iterable[str]) -> None:
        """The inputs' dims keep their labels. `reserved` are names that the outputs bear, whatever their sizes."""
        labelled = {dim: dim.label for type in inputs for dim in type.dims or () if isinstance(dim, Expr) and dim.label}
        first_with_label = {label: dim for dim, label in reversed(labelled.items())}
        self._names = {dim: label for label, dim in first_with_label.items()}
        self._namespace = Namespace(["unknown", *first_with_label, *reserved])

    def describe(self, message: Any, type: TensorType, labels: Iterable[str | None] = ()) -> None:
        """Fills in a `TypeProto`. The source's `labels` take precedence."""
        tensor, own = message.tensor_type, iter(labels)
        tensor.elem_type = code_of(type.dtype)
        if type.dims is not None:
            tensor.shape.SetInParent()
        for dim in type.dims or ():
            label = next(own, None)
            if isinstance(dim, int):
                tensor.shape.dim.add(dim_value=dim)
            else:
                tensor.shape.dim.add(dim_param=label or self._name(dim))

    def _name(self, dim: Expr) -> str:
        if dim not in self._names:
            formula = repr(dim)
            is_legible = "?" not in formula and len(formula) <= _LONGEST_FORMULA
            self._names[dim] = self._namespace.claim(formula if is_legible else "unknown")
        return self._names[dim]
