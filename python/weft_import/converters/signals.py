"""Fourier transforms and their windows. A complex value has a last axis of 2."""

from __future__ import annotations

import numpy as np

from .. import algebra, layouts, movement, sizes
from ..elements import element_of
from ..errors import require
from ..folding import check_affordable, constant
from ..layouts import arranged, move_axis, plain
from ..nodes import Call
from ..sizes import Shape
from ..values import Value, call, resolve_axis
from .registry import converter
from .windows import Slide

#: The coefficients of the cosines that each window adds up.
_WINDOWS = {
    "HannWindow": (0.5, -0.5),
    "HammingWindow": (25 / 46, -21 / 46),
    "BlackmanWindow": (0.42, -0.5, 0.08),
}


def _resized(x: Value, length: int) -> Value:
    """Cut off, or padded with zeros."""
    return movement.pad(x, x.rank - 2, 0, length - x.shape[-2])


def _call(function: str, x: Value, shape: Shape) -> Value:
    return plain(call(function, [arranged(x)], x.element, shape))


def _transformed(x: Value, function: str, is_onesided: bool) -> Value:
    """Along the axis before the last."""
    algebra.require_real(x)
    require(x.shape[-1] in (1, 2), "its last axis must be of size 1 or 2")
    length = sizes.static(x.shape[-2], "the length of a transform")
    require(length > 0, "the length of a transform is not positive")
    if is_onesided:
        require(x.shape[-1] == 1, "a complex signal has no one-sided transform")
        return _call("rfft", layouts.squeeze(x, x.rank - 1), (*x.shape[:-2], length // 2 + 1, 2))
    x = movement.pad(x, x.rank - 1, 0, 2 - x.shape[-1])
    return _call(function, x, x.shape)


@converter("DFT", "axis", inverse=(0, 1), onesided=(0, 1))
def transform(node: Call) -> Value:
    [given] = node.integers(2) if node.has(2) else [node.attribute("axis", -2)]
    axis, inner = resolve_axis(given, node[0].rank), node[0].rank - 2
    require(axis <= inner, "it cannot transform its last axis")
    x = move_axis(node[0], axis, inner)
    is_inverse, is_onesided = node.attribute("inverse"), node.attribute("onesided")
    usual = 2 * x.shape[inner] - 2 if is_inverse and is_onesided else x.shape[inner]
    length = sizes.static(node.sizes(1)[0] if node.has(1) else usual, "the length of a transform")
    if is_inverse and is_onesided:
        require(x.shape[-1] == 2 and length > 0, "it needs a complex input, and a length")
        real = _call(f"irfft<{length}>", _resized(x, length // 2 + 1), (*x.shape[:inner], length))
        return move_axis(layouts.unsqueeze(real, inner + 1), inner, axis)
    y = _transformed(_resized(x, length), "ifft" if is_inverse else "fft", is_onesided)
    return move_axis(y, inner, axis)


@converter("STFT", onesided=(0, 1))
def short_time_transform(node: Call) -> Value:
    # PyTorch leaves out the last axis of a real signal.
    x = layouts.unsqueeze(node[0], 2) if node[0].rank == 2 else node[0]
    require(
        x.rank == 3 and (node.has(2) or node.has(3)), "it needs a signal, and a window or a length"
    )
    [step] = node.integers(1)
    [length] = node.integers(3) if node.has(3) else sizes.all_static(node[2].shape, "the window")
    require(step > 0 and length > 0, "a size or a step is not positive")
    frames = movement.take(x, 1, Slide(x.shape[1], length, step, 1, 0, 0).cells())
    if node.has(2):
        frames = algebra.multiply(frames, layouts.along_axis(node[2], 2, 4))
    return _transformed(frames, "fft", bool(node.attribute("onesided")))


@converter(" ".join(_WINDOWS), "output_datatype", periodic=(0, 1))
def window(node: Call) -> Value:
    [size] = node.integers(0)
    check_affordable([size])
    angles = 2 * np.pi * np.arange(size) / (size - 1 + node.attribute("periodic"))
    terms = (a * np.cos(k * angles) for k, a in enumerate(_WINDOWS[node.node.operator]))
    return constant(sum(terms), element_of(node.attribute("output_datatype")))
