"""Pools. Those that weft has no op for gather their windows, one axis at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import algebra, movement, sizes
from ..elements import is_real
from ..errors import require
from ..nodes import Call
from ..values import Value
from . import windows
from .registry import converter
from .windows import AUTO_PADS, WINDOW_ATTRIBUTES, Slide


def _skipped(slide: Slide, auto_pad: str) -> int:
    """The cells before the first window. Where a stride leaves cells over, a pool's SAME padding is
    negative, and is split between the ends as in ONNX Runtime."""
    if not auto_pad.startswith("SAME"):
        return 0
    return max(-slide.same_padding - (auto_pad == "SAME_LOWER"), 0) // 2


def _placed(node: Call) -> tuple[Value, list[Slide], list[int]]:
    """The input, its windows, and how many there are along each axis."""
    x, slides = node[0], windows.forward_slides(node, node.attribute("kernel_shape"))
    for at, slide in enumerate(slides):
        skipped = _skipped(slide, node.attribute("auto_pad"))
        x = movement.pad(x, at + 2, -skipped, 0)
        slides[at] = replace(slide, inputs=slide.inputs - skipped)
    round_up = bool(node.attribute("ceil_mode"))
    outputs = [each.outputs(round_up) for each in slides]
    require(
        node.attribute("auto_pad") == "NOTSET" or outputs == [each.outputs() for each in slides],
        "ceil_mode with auto_pad is not supported, since runtimes differ on it",
    )
    return x, slides, outputs


def _native(kind: str, x: Value, slides: Sequence[Slide], outputs: Sequence[int]) -> Value | None:
    """weft's own pool, if it takes these windows. Rounding up is more padding at the end."""
    slides = [
        replace(each, after=max(each.after, int(each.cells(count).max()) + 1 - each.inputs))
        for each, count in zip(slides, outputs)
    ]
    fits = all(
        each.dilation == 1 and max(each.before, each.after) < each.taps and each.outputs() == count
        for each, count in zip(slides, outputs)
    )
    if not fits or len(slides) > 2 or not is_real(x.element):
        return None
    taps, strides = [each.taps for each in slides], [each.stride for each in slides]
    options = [] if strides == taps else windows.option("stride", strides, None)
    function = f"{kind}_pool{len(slides)}d<{sizes.arguments(taps)}>"
    channels = sizes.static(x.shape[1], "the number of channels")
    require(channels > 0, "its input has no channel")
    return windows.slide_over(
        function, x, options + windows.padding_option(slides), outputs, channels
    )


def _summed(x: Value, slides: Sequence[Slide], outputs: Sequence[int], average: bool) -> Value:
    for axis, (slide, count) in enumerate(zip(slides, outputs), start=2):
        cells = slide.cells(count)
        inside = (cells >= 0) & (cells < slide.inputs)
        require(not average or bool(inside.any(axis=1).all()), "a window holds only padding")
        weights = inside / (inside.sum(axis=1, keepdims=True) if average else 1)
        x = movement.weighted_sum(x, axis, cells.clip(0, slide.inputs - 1), weights)
    return x


# The order concerns only the second output, which is refused.
@converter("MaxPool", *WINDOW_ATTRIBUTES, "ceil_mode", "storage_order", auto_pad=AUTO_PADS)
def max_pool(node: Call) -> Value:
    x, slides, outputs = _placed(node)
    if (pooled := _native("max", x, slides, outputs)) is not None:
        return pooled
    for axis, (slide, count) in enumerate(zip(slides, outputs), start=2):
        cells = slide.cells(count)
        inside = (cells >= 0) & (cells < slide.inputs)
        require(bool(inside.any(axis=1).all()), "a window holds only padding")
        # A cell of the same window stands in for the padding.
        cells = np.where(inside, cells, np.where(inside, cells, 0).max(axis=1, keepdims=True))
        x = algebra.reduce("max", movement.take(x, axis, cells), [axis + 1], keep=False)
    return x


@converter("AveragePool", *WINDOW_ATTRIBUTES, "ceil_mode", "count_include_pad", auto_pad=AUTO_PADS)
def average_pool(node: Call) -> Value:
    x, slides, outputs = _placed(node)
    if node.attribute("count_include_pad"):
        for axis, slide in enumerate(slides, start=2):
            x = movement.pad(x, axis, slide.before, slide.after)
        slides = [
            replace(each, inputs=each.before + each.inputs + each.after, before=0, after=0)
            for each in slides
        ]
    return _native("average", x, slides, outputs) or _summed(x, slides, outputs, average=True)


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
    x, slides, outputs = _placed(node)
    return _root(_summed(_power(x, p), slides, outputs, average=False), p)


@converter("GlobalAveragePool GlobalMaxPool GlobalLpPool", "p")
def global_pool(node: Call) -> Value:
    x, axes = node[0], range(2, node[0].rank)
    algebra.require_real(x)
    if node.node.operator == "GlobalLpPool":
        p = node.attribute("p")
        return _root(algebra.reduce("sum", _power(x, p), axes), p)
    return algebra.reduce("max" if node.node.operator == "GlobalMaxPool" else "mean", x, axes)
