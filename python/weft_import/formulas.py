"""Sizes that are known only at run time, as polynomials in the sizes of the inputs.

weft works out shapes again while compiling. So these have the same canonical form, and the same
text, as those of weft/core/formula.hpp.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Callable, Union

from .errors import UndecidedError

#: A real number is taken for the fraction that it equals only if that is this simple. Products with
#: it are then exact in a float too.
_LARGEST_DENOMINATOR = 1024


@dataclass(frozen=True, eq=False)
class Count:
    """What is known of a size that depends on values. To weft, it is its bound."""

    bound: Size
    #: The node that gives it.
    expr: Any
    #: The model's node that it comes from.
    origin: str


@dataclass(unsafe_hash=True)
class Symbol:
    name: str
    #: It is never smaller. The import raises this when an operator needs more.
    least: int = field(default=1, compare=False)
    #: Set once only a branch has needed it to have some size, which is then checked there.
    stays_free: bool = field(default=False, compare=False)
    count: Count | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Function:
    """`div`, which rounds down, or `min`. No argument has a negative coefficient."""

    name: str
    first: Size
    second: Size

    def __str__(self) -> str:
        return f"{self.name}({self.first}, {self.second})"


Factor = Union[Symbol, Function]
Monomial = tuple[Factor, ...]
#: A fraction arises only while a model computes on sizes as reals.
Coefficient = Union[int, Fraction]
Terms = Iterable[tuple[Monomial, Coefficient]]


@dataclass(frozen=True)
class Formula:
    #: From the highest degree down. Some term has a factor, and no coefficient is 0.
    terms: tuple[tuple[Monomial, Coefficient], ...]

    def __add__(self, other: Size) -> Size:
        return polynomial([*self.terms, *terms_of(other)])

    def __mul__(self, other: Size) -> Size:
        return polynomial((m + n, a * b) for m, a in self.terms for n, b in terms_of(other))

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

    def __floordiv__(self, divisor: int) -> Size:
        scale = math.lcm(*(number.denominator for _, number in self.terms))
        return _divide(self * scale, divisor * scale)

    def __str__(self) -> str:
        return self.spelled(str)

    def spelled(self, spell: Callable[[Factor], str]) -> str:
        def term(factors: Monomial, number: Coefficient) -> str:
            words = [str(abs(number))] * (abs(number) != 1 or not factors)
            return f"{'-' if number < 0 else '+'} {' * '.join(words + list(map(spell, factors)))}"

        return " ".join(term(*each) for each in self.terms).removeprefix("+ ")


Size = Union[int, Formula]


def terms_of(size: Size | Fraction) -> Terms:
    if isinstance(size, Formula):
        return size.terms
    if isinstance(size, (int, Fraction)):
        return [((), size)]
    # Exporters cast shapes to reals and back.
    if not math.isfinite(size) or Fraction(size).denominator > _LARGEST_DENOMINATOR:
        raise UndecidedError("arithmetic on fractions")
    return [((), Fraction(size))]


def polynomial(terms: Terms) -> Size:
    merged: dict[Monomial, Coefficient] = {}
    for factors, number in terms:
        key = tuple(sorted(factors, key=str))
        merged[key] = merged.get(key, 0) + number
    kept = [(key, int(n) if n.denominator == 1 else n) for key, n in merged.items() if n]
    kept.sort(key=lambda term: (-len(term[0]), list(map(str, term[0]))))
    if kept and kept[0][0]:
        return Formula(tuple(kept))
    constant: Any = kept[0][1] if kept else 0
    return constant if isinstance(constant, int) else float(constant)  # type: ignore[return-value]


def of(factor: Factor) -> Formula:
    return Formula((((factor,), 1),))


def _divide(size: Size, divisor: int) -> Size:
    whole = polynomial((factors, number // divisor) for factors, number in terms_of(size))
    left = [(factors, int(number % divisor)) for factors, number in terms_of(size)]
    common = math.gcd(divisor, *(number for factors, number in left if factors))
    if common == divisor:
        return whole
    rest = polynomial((factors, number // common) for factors, number in left)
    divisor //= common
    # Two divisions in a row are one: (a / m + b) / n is (a + m * b) / (m * n).
    for factors, number in terms_of(rest):
        inner = factors[0] if number == len(factors) == 1 else None
        if isinstance(inner, Function) and inner.name == "div" and isinstance(inner.second, int):
            dividend = inner.first + inner.second * (rest - of(inner))
            return whole + dividend // (inner.second * divisor)
    return whole + of(Function("div", rest, divisor))


def minimum(a: Size, b: Size) -> Size:
    only_a = polynomial((factors, max(number, 0)) for factors, number in terms_of(a - b))
    only_b = only_a - (a - b)
    if only_a == 0 or only_b == 0:
        return a - only_a
    if any(n.denominator != 1 for each in (only_a, only_b) for _, n in terms_of(each)):
        raise UndecidedError("arithmetic on fractions")
    first, second = sorted([only_a, only_b], key=lambda n: "" if isinstance(n, int) else str(n))
    return a - only_a + of(Function("min", second, first))


def exact_quotient(dividend: Size, divisor: Size) -> Size | None:
    """By long division, if it leaves nothing."""
    if divisor == 0:
        return None
    result: Size = 0
    leading, scale = next(iter(terms_of(divisor)))
    while dividend != 0:
        factors, number = next(iter(terms_of(dividend)))
        if Counter(leading) - Counter(factors) or number % scale:
            return None
        rest = tuple((Counter(factors) - Counter(leading)).elements())
        step = polynomial([(rest, number // scale)])
        result, dividend = result + step, dividend - step * divisor
    return result


def factors_in(size: Size) -> Iterator[Factor]:
    return iter(dict.fromkeys(each for factors, _ in terms_of(size) for each in factors))


def symbols_in(size: Size) -> set[Symbol]:
    found: set[Symbol] = set()
    for each in factors_in(size):
        found |= {each} if isinstance(each, Symbol) else symbols_in(each.first + each.second)
    return found


def _with_factors(size: Size, value_of: Callable[[Factor], Size]) -> Size:
    total: Size = 0
    for factors, number in terms_of(size):
        term: Any = number
        for each in factors:
            term = value_of(each) * term
        total = polynomial([*terms_of(total), *terms_of(term)])
    return total


def substitute(size: Size, value_of: Callable[[Symbol], Size]) -> Size:
    def value_of_factor(factor: Factor) -> Size:
        if isinstance(factor, Symbol):
            return value_of(factor)
        first, second = substitute(factor.first, value_of), substitute(factor.second, value_of)
        if factor.name == "div" and isinstance(second, int):
            return first // second
        if isinstance(first, int) and isinstance(second, int):
            return min(first, second)
        return minimum(first, second)

    return _with_factors(size, value_of_factor) if isinstance(size, Formula) else size


def evaluate(size: Size, values: Mapping[Symbol, int], otherwise: int | None = None) -> int:
    """The symbols that are not among the values are `otherwise`, or else at their least."""
    number = substitute(size, lambda each: values.get(each, otherwise or each.least))
    assert not isinstance(number, Formula)
    return number


def split_at(size: Size, factor: Factor) -> tuple[Size, Size] | None:
    """`a` and `b` such that the size is `a * factor + b`, unless a term has its square."""
    if any(factors.count(factor) > 1 for factors, _ in terms_of(size)):
        return None
    rest = polynomial(term for term in terms_of(size) if factor not in term[0])
    slope = polynomial(
        (tuple(each for each in factors if each != factor), number)
        for factors, number in terms_of(size)
        if factor in factors
    )
    return slope, rest


def is_never_negative(size: Size) -> bool:
    """It may err to no."""
    if not isinstance(size, Formula):
        return size >= 0
    if evaluate(size, {}) < 0:
        return False
    from_least = _with_factors(size, lambda each: of(each) + evaluate(of(each), {}))
    if all(number >= 0 for _, number in terms_of(from_least)):
        return True
    # Put the bounds of a function in its place.
    function = next((each for each in factors_in(size) if isinstance(each, Function)), None)
    parts = None if function is None else split_at(size, function)
    if function is None or parts is None:
        return False
    (slope, rest), first, second = parts, function.first, function.second
    grows = is_never_negative(slope)
    if not grows and not is_never_negative(-slope):
        return False
    if function.name == "min":
        bounds = (is_never_negative(slope * each + rest) for each in (first, second))
        return all(bounds) if grows else any(bounds)
    is_whole = all(number.denominator == 1 for _, number in size.terms)
    dividend = first - second + 1 if grows else first
    return is_never_negative(slope * dividend + second * rest + (second - 1) * is_whole)
