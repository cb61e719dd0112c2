"""Orders of axes.

Transposing a tensor only relabels its axes. An op that needs some order in memory asks for it with
`arranged`, which costs a step only if the data is not already so. Thus an image turns channels-last
once, before its first convolution, and a Keras model's transposes cancel. Weights are rearranged
here and now.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from . import sizes
from .errors import require
from .folding import expr_of, reshaped_expr
from .formulas import Symbol
from .sizes import Shape, Size, shape_text
from .values import Constant, Expr, Tensor, Value, call, inverse


class SizeFoundError(Exception):
    """The model works only if a symbol has this size. The import starts again with that."""

    def __init__(self, symbol: Symbol, size: Size) -> None:
        self.symbol, self.size = symbol, size


def plain(expr: Expr) -> Tensor:
    return Tensor(expr, tuple(range(len(expr.shape))))


def laid_out(expr: Expr, order: Sequence[int]) -> Tensor:
    """The tensor whose axes lie in `expr` in that order."""
    return Tensor(expr, inverse(order))


def as_tensor(value: Value) -> Tensor:
    return value if isinstance(value, Tensor) else plain(expr_of(value))


def order_of(value: Value) -> tuple[int, ...]:
    return value.order if isinstance(value, Tensor) else tuple(range(value.rank))


def order_ending_in(value: Value, axis: int) -> tuple[int, ...]:
    return (*(other for other in order_of(value) if other != axis), axis)


def _long_axes(shape: Shape) -> list[int]:
    return [axis for axis, size in enumerate(shape) if size != 1]


def transposed_expr(expr: Expr, order: Sequence[int]) -> Expr:
    shape = tuple(expr.shape[axis] for axis in order)
    if [axis for axis in order if expr.shape[axis] != 1] == _long_axes(expr.shape):
        return reshaped_expr(expr, shape)
    return call(f"transpose<{sizes.arguments(order)}>", [expr], expr.element, shape)


def arranged(value: Value, order: Sequence[int] | None = None) -> Expr:
    """The node that holds the axes in some order, by default the model's."""
    if order is not None:
        value = transpose(value, order)
    tensor = as_tensor(value)
    return transposed_expr(tensor.expr, tensor.axes)


def ensure_shape(value: Value, shape: Shape, otherwise: str) -> Value:
    """The value under a shape that it must have. What is not certain is checked in each call."""
    if value.shape == shape:
        return value
    pairs = [(a, b) for a, b in zip(value.shape, shape) if a != b]
    require(value.rank == len(shape) and all(sizes.may_equal(*each) for each in pairs), otherwise)
    for pair in pairs:
        if found := sizes.solution(*pair):
            raise SizeFoundError(*found)
    tensor = as_tensor(value)
    in_memory = [shape[axis] for axis in tensor.order]
    head = f"ensure_shape<{sizes.arguments(in_memory)}>"
    across = [size for pair in pairs for size in pair]
    return Tensor(call(head, [tensor.expr], value.element, in_memory, across), tensor.axes)


def ensure_size(value: Value, axis: int, size: Size, otherwise: str) -> Value:
    return ensure_shape(value, (*value.shape[:axis], size, *value.shape[axis + 1 :]), otherwise)


def transpose(value: Value, order: Sequence[int]) -> Value:
    require(sorted(order) == list(range(value.rank)), f"{list(order)} is no order of its axes")
    if isinstance(value, Tensor):
        return Tensor(value.expr, tuple(value.axes[axis] for axis in order))
    axes = tuple(order)
    return value.moved(lambda array: array.transpose(axes))


def move_axis(value: Value, source: int, target: int) -> Value:
    order = [axis for axis in range(value.rank) if axis != source]
    order.insert(target, source)
    return transpose(value, order)


def _matching_runs(old: Shape, new: Shape) -> list[tuple[list[int], list[int]]]:
    """Cuts two shapes' long axes into the shortest runs that hold equally many elements."""
    axes = (_long_axes(old), _long_axes(new))
    runs: list[tuple[list[int], list[int]]] = []
    counts: list[Size] = [1, 1]
    while axes[0] or axes[1]:
        if counts[0] == counts[1]:
            runs.append(([], []))
        likely = [sizes.evaluate(count, 2**61 - 1) for count in counts]
        side = 0 if axes[0] and (likely[0] <= likely[1] or not axes[1]) else 1
        runs[-1][side].append(axes[side].pop(0))
        counts[side] *= (old, new)[side][runs[-1][side][-1]]
    return runs


def _order_after_reshape(tensor: Tensor, shape: Shape) -> list[int] | None:
    """An order of the new axes that moves no element. None if axes that merge lie apart."""
    if 0 in shape:
        return list(range(len(shape)))
    in_memory = [axis for axis in tensor.order if tensor.shape[axis] != 1]
    runs = sorted(_matching_runs(tensor.shape, shape), key=lambda run: in_memory.index(run[0][0]))
    if [axis for old, _ in runs for axis in old] != in_memory:
        return None
    order = [axis for _, new in runs for axis in new]
    for axis, size in enumerate(shape):
        if size == 1:
            order.insert(order.index(axis - 1) + 1 if axis else 0, axis)
    return order


def _holding(value: Value, shape: Shape, otherwise: str) -> Value:
    """The value in a shape that has as many elements as another, which it must have."""
    others = list(shape)
    own = [axis for axis, size in enumerate(value.shape) if not _remove(others, size)]
    own = [axis for axis in own if value.shape[axis] != 1]
    # The sizes that both have cancel. One of the rest may then follow from the others.
    for axis in own:
        rest = sizes.product(value.shape[other] for other in own if other != axis)
        size = sizes.quotient(sizes.product(others), rest)
        if size is not None and not sizes.is_static([value.shape[axis]]):
            return ensure_size(value, axis, size, otherwise)
    flat = reshape(value, [sizes.product(value.shape)])
    return ensure_shape(flat, (sizes.product(shape),), otherwise)


def _remove(items: list[Size], item: Size) -> bool:
    if item in items:
        items.remove(item)
        return True
    return False


def reshape(value: Value, new_sizes: Iterable[Size]) -> Value:
    shape = tuple(new_sizes)
    if shape == value.shape:
        return value
    misfit = f"{shape_text(value.shape)} cannot be reshaped to {shape_text(shape)}"
    require(not any(sizes.always_below(size, 0) for size in shape), misfit)
    if sizes.product(shape) != sizes.product(value.shape):
        return reshape(_holding(value, shape, misfit), shape)
    if isinstance(value, Constant):
        fixed = sizes.all_static(shape, "the shape")
        return value.moved(lambda array: array.reshape(fixed))
    order = _order_after_reshape(value, shape)
    if order is not None:
        return laid_out(reshaped_expr(value.expr, tuple(shape[axis] for axis in order)), order)
    result = plain(reshaped_expr(arranged(value), shape))
    is_flattening = len(shape) == 2 and shape[0] == value.shape[0]
    return replace(result, unflattened=value) if is_flattening else result


def unsqueeze(value: Value, *axes: int) -> Value:
    """Inserts axes of size 1, which get those positions."""
    shape = list(value.shape)
    for axis in sorted(axes):
        shape.insert(axis, 1)
    return reshape(value, shape)


def squeeze(value: Value, *axes: int) -> Value:
    for axis in axes:
        value = ensure_size(value, axis, 1, "an axis to remove is not of size 1")
    return reshape(value, (size for axis, size in enumerate(value.shape) if axis not in axes))


def with_rank(value: Value, rank: int) -> Value:
    return unsqueeze(value, *range(rank - value.rank))


def along_axis(vector: Value, axis: int, rank: int) -> Value:
    """A vector, shaped to broadcast along one axis."""
    require(vector.rank == 1, f"{shape_text(vector.shape)} is not the shape of a vector")
    return reshape(vector, vector.shape + (1,) * (rank - 1 - axis))
