"""Patterns for arithmetic that exporters write in several ways."""

from mo.plugin import OneOf, Pattern, p


def times(x: Pattern, factor: float) -> Pattern:
    return x * factor | x / (1 / factor)


def product(a: Pattern, b: Pattern, c: Pattern) -> Pattern:
    return OneOf(a * b * c, a * c * b, b * c * a)


def scaled_product(a: Pattern, b: Pattern, factor: float) -> Pattern:
    return OneOf(times(a * b, factor), times(a, factor) * b, a * times(b, factor))


def negated(x: Pattern) -> Pattern:
    return OneOf(-x, x * -1, 0 - x)


def square(x: Pattern) -> Pattern:
    return x * x | x**2


def root(x: Pattern) -> Pattern:
    return p.Sqrt(x) | x**0.5


def reciprocal(x: Pattern) -> Pattern:
    return p.Reciprocal(x) | 1 / x


def over(x: Pattern, divisor: Pattern) -> Pattern:
    return x / divisor | x * reciprocal(divisor)


def inverse_root(x: Pattern) -> Pattern:
    return reciprocal(root(x)) | x**-0.5


def over_root(x: Pattern, radicand: Pattern) -> Pattern:
    return x / root(radicand) | x * inverse_root(radicand)
