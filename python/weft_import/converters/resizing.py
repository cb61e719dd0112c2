"""Resize, one axis at a time. Which cells each output mixes, and how, is worked out now
if the sizes are static, and otherwise in each call."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .. import algebra, layouts, movement, sizes
from ..algebra import add, compare, divide, multiply, rounded, subtract, where
from ..elements import DOUBLE, FLOAT, INT64, Element
from ..errors import UndecidedError, require
from ..folding import constant
from ..nodes import Call
from ..sizes import Size
from ..values import Value, resolve_axes
from .registry import converter

_MAPPING = "coordinate_transformation_mode"


@dataclass(frozen=True)
class _Stretch:
    axis: int
    inputs: Size
    outputs: Size
    #: None if it is the ratio of two sizes that is known only at run time.
    scale: float | None


def _scaled(length: Size, scale: float) -> Size:
    if isinstance(length, int):
        return math.floor(np.float32(scale) * np.float32(length))
    return sizes.rounded_down(length * scale)  # type: ignore[operator]


def _by_scales(x: Value, axes: list[int], scales: list[float]) -> list[_Stretch]:
    require(len(scales) == len(axes) and min(scales) > 0, "it needs a positive scale for each axis")
    return [
        _Stretch(axis, x.shape[axis], _scaled(x.shape[axis], scale), scale)
        for axis, scale in zip(axes, scales)
        if scale != 1
    ]


def _ratio(new: Size, old: Size) -> float | None:
    if isinstance(new, int) and isinstance(old, int):
        return new / old
    exact = sizes.quotient(new, old)
    return exact if isinstance(exact, int) else None


def _by_sizes(node: Call, axes: list[int]) -> list[_Stretch]:
    policy, wanted = node.attribute("keep_aspect_ratio_policy", "stretch"), node.sizes(3)
    require(len(wanted) == len(axes), "it needs a size for each axis")
    given = [node[0].shape[axis] for axis in axes]
    if policy == "stretch":
        triples = zip(axes, given, wanted)
        return [
            _Stretch(axis, old, new, _ratio(new, old)) for axis, old, new in triples if old != new
        ]
    olds, news = sizes.all_static(given, "a new size"), sizes.all_static(wanted, "a new size")
    scale = (min if policy == "not_larger" else max)(new / old for old, new in zip(olds, news))
    return [_Stretch(axis, old, int(scale * old + 0.5), scale) for axis, old in zip(axes, olds)]


def _sources(stretch: _Stretch, mapping: str, real: Element) -> Value:
    """Where each output lies on the input's axis."""
    at = movement.positions(stretch.outputs, real)
    inputs, outputs = constant(stretch.inputs, real), constant(stretch.outputs, real)
    scale = divide(outputs, inputs) if stretch.scale is None else constant(stretch.scale, real)
    if mapping == "asymmetric":
        return divide(at, scale)
    if mapping == "tf_half_pixel_for_nn":
        return divide(add(at, 0.5), scale)
    if mapping == "align_corners":
        likely = [sizes.evaluate(size, 127) for size in (stretch.inputs, stretch.outputs)]
        require(
            stretch.scale is None
            or math.isclose(stretch.scale * likely[0], likely[1], rel_tol=1e-6),
            "align_corners with a scale that gives no whole size is not supported, "
            "since runtimes differ on it",
        )
        return divide(multiply(at, subtract(inputs, 1)), algebra.maximum(subtract(outputs, 1), 1))
    centred = subtract(divide(add(at, 0.5), scale), 0.5)
    if mapping == "pytorch_half_pixel":
        return where(compare(outputs, ">", 1), centred, at)
    if mapping == "half_pixel_symmetric":
        return add(centred, divide(subtract(inputs, divide(outputs, scale)), 2))
    return centred


def _inside(cells: Value, stretch: _Stretch) -> Value:
    return movement.nearest_inside(algebra.cast(cells, INT64), stretch.inputs)


def _nearest(node: Call, x: Value, stretch: _Stretch, mapping: str) -> Value:
    require(
        node.version >= 11 or (stretch.scale or 0) >= 1,
        "before opset 11, shrinking to the nearest cell is not supported",
    )
    rounding = node.attribute("nearest_mode", "floor")
    function, shift = {
        "round_prefer_floor": ("ceil", -0.5),
        "round_prefer_ceil": ("floor", 0.5),
    }.get(rounding, (rounding, 0))
    # Runtimes round in floats, which decides the ties.
    cells = rounded(function, add(_sources(stretch, mapping, FLOAT), shift))
    return movement.take(x, stretch.axis, _inside(cells, stretch))


def _cubic(distance: Value, a: float) -> Value:
    def polynomial(first: float, *others: float) -> Value:
        total: Value = constant(first, distance.element)
        for coefficient in others:
            total = add(multiply(total, distance), coefficient)
        return total

    far = where(compare(distance, "<", 2), polynomial(a, -5 * a, 8 * a, -4 * a), 0)
    return where(compare(distance, "<=", 1), polynomial(a + 2, -a - 3, 0, 1), far)


def _interpolated(node: Call, x: Value, stretch: _Stretch, mapping: str) -> Value:
    is_cubic, shrink = node.attribute("mode") == "cubic", 1.0
    if node.attribute("antialias"):
        # The filter widens as much as the axis shrinks.
        if stretch.scale is None:
            raise UndecidedError("the width of the filter")
        shrink = min(stretch.scale, 1)
    reach = math.ceil((2 if is_cubic else 1) / shrink)
    sources = layouts.unsqueeze(_sources(stretch, mapping, DOUBLE), 1)
    cells = add(rounded("floor", sources), add(movement.positions(2 * reach, DOUBLE), 1 - reach))
    distance = multiply(algebra.absolute(subtract(cells, sources)), shrink)
    if is_cubic:
        weights = _cubic(distance, node.attribute("cubic_coeff_a"))
    else:
        weights = algebra.maximum(subtract(1, distance), 0)
    inside = _inside(cells, stretch)
    if node.attribute("exclude_outside"):
        weights = where(compare(algebra.cast(inside, DOUBLE), "==", cells), weights, 0)
    weights = divide(weights, algebra.reduce("sum", weights, [1]))
    return movement.weighted_sum(x, stretch.axis, inside, weights)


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
        require(
            stretch.inputs != 0 and not sizes.never_below(0, stretch.outputs), "an axis is empty"
        )
        sizes.assume_positive(stretch.outputs)
        x = (_nearest if node.attribute("mode") == "nearest" else _interpolated)(
            node, x, stretch, mapping
        )
    return x
