"""Operators that rearrange, join, cut or repeat a tensor."""

from __future__ import annotations

import numpy as np

from .. import layouts, movement, sizes
from ..errors import NodeError, require
from ..layouts import reshape, transpose
from ..nodes import Call
from ..sizes import Size, shape_text
from ..values import Value, resolve_axes
from .registry import Result, converter


@converter("Reshape", allowzero=(0, 1))
def reshape_to(node: Call) -> Value:
    x, shape = node[0], node.sizes(1)
    if not node.attribute("allowzero"):
        shape = [x.shape[axis] if size == 0 else size for axis, size in enumerate(shape)]
    if -1 in shape:
        rest = sizes.quotient(sizes.product(x.shape), -sizes.product(shape))
        if rest is None:
            hint = "" if sizes.is_static(x.shape) else "; fix the batch with --dim"
            raise NodeError(
                f"{shape_text(x.shape)} cannot be reshaped to {shape_text(shape)}{hint}"
            )
        shape[shape.index(-1)] = rest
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
        step = sizes.quotient(total, count)
        if step is None:
            step = -(-sizes.static(total, "the size of a part") // count)
        lengths = [step] * (count - 1) + [total - step * (count - 1)]
    require(len(lengths) == count, "it needs a size for each output")
    return list(movement.split(x, axis, lengths))


def _clamped(position: Size, length: Size) -> Size:
    """A bound of a forward slice. On the batch, it must hold for every size."""
    if isinstance(position, int) and abs(position) >= sizes.UNBOUNDED:
        return length if position > 0 else 0
    if sizes.less(position, 0):
        position += length
    return sizes.smaller(sizes.larger(position, 0), length)


def _slice_axis(x: Value, axis: int, start: Size, end: Size, step: int) -> Value:
    if step == 1:
        begin = _clamped(start, x.shape[axis])
        return movement.window(x, axis, begin, sizes.larger(begin, _clamped(end, x.shape[axis])))
    first, last, length = sizes.all_static([start, end, x.shape[axis]], "a slice with a step")
    require(step != 0, "a step is zero")
    # Unlike in Python, a backward slice that starts before the axis takes its first cell.
    return movement.take(x, axis, range(length)[max(first, -length) : last : step])


@converter("Slice", "starts", "ends", "axes")
def cut(node: Call) -> Value:
    x = node[0]
    if node.version < 10:
        starts, ends = node.attribute("starts"), node.attribute("ends")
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
    return movement.broadcast(node[0], tuple(node.sizes(1)))


@converter("Tile")
def tile(node: Call) -> Value:
    x, repeats = node[0], node.sizes(1)
    require(len(repeats) == x.rank, "it needs a count for each axis")
    for axis, count in enumerate(repeats):
        if count != 1:
            size = x.shape[axis]
            copies = movement.broadcast(
                layouts.unsqueeze(x, axis), movement.with_size(x.shape, axis, count, size)
            )
            x = reshape(copies, movement.with_size(x.shape, axis, count * size))
    return x


@converter("Pad", "pads", "value", mode=("constant", "reflect", "edge", "wrap"))
def pad(node: Call) -> Value:
    x, mode, pads = node[0], node.attribute("mode"), node.option("pads", 1) or []
    axes = resolve_axes(node.integers(3) if node.has(3) else range(x.rank), x.rank)
    require(len(pads) == 2 * len(axes), "it needs two pads for each axis")
    fill = node[2] if node.has(2) else node.attribute("value", 0)
    for axis, before, after in zip(axes, pads, pads[len(axes) :]):
        if mode == "constant" or max(before, after) <= 0:
            x = movement.pad(x, axis, before, after, fill)
        else:
            x = movement.pad(x, axis, min(before, 0), min(after, 0))
            cells = np.arange(sizes.static(x.shape[axis], "the padding"))
            x = movement.take(x, axis, np.pad(cells, (max(before, 0), max(after, 0)), mode))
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
    height, width = (size // block for size in sizes.all_static(plane, "the image's size"))
    cells = reshape(node[0], [batch, channels, height, block, width, block])
    merged = reshape(
        transpose(cells, [0, 2, 4, 3, 5, 1]), [batch, height, width, channels * block**2]
    )
    return layouts.move_axis(merged, 3, 1)
