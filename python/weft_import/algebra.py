"""Arithmetic on values: at once on constants, and otherwise in the layout that the data has."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, Callable, Union

import numpy as np

from . import sizes
from .elements import BOOL, INT, Array, Element, bare_literal, cpp_name, is_integer, is_real
from .errors import UndecidedError, require
from .folding import (
    check_affordable,
    constant,
    fold,
    foldable,
    is_filled_with,
    is_plain_number,
    reshaped_expr,
)
from .layouts import (
    arranged,
    as_tensor,
    ensure_shape,
    ensure_size,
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
        size = sizes.simplest(long or {1})
        fit = all(sizes.may_equal(size, other) for other in long)
        require(fit, f"{' and '.join(map(shape_text, shapes))} do not broadcast")
        result.append(size)
    return tuple(result)


def fitted(value: Value, shape: Shape) -> Value:
    """The value with sizes that broadcast to a shape. No symbolic size is taken for 1."""
    pairs = zip(value.shape, shape[len(shape) - value.rank :])
    wanted = tuple(own if 1 in (own, size) else size for own, size in pairs)
    misfit = f"{shape_text(value.shape)} and {shape_text(shape)} do not broadcast"
    return ensure_shape(value, wanted, misfit)


def broadcast(value: Value, shape: Shape) -> Value:
    """Repeats a value to the shape that it and `shape` broadcast to."""
    value = fitted(value, (1,) * (value.rank - len(shape)) + shape)
    shape = broadcast_shape(value.shape, shape)
    value = with_rank(value, len(shape))
    if shape == value.shape:
        return value
    if isinstance(value, Constant) and not value.origin.is_weight and sizes.is_static(shape):
        fixed = sizes.all_static(shape, "the shape")
        check_affordable(fixed)
        return constant(np.broadcast_to(value.array, fixed), value.element)
    order = order_of(value)
    operand = arranged(reshape(value, ())) if is_plain_number(value) else arranged(value, order)
    shape = tuple(shape[axis] for axis in order)
    head = f"broadcast_to<{sizes.arguments(shape)}>"
    return laid_out(call(head, [operand], value.element, shape), order)


def before_broadcast(value: Value) -> Value:
    """The value without the repeats that a broadcast gave it. Masks stay small that way."""
    while isinstance(value, Tensor) and value.expr.function == "broadcast_to":
        inner = value.expr.inputs[0]
        if inner.shape:
            value = Tensor(inner, value.axes)
        else:
            value = with_rank(
                inner.constant if inner.form is Form.LITERAL and inner.constant else plain(inner),
                value.rank,
            )
    return value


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


def _scaled_before_reshape(symbol: str, values: Sequence[Value], shape: Shape) -> Value | None:
    """There the scaling can join the step that makes the value."""
    x, factor = values
    if isinstance(x, Constant) or x.shape != shape or x.expr.function != "reshape":
        return None
    if not is_plain_number(factor):
        return None
    scaled = elementwise(symbol, [plain(x.expr.inputs[0]), reshape(factor, ())])
    return Tensor(reshaped_expr(arranged(scaled), x.expr.shape), x.axes)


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
    values = [fitted(value, shape) for value in values]
    narrow = [before_broadcast(value) for value in values]
    if broadcast_shape(*(value.shape for value in narrow)) != shape:
        return broadcast(elementwise(function, narrow, on_arrays, on_sizes, element), shape)
    leader = leader_of(values)
    if function in ("*", "/") and (scaled := _scaled_before_reshape(function, values, shape)):
        return scaled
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
    aligned = zip(candidate.shape[::-1], other.shape[::-1])
    same_shape = candidate.rank <= other.rank and all(own in (1, size) for own, size in aligned)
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


def _divide_reals(a: Size, b: Size) -> Any:
    if isinstance(a, sizes.Formula):
        return sizes.ratio(a, b)
    if isinstance(b, sizes.Formula):
        raise UndecidedError("a quotient")
    return np.divide(a, b).item()


def check_divisor(b: Operand) -> None:
    if isinstance(b, Constant) and is_integer(b.element):
        require(not np.any(b.array == 0), "it divides an integer by zero")


def divide(a: Operand, b: Operand) -> Value:
    check_divisor(b)
    if _is_neutral(1, b, a):
        return of_one_type(a, b)[0]
    on_sizes = _divide_reals if is_real(of_one_type(a, b)[0].element) else sizes.truncated_quotient
    return arithmetic("/", a, b, _divide_arrays, on_sizes)


def floor_mod(a: Operand, b: Operand) -> Value:
    check_divisor(b)
    return arithmetic("floor_mod", a, b, np.mod, sizes.remainder)


def maximum(a: Operand, b: Operand) -> Value:
    return arithmetic("maximum", a, b, np.maximum, sizes.larger)


def minimum(a: Operand, b: Operand) -> Value:
    return arithmetic("minimum", a, b, np.minimum, sizes.smaller)


def rounded(function: str, value: Value) -> Value:
    """`function` is floor or ceil."""
    require_real(value)
    on_sizes = sizes.rounded_down if function == "floor" else sizes.rounded_up
    return elementwise(function, [value], getattr(np, function), on_sizes)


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


def _truncated(size: Size) -> Size:
    down = sizes.rounded_down(size)
    return down if down == size or not sizes.less(size, 0) else sizes.rounded_up(size)


def cast(value: Value, element: Element) -> Value:
    if value.element == element:
        return value
    if isinstance(value, Constant) and not value.origin.is_weight:
        if not value.is_symbolic:
            with np.errstate(all="ignore"):
                return constant(value.array.astype(element), element)
        if element.itemsize >= INT.itemsize:
            whole = _truncated if is_integer(element) else lambda size: size
            if (known := fold([value], element, None, whole)) is not None:
                return known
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
    across = [value.shape[axis]]
    return laid_out(call(function, [operand], element, shape, across), order)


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
    misfit = f"{shape_text(a.shape)} cannot be multiplied by {shape_text(b.shape)}"
    depth = sizes.simplest([a.shape[-1], b.shape[-2]])
    a, b = ensure_size(a, a.rank - 1, depth, misfit), ensure_size(b, b.rank - 2, depth, misfit)
    if b.rank == 2:
        if (
            isinstance(a, Tensor)
            and a.unflattened
            and isinstance(b, Constant)
            and sizes.is_static(a.unflattened.shape[1:])
        ):
            a, b = _flattened_as_it_lies(a.unflattened, b)
        # Against one matrix, the other axes are just rows, in whatever order.
        order = order_ending_in(a, a.rank - 1)
        left = arranged(a, order)
        shape = (*left.shape[:-1], b.shape[1])
        return laid_out(call("matmul", [left, arranged(b)], a.element, shape), order)
    shape = (*broadcast_shape(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1])
    a, b = (fitted(each, (*shape[:-2], 1, 1)) for each in (a, b))
    return plain(call("matmul", [arranged(a), arranged(b)], a.element, shape))
