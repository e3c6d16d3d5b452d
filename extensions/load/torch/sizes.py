"""Symbolic sizes. The archive spells them as Python, which is parsed here and never run."""

import ast
import operator
from collections.abc import Callable
from functools import reduce

from mo.plugin import Dim, Error
from mo.toolkit import ceil_div, lowest, maximum, minimum, product, unknown

MOST_CHARACTERS = 4000
_HIGHEST_POWER = 8
_LARGEST = 2**63

_OPERATORS: dict[str, Callable[[Dim, Dim], Dim]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "FloorDiv": operator.floordiv,
    "CleanDiv": operator.floordiv,
    "CeilDiv": ceil_div,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
    "Max": maximum,
    "Min": minimum,
}


def parse_size(text: str, symbol: Callable[[str], Dim]) -> Dim:
    """`symbol` gives the size of a name. A function that is not known here stands for any size."""
    if len(text) > MOST_CHARACTERS:
        raise Error(f"A size's expression is longer than {MOST_CHARACTERS:,} characters.")
    try:
        return _size(ast.parse(text, mode="eval").body, symbol)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Error(f"The size {text[:200]!r} is no expression that PyTorch writes.") from error


def _size(tree: ast.expr, symbol: Callable[[str], Dim]) -> Dim:
    match tree:
        case ast.Constant(int(number)) if number < _LARGEST:
            return number
        case ast.UnaryOp(ast.USub(), operand):
            return -_size(operand, symbol)
        case ast.Call(ast.Name("Symbol"), [ast.Constant(str(name))]):
            return symbol(name)
        case ast.Call(ast.Name("Integer"), [number]):
            return _size(number, symbol)
        case ast.Call(ast.Name("Pow"), [base, exponent]):
            factor, power = _size(base, symbol), _size(exponent, symbol)
            is_small = isinstance(power, int) and 0 <= power <= _HIGHEST_POWER and lowest(factor) < _LARGEST
            return product([factor] * int(lowest(power))) if is_small else unknown()
        case ast.Call(ast.Name(function), [_, *_] as operands) if function in _OPERATORS:
            return reduce(_OPERATORS[function], (_size(operand, symbol) for operand in operands))
        case ast.Call(ast.Name()):
            return unknown()
    raise ValueError
