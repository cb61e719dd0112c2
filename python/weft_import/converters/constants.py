"""Operators that make values from attributes and shapes."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from .. import algebra, layouts, movement, sizes
from ..elements import DOUBLE, FLOAT, INT64, element_of, is_integer
from ..errors import UndecidedError, require
from ..folding import check_affordable, constant, size_vector
from ..nodes import Call, Node, attribute_value
from ..values import Constant, Value
from .registry import converter


@converter(
    "Constant", "value", "sparse_value", "value_float", "value_floats", "value_int", "value_ints"
)
def literal(node: Call) -> Value:
    require(len(node.node.attributes) == 1, "it needs exactly one attribute")
    [name] = node.node.attributes
    contents = node.attribute(name)
    if name == "value":
        return constant(node.tensors.read(contents))
    if name == "sparse_value":
        return constant(node.tensors.read_sparse(contents))
    return constant(contents, FLOAT if "float" in name else INT64)


@converter("ConstantOfShape", "value")
def constant_of_shape(node: Call) -> Value:
    fill = node.attribute("value")
    number = constant(0, FLOAT) if fill is None else constant(node.tensors.read(fill))
    return algebra.broadcast(layouts.reshape(number, ()), tuple(node.sizes(0)))


def without_constant_fill(node: Node, opset: int | None) -> tuple[Node, int | None]:
    """For opset 8, PyTorch writes an operator that ONNX has withdrawn. It is a ConstantOfShape."""
    if (node.domain, node.operator) != ("", "ConstantFill"):
        return node, opset
    given = {name: attribute_value(each) for name, each in node.attributes.items()}
    number, code = given.pop("value", 0), given.pop("dtype", TensorProto.FLOAT)
    if given != {"input_as_shape": 1}:
        return node, opset
    fill = helper.make_attribute(
        "value", numpy_helper.from_array(np.full(1, number, element_of(code)))
    )
    return replace(node, operator="ConstantOfShape", attributes={"value": fill}), 9


@converter("Shape", "start", "end")
def shape(node: Call) -> Value:
    return size_vector(node[0].shape[node.attribute("start") : node.attribute("end")], INT64)


@converter("Size")
def size(node: Call) -> Value:
    return constant(sizes.product(node[0].shape), INT64)


@converter("Range", stash_type=(TensorProto.FLOAT,))
def arange(node: Call) -> Value:
    element = algebra.of_one_type(*node.values())[0].element
    start, limit, step = (node.constant(position).array.item() for position in range(3))
    require(step != 0, "its step is zero")
    if not sizes.is_static([start, limit, step]):
        steps = algebra.divide(*(constant(each, DOUBLE) for each in (limit - start, step)))
        if not isinstance(steps, Constant):
            raise UndecidedError("the length")
        count = sizes.larger(sizes.rounded_up(steps.array.item()), 0)
        return algebra.add(algebra.multiply(movement.iota(count, element), node[2]), node[0])
    if is_integer(element):
        length = -((start - limit) // step)
    else:
        length = math.ceil(element.type(limit - start) / element.type(step))
    check_affordable([length])
    return constant(start + np.arange(max(length, 0)) * step, element)


@converter("EyeLike", "dtype", "k")
def eye_like(node: Call) -> Value:
    code = node.attribute("dtype")
    rows, columns = sizes.all_static(node[0].shape, "the shape")
    check_affordable([rows, columns])
    element = node[0].element if code is None else element_of(code)
    return constant(np.eye(rows, columns, node.attribute("k")), element)
