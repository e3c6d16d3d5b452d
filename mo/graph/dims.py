"""Symbolic dims: integer polynomials over unknown sizes, kept in a normal form.

`a == b` holds only where the two are proven equal, so `a != b` does not mean that they differ.
"""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import combinations
from typing import Any, TypeAlias

from mo.utils.error import ShapeError

# A larger expression proves little and slows every step, so it is replaced by a new unknown.
_MOST_TERMS = 16
_MOST_DEPTH = 12
_LARGEST_FACTOR = 2**64

Dim: TypeAlias = "int | Expr"
Shape: TypeAlias = "tuple[Dim, ...]"
_Monomial: TypeAlias = "frozenset[tuple[_Atom, int]]"
_Terms: TypeAlias = "dict[_Monomial, int]"
_ONE: _Monomial = frozenset()


class _Atom:
    """A factor that polynomial arithmetic cannot open: an unknown, a quotient, a minimum or a maximum."""

    __slots__ = ("_hash", "_key", "depth", "high", "kind", "label", "low", "operands")

    def __init__(self, kind: str, operands: Shape, low: float, high: float, label: str | None = None) -> None:
        self.kind, self.operands, self.low, self.high, self.label = kind, operands, low, high, label
        self.depth: int = 1 + max((dim.depth for dim in operands if isinstance(dim, Expr)), default=0)
        self._key: Hashable = (kind, operands if kind == "floor" else frozenset(operands)) if operands else object()
        self._hash = hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Atom) and self._hash == other._hash and self._key == other._key

    def __hash__(self) -> int:
        return self._hash

    def __str__(self) -> str:
        if self.kind == "floor":
            return "(({})//{})".format(*self.operands)
        if self.operands:
            return f"{self.kind}({', '.join(sorted(map(str, self.operands)))})"
        return self.label or "?"


class Expr:
    """An integer known only at run time. It lies between `low` and `high`, and supports `+ - * // %`."""

    __slots__ = ("_hash", "depth", "high", "low", "terms")

    def __init__(self, terms: _Terms) -> None:
        self.terms = terms
        self._hash = hash(frozenset(terms.items()))
        self.depth: int = max(atom.depth for monomial in terms for atom, _ in monomial)
        ranges = [_term_range(monomial, factor) for monomial, factor in terms.items()]
        self.low: float = sum(low for low, _ in ranges)
        self.high: float = sum(high for _, high in ranges)

    @property
    def label(self) -> str | None:
        """The name that the source file gave this dim. Equal labels do not prove equal sizes."""
        return atom.label if (atom := _sole_atom(self)) else None

    def __add__(self, other: Dim) -> Dim:
        if not isinstance(other, Expr) and other == 0:
            return self
        total = dict(self.terms)
        for monomial, factor in _terms(other).items():
            total[monomial] = total.get(monomial, 0) + factor
        return _normalised(total)

    def __mul__(self, other: Dim) -> Dim:
        if not isinstance(other, Expr):
            return (
                self if other == 1 else _normalised({term: factor * int(other) for term, factor in self.terms.items()})
            )
        total: _Terms = {}
        for left, a in self.terms.items():
            for right, b in _terms(other).items():
                powers = dict(left)
                for atom, power in right:
                    powers[atom] = powers.get(atom, 0) + power
                monomial = frozenset(powers.items())
                total[monomial] = total.get(monomial, 0) + a * b
        return _normalised(total)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Dim:
        return self * -1

    def __sub__(self, other: Dim) -> Dim:
        return self + -other

    def __rsub__(self, other: Dim) -> Dim:
        return -self + other

    def __floordiv__(self, other: Dim) -> Dim:
        return _quotient(self, other)

    def __rfloordiv__(self, other: Dim) -> Dim:
        return _quotient(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return self - self // other * other

    def __rmod__(self, other: Dim) -> Dim:
        return other - other // self * self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self._hash == other._hash and self.terms == other.terms

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        def spell(monomial: _Monomial, factor: int) -> str:
            atoms = sorted(str(atom) + (f"^{power}" if power > 1 else "") for atom, power in monomial)
            return "*".join(atoms if factor == 1 and atoms else [str(factor), *atoms])

        terms = sorted((not monomial, spell(monomial, factor)) for monomial, factor in self.terms.items())
        return "+".join(text for _, text in terms).replace("+-", "-")


def unknown(label: str | None = None, low: float = 0, high: float = math.inf) -> Dim:
    """A new size that equals no other."""
    return int(low) if low == high else _from_atom(_Atom("unknown", (), low, high, label))


def unknown_shape(rank: int) -> Shape:
    return tuple(unknown() for _ in range(rank))


def with_size(shape: Sequence[Dim], axis: int, size: Dim) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def lowest(dim: Dim) -> float:
    return dim.low if isinstance(dim, Expr) else dim


def highest(dim: Dim) -> float:
    return dim.high if isinstance(dim, Expr) else dim


def at_most(a: Dim, b: Dim) -> bool:
    """Whether `a <= b` is proven."""
    return (
        highest(a) <= lowest(b)
        or a == b
        or lowest(b - a) >= 0
        or b in _operands_of("min", a)
        or a in _operands_of("max", b)
    )


def differ(a: Dim, b: Dim) -> bool:
    """Whether `a != b` is proven."""
    if highest(a) < lowest(b) or highest(b) < lowest(a):
        return True
    return isinstance(a, Expr) and isinstance(b, Expr) and a != b and isinstance(a - b, int)


def mentions(dim: Dim, symbol: Dim) -> bool:
    """Whether an expression depends on one of the unknowns of another."""
    return not unknowns(dim).isdisjoint(unknowns(symbol))


def unknowns(dim: Dim) -> set[Hashable]:
    """The unknown sizes that a dim is made of."""
    atoms = [atom for monomial in dim.terms for atom, _ in monomial] if isinstance(dim, Expr) else []
    nested = (unknowns(part) for atom in atoms for part in atom.operands)
    return {atom for atom in atoms if not atom.operands}.union(*nested)


def minimum(a: Dim, b: Dim) -> Dim:
    return a if at_most(a, b) else b if at_most(b, a) else _extreme("min", a, b)


def maximum(a: Dim, b: Dim) -> Dim:
    return b if at_most(a, b) else a if at_most(b, a) else _extreme("max", a, b)


def ceil_div(a: Dim, b: Dim) -> Dim:
    return (a + b - 1) // b


def product(dims: Iterable[Dim]) -> Dim:
    result: Dim = 1
    for dim in dims:
        result = result * dim
    return result


def agree(a: Dim, b: Dim, what: str) -> Dim:
    """The better known of two dims that must be equal at run time."""
    if differ(a, b):
        raise ShapeError(f"{what}: {a} against {b}")
    return b if isinstance(b, int) else a


def broadcast(*shapes: Shape) -> Shape:
    """The shape that NumPy-style broadcasting gives."""
    result = max(shapes, key=len)
    for shape in shapes:
        if shape is not result:
            lead = len(result) - len(shape)
            result = result[:lead] + tuple(map(_broadcast_dim, result[lead:], shape))
    return result


def aligned(shape: Shape, rank: int) -> Shape:
    """With the leading sizes of 1 that broadcasting to this rank would give it."""
    return (1,) * (rank - len(shape)) + shape


def is_plain_unknown(dim: Dim) -> bool:
    return (atom := _sole_atom(dim)) is not None and not atom.operands


def equated(dim: Dim, other: Dim) -> Dim:
    """A plain unknown that equals `other`, with the label and the bounds of `dim`."""
    own, atom = _sole_atom(dim), copy.copy(_sole_atom(other))
    if own is None or atom is None:
        return other
    atom.label, atom.low, atom.high = own.label, own.low, own.high
    return _from_atom(atom)


def substituted(dim: Dim, known: Mapping[Dim, Dim]) -> Dim:
    """A dim with other dims in place of some of its factors, as `solved` gives them."""

    def of_atom(atom: _Atom) -> Dim:
        factor = _from_atom(atom)
        if factor not in known and (parts := [substituted(part, known) for part in atom.operands]):
            factor = reduce({"floor": _quotient, "min": minimum, "max": maximum}[atom.kind], parts)
        return substituted(known[factor], known) if factor in known else factor

    if isinstance(dim, int):
        return dim
    factors = ([of_atom(atom) for atom, power in monomial for _ in range(power)] for monomial in dim.terms)
    return sum(product(each) * number for each, number in zip(factors, dim.terms.values()))


def solved(a: Dim, b: Dim) -> dict[Dim, Dim]:
    """The factors that `a == b` makes equal to a plain unknown or to a positive number, each with its equal."""
    if not isinstance(difference := a - b, Expr) or len(difference.terms) != 2:
        return {}
    (left, m), (right, n) = ((Counter(dict(monomial)), factor) for monomial, factor in difference.terms.items())
    common = Counter({atom: power for atom, power in (left & right).items() if atom.low >= 1})
    divisor = math.gcd(m, n) * (1 if m > 0 else -1)
    sides = [_normalised({frozenset((x - common).items()): k // divisor}) for x, k in ((left, m), (right, -n))]
    simpler, other = sorted(sides, key=lambda side: (side.depth, -side.low) if isinstance(side, Expr) else (0, 0))
    if _sole_atom(other) and (simpler > 0 if isinstance(simpler, int) else is_plain_unknown(simpler)):
        return {other: simpler}
    # max(a, c) * max(b, d) is a * b only if each maximum is its part.
    parts = filter(is_plain_unknown, _factors(simpler))
    found = {whole: part for part in parts for whole in _factors(other) if lowest(part) >= 1 and at_most(part, whole)}
    return found if product(found) == other and product(found.values()) == simpler else {}


def _factors(term: Dim) -> list[Dim]:
    return [_from_atom(atom) for monomial in _terms(term) for atom, _ in monomial]


def broadcast_pairs(*shapes: Shape) -> list[tuple[Dim, Dim]]:
    """The dims that must be equal for the shapes to broadcast, since neither can be 1."""
    pairs = (pair for a, b in combinations(shapes, 2) for pair in zip(a[::-1], b[::-1]))
    return [(a, b) for a, b in pairs if a != b and lowest(a) > 1 and lowest(b) > 1]


def _broadcast_dim(a: Dim, b: Dim) -> Dim:
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    if isinstance(a, int) and isinstance(b, int):
        raise ShapeError(f"sizes {a} and {b} do not broadcast")
    if isinstance(a, int) or isinstance(b, int):
        return a if isinstance(a, int) else b
    return maximum(a, b) if a.low >= 1 and b.low >= 1 else unknown()  # 0 against 1 gives 0


def _terms(dim: Any) -> _Terms:
    return dim.terms if isinstance(dim, Expr) else {_ONE: int(dim)}


def _normalised(terms: _Terms) -> Dim:
    terms = {monomial: factor for monomial, factor in terms.items() if factor}
    if not any(terms):
        return terms.get(_ONE, 0)
    dim = Expr(terms)
    if max(map(abs, terms.values())) > _LARGEST_FACTOR:
        return unknown(low=-math.inf)
    too_large = len(terms) > _MOST_TERMS or dim.depth > _MOST_DEPTH
    return unknown(low=dim.low, high=dim.high) if too_large or dim.low == dim.high else dim


def _from_atom(atom: _Atom) -> Dim:
    return _normalised({frozenset({(atom, 1)}): 1})


def _sole_atom(dim: Dim) -> _Atom | None:
    match list(_terms(dim).items()):
        case [(monomial, 1)] if len(monomial) == 1:
            [(atom, power)] = monomial
            return atom if power == 1 else None
    return None


def _operands_of(kind: str, dim: Dim) -> Shape:
    atom = _sole_atom(dim)
    return atom.operands if atom and atom.kind == kind else (dim,)


def _term_range(monomial: _Monomial, factor: int) -> tuple[float, float]:
    low: float = factor
    high: float = factor
    for atom, power in monomial:
        if power > _MOST_DEPTH:
            return -math.inf, math.inf
        for _ in range(power):
            corners = [a * b if a and b else 0 for a in (low, high) for b in (atom.low, atom.high)]
            low, high = min(corners), max(corners)
    return low, high


def _extreme(kind: str, a: Dim, b: Dim) -> Dim:
    pick = min if kind == "min" else max
    operands = tuple(dict.fromkeys(_operands_of(kind, a) + _operands_of(kind, b)))
    low, high = pick(map(lowest, operands)), pick(map(highest, operands))
    return _from_atom(_Atom(kind, operands, low, high)) if len(operands) <= _MOST_TERMS else unknown(None, low, high)


def _quotient(a: Dim, b: Dim) -> Dim:
    if not isinstance(b, Expr):
        if b == 0:
            raise ShapeError("a size is divided by zero")
        return _quotient(-a, -b) if b < 0 else _quotient_by_number(a, int(b))
    if (exact := _exact_quotient(a, b)) is not None:
        return exact
    low, high = (0, highest(a)) if lowest(a) >= 0 and b.low >= 0 else (-math.inf, math.inf)
    return _from_atom(_Atom("floor", (a, b), low, high))


def _quotient_by_number(a: Dim, divisor: int) -> Dim:
    whole = _normalised({monomial: factor // divisor for monomial, factor in _terms(a).items()})
    remainders = {monomial: factor % divisor for monomial, factor in _terms(a).items()}
    common = math.gcd(divisor, *(factor for monomial, factor in remainders.items() if monomial))
    rest, divisor = (
        _normalised({monomial: factor // common for monomial, factor in remainders.items()}),
        divisor // common,
    )
    if isinstance(rest, int):
        return whole
    offset = rest.terms.get(_ONE, 0)
    inner = _sole_atom(rest - offset)
    if inner and inner.kind == "floor" and isinstance(first := inner.operands[1], int):  # two strides make one
        return whole + (inner.operands[0] + offset * first) // (first * divisor)
    low, high = (bound if math.isinf(bound) else bound // divisor for bound in (rest.low, rest.high))
    return whole + _from_atom(_Atom("floor", (rest, divisor), low, high))


def _exact_quotient(a: Dim, b: Expr) -> Dim | None:
    """Finds quotients of two forms: anything over a single term, and a multiple of `b` by a single term."""
    lead, lead_factor = next(iter(b.terms.items()))
    quotients: _Terms = {}
    for monomial, factor in _terms(a).items():
        powers = Counter(dict(monomial))
        powers.subtract(dict(lead))
        if factor % lead_factor == 0 and min(powers.values(), default=0) >= 0:
            quotients[frozenset((+powers).items())] = factor // lead_factor
    candidates = map(_normalised, [quotients, *({monomial: factor} for monomial, factor in quotients.items())])
    return next((candidate for candidate in candidates if candidate * b == a), None)
