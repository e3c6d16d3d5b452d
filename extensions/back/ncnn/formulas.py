"""Dynamic sizes as formulas over the shapes of a layer's inputs, which ncnn works out at run time."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple, TypeAlias

from mo.plugin import Dim, Expr, NotKnown, Shape, Unsupported, Value
from mo.toolkit import lowest, maximum, minimum

Formula: TypeAlias = "int | Size | Call"

# ncnn's limits on an expression.
_MOST_OPERANDS = 10
_MOST_CHARACTERS = 240
_AXIS_LETTERS = {1: "w", 2: "hw", 3: "chw", 4: "cdhw"}
_FUNCTIONS: dict[str, Callable[[Dim, Dim], Dim]] = {
    "+": operator.add,
    "*": operator.mul,
    "//": operator.floordiv,  # ncnn's own, which rounds towards zero
    "floor": operator.floordiv,
    "min": minimum,
    "max": maximum,
}


class Size(NamedTuple):
    operand: int
    axis: int


class Call(NamedTuple):
    function: str
    a: Formula
    b: Formula


def work_out(formula: Formula, shapes: Sequence[Shape]) -> Dim:
    if isinstance(formula, Call):
        return _FUNCTIONS[formula.function](work_out(formula.a, shapes), work_out(formula.b, shapes))
    return shapes[formula.operand][formula.axis] if isinstance(formula, Size) else formula


def spell(dims: Sequence[Dim], x: Value, others: Sequence[Value]) -> tuple[tuple[Formula, ...], list[Value]]:
    """Formulas for the dims, and their operands: `x`, then those of the others whose shapes they read."""
    candidates = [x, *others]
    read = {size.operand for dim in dims for size in _sizes_in(_spell(dim, candidates))}
    operands = [value for index, value in enumerate(candidates) if not index or index in read]
    return tuple(_spell(dim, operands) for dim in dims), operands


def _spell(dim: Dim, operands: Sequence[Value]) -> Formula:
    if isinstance(dim, int):
        return dim
    for index, value in enumerate(operands):
        if dim in value.shape:
            return Size(index, value.shape.index(dim))
    terms = []
    for monomial, coefficient in dim.terms.items():
        factors: list[Formula] = [] if coefficient == 1 and monomial else [coefficient]
        for atom, power in monomial:
            alone = Expr({frozenset({(atom, 1)}): 1})
            factors += [_open(atom.kind, atom.operands, operands) if alone == dim else _spell(alone, operands)] * power
        terms.append(_joined("*", factors))
    return _joined("+", terms)


def _open(kind: str, parts: Shape, operands: Sequence[Value]) -> Formula:
    if not parts:
        raise NotKnown("a size does not follow from the sizes of the inputs")
    formulas = [_spell(part, operands) for part in parts]
    if kind != "floor":
        return _joined(kind, formulas)
    if min(map(lowest, parts)) < 0:
        return Call("floor", *formulas)
    # While it loads, ncnn tries each formula with sizes of 0, and would stop at a division by zero.
    return Call("//", formulas[0], parts[1] if isinstance(parts[1], int) else Call("max", formulas[1], 1))


def _joined(function: str, formulas: Sequence[Formula]) -> Formula:
    return reduce(partial(Call, function), sorted(formulas, key=repr))


def _sizes_in(formula: Formula) -> Iterator[Size]:
    if isinstance(formula, Call):
        yield from (*_sizes_in(formula.a), *_sizes_in(formula.b))
    elif isinstance(formula, Size):
        yield formula


def expression(formulas: Sequence[Formula], operands: Sequence[Value]) -> str:
    """The formulas in ncnn's notation, for operands that are blobs."""

    def text(formula: Formula) -> str:
        if isinstance(formula, Call):
            arguments = f"({text(formula.a)},{text(formula.b)})"
            return f"floor(/{arguments})" if formula.function == "floor" else formula.function + arguments
        if isinstance(formula, Size):
            return f"{formula.operand}{_AXIS_LETTERS[operands[formula.operand].rank - 1][formula.axis - 1]}"
        return str(formula)

    if any(x.rank - 1 not in _AXIS_LETTERS for x in operands):
        raise Unsupported("it needs the size of a tensor that is no blob")
    result = ",".join(map(text, formulas))
    if len(result) > _MOST_CHARACTERS or len(operands) > _MOST_OPERANDS:
        raise Unsupported("a dynamic size is too involved for ncnn; fix it with --input_shape")
    # Older releases read past the end of a string that has no comma.
    return result if "," in result else f"+(0,{result})"
