"""What convolutions share, and transposed ones. One over a volume becomes one over its planes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .. import algebra, layouts, movement, sizes
from ..elements import INT
from ..errors import require
from ..layouts import move_axis, reshape
from ..nodes import Call
from ..sizes import Size
from ..values import Expr, Value
from . import windows
from .registry import converter
from .windows import AUTO_PADS, WINDOW_ATTRIBUTES, Slide, option

_MISFIT = "its channels do not fit its kernel"


def kernel_sizes(node: Call, kernel: Value) -> tuple[int, ...]:
    require(kernel.rank in (3, 4, 5), "only 1-D, 2-D and 3-D windows are supported")
    shape = sizes.all_static(kernel.shape, "the kernel's shape")
    require(min(shape) > 0 and node.attribute("group") > 0, "its kernel is empty, or has no group")
    require(tuple(node.attribute("kernel_shape", shape[2:])) == shape[2:], "kernel_shape is wrong")
    return shape


def _arguments(kernel: Value, slides: Sequence[Slide], groups: int) -> list[Expr | str]:
    """The kernel, with its taps first, and the options other than padding."""
    return [
        layouts.arranged(kernel, [*range(2, kernel.rank), 1, 0]),
        *option("stride", [each.stride for each in slides], 1),
        *option("dilation", [each.dilation for each in slides], 1),
        *option("groups", [groups], 1),
    ]


def plus_bias(y: Value, bias: Value) -> Value:
    require(bias.shape == y.shape[1:2], "it needs a bias for each filter")
    return algebra.add(y, layouts.along_axis(bias, 1, y.rank))


def _stacked_planes(x: Value, depth: Slide, fill: algebra.Operand = 0) -> Value:
    """A plane for each window along the depth, in which each channel is followed by its taps."""
    x = movement.pad(x, 2, depth.before, depth.after, fill)
    taps = [
        windows.as_planes(movement.every(x, 2, tap * depth.dilation, depth.stride, depth.outputs))
        for tap in range(depth.taps)
    ]
    count, channels, *plane = taps[0].shape
    return reshape(movement.stack(taps, 2), [count, channels * depth.taps, *plane])


def convolve(
    x: Value, kernel: Value, slides: Sequence[Slide], groups: int, zeros: Sequence[Value] = ()
) -> Value:
    """Bytes come with their two zero points, and give ints."""
    filters, inputs, *taps = sizes.all_static(kernel.shape, "the kernel's shape")
    require(filters % groups == 0, _MISFIT)
    x, fill = layouts.ensure_size(x, 1, inputs * groups, _MISFIT), zeros[0] if zeros else 0
    if len(slides) == 3:
        flat = reshape(kernel, [filters, inputs * taps[0], *taps[1:]])
        planes = convolve(_stacked_planes(x, slides[0], fill), flat, slides[1:], groups, zeros)
        return windows.as_volume(planes, x.shape[0], slides[0].outputs)
    if len(slides) == 1 and zeros:
        x, kernel = layouts.unsqueeze(x, 2), layouts.unsqueeze(kernel, 2)
        return layouts.squeeze(
            convolve(x, kernel, [Slide(1, 1, 1, 1, 0, 0), *slides], groups, zeros), 2
        )
    outputs = tuple(each.outputs for each in slides)
    x, slides = windows.padded_first(x, slides, fill)
    weights, *options = _arguments(kernel, slides, groups)
    function = "integer_conv2d" if zeros else f"conv{len(taps)}d"
    arguments = [weights, *map(layouts.arranged, zeros), *options, *windows.padding_option(slides)]
    y = windows.slide_over(function, x, arguments, [each.outputs for each in slides], filters)
    y.expr.element = INT if zeros else x.element
    return layouts.ensure_shape(y, (*y.shape[:2], *outputs), "its padding does not fit")


def _transposed_slides(node: Call, kernel: Sequence[int]) -> list[Slide]:
    """The padding is what is cropped from the full result. At the end it may be negative."""
    slides, auto_pad = windows.given_slides(node, kernel), node.attribute("auto_pad")
    extras = node.attribute("output_padding") or [0] * len(kernel)
    wanted = node.attribute("output_shape")
    if wanted is None and auto_pad.startswith("SAME"):
        wanted = [each.inputs * each.stride for each in slides]
    require(len(extras) == len(wanted or kernel) == len(kernel), "a list has a wrong length")
    if wanted is not None:
        totals = (_full_size(each) + n - size for each, n, size in zip(slides, extras, wanted))
        slides = [
            windows.padded_evenly(each, total, auto_pad)
            for each, total in zip(slides, sizes.all_static(totals, "the padding"))
        ]
    return [replace(each, after=each.after - extra) for each, extra in zip(slides, extras)]


def _full_size(slide: Slide) -> Size:
    return (slide.inputs - 1) * slide.stride + slide.span


def _transposed_volume(x: Value, kernel: Value, slides: Sequence[Slide], groups: int) -> Value:
    """Along the depth it is a plain convolution, of the planes spread apart by zeros."""
    depth, *plane = slides
    spread = movement.pad(layouts.unsqueeze(x, 3), 3, 0, depth.stride - 1)
    spread = reshape(spread, movement.with_size(x.shape, 2, depth.inputs * depth.stride))
    before, after = depth.span - 1 - depth.before, depth.span - depth.stride - depth.after
    plain = Slide(spread.shape[2], depth.taps, 1, depth.dilation, before, after)
    turned = move_axis(movement.flip(kernel, 2), 2, 1)
    flat = reshape(turned, [kernel.shape[0] * depth.taps, *turned.shape[2:]])
    planes = _transposed(_stacked_planes(spread, plain), flat, plane, groups)
    return windows.as_volume(planes, x.shape[0], plain.outputs)


def _transposed(x: Value, kernel: Value, slides: Sequence[Slide], groups: int) -> Value:
    channels, depth, *taps = sizes.all_static(kernel.shape, "the kernel's shape")
    require(channels % groups == 0, _MISFIT)
    x = layouts.ensure_size(x, 1, channels, _MISFIT)
    if len(slides) == 3:
        return _transposed_volume(x, kernel, slides, groups)
    cropped = [replace(each, after=sizes.larger(each.after, 0)) for each in slides]
    outputs = [_full_size(each) - each.before - each.after for each in cropped]
    require(not any(sizes.never_below(0, n) for n in outputs), "its padding leaves no output")
    for count in outputs:
        sizes.assume_positive(count)
    arguments = [*_arguments(kernel, slides, groups), *windows.padding_option(cropped, None)]
    function = f"conv{len(taps)}d_transpose"
    y: Value = windows.slide_over(function, x, arguments, outputs, depth * groups)
    for axis, slide in enumerate(slides, start=2):
        y = movement.pad(y, axis, 0, sizes.larger(-slide.after, 0))
    return y


@converter(
    "ConvTranspose",
    *WINDOW_ATTRIBUTES,
    "group",
    "output_padding",
    "output_shape",
    auto_pad=AUTO_PADS,
)
def conv_transpose(node: Call) -> Value:
    algebra.require_real(algebra.of_one_type(node[0], node[1])[0])
    slides = _transposed_slides(node, kernel_sizes(node, node[1])[2:])
    y = _transposed(node[0], node[1], slides, node.attribute("group"))
    return plus_bias(y, node[2]) if node.has(2) else y
