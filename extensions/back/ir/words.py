"""The CPU runtime holds every integer in 32 bits, and does some integer arithmetic in float32."""

from mo.plugin import Expr, Unsupported, Value

# Up to here float32 holds every integer.
_EXACT_AS_FLOAT = 2**24


def fits_a_word(x: Value) -> bool:
    """False only for a small constant that is seen not to. The runtime would saturate it."""
    elements = x.type.known_elements
    if elements is None or not x.is_constant:
        return True
    return all(-(2**31) <= number < 2**31 for number in elements.flat)


def require_words(*operands: Value) -> None:
    if not all(map(fits_a_word, operands)):
        raise Unsupported("its constant needs more than the 32 bits in which the runtime computes")


def is_exact_as_float(x: Value) -> bool:
    """A size is taken to be."""
    if x.dtype.kind not in "iu" or x.dtype.itemsize <= 2:
        return True
    elements = x.type.known_elements
    return elements is not None and all(
        (size.low if isinstance(size, Expr) else -abs(size)) > -_EXACT_AS_FLOAT for size in elements.flat
    )
