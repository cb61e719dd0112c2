"""Arithmetic, logic, functions of real numbers, and conversions."""

from __future__ import annotations

import operator
from functools import reduce

import numpy as np
from onnx import helper

from .. import algebra
from ..algebra import Function
from ..elements import BOOL, DOUBLE, HALVES, INT64, Element, element_of, is_real
from ..errors import require
from ..folding import constant, foldable, is_filled_with, is_plain_number
from ..nodes import Call
from ..values import Constant, Value
from .registry import converter

_REAL_FUNCTIONS: dict[str, Function | None] = {
    "Acos": np.arccos,
    "Acosh": np.arccosh,
    "Asin": np.arcsin,
    "Asinh": np.arcsinh,
    "Atan": np.arctan,
    "Atanh": np.arctanh,
    "Cos": np.cos,
    "Cosh": np.cosh,
    "Erf": None,
    "Exp": np.exp,
    "Log": np.log,
    "Round": np.round,
    "Sin": np.sin,
    "Sinh": np.sinh,
    "Sqrt": np.sqrt,
    "Tan": np.tan,
    "Tanh": np.tanh,
}
_ARITHMETIC = {
    "Add": algebra.add,
    "Sub": algebra.subtract,
    "Mul": algebra.multiply,
    "Div": algebra.divide,
    "Sum": algebra.add,
    "Max": algebra.maximum,
    "Min": algebra.minimum,
}
_RELATIONS = {
    "Equal": "==",
    "Less": "<",
    "LessOrEqual": "<=",
    "Greater": ">",
    "GreaterOrEqual": ">=",
}
_LOGIC: dict[str, tuple[str, Function]] = {
    "And": ("&&", np.logical_and),
    "Or": ("||", np.logical_or),
    "Xor": ("!=", np.logical_xor),
    "Not": ("!", np.logical_not),
}


@converter(" ".join(_REAL_FUNCTIONS))
def real_function(node: Call) -> Value:
    name = node.node.operator
    return algebra.real_function(name.lower(), node[0], _REAL_FUNCTIONS[name])


@converter("Floor Ceil")
def rounded(node: Call) -> Value:
    return algebra.rounded(node.node.operator.lower(), node[0])


@converter(" ".join(_ARITHMETIC))
def arithmetic(node: Call) -> Value:
    return reduce(_ARITHMETIC[node.node.operator], node.values())


@converter("Mean")
def mean(node: Call) -> Value:
    return algebra.divide(reduce(algebra.add, node.values()), len(node.operands))


@converter("Neg")
def negate(node: Call) -> Value:
    algebra.require_number(node[0])
    return algebra.elementwise("-", [node[0]], np.negative, operator.neg)


@converter("Abs")
def absolute(node: Call) -> Value:
    return algebra.absolute(node[0])


@converter("Sign")
def sign(node: Call) -> Value:
    algebra.require_number(node[0])
    return algebra.elementwise("sign", [node[0]], np.sign)


@converter("Reciprocal")
def reciprocal(node: Call) -> Value:
    algebra.require_real(node[0])
    return algebra.divide(1, node[0])


@converter("Mod", fmod=(0, 1))
def remainder(node: Call) -> Value:
    if node.attribute("fmod"):
        algebra.check_divisor(node[1])
        return algebra.arithmetic("truncate_mod", node[0], node[1], np.fmod)
    return algebra.floor_mod(node[0], node[1])


@converter("Pow")
def power(node: Call) -> Value:
    base, exponent = node[0], node[1]
    if isinstance(exponent, Constant) and is_plain_number(exponent) and exponent.rank <= base.rank:
        # A general power calls the C library for each element.
        number = exponent.array.item()
        if number in (2, 3):
            square = algebra.square(base)
            return square if number == 2 else algebra.multiply(square, base)
    if is_real(base.element):
        return algebra.arithmetic("pow", base, algebra.cast(exponent, base.element), np.power)
    if foldable([base, exponent]):
        return constant(np.power(node.array(0), node.array(1)), base.element)
    # A double holds every int, but not every int64.
    require(base.element != INT64, "the element type int64 is not supported here")
    reals = [algebra.cast(each, DOUBLE) for each in (base, exponent)]
    return algebra.cast(algebra.elementwise("pow", reals, np.power), base.element)


@converter("Clip", "min", "max")
def clip(node: Call) -> Value:
    x = node[0]
    low, high = (node[position] if node.has(position) else None for position in (1, 2))
    if node.version < 11:
        low, high = (constant(node.attribute(name), x.element) for name in ("min", "max"))
    if low and high and is_filled_with(low, 0) and is_filled_with(high, 6):
        return algebra.elementwise("relu6", [x], lambda a: np.clip(a, 0, 6))
    x = x if low is None else algebra.maximum(x, low)
    return x if high is None else algebra.minimum(x, high)


@converter(" ".join(_RELATIONS))
def compare(node: Call) -> Value:
    return algebra.compare(node[0], _RELATIONS[node.node.operator], node[1])


@converter(" ".join(_LOGIC))
def logic(node: Call) -> Value:
    require(all(each.element == BOOL for each in node.values()), "it takes only the type bool")
    symbol, on_arrays = _LOGIC[node.node.operator]
    # PyTorch's floor division of sizes asks about a remainder, which then does not matter.
    for each in node.values():
        if symbol == "&&" and isinstance(each, Constant) and not each.array.any():
            return algebra.broadcast(each, algebra.broadcast_shape(node[0].shape, node[1].shape))
    return algebra.elementwise(symbol, node.values(), on_arrays)


@converter("Where")
def where(node: Call) -> Value:
    return algebra.where(node[0], node[1], node[2])


@converter("IsNaN")
def is_nan(node: Call) -> Value:
    algebra.require_real(node[0])
    return algebra.elementwise("is_nan", [node[0]], np.isnan, element=BOOL)


@converter("IsInf", "detect_negative", "detect_positive")
def is_infinite(node: Call) -> Value:
    x = node[0]
    algebra.require_real(x)
    negative, positive = node.attribute("detect_negative"), node.attribute("detect_positive")
    if negative and positive:
        return algebra.compare(algebra.absolute(x), "==", np.inf)
    if negative or positive:
        return algebra.compare(x, "==", np.inf if positive else -np.inf)
    return algebra.broadcast(constant(False), x.shape)


def _converted(x: Value, element: Element, half: int | None) -> Value:
    require(element.isbuiltin == 1, f"the element type {element} is not supported")
    if half is not None and half != x.half:
        narrow = helper.tensor_dtype_to_np_dtype(half)
        real = x if is_real(x.element) else algebra.cast(x, DOUBLE)
        x = algebra.elementwise(HALVES[half], [real], lambda array: array.astype(narrow))
    return algebra.cast(x, element)


# Saturating and rounding concern only the 8-bit and 4-bit types, which are refused.
@converter("Cast", "to", "saturate", "round_mode")
def cast(node: Call) -> Value:
    return _converted(node[0], element_of(node.attribute("to")), node.half)


@converter("CastLike", "saturate", "round_mode")
def cast_like(node: Call) -> Value:
    return _converted(node[0], node[1].element, node.half)
