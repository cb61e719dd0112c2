"""Activations, elementwise and over an axis."""

from __future__ import annotations

import math

import numpy as np

from .. import algebra, layouts, movement, sizes
from ..algebra import add, compare, divide, multiply, real_function, subtract, where
from ..elements import INT
from ..errors import require
from ..folding import constant, is_filled_with
from ..nodes import Call
from ..values import Value
from .registry import Result, converter

_PLAIN = {
    "Sigmoid": "sigmoid",
    "Softplus": "softplus",
    "Softsign": "softsign",
    "HardSwish": "hard_silu",
    "Mish": "mish",
}


def _real_input(node: Call) -> Value:
    algebra.require_real(node[0])
    return node[0]


@converter(" ".join(_PLAIN))
def plain(node: Call) -> Value:
    return real_function(_PLAIN[node.node.operator], node[0])


@converter("Relu")
def relu(node: Call) -> Value:
    algebra.require_number(node[0])
    return algebra.elementwise("relu", [node[0]], lambda x: np.maximum(x, 0))


@converter("LeakyRelu", "alpha")
def leaky_relu(node: Call) -> Value:
    operands = algebra.of_one_type(_real_input(node), node.attribute("alpha"))
    return algebra.elementwise("leaky_relu", operands)


@converter("PRelu")
def prelu(node: Call) -> Value:
    return where(compare(node[0], "<", 0), multiply(node[0], node[1]), node[0])


def _elu(x: Value, alpha: float) -> Value:
    if alpha == 1:
        return real_function("elu", x)
    return where(compare(x, "<", 0), multiply(real_function("elu", x), alpha), x)


@converter("Elu", "alpha")
def elu(node: Call) -> Value:
    return _elu(_real_input(node), node.attribute("alpha"))


@converter("Selu", "alpha", "gamma")
def selu(node: Call) -> Value:
    return multiply(_elu(_real_input(node), node.attribute("alpha")), node.attribute("gamma"))


@converter("Celu", "alpha")
def celu(node: Call) -> Value:
    x, alpha = _real_input(node), node.attribute("alpha")
    curve = real_function("expm1", divide(algebra.minimum(x, 0), alpha))
    return where(compare(x, "<", 0), multiply(curve, alpha), x)


@converter("HardSigmoid", "alpha", "beta")
def hard_sigmoid(node: Call) -> Value:
    x, alpha, beta = _real_input(node), node.attribute("alpha"), node.attribute("beta")
    if math.isclose(alpha, 1 / 6, rel_tol=1e-7) and beta == 0.5:
        return real_function("hard_sigmoid", x)
    return algebra.elementwise("clip", algebra.of_one_type(add(multiply(x, alpha), beta), 0, 1))


@converter("Swish", "alpha")
def swish(node: Call) -> Value:
    x, alpha = _real_input(node), node.attribute("alpha")
    if alpha == 1:
        return real_function("silu", x)
    return multiply(x, real_function("sigmoid", multiply(x, alpha)))


@converter("Gelu", approximate=("none", "tanh"))
def gelu(node: Call) -> Value:
    return real_function(
        "gelu" if node.attribute("approximate") == "none" else "tanh_gelu", node[0]
    )


@converter("ThresholdedRelu", "alpha")
def thresholded_relu(node: Call) -> Value:
    x = _real_input(node)
    return where(compare(x, ">", node.attribute("alpha")), x, 0)


@converter("Shrink", "bias", "lambd")
def shrink(node: Call) -> Value:
    x, bias, bound = _real_input(node), node.attribute("bias"), node.attribute("lambd")
    upper = where(compare(x, ">", bound), subtract(x, bias), 0)
    return where(compare(x, "<", -bound), add(x, bias), upper)


def _hardmax(x: Value, axis: int) -> Value:
    winners = layouts.unsqueeze(algebra.best_position("argmax", x, axis), axis)
    positions = layouts.along_axis(movement.iota(x.shape[axis], INT), axis, x.rank)
    return algebra.cast(compare(winners, "==", positions), x.element)


@converter("Softmax LogSoftmax Hardmax", "axis")
def softmax(node: Call) -> Value:
    x = rows = _real_input(node)
    axis = node.axis(x.rank)
    if node.version < 13:
        # These work on the axis and on all that follow it.
        rows = layouts.reshape(x, (*x.shape[:axis], sizes.product(x.shape[axis:])))
    if node.node.operator == "Hardmax":
        return layouts.reshape(_hardmax(rows, axis), x.shape)
    function = "softmax" if node.node.operator == "Softmax" else "log_softmax"
    return layouts.reshape(algebra.over_last_axis(function, rows, axis), x.shape)


@converter("Dropout", "ratio", "seed")
def dropout(node: Call) -> Result:
    if node.has(2) and node.array(2).any():
        require(
            node.has(1) and is_filled_with(node.constant(1), 0), "training_mode is not supported"
        )
    if node.version < 12 or not node.wants(1):
        return node[0]
    return [node[0], algebra.broadcast(constant(True), node[0].shape)]
