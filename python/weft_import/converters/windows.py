"""Where the windows of a convolution or a pool lie."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import sizes
from ..elements import Array
from ..errors import require
from ..layouts import arranged, laid_out
from ..nodes import Call
from ..values import Expr, Tensor, Value, call

WINDOW_ATTRIBUTES = ("kernel_shape", "strides", "dilations", "pads")
AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


@dataclass(frozen=True)
class Slide:
    """One spatial axis."""

    inputs: int
    taps: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    @property
    def same_padding(self) -> int:
        """The total with which the last window ends at the edge. It may be negative."""
        return self.span - 1 - (self.inputs - 1) % self.stride

    def outputs(self, round_up: bool = False) -> int:
        slack = self.inputs + self.before + self.after - self.span
        count = (slack + (self.stride - 1) * round_up) // self.stride + 1
        # A window that is added by rounding up must start before the padding at the end.
        count -= round_up and (count - 1) * self.stride >= self.inputs + self.before
        require(count > 0, "its input is smaller than its window")
        return count

    def cells(self, outputs: int) -> Array:
        """[outputs, taps]: the inputs in each window. Those outside the axis are padding."""
        starts = np.arange(outputs) * self.stride - self.before
        return np.add.outer(starts, np.arange(self.taps) * self.dilation)


def given_slides(node: Call, kernel: Sequence[int]) -> list[Slide]:
    """With the explicit padding, if any."""
    rank = len(kernel)
    require(rank > 0 and node[0].rank == rank + 2, "its window and its input differ in rank")
    inputs = sizes.all_static(node[0].shape[1:], "the size of its input")[1:]
    strides, dilations = (node.attribute(name) or [1] * rank for name in ("strides", "dilations"))
    pads = node.attribute("pads") or [0] * 2 * rank
    require(
        len(strides) == len(dilations) == rank and len(pads) == 2 * rank,
        "a list has a wrong length",
    )
    require(min(*kernel, *strides, *dilations, *inputs) > 0, "a size or a step is not positive")
    require(min(pads) >= 0, "negative pads are not supported")
    require(
        node.attribute("auto_pad") == "NOTSET" or not any(pads), "it has both pads and auto_pad"
    )
    return [Slide(*axis) for axis in zip(inputs, kernel, strides, dilations, pads, pads[rank:])]


def padded_evenly(slide: Slide, total: int, auto_pad: str) -> Slide:
    before = max(total // 2 if auto_pad == "SAME_UPPER" else total - total // 2, 0)
    return Slide(slide.inputs, slide.taps, slide.stride, slide.dilation, before, total - before)


def forward_slides(node: Call, kernel: Sequence[int]) -> list[Slide]:
    slides, auto_pad = given_slides(node, kernel), node.attribute("auto_pad")
    if not auto_pad.startswith("SAME"):
        return slides
    return [padded_evenly(each, max(each.same_padding, 0), auto_pad) for each in slides]


def option(name: str, numbers: Sequence[int], default: int | None) -> list[str]:
    if set(numbers) == {default}:
        return []
    return [f"weft::{name}<{sizes.arguments(numbers[:1] if len(set(numbers)) == 1 else numbers)}>"]


def padding_option(slides: Sequence[Slide], default: int | None = 0) -> list[str]:
    return option("padding", [n for each in slides for n in (each.before, each.after)], default)


def slide_over(
    function: str, x: Value, arguments: Sequence[Expr | str], outputs: Sequence[int], channels: int
) -> Tensor:
    """Calls one of weft's windowed ops, which take and give their channels last."""
    order = [0, *range(2, x.rank), 1]
    shape = [x.shape[0], *outputs, channels]
    return laid_out(call(function, [arranged(x, order), *arguments], x.element, shape), order)
