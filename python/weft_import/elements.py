"""Element types, and their numbers as C++ text."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import numpy.typing as npt
from onnx import TensorProto, helper

from .errors import NodeError

Array = npt.NDArray[Any]
Element = np.dtype[Any]

FLOAT: Element = np.dtype(np.float32)
DOUBLE: Element = np.dtype(np.float64)
INT: Element = np.dtype(np.int32)
INT64: Element = np.dtype(np.int64)
INT8: Element = np.dtype(np.int8)
UINT8: Element = np.dtype(np.uint8)
BOOL: Element = np.dtype(np.bool_)

_CPP_NAMES = {
    FLOAT: "float",
    DOUBLE: "double",
    INT: "int",
    INT64: "std::int64_t",
    INT8: "std::int8_t",
    UINT8: "std::uint8_t",
    BOOL: "bool",
}

#: The reals that are computed as floats, and the functions that round to them.
HALVES: dict[int, str] = {
    TensorProto.FLOAT16: "round_to_float16",
    TensorProto.BFLOAT16: "round_to_bfloat16",
}


def element_of(code: int) -> Element:
    """The type that holds one of ONNX's. 16-bit reals are computed as floats."""
    if code in HALVES:
        return FLOAT
    if code not in TensorProto.DataType.values():
        raise NodeError(f"the element type {code} is unknown")
    name = TensorProto.DataType.Name(code).lower()
    if name in ("undefined", "string", "complex64", "complex128"):
        raise NodeError(f"the element type {name} is not supported")
    return np.dtype(helper.tensor_dtype_to_np_dtype(code))


def cpp_name(element: Element) -> str:
    if element not in _CPP_NAMES:
        raise NodeError(f"the element type {element} is not supported")
    return _CPP_NAMES[element]


def is_real(element: Element) -> bool:
    return element in (FLOAT, DOUBLE)


def is_integer(element: Element) -> bool:
    return element.kind in "iu"


def is_uniform(array: Array) -> bool:
    if array.size == 0:
        return True
    first = array.flat[0].tobytes()
    return bool(array.flat[-1].tobytes() == first and array.tobytes() == first * array.size)


def _limit(number: Any, element: Element) -> str | None:
    """A number that no decimal literal can give."""
    limits = f"std::numeric_limits<{cpp_name(element)}>::"
    if not is_real(element):
        is_lowest = element.kind == "i" and number == np.iinfo(element).min
        return f"{limits}min()" if is_lowest else None
    sign = "-" if number < 0 else ""
    if math.isnan(number):
        return f"{limits}quiet_NaN()"
    if math.isinf(number):
        return f"{sign}{limits}infinity()"
    return f"{sign}{limits}max()" if abs(number) == np.finfo(element).max else None


def typed_literal(number: Any, element: Element) -> str:
    """A scalar node that keeps its type when it stands alone."""
    text = _limit(number, element) or str(element.type(number)).lower()
    if element == FLOAT and not text.endswith(")"):
        text += "F"
    elif element in (INT64, INT8, UINT8):
        text = f"{cpp_name(element)}{{{text}}}"
    return f"weft::scalar<{text}>"


def bare_literal(number: Any, element: Element) -> str:
    """The shortest exact form beside an operand of the same type."""
    if element == BOOL or _limit(number, element):
        return typed_literal(number, element)
    text = str(element.type(number))
    # A _w literal is exact up to 15 digits and 10^22.
    if element == DOUBLE and (len(text) > 15 or "e" in text):
        return typed_literal(number, element)
    return f"{text if text == '-0.0' else text.removesuffix('.0')}_w"
