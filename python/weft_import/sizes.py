"""The size of an axis, which is a number or a formula, and what can be said of it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from fractions import Fraction

from . import formulas
from .errors import NodeError, UndecidedError
from .formulas import Count, Factor, Formula, Size, Symbol, symbols_in

__all__ = ["Formula", "Size"]

#: Exporters write this, or more, for "to the end of the axis".
UNBOUNDED = 2**31 - 1
#: weft's limit on the text of a formula.
_LONGEST_FORMULA = 95

Shape = tuple[Size, ...]

#: It equals the symbol of any import's batch.
BATCH_SYMBOL = Symbol("batch")
BATCH = formulas.of(BATCH_SYMBOL)

quotient = formulas.exact_quotient


def evaluate(size: Size, each: int, batch: int | None = None) -> int:
    """If every symbol is `each`, but perhaps the batch."""
    return formulas.evaluate(at_most(size), {} if batch is None else {BATCH_SYMBOL: batch}, each)


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def ratio(size: Formula, divisor: Size) -> Size:
    """The quotient of reals."""
    if isinstance(divisor, Formula):
        return _decided(quotient(size, divisor), "a quotient")
    [(_, number)] = formulas.terms_of(divisor)
    return formulas.polynomial((m, Fraction(n) / number) for m, n in size.terms)


def floor_quotient(dividend: Size, divisor: Size) -> Size:
    if isinstance(divisor, int) and divisor != 0:
        return dividend // divisor if divisor > 0 else -dividend // -divisor
    return _decided(quotient(dividend, divisor), "a quotient")


def truncated_quotient(dividend: Size, divisor: Size) -> Size:
    if (exact := quotient(dividend, divisor)) is not None:
        return exact
    if never_below(dividend * divisor, 0):
        return floor_quotient(dividend, divisor)
    if never_below(0, dividend * divisor):
        return -floor_quotient(-dividend, divisor)
    raise UndecidedError("a quotient")


def remainder(a: Size, b: Size) -> Size:
    """With the sign of `b`."""
    return a - b * floor_quotient(a, b)


def rounded_down(size: Size) -> Size:
    return size // 1 if isinstance(size, Formula) or not math.isfinite(size) else math.floor(size)


def rounded_up(size: Size) -> Size:
    return -rounded_down(-size)


def _decided(size: Size | None, question: str) -> Size:
    if size is None:
        raise UndecidedError(question)
    return size


def never_below(a: Size, b: Size) -> bool:
    """Whether `a >= b` is certain."""
    return formulas.is_never_negative(a - b)


def always_below(a: Size, b: Size) -> bool:
    """Whether `a < b` is certain."""
    gap = b - a
    if not isinstance(gap, Formula):
        return gap > 0
    return never_below(gap * product(number.denominator for _, number in gap.terms), 1)


def less(a: Size, b: Size) -> bool:
    if never_below(a, b):
        return False
    if always_below(a, b):
        return True
    raise UndecidedError(f"whether {a} is less than {b}")


def may_equal(a: Size, b: Size) -> bool:
    return not always_below(a, b) and not always_below(b, a)


def equal(a: Size, b: Size) -> bool:
    if a != b and may_equal(a, b):
        raise UndecidedError(f"whether {a} equals {b}")
    return a == b


def smaller(a: Size, b: Size) -> Size:
    if never_below(b, a):
        return a
    return b if never_below(a, b) else formulas.minimum(a, b)


def larger(a: Size, b: Size) -> Size:
    return -smaller(-a, -b)


def simplest(candidates: Iterable[Size]) -> Size:
    """Of sizes that must be equal, the one to go on with."""
    return min(candidates, key=lambda size: (isinstance(size, Formula), len(str(size)), str(size)))


def solution(a: Size, b: Size) -> tuple[Symbol, Size] | None:
    """A symbol, and what it must be in terms of the others if `a` is to equal `b`."""
    gap, found = a - b, []
    for symbol in symbols_in(gap):
        if symbol.stays_free or counts_in([gap]):
            continue
        slope, rest = formulas.split_at(gap, symbol) or (0, 0)
        value = None if symbol in symbols_in(rest) else quotient(-rest, slope)
        if value is not None and all(number > 0 for _, number in formulas.terms_of(value)):
            found.append((symbol, value))
    return max(found, key=lambda each: (each[0] != BATCH_SYMBOL, each[0].name), default=None)


def assume_positive(size: Size) -> None:
    """Raises the least value of its one symbol as far as that takes. The inputs are checked for it.
    weft itself refuses a call in which any other size is negative."""
    if not isinstance(size, Formula) or len(symbols := symbols_in(size)) > 1 or counts_in([size]):
        return
    if all(number > 0 for factors, number in size.terms if factors):
        [symbol] = symbols
        step = 1
        while step:
            if formulas.evaluate(size, {symbol: symbol.least + step - 1}) > 0:
                step //= 2
            else:
                symbol.least, step = symbol.least + step, 2 * step


def static(size: Size, what: str) -> int:
    if isinstance(size, Formula):
        raise UndecidedError(what)
    return size


def all_static(shape: Iterable[Size], what: str) -> tuple[int, ...]:
    return tuple(static(size, what) for size in shape)


def is_static(shape: Iterable[Size]) -> bool:
    return not any(isinstance(size, Formula) for size in shape)


def has_batch(shape: Iterable[Size]) -> bool:
    return any(BATCH_SYMBOL in symbols_in(size) | symbols_in(at_most(size)) for size in shape)


def counts_in(shape: Iterable[Size]) -> list[Count]:
    return [each.count for size in shape for each in symbols_in(size) if each.count]


def at_most(size: Size) -> Size:
    """With each count at its bound."""
    if not counts_in([size]):
        return size
    return formulas.substitute(
        size, lambda s: at_most(s.count.bound) if s.count else formulas.of(s)
    )


def shape_text(shape: Iterable[Size]) -> str:
    return f"[{', '.join(map(str, shape))}]"


def _factor_in_cpp(factor: Factor) -> str:
    if isinstance(factor, Symbol):
        return "weft::dynamic" if factor == BATCH_SYMBOL else f'weft::dim<"{factor}">'
    first, second = _in_cpp(factor.first), _in_cpp(factor.second)
    if factor.name == "min":
        return f"weft::smaller({first}, {second})"
    return f"(({first}) / {second})" if " " in first else f"({first} / {second})"


def _in_cpp(size: Size) -> str:
    if not isinstance(size, Formula):
        return str(size)
    text = size.spelled(_factor_in_cpp)
    return f"0 {text}" if text.startswith("-") else text


def check_length(size: Size) -> None:
    if isinstance(size, Formula) and len(str(at_most(size))) > _LONGEST_FORMULA:
        raise NodeError(f"the formula {size} is too long; fix one of its sizes with --dim")


def arguments(sizes: Iterable[Size]) -> str:
    """Sizes as C++ template arguments."""
    return ", ".join(_in_cpp(at_most(size)) for size in sizes)


def names_in(code: str) -> set[str]:
    """Those of the symbols in what `arguments` wrote."""
    return {
        name or BATCH_SYMBOL.name for name in re.findall(r'weft::(?:dynamic|dim<"(\w+)">)', code)
    }
