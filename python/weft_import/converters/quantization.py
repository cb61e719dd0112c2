"""Quantized models. A byte `q` stands for `(q - zero) * scale`. Products are computed in integers,
and anything else between a dequantization and a quantization."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from onnx import TensorProto, defs

from .. import algebra, layouts, sizes
from ..algebra import add, cast, divide, multiply, subtract
from ..elements import (
    FLOAT,
    INT,
    INT8,
    UINT8,
    Element,
    bare_literal,
    cpp_name,
    element_of,
    is_uniform,
)
from ..errors import require
from ..folding import constant, is_plain_number
from ..layouts import arranged, laid_out, reshape, transpose
from ..nodes import Call, made_by
from ..values import Constant, Expr, Form, Item, Tensor, Value, call

# Their converters must be registered first.
from . import activations, elementwise, pooling, recurrent, shapes, windows  # noqa: F401
from .convolution import convolve, kernel_sizes, plus_bias
from .registry import CONVERTERS, Result, converter, declare_operator
from .windows import AUTO_PADS, WINDOW_ATTRIBUTES

_BYTES = (INT8, UINT8)


def _along(setting: Value, axis: int, rank: int) -> Value:
    """A scale or a zero point: one for all, or one for each position of an axis."""
    if sizes.product(setting.shape) == 1:
        return reshape(setting, ())
    return layouts.along_axis(setting, axis % rank, rank) if setting.rank == 1 else setting


@dataclass(frozen=True)
class Quantized:
    """The scale and the zero point broadcast against the integers."""

    integers: Value
    scale: Value
    zero: Value

    @staticmethod
    def of(node: Call, integers: int, scale: int | None, zero: int, axis: int = 1) -> Quantized:
        """From the positions of a node's inputs."""
        x = node[integers]
        factor = constant(1, FLOAT) if scale is None else node[scale]
        offset = node[zero] if node.has(zero) else constant(0, x.element)
        algebra.of_one_type(x, offset)
        return Quantized(x, *(_along(each, axis, x.rank) for each in (factor, offset)))

    @staticmethod
    def behind(value: Value) -> Quantized | None:
        """The bytes that a value was dequantized from."""
        node = made_by(value, "DequantizeLinear")
        if node is None or node[0].element not in _BYTES or value.element != FLOAT or value.half:
            return None
        return Quantized.of(node, 0, 1, 2, node.attribute("axis", 1))

    def steps(self) -> Value:
        """The integers less their zero point, as reals."""
        x, element = self.integers, self.scale.element
        if isinstance(x, Tensor) and x.expr.function == "quantize" and is_plain_number(self.zero):
            # What has just been quantized need not pass through bytes.
            real, scale, zero = x.expr.operands
            assert isinstance(self.zero, Constant)
            if element == FLOAT and zero == bare_literal(self.zero.array.item(), FLOAT):
                if scale != "1_w":
                    real = Expr(Form.OPERATOR, "/", (real, scale), FLOAT, x.expr.shape)
                head = f"fake_quantize<{cpp_name(x.element)}>"
                return Tensor(call(head, [real, "1_w", zero], FLOAT, x.expr.shape), x.axes)
        return subtract(cast(x, element), cast(self.zero, element))

    def real(self) -> Value:
        return multiply(self.steps(), self.scale)

    def varies_only_along(self, axis: int | None) -> bool:
        rank = self.integers.rank
        full = (layouts.with_rank(each, rank).shape for each in (self.scale, self.zero))
        return all(size == 1 or at == axis for shape in full for at, size in enumerate(shape))

    def transposed(self) -> Quantized:
        parts = (self.integers, self.scale, self.zero)
        return Quantized(*(transpose(layouts.with_rank(each, 2), [1, 0]) for each in parts))


def _vector(setting: Value) -> Value:
    if isinstance(setting, Constant) and setting.array.size and is_uniform(setting.array):
        return constant(setting.array.flat[0])
    count = sizes.product(setting.shape)
    return reshape(setting, [] if count == 1 else [count])


def _quantize(x: Value, scale: Value, zero: Value) -> Value:
    require(zero.element in _BYTES, f"the element type {zero.element} is not supported")
    element = zero.element

    def on_arrays(*arrays: np.ndarray) -> object:
        steps, limits = np.rint(arrays[0] / arrays[1]) + arrays[2], np.iinfo(element)
        return np.fmin(np.fmax(steps, limits.min), limits.max)

    operands = [cast(each, FLOAT) for each in (x, scale, zero)]
    return algebra.elementwise(f"quantize<{cpp_name(element)}>", operands, on_arrays, None, element)


def _quantized_result(node: Call, y: Value, at: int, element: Element) -> Value:
    """With the scale at a position among the node's inputs, and the zero point after it."""
    zero = node[at + 1] if node.has(at + 1) else constant(0, element)
    return _quantize(y, reshape(node[at], ()), reshape(zero, ()))


def _requantized(node: Call, sums: Value, scale: Value, at: int) -> Value:
    """In one multiplication, as ONNX Runtime rounds."""
    steps = multiply(cast(sums, FLOAT), divide(cast(scale, FLOAT), cast(_vector(node[at]), FLOAT)))
    return _quantize(steps, constant(1, FLOAT), reshape(node[at + 1], ()))


@converter(
    "QuantizeLinear",
    "axis",
    "saturate",
    block_size=(0,),
    output_dtype=(0, TensorProto.INT8, TensorProto.UINT8),
    precision=(0, TensorProto.FLOAT),
)
def quantize(node: Call) -> Value:
    element = element_of(node.attribute("output_dtype") or TensorProto.UINT8)
    settings = node[1], node[2] if node.has(2) else constant(0, element)
    conv = made_by(node[0], "Conv") if sizes.product(node[1].shape) == 1 else None
    if conv and (steps := integer_convolution(conv, reshape(node[1], ()))):
        return _quantize(steps, constant(1, FLOAT), reshape(settings[1], ()))
    return _quantize(
        node[0], *(_along(s, node.attribute("axis", 1), node[0].rank) for s in settings)
    )


@converter("DequantizeLinear", "axis", block_size=(0,), output_dtype=(0, TensorProto.FLOAT))
def dequantize(node: Call) -> Value:
    """Weights become floats, for whatever does not take their integers."""
    x = Quantized.of(node, 0, 1, 2, node.attribute("axis", 1))
    parts = [each for each in (x.integers, x.zero, x.scale) if isinstance(each, Constant)]
    if len(parts) < 3 or x.integers.rank == 0:
        return x.real()
    integers, zero, scale = (each.array.astype(x.scale.element) for each in parts)
    weights = constant((integers - zero) * scale)
    weights.origin.name = node.node.inputs[0]
    weights.origin.is_weight = weights.array.size > 0
    return weights


@converter("DynamicQuantizeLinear")
def quantize_dynamically(node: Call) -> Result:
    x = node[0]
    low = algebra.minimum(algebra.reduce("min", x, range(x.rank), keep=False), 0)
    high = algebra.maximum(algebra.reduce("max", x, range(x.rank), keep=False), 0)
    scale = algebra.where(algebra.compare(high, "==", low), 1, divide(subtract(high, low), 255))
    zero = _quantize(subtract(0, low), scale, constant(0, UINT8))
    return [_quantize(x, scale, zero), scale, zero]


def _is_matrix_product(a: Quantized, b: Quantized) -> bool:
    """Whether weft's integer product takes these."""
    is_matrix = b.integers.rank == 2 and sizes.is_static(b.integers.shape)
    are_plain = a.varies_only_along(None) and b.varies_only_along(1)
    return is_matrix and 0 not in b.integers.shape and a.integers.rank > 0 and are_plain


def _product(a: Quantized, b: Quantized) -> Value:
    """Of the integers less their zero points."""
    require({a.integers.element, b.integers.element} <= {*_BYTES}, "it takes only bytes")
    if not _is_matrix_product(a, b):
        return algebra.matmul(*(subtract(cast(x.integers, INT), cast(x.zero, INT)) for x in (a, b)))
    last, (depth, columns) = a.integers.rank - 1, b.integers.shape
    x = layouts.ensure_size(a.integers, last, depth, "its inputs cannot be multiplied")
    order = layouts.order_ending_in(x, last)
    operands = [
        arranged(x, order),
        *(arranged(v) for v in (b.integers, _vector(a.zero), _vector(b.zero))),
    ]
    return laid_out(
        call("integer_matmul", operands, INT, (*operands[0].shape[:-1], columns)), order
    )


def integer_product(a: Quantized | None, b: Quantized | None) -> Value | None:
    """The product of two dequantized values, if it can be computed from their integers."""
    if a is None or b is None or not _is_matrix_product(a, b):
        return None
    return multiply(cast(_product(a, b), FLOAT), multiply(_vector(a.scale), _vector(b.scale)))


def _convolved(node: Call, x: Quantized, kernel: Quantized, element: Element) -> Value:
    require({x.integers.element, kernel.integers.element} <= {*_BYTES}, "it takes only bytes")
    fit = x.varies_only_along(None) and kernel.varies_only_along(0)
    require(fit, "it needs one zero point for its input, and at most one for each filter")
    taps = kernel_sizes(node, kernel.integers)[2:]
    slides, groups = windows.forward_slides(node, taps), node.attribute("group")
    zeros = (_vector(x.zero), _vector(kernel.zero))
    return cast(convolve(x.integers, kernel.integers, slides, groups, zeros), element)


def _scale_of_sums(x: Quantized, kernel: Quantized) -> Value:
    return _along(multiply(_vector(x.scale), _vector(kernel.scale)), 1, x.integers.rank)


def integer_convolution(node: Call, unit: algebra.Operand = 1) -> Value | None:
    """The same for a Conv, with its bias. Giving it in the unit of the quantization that follows
    spares that a division."""
    x, kernel = Quantized.behind(node[0]), Quantized.behind(node[1])
    if (
        x is None
        or kernel is None
        or not (x.varies_only_along(None) and kernel.varies_only_along(0))
    ):
        return None
    y = multiply(_convolved(node, x, kernel, FLOAT), divide(_scale_of_sums(x, kernel), unit))
    if not node.has(2):
        return y
    # Behind a quantization, a bias has no gradient to be trained by.
    bias = node[2]
    if isinstance(bias, Constant) and made_by(bias, "DequantizeLinear"):
        bias = constant(bias.array)
    return plus_bias(y, divide(bias, unit))


@converter("MatMulInteger")
def matmul_integer(node: Call) -> Value:
    return _product(Quantized.of(node, 0, None, 2, -2), Quantized.of(node, 1, None, 3, -1))


@converter("QLinearMatMul")
def linear_matmul(node: Call) -> Value:
    a, b = Quantized.of(node, 0, 1, 2, -2), Quantized.of(node, 3, 4, 5, -1)
    return _requantized(node, _product(a, b), multiply(a.scale, b.scale), 6)


@converter("ConvInteger", *WINDOW_ATTRIBUTES, "group", auto_pad=AUTO_PADS)
def conv_integer(node: Call) -> Value:
    return _convolved(node, Quantized.of(node, 0, None, 2), Quantized.of(node, 1, None, 3, 0), INT)


@converter("QLinearConv", *WINDOW_ATTRIBUTES, "group", auto_pad=AUTO_PADS)
def linear_conv(node: Call) -> Value:
    x, kernel = Quantized.of(node, 0, 1, 2), Quantized.of(node, 3, 4, 5, 0)
    sums = _convolved(node, x, kernel, FLOAT)
    sums = plus_bias(sums, cast(node[8], FLOAT)) if node.has(8) else sums
    return _requantized(node, sums, _scale_of_sums(x, kernel), 6)


# The rest are ONNX Runtime's own operators, which its quantizer writes.


@converter(declare_operator("QGemm", 9, like="Gemm"), "alpha", "transA", "transB")
def quantized_gemm(node: Call) -> Value:
    a, b = Quantized.of(node, 0, 1, 2), Quantized.of(node, 3, 4, 5, 1 - node.attribute("transB"))
    a, b = (x.transposed() if node.attribute(f"trans{n}") else x for x, n in zip((a, b), "AB"))
    sums = add(_product(a, b), node[6]) if node.has(6) else _product(a, b)
    scale = multiply(multiply(a.scale, node.attribute("alpha")), b.scale)
    return _requantized(node, sums, scale, 7) if node.has(7) else multiply(cast(sums, FLOAT), scale)


def _in_floats(node: Call, operator: str, operands: Sequence[Item | None], opset: int) -> Result:
    plain = replace(node.node, domain="", operator=operator)
    inner = replace(node, node=plain, schema=defs.get_schema(operator, opset), operands=operands)
    return CONVERTERS[operator].convert(inner)


def _linear(node: Call) -> Value:
    """Each quantized input is three: the bytes, their scale and their zero point."""
    operator, count = node.node.operator.removeprefix("QLinear"), len(node.operands)
    first, end, result = {"Concat": (2, count, 0), "Where": (1, 7, 7)}.get(
        operator, (0, (count - 1) // 3 * 3, (count - 1) // 3 * 3)
    )
    reals = [Quantized.of(node, at, at + 1, at + 2).real() for at in range(first, end, 3)]
    operands = [node[0]] * (operator == "Where") + reals
    y = _in_floats(node, operator, operands, node.attribute("opset", 13))
    assert not isinstance(y, (list, tuple))
    return _quantized_result(node, y, result, node[first].element)


for _name in (
    "Add",
    "AveragePool",
    "Concat",
    "GlobalAveragePool",
    "LeakyRelu",
    "Mul",
    "Sigmoid",
    "Softmax",
    "Where",
):
    converter(
        declare_operator(f"QLinear{_name}", None, _name, "channels_last", "opset"),
        "opset",
        channels_last=(0,),
        **CONVERTERS[_name].attributes,
    )(_linear)


@converter(
    declare_operator("DynamicQuantizeLSTM", 12, like="LSTM"), **CONVERTERS["LSTM"].attributes
)
def quantized_lstm(node: Call) -> Result:
    """It is computed in floats, without quantizing each step's input."""

    def weights(at: int, settings: int) -> Value:
        scale, zero = (
            reshape(v, [v.shape[0], 1, *(v.shape[1:] or [1])])
            for v in (node[settings], node[settings + 1])
        )
        return transpose(Quantized(node[at], scale, zero).real(), [0, 2, 1])

    return _in_floats(
        node, "LSTM", [node[0], weights(1, 8), weights(2, 10), *node.operands[3:8]], 14
    )
