"""Constants: making them, computing on them now, and handing them to the run-time graph."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, Callable

import numpy as np

from . import formulas, sizes
from .elements import INT64, Element, bare_literal, cpp_name, is_integer, is_uniform, typed_literal
from .errors import UndecidedError, require
from .sizes import Formula, Shape, Size
from .values import Constant, Expr, Form, Move, Origin, Value, call

#: Up to this many elements, an initializer may be an option, such as the scales of a Resize.
FEW = 8
#: A few bytes of a model can ask for a constant of any size.
_MOST_ELEMENTS = 2**30


def constant(contents: Any, element: Element | None = None) -> Constant:
    array = np.asarray(contents)
    element = array.dtype if element is None else element
    if array.dtype != object or not any(isinstance(each, Formula) for each in array.flat):
        array = array.astype(element, copy=False)
    else:
        rounded = [n if isinstance(n, Formula) else element.type(n).item() for n in array.flat]
        array = np.array(rounded, dtype=object).reshape(array.shape)
    return Constant(array, element, Origin(array.shape))


def part_of(value: Constant, move: Move) -> Constant:
    if value.origin.is_weight:
        return value.moved(move)
    return constant(move(value.array), value.element)


def size_vector(shape: Iterable[Size], element: Element) -> Constant:
    return constant(np.array(list(shape), dtype=object), element)


def check_affordable(shape: Iterable[int]) -> None:
    count = math.prod(shape)
    require(count <= _MOST_ELEMENTS, f"it makes a constant of {count} elements")


def foldable(values: Sequence[Value]) -> list[Constant] | None:
    """The values, if arithmetic on them is done now.

    Arithmetic on weights stays in the graph, so that fine-tuning trains the model's own parameters.
    A frozen model still does it only once.
    """
    known = [each for each in values if isinstance(each, Constant) and not each.origin.is_weight]
    return known if len(known) == len(values) else None


def fold(
    values: Sequence[Value],
    element: Element,
    on_arrays: Callable[..., Any] | None,
    on_sizes: Callable[..., Any] | None,
) -> Constant | None:
    """An elementwise function's result, if it can be known now."""
    known = foldable(values)
    if known is None:
        return None
    check_affordable(np.broadcast_shapes(*(each.array.shape for each in known)))
    if not any(each.is_symbolic for each in known):
        with np.errstate(all="ignore"):
            arrays = (each.array for each in known)
            return None if on_arrays is None else constant(on_arrays(*arrays), element)
    if on_sizes is None:
        return None
    try:
        each_element = np.frompyfunc(on_sizes, len(known), 1)
        return constant(each_element(*(each.array.astype(object) for each in known)), element)
    except UndecidedError:
        return None


def is_plain_number(value: Value) -> bool:
    """Whether it is written as one literal."""
    return (
        isinstance(value, Constant)
        and value.array.size == 1
        and not (value.is_symbolic or value.origin.is_weight)
    )


def is_filled_with(value: Value, number: int) -> bool:
    """Whether every element is `number`, now and after any training."""
    if isinstance(value, Constant):
        return not value.origin.is_weight and bool(np.all(value.array == number))
    expr = value.expr
    while expr.function in ("broadcast_to", "reshape", "slice", "transpose"):
        expr = expr.inputs[0]
    return expr.constant is not None and is_filled_with(expr.constant, number)


def _literal(number: Any, element: Element) -> Expr:
    text = typed_literal(number, element)
    return Expr(Form.LITERAL, text, (), element, (), constant(number, element))


def _count_expr(factor: formulas.Factor) -> Expr:
    if isinstance(factor, formulas.Symbol):
        assert factor.count
        expr: Expr = factor.count.expr
        return expr
    operands = (size_expr(factor.first, INT64), size_expr(factor.second, INT64))
    if factor.name == "min":
        return call("minimum", operands, INT64, ())
    return Expr(Form.OPERATOR, "/", operands, INT64, ())


def size_expr(size: Size, element: Element) -> Expr:
    """A size as a scalar node."""
    if not isinstance(size, Formula):
        return _literal(size, element)

    def joined(symbol: str, operands: Iterable[Expr]) -> Expr:
        return reduce(lambda a, b: Expr(Form.OPERATOR, symbol, (a, b), element, ()), operands)

    def extent(factor: formulas.Factor) -> Expr:
        whole = formulas.of(factor)
        if not sizes.counts_in([whole]):
            head = f"extent<{sizes.arguments([whole])}, {cpp_name(element)}>"
            return call(head, [], element, (), across=[whole])
        count = _count_expr(factor)
        return (
            count if element == INT64 else call(f"cast<{cpp_name(element)}>", [count], element, ())
        )

    def term(factors: formulas.Monomial, number: formulas.Coefficient) -> Expr:
        scale = [_literal(number, element)] if number != 1 or not factors else []
        return joined("*", [*scale, *map(extent, factors)])

    # Factor by factor, since a sum may be negative, which no extent is.
    return joined("+", (term(*each) for each in size.terms))


def reshaped_expr(expr: Expr, shape: Shape) -> Expr:
    while expr.shape != shape and expr.function == "reshape":
        expr = expr.inputs[0]
    if expr.shape == shape:
        return expr
    return call(f"reshape<{sizes.arguments(shape)}>", [expr], expr.element, shape)


def expr_of(value: Constant) -> Expr:
    """A constant as a node: numbers in the source if that is short, and otherwise a variable."""
    array, element, shape = value.array, value.element, value.shape
    if value.is_symbolic:
        scalars = [size_expr(size, element) for size in array.flat]
        joined = call("stack<0>", scalars, element, [array.size]) if scalars[1:] else scalars[0]
        return reshaped_expr(joined, shape)
    if array.size == 0 or (not value.origin.is_weight and is_uniform(array)):
        expr = _literal(array.flat[0] if array.size else 0, element)
        if shape:
            expr = call(f"broadcast_to<{sizes.arguments(shape)}>", [expr], element, shape)
    elif array.size <= FEW and is_integer(element):
        numbers = [bare_literal(number, element) for number in array.flat]
        vector = call(f"constant<{cpp_name(element)}>", numbers, element, [array.size])
        expr = reshaped_expr(vector, shape)
    else:
        expr = Expr(Form.STORED, "", (), element, shape, is_trainable=value.origin.is_weight)
    expr.constant = value
    return expr
