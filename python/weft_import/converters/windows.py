"""Where the windows of a convolution or a pool lie."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .. import algebra, movement, sizes
from ..elements import INT64
from ..errors import require
from ..folding import size_vector
from ..layouts import arranged, laid_out, move_axis, reshape, unsqueeze
from ..nodes import Call
from ..sizes import Size
from ..values import Expr, Tensor, Value, call

WINDOW_ATTRIBUTES = ("kernel_shape", "strides", "dilations", "pads")
AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


@dataclass(frozen=True)
class Slide:
    """One spatial axis."""

    inputs: Size
    taps: int
    stride: int
    dilation: int
    before: Size
    after: Size

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    @property
    def same_padding(self) -> Size:
        """The total with which the last window ends at the edge. It may be negative."""
        return self.span - 1 - sizes.remainder(self.inputs - 1, self.stride)

    @property
    def outputs(self) -> Size:
        count = (self.inputs + self.before + self.after - self.span) // self.stride + 1
        require(not sizes.never_below(0, count), "its input is smaller than its window")
        sizes.assume_positive(count)
        return count

    def rounded_up(self) -> Slide:
        """With room for a last window that overhangs, if it starts before the padding does."""
        room = sizes.smaller(self.after + self.stride - 1, self.span - 1)
        return replace(self, after=sizes.larger(self.after, room))

    def cells(self) -> Value:
        """[outputs, taps]: the inputs in each window. Those outside the axis are padding."""
        starts = algebra.multiply(movement.positions(self.outputs), self.stride)
        offsets = size_vector(
            (tap * self.dilation - self.before for tap in range(self.taps)), INT64
        )
        return algebra.add(unsqueeze(starts, 1), offsets)


def given_slides(node: Call, kernel: Sequence[int]) -> list[Slide]:
    """With the explicit padding, if any."""
    rank = len(kernel)
    require(rank > 0 and node[0].rank == rank + 2, "its window and its input differ in rank")
    inputs = node[0].shape[2:]
    strides, dilations = (node.attribute(name) or [1] * rank for name in ("strides", "dilations"))
    pads = node.attribute("pads") or [0] * 2 * rank
    require(
        len(strides) == len(dilations) == rank and len(pads) == 2 * rank,
        "a list has a wrong length",
    )
    require(
        min(*kernel, *strides, *dilations) > 0 and 0 not in inputs,
        "a size or a step is not positive",
    )
    require(min(pads) >= 0, "negative pads are not supported")
    require(
        node.attribute("auto_pad") == "NOTSET" or not any(pads), "it has both pads and auto_pad"
    )
    return [Slide(*axis) for axis in zip(inputs, kernel, strides, dilations, pads, pads[rank:])]


def padded_evenly(slide: Slide, total: Size, auto_pad: str) -> Slide:
    before = sizes.larger(total // 2 if auto_pad == "SAME_UPPER" else total - total // 2, 0)
    return replace(slide, before=before, after=total - before)


def forward_slides(node: Call, kernel: Sequence[int]) -> list[Slide]:
    slides, auto_pad = given_slides(node, kernel), node.attribute("auto_pad")
    if not auto_pad.startswith("SAME"):
        return slides
    return [padded_evenly(each, sizes.larger(each.same_padding, 0), auto_pad) for each in slides]


def padded_first(
    x: Value, slides: Sequence[Slide], fill: algebra.Operand = 0, always: bool = False
) -> tuple[Value, list[Slide]]:
    """Adds to the input the padding that depends on a symbolic size, which no option can say."""
    rest = list(slides)
    for at, each in enumerate(slides):
        if always or not sizes.is_static([each.before, each.after]):
            x = movement.pad(x, at + 2, each.before, each.after, fill)
            rest[at] = replace(each, inputs=x.shape[at + 2], before=0, after=0)
    return x, rest


def option(name: str, numbers: Sequence[Size], default: int | None) -> list[str]:
    if set(numbers) == {default}:
        return []
    return [f"weft::{name}<{sizes.arguments(numbers[:1] if len(set(numbers)) == 1 else numbers)}>"]


def padding_option(slides: Sequence[Slide], default: int | None = 0) -> list[str]:
    return option("padding", [n for each in slides for n in (each.before, each.after)], default)


def slide_over(
    function: str, x: Value, arguments: Sequence[Expr | str], outputs: Sequence[Size], channels: int
) -> Tensor:
    """Calls one of weft's windowed ops, which take and give their channels last."""
    order = [0, *range(2, x.rank), 1]
    shape = [x.shape[0], *outputs, channels]
    across = x.shape[2:]
    windows = call(function, [arranged(x, order), *arguments], x.element, shape, across)
    return laid_out(windows, order)


def as_planes(volumes: Value) -> Value:
    """[batch, channels, depth, height, width] as [batch * depth, channels, height, width]."""
    batch, channels, depth, *plane = volumes.shape
    return reshape(move_axis(volumes, 2, 1), [batch * depth, channels, *plane])


def as_volume(planes: Value, batch: Size, depth: Size) -> Value:
    return move_axis(reshape(planes, [batch, depth, *planes.shape[1:]]), 1, 2)
