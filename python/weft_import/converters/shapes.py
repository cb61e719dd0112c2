"""Operators that rearrange, join, cut or repeat a tensor."""

from __future__ import annotations

from collections.abc import Sequence

from .. import algebra, layouts, movement, sizes
from ..elements import INT64
from ..errors import require
from ..folding import constant
from ..layouts import reshape, transpose
from ..nodes import Call, made_by
from ..sizes import Size, shape_text
from ..values import Constant, Value, resolve_axes
from .registry import Result, converter


def _completed(x: Value, shape: Sequence[Size]) -> tuple[Value, Size]:
    """The size in the place of -1, and the input with the sizes for which there is one."""
    given = -sizes.product(shape)
    misfit = f"{shape_text(x.shape)} cannot be reshaped to {shape_text(shape)}"
    if sizes.quotient(sizes.product(x.shape), given) is None:
        # Most likely, a symbolic size was taken from another input that must have the same.
        for axis, (old, new) in enumerate(zip(x.shape, shape)):
            if not sizes.is_static([new]) and new not in x.shape and old not in shape:
                x = layouts.ensure_size(x, axis, new, misfit)
    require(given != 0, misfit)
    fixed = sizes.product(size for size in shape if isinstance(size, int) and size != -1)
    varying = sizes.product(size for size in shape if not isinstance(size, int))
    return x, sizes.floor_quotient(sizes.floor_quotient(sizes.product(x.shape), varying), fixed)


@converter("Reshape", allowzero=(0, 1))
def reshape_to(node: Call) -> Value:
    x, shape = node[0], node.sizes(1)
    if not node.attribute("allowzero"):
        shape = [x.shape[axis] if size == 0 else size for axis, size in enumerate(shape)]
    if -1 in shape:
        at = shape.index(-1)
        x, shape[at] = _completed(x, shape)
    return reshape(x, shape)


@converter("Flatten", "axis")
def flatten(node: Call) -> Value:
    x, axis = node[0], node.attribute("axis")
    require(abs(axis) <= x.rank, f"there is no axis {axis} among {x.rank}")
    return reshape(x, [sizes.product(x.shape[:axis]), sizes.product(x.shape[axis:])])


@converter("Squeeze", "axes")
def squeeze(node: Call) -> Value:
    x, axes = node[0], node.option("axes", 1)
    require(axes != [], "an empty list of axes is not supported, since runtimes differ on it")
    if axes is None:
        axes = [axis for axis, size in enumerate(x.shape) if sizes.equal(size, 1)]
    return layouts.squeeze(x, *resolve_axes(axes, x.rank))


@converter("Unsqueeze", "axes")
def unsqueeze(node: Call) -> Value:
    axes = node.option("axes", 1) or []
    return layouts.unsqueeze(node[0], *resolve_axes(axes, node[0].rank + len(axes)))


@converter("Transpose", "perm")
def permute(node: Call) -> Value:
    return transpose(node[0], node.attribute("perm", range(node[0].rank)[::-1]))


@converter("Concat", "axis")
def concat(node: Call) -> Value:
    return movement.concat(node.values(), node.axis(node[0].rank))


@converter("Split", "axis", "split", "num_outputs")
def split(node: Call) -> Result:
    x, count = node[0], len(node.node.outputs)
    axis = node.axis(x.rank)
    lengths = node.sizes(1) if node.has(1) else node.attribute("split")
    if lengths is None:
        require(node.attribute("num_outputs", count) == count, "num_outputs is not its outputs'")
        total = x.shape[axis]
        step = (total + count - 1) // count
        lengths = [step] * (count - 1) + [total - step * (count - 1)]
    require(len(lengths) == count, "it needs a size for each output")
    return list(movement.split(x, axis, lengths))


def _from_start(position: Size, length: Size) -> Size:
    if isinstance(position, int) and abs(position) >= sizes.UNBOUNDED:
        return length if position > 0 else -1
    if sizes.always_below(position, 0):
        return position + length
    # A formula that may have either sign, such as `time - 4`, is meant as a position.
    sizes.assume_positive(position + 1)
    return position


def _clamped(position: Size, low: Size, high: Size) -> Size:
    """A bound of a slice. A formula is left as it is where that keeps the sizes simple: within a
    table of positions or a mask. A call in which it lies outside then fails."""
    if isinstance(high, int) and not isinstance(position, int):
        return position
    return sizes.smaller(sizes.larger(position, low), high)


def _slice_axis(x: Value, axis: int, start: Size, end: Size, step: int) -> Value:
    require(step != 0, "a step is zero")
    length, is_backward = x.shape[axis], step < 0
    first = _clamped(_from_start(start, length), 0, length - is_backward)
    last = _clamped(_from_start(end, length), -is_backward, length - is_backward)
    distance = sizes.larger(first - last if is_backward else last - first, 0)
    if step == 1:
        return movement.window(x, axis, first, first + distance)
    return movement.every(x, axis, first, step, (distance + abs(step) - 1) // abs(step))


def _moving_window(node: Call) -> Value | None:
    """A slice from `i` to `i + n`, where `i` is known only at run time, as in a loop's body."""

    def bare(value: Value) -> Value:
        while view := made_by(value, "Unsqueeze", "Reshape"):
            value = view[0]
        return value

    total = made_by(bare(node[2]), "Add") if node[1].shape == (1,) else None
    if total is None or isinstance(node[1], Constant) or bare(total[0]) is not bare(node[1]):
        return None
    if not isinstance(length := total[1], Constant) or (node.has(4) and node.integers(4) != [1]):
        return None
    [axis] = resolve_axes(node.option("axes", 3) or [0], node[0].rank)
    first = movement.from_start(node[1], node[0].shape[axis])
    offsets = movement.positions(sizes.larger(length.array.item(), 0), first.element)
    return movement.gather(node[0], axis, algebra.add(first, offsets))


@converter("Slice", "starts", "ends", "axes")
def cut(node: Call) -> Value:
    x = node[0]
    if node.version < 10:
        starts, ends = node.attribute("starts"), node.attribute("ends")
    elif window := _moving_window(node):
        return window
    else:
        starts, ends = node.sizes(1), node.sizes(2)
    axes = resolve_axes(node.option("axes", 3) or range(len(starts)), x.rank)
    steps = node.integers(4) if node.has(4) else [1] * len(axes)
    require(len(starts) == len(ends) == len(axes) == len(steps), "its lists differ in length")
    for axis, start, end, step in zip(axes, starts, ends, steps):
        x = _slice_axis(x, axis, start, end, step)
    return x


@converter("Expand")
def expand(node: Call) -> Value:
    return algebra.broadcast(node[0], tuple(node.sizes(1)))


@converter("Tile")
def tile(node: Call) -> Value:
    x, repeats = node[0], node.sizes(1)
    require(len(repeats) == x.rank, "it needs a count for each axis")
    for axis, count in enumerate(repeats):
        if count != 1:
            size = x.shape[axis]
            copies = algebra.broadcast(
                layouts.unsqueeze(x, axis), movement.with_size(x.shape, axis, count, size)
            )
            x = reshape(copies, movement.with_size(x.shape, axis, count * size))
    return x


def _continued(x: Value, axis: int, before: Size, after: Size, mode: str) -> Value:
    """Pads with cells of the axis itself."""
    length = x.shape[axis]
    at = algebra.subtract(movement.positions(before + length + after), constant(before, INT64))
    if mode == "edge":
        return movement.take(x, axis, movement.nearest_inside(at, length))
    period = constant(length if mode == "wrap" else sizes.larger(2 * length - 2, 1), INT64)
    at = algebra.floor_mod(at, period)
    if mode == "reflect":
        last = constant(length - 1, INT64)
        at = algebra.subtract(last, algebra.absolute(algebra.subtract(last, at)))
    return movement.take(x, axis, at)


@converter("Pad", "pads", "value", mode=("constant", "reflect", "edge", "wrap"))
def pad(node: Call) -> Value:
    x, mode = node[0], node.attribute("mode")
    pads = node.sizes(1) if node.has(1) else node.attribute("pads", [])
    axes = resolve_axes(node.integers(3) if node.has(3) else range(x.rank), x.rank)
    require(len(pads) == 2 * len(axes), "it needs two pads for each axis")
    fill = node[2] if node.has(2) else node.attribute("value", 0)
    for axis, before, after in zip(axes, pads, pads[len(axes) :]):
        added = [sizes.larger(count, 0) for count in (before, after)]
        if mode == "constant" or added == [0, 0]:
            x = movement.pad(x, axis, before, after, fill)
        else:
            x = movement.pad(x, axis, before - added[0], after - added[1])
            x = _continued(x, axis, added[0], added[1], mode)
    return x


@converter("CenterCropPad", "axes")
def center_crop_pad(node: Call) -> Value:
    x = node[0]
    axes, wanted = resolve_axes(node.attribute("axes", range(x.rank)), x.rank), node.sizes(1)
    require(len(axes) == len(wanted), "it needs a size for each axis")
    for axis, size in zip(axes, wanted):
        growth = sizes.static(size - x.shape[axis], "the padding")
        before = int(growth / 2)
        x = movement.pad(x, axis, before, growth - before)
    return x


@converter("DepthToSpace", "blocksize", mode=("DCR", "CRD"))
def depth_to_space(node: Call) -> Value:
    block = node.attribute("blocksize")
    batch, channels, height, width = node[0].shape
    depth = sizes.static(channels, "the number of channels") // block**2
    if node.attribute("mode", "DCR") == "DCR":
        cells = transpose(
            reshape(node[0], [batch, block, block, depth, height, width]), [0, 3, 4, 1, 5, 2]
        )
    else:
        cells = transpose(
            reshape(node[0], [batch, depth, block, block, height, width]), [0, 1, 4, 2, 5, 3]
        )
    # Channels last, for the convolution that is likely to follow.
    merged = reshape(layouts.move_axis(cells, 1, 5), [batch, height * block, width * block, depth])
    return layouts.move_axis(merged, 3, 1)


@converter("SpaceToDepth", "blocksize")
def space_to_depth(node: Call) -> Value:
    block = node.attribute("blocksize")
    batch, channels, *plane = node[0].shape
    height, width = (size // block for size in plane)
    cells = reshape(node[0], [batch, channels, height, block, width, block])
    merged = reshape(
        transpose(cells, [0, 2, 4, 3, 5, 1]), [batch, height, width, channels * block**2]
    )
    return layouts.move_axis(merged, 3, 1)
