"""Pools. Those that weft has no op for gather their windows, one axis at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import algebra, movement, sizes
from ..elements import FLOAT, is_real
from ..errors import require
from ..nodes import Call
from ..sizes import Size
from ..values import Constant, Value
from . import windows
from .registry import converter
from .windows import AUTO_PADS, WINDOW_ATTRIBUTES, Slide


def _skipped(slide: Slide, auto_pad: str) -> Size:
    """The cells before the first window. Where a stride leaves cells over, a pool's SAME padding is
    negative, and is split between the ends as in ONNX Runtime."""
    if not auto_pad.startswith("SAME"):
        return 0
    return sizes.larger(-slide.same_padding - (auto_pad == "SAME_LOWER"), 0) // 2


def _placed(node: Call, counts_padding: bool = False) -> tuple[Value, list[Slide]]:
    """The input and its windows. Padding that counts becomes zeros in the input."""
    x, slides = node[0], windows.forward_slides(node, node.attribute("kernel_shape"))
    for at, slide in enumerate(slides):
        x = movement.pad(x, at + 2, -_skipped(slide, node.attribute("auto_pad")), 0)
        slides[at] = replace(slide, inputs=x.shape[at + 2])
    longer = [each.rounded_up() for each in slides] if node.attribute("ceil_mode") else slides
    if node.attribute("auto_pad") != "NOTSET":
        require(
            [each.outputs for each in longer] == [each.outputs for each in slides],
            "ceil_mode with auto_pad is not supported, since runtimes differ on it",
        )
    if not counts_padding:
        return x, longer
    x, bare = windows.padded_first(x, slides, always=True)
    return x, [replace(c, after=b.after - a.after) for a, b, c in zip(slides, longer, bare)]


def _native(kind: str, x: Value, slides: Sequence[Slide]) -> Value | None:
    """weft's own pool, if it takes these windows."""
    pads = [(count, each.taps) for each in slides for count in (each.before, each.after)]
    fits = all(isinstance(count, int) and count < taps for count, taps in pads)
    if (
        not fits
        or len(slides) > 2
        or any(each.dilation > 1 for each in slides)
        or not is_real(x.element)
    ):
        return None
    taps, strides = [each.taps for each in slides], [each.stride for each in slides]
    options = [] if strides == taps else windows.option("stride", strides, None)
    function = f"{kind}_pool{len(slides)}d<{sizes.arguments(taps)}>"
    channels = sizes.static(x.shape[1], "the number of channels")
    require(channels > 0, "its input has no channel")
    outputs = [each.outputs for each in slides]
    options += windows.padding_option(slides)
    return windows.slide_over(function, x, options, outputs, channels)


def _natively(kind: str, x: Value, slides: Sequence[Slide]) -> tuple[Value, Sequence[Slide]]:
    """Pools as far as weft's own ops can, and gives the leading axes that are left."""
    if len(slides) == 3 and (planes := _native(kind, windows.as_planes(x), slides[1:])):
        return windows.as_volume(planes, x.shape[0], x.shape[2]), slides[:1]
    pooled = _native(kind, x, slides)
    return (x, slides) if pooled is None else (pooled, [])


def _cells(slide: Slide, may_be_padding: bool = False) -> tuple[Value, Value]:
    """The cells of each window, moved inside the axis, and whether they were inside."""
    cells = slide.cells()
    nearest = movement.nearest_inside(cells, slide.inputs)
    is_inside = algebra.compare(cells, "==", nearest)
    if isinstance(is_inside, Constant) and not may_be_padding:
        require(bool(is_inside.array.any(axis=1).all()), "a window holds only padding")
    return nearest, is_inside


def _summed(x: Value, slides: Sequence[Slide], average: bool) -> Value:
    for axis, slide in enumerate(slides, start=2):
        cells, is_inside = _cells(slide, may_be_padding=not average)
        weights = algebra.cast(is_inside, x.element)
        if average:
            weights = algebra.divide(weights, algebra.reduce("sum", weights, [1]))
        x = movement.weighted_sum(x, axis, cells, weights)
    return x


def _largest(x: Value, slides: Sequence[Slide]) -> Value:
    x, slides = _natively("max", x, slides)
    for axis, slide in enumerate(slides, start=2):
        cells, is_inside = _cells(slide)
        # A cell of the same window stands in for the padding.
        last = algebra.reduce("max", algebra.where(is_inside, cells, 0), [1])
        taps = movement.take(x, axis, algebra.where(is_inside, cells, last))
        x = algebra.reduce("max", taps, [axis + 1], keep=False)
    return x


# The order concerns only the second output, which is refused.
@converter("MaxPool", *WINDOW_ATTRIBUTES, "ceil_mode", "storage_order", auto_pad=AUTO_PADS)
def max_pool(node: Call) -> Value:
    x, slides = _placed(node)
    if is_real(x.element):
        return _largest(*windows.padded_first(x, slides, -np.inf))
    # A float holds every byte.
    if x.element.itemsize == 1:
        return algebra.cast(_largest(algebra.cast(x, FLOAT), slides), x.element)
    return _largest(x, slides)


@converter("AveragePool", *WINDOW_ATTRIBUTES, "ceil_mode", "count_include_pad", auto_pad=AUTO_PADS)
def average_pool(node: Call) -> Value:
    x, slides = _placed(node, bool(node.attribute("count_include_pad")))
    return _summed(*_natively("average", x, slides), average=True)


def _power(x: Value, p: int) -> Value:
    require(p > 0, "p is not positive")
    if p == 2:
        return algebra.square(x)
    return algebra.arithmetic("pow", algebra.absolute(x), p, np.power)


def _root(x: Value, p: int) -> Value:
    if p == 2:
        return algebra.real_function("sqrt", x, np.sqrt)
    return algebra.arithmetic("pow", x, 1 / p, np.power)


@converter("LpPool", *WINDOW_ATTRIBUTES, "ceil_mode", "p", auto_pad=AUTO_PADS)
def lp_pool(node: Call) -> Value:
    p = node.attribute("p")
    x, slides = _placed(node)
    return _root(_summed(_power(x, p), slides, average=False), p)


@converter("GlobalAveragePool GlobalMaxPool GlobalLpPool", "p")
def global_pool(node: Call) -> Value:
    x, axes = node[0], range(2, node[0].rank)
    algebra.require_real(x)
    if node.node.operator == "GlobalLpPool":
        p = node.attribute("p")
        return _root(algebra.reduce("sum", _power(x, p), axes), p)
    return algebra.reduce("max" if node.node.operator == "GlobalMaxPool" else "mean", x, axes)
