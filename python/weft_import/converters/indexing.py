"""Operators that take or give positions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .. import algebra, counting, layouts, movement, sizes
from ..elements import BOOL, INT, INT64
from ..errors import require
from ..folding import constant
from ..nodes import Call
from ..values import Constant, Value, call, resolve_axis
from .registry import Result, converter

_TOO_LARGE = "its indices are larger than its data"


@converter("Gather", "axis")
def gather(node: Call) -> Value:
    axis = node.axis(node[0].rank)
    return movement.gather(node[0], axis, movement.from_start(node[1], node[0].shape[axis]))


@converter("GatherElements", "axis")
def gather_elements(node: Call) -> Value:
    x, indices = node[0], node[1]
    axis = node.axis(x.rank)
    require(x.rank == indices.rank, "its inputs differ in rank")
    for other, size in enumerate(indices.shape):
        if other != axis:
            require(not sizes.always_below(x.shape[other], size), _TOO_LARGE)
            x = movement.window(x, other, 0, size)
    return movement.gather_along(x, axis, movement.from_start(indices, x.shape[axis]))


def _within(indices: Value, length: sizes.Size) -> Value:
    """Checked, since an index beyond its own axis would pass for one in the next row."""
    positions = algebra.cast(movement.from_start(indices, length), INT64)
    if isinstance(positions, Constant) and isinstance(length, int):
        return positions
    return movement.gather(movement.iota(length, INT64), 0, positions)


def _flat(coordinates: Sequence[Value], lengths: Sequence[sizes.Size]) -> Value:
    """The positions along some axes that are merged into one."""
    flat = coordinates[0]
    for coordinate, length in zip(coordinates[1:], lengths[1:]):
        flat = algebra.add(algebra.multiply(flat, constant(length, INT64)), coordinate)
    return flat


def _rows_and_positions(x: Value, indices: Value, shared: int) -> tuple[Value, Value]:
    """`x` with its indexed axes merged, and the row that each index names."""
    depth = sizes.static(indices.shape[-1], "the length of an index")
    require(
        0 <= shared < indices.rank and 0 < depth <= x.rank - shared, "an index has a wrong length"
    )
    wanted = x.shape[:shared] + indices.shape[shared:]
    indices = layouts.ensure_shape(indices, wanted, "its inputs' batch axes differ")
    last, lengths = indices.rank - 1, x.shape[: shared + depth]
    coordinates = [
        layouts.along_axis(movement.positions(lengths[at]), at, last) for at in range(shared)
    ]
    coordinates += [
        _within(movement.pick(indices, last, at), lengths[shared + at]) for at in range(depth)
    ]
    rows = layouts.reshape(x, [sizes.product(lengths), *x.shape[len(lengths) :]])
    return rows, _flat(coordinates, lengths)


@converter("GatherND", "batch_dims")
def gather_nd(node: Call) -> Value:
    rows, positions = _rows_and_positions(node[0], node[1], node.attribute("batch_dims", 0))
    return movement.gather(rows, 0, positions)


@converter("ScatterND", reduction=("none",))
def scatter_nd(node: Call) -> Value:
    rows, positions = _rows_and_positions(node[0], node[1], 0)
    return layouts.reshape(movement.scatter(rows, positions, node[2]), node[0].shape)


@converter("ScatterElements Scatter", "axis", reduction=("none",))
def scatter_elements(node: Call) -> Value:
    x, indices = node[0], node[1]
    axis = node.axis(x.rank)
    require(x.rank == indices.rank, "its inputs differ in rank")
    coordinates = []
    for at, size in enumerate(indices.shape):
        if at == axis:
            coordinates.append(_within(indices, x.shape[at]))
        else:
            require(not sizes.always_below(x.shape[at], size), _TOO_LARGE)
            inside = movement.window(movement.positions(x.shape[at]), 0, 0, size)
            coordinates.append(layouts.along_axis(inside, at, x.rank))
    cells = layouts.reshape(x, [sizes.product(x.shape)])
    return layouts.reshape(movement.scatter(cells, _flat(coordinates, x.shape), node[2]), x.shape)


@converter("OneHot", "axis")
def one_hot(node: Call) -> Value:
    indices, depth = algebra.cast(node[0], INT64), int(node.array(1).item())
    axis = resolve_axis(node.attribute("axis"), indices.rank + 1)
    require(node[2].shape == (2,) and depth > 0, "it needs a depth and two values")
    if node.version >= 11:
        indices = algebra.where(
            algebra.compare(indices, "<", 0), algebra.add(indices, depth), indices
        )
    positions = layouts.along_axis(movement.iota(depth, INT64), axis, indices.rank + 1)
    is_hot = algebra.compare(layouts.unsqueeze(indices, axis), "==", positions)
    return algebra.where(is_hot, movement.pick(node[2], 0, 1), movement.pick(node[2], 0, 0))


@converter("Trilu", "upper")
def triangle(node: Call) -> Value:
    x = node[0]
    rows, columns = map(movement.positions, x.shape[-2:])
    diagonal = algebra.subtract(layouts.unsqueeze(columns, 0), layouts.unsqueeze(rows, 1))
    offset = layouts.reshape(node[1], ()) if node.has(1) else 0
    return algebra.where(
        algebra.compare(diagonal, ">=" if node.attribute("upper") else "<=", offset), x, 0
    )


@converter("ArgMax ArgMin", "axis", "keepdims", "select_last_index")
def best_position(node: Call) -> Value:
    x, function = node[0], node.node.operator.lower()
    axis = node.axis(x.rank)
    if node.attribute("select_last_index"):
        from_end = algebra.best_position(function, movement.flip(x, axis), axis)
        found = algebra.subtract(constant(x.shape[axis] - 1, INT), from_end)
    else:
        found = algebra.best_position(function, x, axis)
    found = algebra.cast(found, INT64)
    return layouts.unsqueeze(found, axis) if node.attribute("keepdims") else found


@converter("TopK", "axis", "k", "largest", "sorted")
def top_k(node: Call) -> Result:
    x = node[0]
    algebra.require_number(x)
    axis = node.axis(x.rank)
    [count] = node.integers(1) if node.has(1) else [node.attribute("k")]
    require(count >= 0 and not sizes.always_below(x.shape[axis], count), "k exceeds the axis")
    function = "arg_top_k" if node.attribute("largest", 1) else "arg_bottom_k"
    positions = algebra.over_last_axis(f"{function}<{count}>", x, axis, INT, count)
    return [movement.gather_along(x, axis, positions), algebra.cast(positions, INT64)]


@converter("NonZero")
def non_zero(node: Call) -> Value:
    x = node[0]
    require(x.rank > 0, "a scalar is not supported")
    if isinstance(x, Constant):
        return constant(np.nonzero(node.array(0)), INT64)
    flat = counting.true_positions(algebra.cast(x, BOOL), node.origin)
    return movement.stack(counting.coordinates(flat, x.shape), 0)


@converter("NonMaxSuppression", center_point_box=(0, 1))
def non_max_suppression(node: Call) -> Value:
    boxes, scores = algebra.of_one_type(node[0], node[1])
    require(boxes.rank == scores.rank == 3, "its boxes and its scores need three axes")
    shape = (scores.shape[0], scores.shape[2], 4)
    boxes = layouts.ensure_shape(boxes, shape, "its boxes do not fit its scores")
    if node.attribute("center_point_box"):
        centres, sides = movement.split(boxes, 2, [2, 2])
        boxes = movement.concat(
            [algebra.add(centres, algebra.multiply(sides, n)) for n in (-0.5, 0.5)], 2
        )
    defaults = constant(0, INT64), constant(0, scores.element), constant(-np.inf, scores.element)
    limits = [
        layouts.reshape(node[at], ()) if node.has(at) else v for at, v in enumerate(defaults, 2)
    ]
    operands = [layouts.arranged(each) for each in (boxes, scores, *limits)]
    chosen: Value = layouts.plain(
        call("non_max_suppression", operands, INT, scores.shape, shape[1:])
    )
    if isinstance(most := limits[0], Constant) and not sizes.never_below(
        most.array.item(), sizes.UNBOUNDED
    ):
        chosen = movement.window(
            chosen, 2, 0, sizes.smaller(sizes.larger(most.array.item(), 0), shape[1])
        )
    flat = counting.true_positions(algebra.compare(chosen, ">=", 0), node.origin)
    image, kind, _ = counting.coordinates(flat, chosen.shape)
    box = movement.gather(layouts.reshape(chosen, [sizes.product(chosen.shape)]), 0, flat)
    return movement.stack([image, kind, algebra.cast(algebra.maximum(box, 0), INT64)], 1)
