"""Picking, joining and repeating elements, in the layout that the data has."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce as fold_left

import numpy as np

from . import algebra, sizes
from .elements import INT, INT64, Array, Element, cpp_name, is_integer
from .errors import require
from .folding import check_affordable, constant, foldable, part_of
from .layouts import (
    along_axis,
    arranged,
    as_tensor,
    ensure_shape,
    ensure_size,
    laid_out,
    order_of,
    plain,
    reshape,
    squeeze,
    unsqueeze,
)
from .sizes import Shape, Size, shape_text
from .values import Constant, Form, Tensor, Value, call

#: Clang folds over at most 256 operands.
_MOST_PARTS = 64


def with_size(shape: Shape, axis: int, *new: Size) -> Shape:
    return (*shape[:axis], *new, *shape[axis + 1 :])


def iota(count: Size, element: Element) -> Tensor:
    head = f"iota<{sizes.arguments([count])}, {cpp_name(element)}>"
    return plain(call(head, [], element, [count], across=[count]))


def positions(count: Size, element: Element = INT64) -> Value:
    """0 up to `count`, as a constant if it can be one."""
    if not isinstance(count, int):
        return iota(count, element)
    check_affordable([count])
    return constant(np.arange(count), element)


def window(value: Value, axis: int, begin: Size, end: Size) -> Value:
    """Positions `begin` up to `end`. A call in which they do not lie inside the axis fails."""
    if (begin, end) == (0, value.shape[axis]):
        return value
    if isinstance(value, Constant) and isinstance(begin, int) and isinstance(end, int):
        return part_of(value, lambda array: array[(*[slice(None)] * axis, slice(begin, end))])
    if sizes.counts_in([begin]) and not sizes.counts_in([end - begin]):
        return gather(value, axis, algebra.add(iota(end - begin, INT64), constant(begin, INT64)))
    tensor = as_tensor(value)
    at = tensor.axes[axis]
    head = f"slice<{sizes.arguments([at, begin, end])}>"
    shape = with_size(tensor.expr.shape, at, end - begin)
    across = [value.shape[axis], begin, end]
    return Tensor(call(head, [tensor.expr], value.element, shape, across), tensor.axes)


def pick(value: Value, axis: int, position: Size) -> Value:
    """One position, without its axis."""
    return squeeze(window(value, axis, position, position + 1), axis)


def split(value: Value, axis: int, lengths: Sequence[Size]) -> list[Value]:
    ends: list[Size] = [0]
    for length in lengths:
        require(not sizes.always_below(length, 0), "a part has a negative size")
        ends.append(ends[-1] + length)
    value = ensure_size(value, axis, ends[-1], f"{shape_text(lengths)} do not add up to the axis")
    return [window(value, axis, begin, end) for begin, end in zip(ends, ends[1:])]


def concat(values: Sequence[Value], axis: int) -> Value:
    values = algebra.of_one_type(*values)
    misfit = f"{' and '.join(shape_text(each.shape) for each in values)} cannot be joined"
    require(len({each.rank for each in values}) == 1, misfit)
    common = tuple(map(sizes.simplest, zip(*(each.shape for each in values))))
    values = [
        ensure_shape(each, with_size(common, axis, each.shape[axis]), misfit) for each in values
    ]
    values = [each for each in values if each.shape[axis] != 0] or values[:1]
    if len(values) == 1:
        return values[0]
    if known := foldable(values):
        return constant(np.concatenate([each.array for each in known], axis), known[0].element)
    if len(values) > _MOST_PARTS:
        starts = range(0, len(values), _MOST_PARTS)
        return concat([concat(values[at : at + _MOST_PARTS], axis) for at in starts], axis)
    order = order_of(algebra.leader_of(values))
    at = order.index(axis)
    parts = [arranged(each, order) for each in values]
    total: Size = 0
    for each in values:
        total += each.shape[axis]
    shape = with_size(parts[0].shape, at, total)
    return laid_out(call(f"concat<{at}>", parts, parts[0].element, shape), order)


def stack(values: Sequence[Value], axis: int) -> Value:
    return concat([unsqueeze(each, axis) for each in values], axis)


def from_start(indices: Value, length: Size) -> Value:
    """Indices into an axis, with the negative ones counted from its end."""
    require(is_integer(indices.element), "its indices are not integers")
    if indices.element not in (INT, INT64):
        indices = algebra.cast(indices, INT64)
    if isinstance(indices, Constant) and not indices.is_symbolic and isinstance(length, int):
        outside = indices.array[(indices.array < -length) | (indices.array >= length)]
        require(outside.size == 0, f"the indices {outside[:4]} are outside an axis of {length}")
    wrapped = algebra.add(indices, constant(length, indices.element))
    return algebra.where(algebra.compare(indices, "<", 0), wrapped, indices)


def nearest_inside(indices: Value, length: Size) -> Value:
    """Indices into an axis, with those outside it moved to its nearer end."""
    return algebra.minimum(algebra.maximum(indices, 0), constant(length - 1, INT64))


def gather(value: Value, axis: int, indices: Value) -> Value:
    """Picks positions along an axis. None is negative."""
    if isinstance(indices, Constant):
        known = foldable([value])
        if known and not indices.is_symbolic:
            picked = np.take(known[0].array, indices.array, axis)
            return constant(picked, value.element)
        if indices.rank == 0 and isinstance(value, Tensor):
            return pick(value, axis, indices.array.item())

    tensor = as_tensor(value)
    at = tensor.axes[axis]
    inner = order_of(indices)
    order: list[int] = []
    for old in tensor.order:
        if old == axis:
            order += [axis + each for each in inner]
        else:
            order.append(old if old < axis else old + indices.rank - 1)
    places = arranged(indices, inner)
    is_table = at == 0 and tensor.expr.form is Form.STORED and isinstance(indices, Tensor)
    head = "embedding_lookup" if is_table else f"gather<{at}>"
    shape = with_size(tensor.expr.shape, at, *places.shape)
    across = [value.shape[axis]]
    return laid_out(call(head, [tensor.expr, places], value.element, shape, across), order)


def take(value: Value, axis: int, places: Value | Sequence[int] | Array) -> Value:
    """Picks positions that follow from the sizes, in the cheapest way if they are known now."""
    if isinstance(places, Tensor) or (isinstance(places, Constant) and places.is_symbolic):
        return gather(value, axis, places)
    at = np.asarray(places.array if isinstance(places, Constant) else places, dtype=np.int64)
    steps = set(np.diff(at).tolist()) if at.ndim == 1 else None
    if steps is not None and steps <= {1}:
        first = int(at[0]) if at.size else 0
        return window(value, axis, first, first + at.size)
    if isinstance(value, Constant) and (foldable([value]) or np.unique(at).size == at.size):
        return part_of(value, lambda array: np.take(array, at, axis))
    if steps is not None and len(steps) == 1:
        regular = algebra.add(algebra.multiply(iota(at.size, INT), steps.pop()), int(at[0]))
        return gather(value, axis, regular)
    return gather(value, axis, constant(at, INT if at.max(initial=0) < 2**31 else INT64))


def gather_along(value: Value, axis: int, indices: Value) -> Value:
    """Picks from each line by its own indices. On the other axes the sizes are equal."""
    order = order_of(algebra.leader_of([value, indices]))
    operands = [arranged(value, order), arranged(indices, order)]
    head = f"gather_along<{order.index(axis)}>"
    across = [value.shape[axis]]
    return laid_out(call(head, operands, value.element, operands[1].shape, across), order)


def scatter(value: Value, places: Value, rows: Value) -> Value:
    """Replaces positions of the first axis. None is negative."""
    value, rows = algebra.of_one_type(value, rows)
    rows = ensure_shape(rows, places.shape + value.shape[1:], "its updates do not fit its indices")
    known = foldable([value, places, rows])
    if known and not known[1].is_symbolic:
        array = known[0].array.astype(np.result_type(known[0].array, known[2].array))
        array[known[1].array] = known[2].array
        return constant(array, value.element)
    operands = [arranged(each) for each in (value, places, rows)]
    across = value.shape + rows.shape
    return plain(call("scatter", operands, value.element, value.shape, across))


def every(value: Value, axis: int, first: Size, step: int, count: Size) -> Value:
    """`count` positions, `step` apart."""
    steps = algebra.multiply(positions(count), step)
    return take(value, axis, algebra.add(steps, constant(first, INT64)))


def flip(value: Value, axis: int) -> Value:
    return every(value, axis, value.shape[axis] - 1, -1, value.shape[axis])


def pad(value: Value, axis: int, before: Size, after: Size, fill: algebra.Operand = 0) -> Value:
    """Adds cells of one number, or removes cells where a count is negative."""
    value, cell = algebra.of_one_type(value, fill)
    begin, end = -sizes.smaller(before, 0), value.shape[axis] + sizes.smaller(after, 0)
    require(not sizes.always_below(end, begin), "it crops too much")
    value = window(value, axis, begin, end)
    before, after = sizes.larger(before, 0), sizes.larger(after, 0)
    cell = reshape(cell, ())
    if isinstance(value, Constant) or before == after == 0:
        ends = [
            algebra.broadcast(cell, with_size(value.shape, axis, count))
            for count in (before, after)
        ]
        return concat([ends[0], value, ends[1]], axis)
    at = value.axes[axis]
    shape = with_size(value.expr.shape, at, value.shape[axis] + before + after)
    head = f"pad<{sizes.arguments([at, before, after])}>"
    across = [shape[at]]
    padded = call(head, [value.expr, arranged(cell)], value.element, shape, across)
    return Tensor(padded, value.axes)


def weighted_sum(value: Value, axis: int, cells: Value, weights: Value) -> Value:
    """A new axis, each cell of which mixes some cells of the old. Both tables are [cells, taps]."""
    algebra.require_real(value)
    weights = algebra.cast(weights, value.element)
    taps = sizes.static(cells.shape[1], "the size of a window")
    if taps <= 2:
        terms = [
            algebra.multiply(
                take(value, axis, pick(cells, 1, tap)),
                along_axis(pick(weights, 1, tap), axis, value.rank),
            )
            for tap in range(taps)
        ]
        return fold_left(algebra.add, terms)
    shares = reshape(weights, weights.shape + (1,) * (value.rank - 1 - axis))
    products = algebra.multiply(take(value, axis, cells), shares)
    return algebra.reduce("sum", products, [axis + 1], keep=False)
