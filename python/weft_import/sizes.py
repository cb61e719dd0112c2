"""The size of an axis: a number, or a polynomial in the size of the batch, which is at least 1."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Union

from .errors import UndecidedError

#: Exporters write this, or more, for "to the end of the axis".
UNBOUNDED = 2**31 - 1


@dataclass(frozen=True)
class Batched:
    #: From the constant term up. There are at least two, and the last is not zero.
    coefficients: tuple[int, ...]

    def __add__(self, other: Size) -> Size:
        pairs = zip_longest(self.coefficients, _coefficients(other), fillvalue=0)
        return _polynomial([a + b for a, b in pairs])

    def __mul__(self, other: Size) -> Size:
        factors = _coefficients(other)
        terms = [0] * (len(self.coefficients) + len(factors))
        for i, a in enumerate(self.coefficients):
            for j, b in enumerate(factors):
                terms[i + j] += a * b
        return _polynomial(terms)

    def __radd__(self, other: int) -> Size:
        return self + other

    def __rmul__(self, other: int) -> Size:
        return self * other

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other

    def __rsub__(self, other: int) -> Size:
        return -self + other

    def __str__(self) -> str:
        return self.spelled("batch")

    def spelled(self, batch: str) -> str:
        terms = [
            " * ".join([str(factor)] * (factor != 1 or degree == 0) + [batch] * degree)
            for degree, factor in enumerate(self.coefficients)
            if factor != 0
        ]
        return " + ".join(reversed(terms)).replace("+ -", "- ")


Size = Union[int, Batched]
Shape = tuple[Size, ...]

BATCH = Batched((0, 1))


def _coefficients(size: Size) -> tuple[int, ...]:
    if isinstance(size, Batched):
        return size.coefficients
    # Exporters cast shapes to reals and back.
    if size % 1 != 0:
        raise UndecidedError("arithmetic on fractions")
    return (int(size),)


def _polynomial(terms: list[int]) -> Size:
    while len(terms) > 1 and terms[-1] == 0:
        terms.pop()
    return Batched(tuple(terms)) if len(terms) > 1 else terms[0]


def evaluate(size: Size, batch: int) -> int:
    return sum(int(factor * batch**degree) for degree, factor in enumerate(_coefficients(size)))


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def quotient(dividend: Size, divisor: Size) -> Size | None:
    """The exact quotient, if there is one for every batch."""
    if divisor == 0:
        return None
    rest, below = list(_coefficients(dividend)), _coefficients(divisor)
    terms = [0] * len(rest)
    for degree in range(len(rest) - len(below), -1, -1):
        terms[degree] = rest[degree + len(below) - 1] // below[-1]
        for i, factor in enumerate(below):
            rest[degree + i] -= terms[degree] * factor
    return None if any(rest) else _polynomial(terms)


def never_below(a: Size, b: Size) -> bool:
    """Whether `a >= b` is certain."""
    difference = a - b
    return min(_coefficients(difference)[1:], default=0) >= 0 and evaluate(difference, 1) >= 0


def less(a: Size, b: Size) -> bool:
    if never_below(a, b):
        return False
    if never_below(b, a + 1):
        return True
    raise UndecidedError(f"whether {a} is less than {b}")


def equal(a: Size, b: Size) -> bool:
    if a != b and not never_below(a, b + 1) and not never_below(b, a + 1):
        raise UndecidedError(f"whether {a} equals {b}")
    return a == b


def larger(a: Size, b: Size) -> Size:
    return b if never_below(b, a) or less(a, b) else a


def smaller(a: Size, b: Size) -> Size:
    return -larger(-a, -b)


def rounded_down(size: Size) -> Size:
    return size if isinstance(size, Batched) else size // 1


def remainder(a: Size, b: Size) -> Size:
    """With the sign of `b`."""
    if isinstance(a, int) and isinstance(b, int):
        return a % b
    if quotient(a, b) is None:
        raise UndecidedError("a remainder")
    return 0


def static(size: Size, what: str) -> int:
    if isinstance(size, Batched):
        raise UndecidedError(what)
    return size


def all_static(shape: Iterable[Size], what: str) -> tuple[int, ...]:
    return tuple(static(size, what) for size in shape)


def is_static(shape: Iterable[Size]) -> bool:
    return not any(isinstance(size, Batched) for size in shape)


def shape_text(shape: Iterable[Size]) -> str:
    return f"[{', '.join(map(str, shape))}]"


def arguments(sizes: Iterable[Size]) -> str:
    """Sizes as C++ template arguments."""
    return ", ".join(
        size.spelled("weft::dynamic") if isinstance(size, Batched) else str(size) for size in sizes
    )
