"""Arithmetic on values: at once on constants, and otherwise in the layout that the data has."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, Callable, Union

import numpy as np

from . import sizes
from .elements import BOOL, INT, Array, Element, bare_literal, cpp_name, is_integer, is_real
from .errors import UndecidedError, require
from .folding import constant, fold, foldable, is_filled_with, is_plain_number, reshaped_expr
from .layouts import (
    arranged,
    as_tensor,
    laid_out,
    order_ending_in,
    order_of,
    plain,
    reshape,
    squeeze,
    transpose,
    unsqueeze,
    with_rank,
)
from .sizes import Shape, Size, shape_text
from .values import Constant, Expr, Form, Tensor, Value, call

#: A number takes the type of the value beside it.
Operand = Union[Constant, Tensor, float]
Function = Callable[..., Any]


def require_real(value: Value) -> None:
    require(is_real(value.element), f"the element type {value.element} is not supported here")


def require_number(value: Value) -> None:
    require(value.element != BOOL, "the element type bool is not supported here")


def of_one_type(*operands: Operand) -> list[Value]:
    elements = {each.element for each in operands if isinstance(each, (Constant, Tensor))}
    require(len(elements) == 1, f"its types differ: {', '.join(sorted(map(str, elements)))}")
    element = elements.pop()
    return [
        each if isinstance(each, (Constant, Tensor)) else constant(each, element)
        for each in operands
    ]


def broadcast_shape(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    result: list[Size] = []
    for column in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes)):
        long = set(column) - {1}
        require(len(long) <= 1, f"{' and '.join(map(shape_text, shapes))} do not broadcast")
        result.append(long.pop() if long else 1)
    return tuple(result)


def leader_of(values: Sequence[Value]) -> Value:
    """The operand that is the dearest to rearrange."""
    return max(
        values,
        key=lambda each: (isinstance(each, Tensor), sizes.evaluate(sizes.product(each.shape), 64)),
    )


def _follower(value: Value, leader: Value, order: Sequence[int]) -> Expr | str:
    """An operand that broadcasts against the leader's layout."""
    if isinstance(value, Constant) and is_plain_number(value):
        if value.element == leader.element and isinstance(leader, Tensor):
            return bare_literal(value.array.flat[0], value.element)
        return arranged(reshape(value, ()))
    turned = transpose(with_rank(value, len(order)), order)
    shape = turned.shape
    fewest_axes = min(value.rank, 1) if isinstance(value, Constant) else value.rank
    while len(shape) > fewest_axes and shape[0] == 1:
        shape = shape[1:]
    if isinstance(value, Constant):
        return arranged(reshape(turned, shape))
    return reshaped_expr(arranged(turned), shape)


def elementwise(
    function: str,
    values: Sequence[Value],
    on_arrays: Function | None = None,
    on_sizes: Function | None = None,
    element: Element | None = None,
) -> Value:
    """Applies a weft function or operator, or on constants one of its two Python equivalents."""
    element = values[-1].element if element is None else element
    shape = broadcast_shape(*(value.shape for value in values))
    if (known := fold(values, element, on_arrays, on_sizes)) is not None:
        return known
    leader = leader_of(values)
    full = with_rank(leader, len(shape))
    order = order_of(full)
    operands = tuple(
        arranged(full, order) if value is leader else _follower(value, leader, order)
        for value in values
    )
    shape = tuple(shape[axis] for axis in order)
    if function[0].isalpha():
        return laid_out(call(function, operands, element, shape), order)
    return laid_out(Expr(Form.OPERATOR, function, operands, element, shape), order)


def real_function(function: str, value: Value, on_arrays: Function | None = None) -> Value:
    require_real(value)
    return elementwise(function, [value], on_arrays)


def arithmetic(
    function: str, a: Operand, b: Operand, on_arrays: Function, on_sizes: Function | None = None
) -> Value:
    values = of_one_type(a, b)
    require_number(values[0])
    return elementwise(function, values, on_arrays, on_sizes)


def _is_neutral(number: int, operand: Operand, beside: Operand) -> bool:
    other, candidate = of_one_type(beside, operand)
    same_shape = broadcast_shape(other.shape, candidate.shape) == other.shape
    return same_shape and is_filled_with(candidate, number)


def add(a: Operand, b: Operand) -> Value:
    if _is_neutral(0, b, a):
        return of_one_type(a, b)[0]
    return arithmetic("+", a, b, np.add, operator.add)


def subtract(a: Operand, b: Operand) -> Value:
    return arithmetic("-", a, b, np.subtract, operator.sub)


def multiply(a: Operand, b: Operand) -> Value:
    if _is_neutral(1, b, a):
        return of_one_type(a, b)[0]
    return arithmetic("*", a, b, np.multiply, operator.mul)


def _divide_arrays(a: Array, b: Array) -> Any:
    return (a - np.fmod(a, b)) // b if is_integer(a.dtype) else a / b


def _divide_sizes(a: Size, b: Size) -> Any:
    if not isinstance(a, sizes.Batched) and not isinstance(b, sizes.Batched):
        return _divide_arrays(np.asarray(a), np.asarray(b)).item()
    exact = sizes.quotient(a, b)
    if exact is None:
        raise UndecidedError("a quotient")
    return exact


def check_divisor(b: Operand) -> None:
    if isinstance(b, Constant) and is_integer(b.element):
        require(not np.any(b.array == 0), "it divides an integer by zero")


def divide(a: Operand, b: Operand) -> Value:
    check_divisor(b)
    return arithmetic("/", a, b, _divide_arrays, _divide_sizes)


def maximum(a: Operand, b: Operand) -> Value:
    return arithmetic("maximum", a, b, np.maximum, sizes.larger)


def minimum(a: Operand, b: Operand) -> Value:
    return arithmetic("minimum", a, b, np.minimum, sizes.smaller)


def square(value: Value) -> Value:
    require_number(value)
    return elementwise("square", [value], np.square)


def absolute(value: Value) -> Value:
    require_number(value)
    return elementwise("abs", [value], np.abs, lambda size: sizes.larger(size, -size))


_COMPARISONS: dict[str, tuple[Function, Function]] = {
    "==": (np.equal, sizes.equal),
    "!=": (np.not_equal, lambda a, b: not sizes.equal(a, b)),
    "<": (np.less, sizes.less),
    ">": (np.greater, lambda a, b: sizes.less(b, a)),
    "<=": (np.less_equal, lambda a, b: not sizes.less(b, a)),
    ">=": (np.greater_equal, lambda a, b: not sizes.less(a, b)),
}


def compare(a: Operand, relation: str, b: Operand) -> Value:
    values = of_one_type(a, b)
    if relation not in ("==", "!="):
        require_number(values[0])
    return elementwise(relation, values, *_COMPARISONS[relation], element=BOOL)


def where(condition: Value, a: Operand, b: Operand) -> Value:
    require(condition.element == BOOL, "its condition is not of type bool")
    values = [condition, *of_one_type(a, b)]
    return elementwise("where", values, np.where, lambda holds, x, y: x if holds else y)


def cast(value: Value, element: Element) -> Value:
    if value.element == element:
        return value
    if isinstance(value, Constant) and not value.origin.is_weight:
        if not value.is_symbolic:
            with np.errstate(all="ignore"):
                return constant(value.array.astype(element), element)
        if element.itemsize >= INT.itemsize:
            return constant(value.array, element)
    return elementwise(f"cast<{cpp_name(element)}>", [value], element=element)


def _reduce_array(function: str, array: Array, axes: tuple[int, ...]) -> Any:
    options: dict[str, Any] = {"axis": axes, "keepdims": True}
    if function == "mean":
        count = np.prod([array.shape[axis] for axis in axes], dtype=np.int64)
        return _divide_arrays(np.sum(array, **options), np.asarray(count))
    if function in ("max", "min"):
        if is_integer(array.dtype):
            low, high = np.iinfo(array.dtype).min, np.iinfo(array.dtype).max
            options["initial"] = low if function == "max" else high
        else:
            options["initial"] = -np.inf if function == "max" else np.inf
    return getattr(np, function)(array, **options)


def reduce(function: str, value: Value, axes: Sequence[int], keep: bool = True) -> Value:
    """`function` is sum, prod, mean, max, min, any or all."""
    if function not in ("any", "all"):
        require_number(value)
    if not axes:
        return value
    known = foldable([value])
    if known and (not known[0].is_symbolic or function in ("sum", "prod")):
        with np.errstate(all="ignore"):
            array = _reduce_array(function, known[0].array, tuple(axes))
        result = constant(array, value.element)
        return result if keep else squeeze(result, *axes)

    tensor = as_tensor(value)
    head = f"{function}<{sizes.arguments(sorted(tensor.axes[axis] for axis in axes))}>"
    if keep:
        shape = [1 if axis in axes else tensor.shape[axis] for axis in tensor.order]
        expr = call(head, [tensor.expr, "weft::keep_dims"], tensor.element, shape)
        return Tensor(expr, tensor.axes)
    order = [axis for axis in tensor.order if axis not in axes]
    expr = call(head, [tensor.expr], tensor.element, [tensor.shape[axis] for axis in order])
    return laid_out(expr, order)


def scale_for_squares(value: Value, axes: Sequence[int]) -> Value:
    """A divisor for each line along the axes, after which no square overflows. It is 1 for numbers
    of ordinary size, and has no gradient."""
    require_real(value)
    peak = reduce("max", absolute(value), axes)
    finite_peak = minimum(peak, float(np.finfo(value.element).max))
    scale = maximum(multiply(finite_peak, 2.0**-32), 1)
    return elementwise("stop_gradient", [scale], np.asarray)


def euclidean_norm(value: Value, axes: Sequence[int]) -> Value:
    """It keeps the axes."""
    scale = scale_for_squares(value, axes)
    total = reduce("sum", square(divide(value, scale)), axes)
    return multiply(real_function("sqrt", total, np.sqrt), scale)


def best_position(function: str, value: Value, axis: int) -> Value:
    """`function` is argmax or argmin. The result is of type int, and lacks the axis."""
    require_number(value)
    require(value.shape[axis] != 0, "the axis is empty")
    tensor = as_tensor(value)
    order = [other for other in tensor.order if other != axis]
    shape = [tensor.shape[other] for other in order]
    return laid_out(call(f"{function}<{tensor.axes[axis]}>", [tensor.expr], INT, shape), order)


def over_last_axis(
    function: str,
    value: Value,
    axis: int,
    element: Element | None = None,
    length: int | None = None,
) -> Value:
    """Applies a function that works on the last axis in memory, and may give it a new length."""
    order = order_ending_in(value, axis)
    operand = arranged(value, order)
    shape = operand.shape if length is None else (*operand.shape[:-1], length)
    element = value.element if element is None else element
    mixes_rows = not sizes.is_static([value.shape[axis]])
    return laid_out(call(function, [operand], element, shape, mixes_rows), order)


def _flattened_as_it_lies(source: Tensor, weights: Constant) -> tuple[Value, Value]:
    """Reorders a matrix's rows, so that what it multiplies is flattened without a transposition."""
    rest = [axis for axis in source.order if axis != 0]
    rows = reshape(weights, (*source.shape[1:], weights.shape[1]))
    rows = transpose(rows, [*(axis - 1 for axis in rest), source.rank - 1])
    features = reshape(transpose(source, [0, *rest]), (source.shape[0], weights.shape[0]))
    return features, reshape(rows, weights.shape)


def matmul(a: Value, b: Value) -> Value:
    a, b = of_one_type(a, b)
    require_number(a)
    require(a.rank > 0 and b.rank > 0, "it multiplies a scalar")
    if b.rank == 1:
        return squeeze(matmul(a, unsqueeze(b, 1)), a.rank - 1)
    if a.rank == 1:
        return squeeze(matmul(unsqueeze(a, 0), b), b.rank - 2)
    require(
        a.shape[-1] == b.shape[-2],
        f"{shape_text(a.shape)} cannot be multiplied by {shape_text(b.shape)}",
    )
    if b.rank == 2:
        if isinstance(a, Tensor) and a.unflattened and isinstance(b, Constant):
            a, b = _flattened_as_it_lies(a.unflattened, b)
        # Against one matrix, the other axes are just rows, in whatever order.
        order = order_ending_in(a, a.rank - 1)
        left = arranged(a, order)
        shape = (*left.shape[:-1], b.shape[1])
        return laid_out(call("matmul", [left, arranged(b)], a.element, shape), order)
    shape = (*broadcast_shape(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1])
    return plain(call("matmul", [arranged(a), arranged(b)], a.element, shape))
