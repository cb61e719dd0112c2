"""Resize, one axis at a time. Which cells each output mixes, and how, is worked out here."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .. import movement, sizes
from ..elements import Array
from ..errors import require
from ..folding import check_affordable
from ..nodes import Call
from ..values import Value, resolve_axes
from .registry import converter

_MAPPING = "coordinate_transformation_mode"


@dataclass(frozen=True)
class _Stretch:
    axis: int
    inputs: int
    outputs: int
    scale: float


def _by_scales(x: Value, axes: list[int], scales: list[float]) -> list[_Stretch]:
    require(len(scales) == len(axes) and min(scales) > 0, "it needs a positive scale for each axis")
    changed = [(axis, scale) for axis, scale in zip(axes, scales) if scale != 1]
    lengths = sizes.all_static((x.shape[axis] for axis, _ in changed), "a new size")
    return [
        _Stretch(axis, length, math.floor(np.float32(scale) * np.float32(length)), scale)
        for (axis, scale), length in zip(changed, lengths)
    ]


def _by_sizes(node: Call, axes: list[int]) -> list[_Stretch]:
    x, wanted, policy = (
        node[0],
        node.sizes(3),
        node.attribute("keep_aspect_ratio_policy", "stretch"),
    )
    require(len(wanted) == len(axes), "it needs a size for each axis")
    changed = [
        (axis, *sizes.all_static([x.shape[axis], size], "a new size"))
        for axis, size in zip(axes, wanted)
        if size != x.shape[axis] or policy != "stretch"
    ]
    if policy == "stretch":
        return [_Stretch(axis, old, new, new / old) for axis, old, new in changed]
    scale = (min if policy == "not_larger" else max)(new / old for _, old, new in changed)
    return [_Stretch(axis, old, int(scale * old + 0.5), scale) for axis, old, _ in changed]


def _sources(stretch: _Stretch, mapping: str, real: type[np.floating]) -> Array:
    """Where each output lies on the input's axis."""
    at: Array = np.arange(stretch.outputs, dtype=real)
    scale = stretch.scale
    exact_length = stretch.scale * stretch.inputs
    if mapping == "asymmetric":
        return at / scale
    if mapping == "tf_half_pixel_for_nn":
        return (at + 0.5) / scale
    if mapping == "align_corners":
        require(
            math.isclose(exact_length, stretch.outputs, rel_tol=1e-6),
            "align_corners with a scale that gives no whole size is not supported, "
            "since runtimes differ on it",
        )
        return at * (stretch.inputs - 1) / max(stretch.outputs - 1, 1)
    if mapping == "pytorch_half_pixel" and stretch.outputs == 1:
        return at
    centred: Array = (at + 0.5) / scale - 0.5
    if mapping == "half_pixel_symmetric":
        return centred + stretch.inputs / 2 * (1 - stretch.outputs / exact_length)
    return centred


def _nearest(sources: Array, rounding: str) -> Array:
    rounded: dict[str, Array] = {
        "floor": np.floor(sources),
        "ceil": np.ceil(sources),
        "round_prefer_floor": np.ceil(sources - 0.5),
        "round_prefer_ceil": np.floor(sources + 0.5),
    }
    return rounded[rounding].astype(np.int64)


def _cubic(distance: Array, a: float) -> Array:
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (((distance - 5) * distance + 8) * distance - 4)
    return np.where(distance <= 1, near, np.where(distance < 2, far, 0))


def _interpolated(node: Call, x: Value, stretch: _Stretch, sources: Array) -> Value:
    is_cubic = node.attribute("mode") == "cubic"
    # Antialiasing widens the filter as much as the axis shrinks.
    shrink = min(stretch.scale, 1) if node.attribute("antialias") else 1
    reach = math.ceil((2 if is_cubic else 1) / shrink)
    cells = np.add.outer(np.floor(sources).astype(np.int64), np.arange(1 - reach, reach + 1))
    distance = np.abs(cells - sources[:, None]) * shrink
    weights = (
        _cubic(distance, node.attribute("cubic_coeff_a"))
        if is_cubic
        else np.maximum(1 - distance, 0)
    )
    if node.attribute("exclude_outside"):
        weights = weights * ((cells >= 0) & (cells < stretch.inputs))
    weights = weights / weights.sum(axis=1, keepdims=True)
    return movement.weighted_sum(x, stretch.axis, cells.clip(0, stretch.inputs - 1), weights)


def _stretches(node: Call) -> list[_Stretch]:
    x = node[0]
    axes = resolve_axes(node.attribute("axes", range(x.rank)), x.rank)
    if node.version < 11:
        return _by_scales(x, axes, node.attribute("scales") or node.array(1).tolist())
    if node.has(2) and node[2].shape != (0,):
        return _by_scales(x, axes, node.array(2).tolist())
    return _by_sizes(node, axes)


# Only the mapping tf_crop_and_resize, which is refused, extrapolates or has a region.
@converter(
    "Resize Upsample",
    "antialias",
    "axes",
    "cubic_coeff_a",
    "exclude_outside",
    "extrapolation_value",
    "scales",
    mode=("nearest", "linear", "cubic"),
    nearest_mode=("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
    keep_aspect_ratio_policy=("stretch", "not_larger", "not_smaller"),
    coordinate_transformation_mode=(
        "half_pixel",
        "half_pixel_symmetric",
        "pytorch_half_pixel",
        "align_corners",
        "asymmetric",
        "tf_half_pixel_for_nn",
    ),
)
def resize(node: Call) -> Value:
    x, mapping = node[0], node.attribute(_MAPPING, "asymmetric")
    for stretch in _stretches(node):
        require(stretch.inputs > 0 and stretch.outputs > 0, "an axis is empty")
        check_affordable([stretch.outputs])
        if node.attribute("mode") != "nearest":
            x = _interpolated(node, x, stretch, _sources(stretch, mapping, np.float64))
            continue
        require(
            node.version >= 11 or stretch.scale >= 1,
            "before opset 11, shrinking to the nearest cell is not supported",
        )
        # Runtimes round in floats, which decides the ties.
        cells = _nearest(
            _sources(stretch, mapping, np.float32), node.attribute("nearest_mode", "floor")
        )
        x = movement.take(x, stretch.axis, cells.clip(0, stretch.inputs - 1))
    return x
