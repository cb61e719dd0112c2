"""Convolutions, plain and transposed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .. import algebra, layouts, movement, sizes
from ..errors import require
from ..nodes import Call
from ..values import Expr, Value
from . import windows
from .registry import converter
from .windows import AUTO_PADS, WINDOW_ATTRIBUTES, Slide, option


def _kernel_sizes(node: Call) -> tuple[int, ...]:
    algebra.require_real(algebra.of_one_type(node[0], node[1])[0])
    require(node[1].rank in (3, 4), "only 1-D and 2-D windows are supported")
    shape = sizes.all_static(node[1].shape, "the kernel's shape")
    require(min(shape) > 0 and node.attribute("group") > 0, "its kernel is empty, or has no group")
    require(tuple(node.attribute("kernel_shape", shape[2:])) == shape[2:], "kernel_shape is wrong")
    return shape


def _arguments(node: Call, slides: Sequence[Slide]) -> list[Expr | str]:
    """The kernel, with its taps first, and the options other than padding."""
    return [
        layouts.arranged(node[1], [*range(2, node[1].rank), 1, 0]),
        *option("stride", [each.stride for each in slides], 1),
        *option("dilation", [each.dilation for each in slides], 1),
        *option("groups", [node.attribute("group")], 1),
    ]


def _plus_bias(node: Call, y: Value) -> Value:
    if not node.has(2):
        return y
    require(node[2].shape == y.shape[1:2], "it needs a bias for each filter")
    return algebra.add(y, layouts.along_axis(node[2], 1, y.rank))


@converter("Conv", *WINDOW_ATTRIBUTES, "group", auto_pad=AUTO_PADS)
def conv(node: Call) -> Value:
    filters, depth, *kernel = _kernel_sizes(node)
    slides, groups = windows.forward_slides(node, kernel), node.attribute("group")
    require(
        node[0].shape[1] == depth * groups and filters % groups == 0,
        "its channels do not fit its kernel",
    )
    arguments = [*_arguments(node, slides), *windows.padding_option(slides)]
    outputs = [each.outputs() for each in slides]
    y = windows.slide_over(f"conv{len(kernel)}d", node[0], arguments, outputs, filters)
    return _plus_bias(node, y)


def _transposed_slides(node: Call, kernel: Sequence[int]) -> list[Slide]:
    """The padding is what is cropped from the full result. At the end it may be negative."""
    slides, auto_pad = windows.given_slides(node, kernel), node.attribute("auto_pad")
    extras = node.attribute("output_padding") or [0] * len(kernel)
    wanted = node.attribute("output_shape")
    if wanted is None and auto_pad.startswith("SAME"):
        wanted = [each.inputs * each.stride for each in slides]
    require(len(extras) == len(wanted or kernel) == len(kernel), "a list has a wrong length")
    if wanted is not None:
        slides = [
            windows.padded_evenly(each, _full_size(each) + extra - size, auto_pad)
            for each, extra, size in zip(slides, extras, wanted)
        ]
    return [replace(each, after=each.after - extra) for each, extra in zip(slides, extras)]


def _full_size(slide: Slide) -> int:
    return (slide.inputs - 1) * slide.stride + slide.span


@converter(
    "ConvTranspose",
    *WINDOW_ATTRIBUTES,
    "group",
    "output_padding",
    "output_shape",
    auto_pad=AUTO_PADS,
)
def conv_transpose(node: Call) -> Value:
    channels, depth, *kernel = _kernel_sizes(node)
    slides, groups = _transposed_slides(node, kernel), node.attribute("group")
    require(
        node[0].shape[1] == channels and channels % groups == 0,
        "its channels do not fit its kernel",
    )
    cropped = [replace(each, after=max(each.after, 0)) for each in slides]
    outputs = [_full_size(each) - each.before - each.after for each in cropped]
    require(min(outputs) > 0, "its padding leaves no output")
    arguments = [*_arguments(node, slides), *windows.padding_option(cropped, default=None)]
    function = f"conv{len(kernel)}d_transpose"
    y: Value = windows.slide_over(function, node[0], arguments, outputs, depth * groups)
    for axis, slide in enumerate(slides, start=2):
        y = movement.pad(y, axis, 0, max(-slide.after, 0))
    return _plus_bias(node, y)
