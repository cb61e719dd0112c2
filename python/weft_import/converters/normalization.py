"""Normalisations, all as they infer."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto

from .. import algebra, movement, sizes
from ..algebra import add, divide, multiply, real_function, reduce, square, subtract
from ..elements import FLOAT
from ..errors import require
from ..layouts import along_axis, as_tensor, reshape
from ..nodes import Call
from ..values import Form, Tensor, Value, resolve_axes
from .registry import Result, converter


def _standardized(x: Value, axes: Sequence[int], epsilon: float) -> Value:
    algebra.require_real(x)
    require(len(axes) > 0, "its input has too few axes")
    tensor = as_tensor(x)
    head = f"standardize<{sizes.arguments(sorted(tensor.axes[axis] for axis in axes))}>"
    result = as_tensor(algebra.elementwise(head, algebra.of_one_type(tensor, epsilon)))
    result.expr.across = [x.shape[axis] for axis in axes]
    return result


def _per_channel(vector: Value, x: Value) -> Value:
    require(vector.shape == (x.shape[1:2] or (1,)), "it needs one number for each channel")
    return along_axis(vector, min(1, x.rank - 1), x.rank)


def _statistic(value: Value) -> Tensor:
    """A variable that no optimizer changes."""
    tensor = as_tensor(value)
    if tensor.expr.form is Form.STORED:
        tensor.expr.is_trainable = False
    return tensor


@converter("BatchNormalization", "epsilon", "momentum", spatial=(1,), training_mode=(0,))
def batch_normalization(node: Call) -> Value:
    require(not any(node.node.outputs[1:]), "the outputs of training are not supported")
    x = node[0]
    operands = (node[1], node[2], _statistic(node[3]), _statistic(node[4]))
    gamma, beta, mean, variance = (algebra.cast(each, x.element) for each in operands)
    # In this form, a frozen model folds it into the product before it.
    deviation = real_function("rsqrt", add(variance, node.attribute("epsilon")))
    scale = multiply(gamma, deviation)
    shift = subtract(beta, multiply(mean, scale))
    return add(multiply(x, _per_channel(scale, x)), _per_channel(shift, x))


@converter("InstanceNormalization", "epsilon")
def instance_normalization(node: Call) -> Value:
    x = _standardized(node[0], range(2, node[0].rank), node.attribute("epsilon"))
    return add(multiply(x, _per_channel(node[1], x)), _per_channel(node[2], x))


@converter("GroupNormalization", "epsilon", "num_groups", stash_type=(TensorProto.FLOAT,))
def group_normalization(node: Call) -> Value:
    x, groups = node[0], node.attribute("num_groups")
    depth = sizes.static(x.shape[1], "the number of channels") // groups
    grouped = reshape(x, movement.with_size(x.shape, 1, groups, depth))
    y = _standardized(grouped, range(2, grouped.rank), node.attribute("epsilon"))
    # Until opset 21, the scale and the bias are those of a group.
    y = y if node.version < 21 else reshape(y, x.shape)
    return reshape(add(multiply(y, _per_channel(node[1], y)), _per_channel(node[2], y)), x.shape)


@converter("LayerNormalization", "axis", "epsilon", stash_type=(TensorProto.FLOAT,))
def layer_normalization(node: Call) -> Result:
    x, epsilon = node[0], node.attribute("epsilon")
    axes = range(node.axis(x.rank), x.rank)
    y = multiply(_standardized(x, axes, epsilon), node[1])
    y = add(y, node[2]) if node.has(2) else y
    mean = reduce("mean", x, axes)
    deviation = real_function(
        "rsqrt", add(reduce("mean", square(subtract(x, mean)), axes), epsilon)
    )
    return [y, algebra.cast(mean, FLOAT), algebra.cast(deviation, FLOAT)]


@converter("RMSNormalization", "axis", "epsilon", stash_type=(TensorProto.FLOAT,))
def rms_normalization(node: Call) -> Value:
    axes = range(node.axis(node[0].rank), node[0].rank)
    scale = algebra.scale_for_squares(node[0], axes)
    x, epsilon = divide(node[0], scale), divide(divide(node.attribute("epsilon"), scale), scale)
    y = multiply(x, real_function("rsqrt", add(reduce("mean", square(x), axes), epsilon)))
    return multiply(algebra.cast(y, node[1].element), node[1])


@converter("MeanVarianceNormalization", "axes")
def mean_variance_normalization(node: Call) -> Value:
    x = node[0]
    # ONNX adds 1e-9 to the deviation.
    return _standardized(x, resolve_axes(node.attribute("axes"), x.rank), 1e-18)


@converter("LpNormalization", "axis", p=(1, 2))
def lp_normalization(node: Call) -> Value:
    axes = [node.axis(node[0].rank)]
    x = divide(node[0], algebra.scale_for_squares(node[0], axes))
    if node.attribute("p") == 1:
        norm = reduce("sum", algebra.absolute(x), axes)
    else:
        norm = real_function("sqrt", reduce("sum", square(x), axes))
    # A line of zeros stays one.
    return divide(x, algebra.where(algebra.compare(norm, "==", 0), 1, norm))


@converter("LRN", "alpha", "beta", "bias", "size")
def local_response_normalization(node: Call) -> Value:
    x, size = node[0], node.attribute("size")
    algebra.require_real(x)
    require(size > 0, "its size is not positive")
    squares = movement.pad(square(x), 1, (size - 1) // 2, size // 2)
    total = movement.window(squares, 1, 0, x.shape[1])
    for first in range(1, size):
        total = add(total, movement.window(squares, 1, first, x.shape[1] + first))
    base = add(multiply(total, node.attribute("alpha") / size), node.attribute("bias"))
    return divide(x, algebra.arithmetic("pow", base, node.attribute("beta"), np.power))
