"""Matrix products and convolutions, which may turn out to be quantized, or part of attention."""

from __future__ import annotations

import re
import string

from .. import algebra, movement, sizes
from ..errors import require
from ..layouts import reshape, transpose
from ..nodes import Call
from ..values import Value
from . import windows
from .attention import recognised_attention
from .convolution import convolve, kernel_sizes, plus_bias
from .quantization import Quantized, integer_convolution, integer_product
from .registry import converter
from .windows import AUTO_PADS, WINDOW_ATTRIBUTES


@converter("Conv", *WINDOW_ATTRIBUTES, "group", auto_pad=AUTO_PADS)
def conv(node: Call) -> Value:
    algebra.require_real(algebra.of_one_type(node[0], node[1])[0])
    if in_integers := integer_convolution(node):
        return in_integers
    slides = windows.forward_slides(node, kernel_sizes(node, node[1])[2:])
    y = convolve(node[0], node[1], slides, node.attribute("group"))
    return plus_bias(y, node[2]) if node.has(2) else y


@converter("MatMul")
def matmul(node: Call) -> Value:
    a, b = node.values()
    in_integers = integer_product(Quantized.behind(a), Quantized.behind(b))
    return in_integers or recognised_attention(a, b) or algebra.matmul(a, b)


@converter("Gemm", "alpha", "beta", "transA", "transB")
def gemm(node: Call) -> Value:
    require(node[0].rank == node[1].rank == 2, "it needs two matrices")
    algebra.require_real(node[0])
    sides = [(node[at], node.attribute(name)) for at, name in enumerate(["transA", "transB"])]
    a, b = (transpose(x, [1, 0]) if is_turned else x for x, is_turned in sides)
    quantized = (Quantized.behind(x) for x, _ in sides)
    integers = (q.transposed() if q and turned else q for q, (_, turned) in zip(quantized, sides))
    product = integer_product(*integers) or algebra.matmul(a, b)
    product = algebra.multiply(product, node.attribute("alpha"))
    if not node.has(2) or node.attribute("beta") == 0:
        return product
    return algebra.add(product, algebra.multiply(node[2], node.attribute("beta")))


def _subscripts(equation: str, values: list[Value]) -> tuple[list[str], str]:
    """A letter for each axis of each input and of the output. Digits stand for an ellipsis."""
    term = r"[A-Za-z]*(?:\.\.\.)?[A-Za-z]*"
    equation = equation.replace(" ", "")
    require(
        bool(re.fullmatch(rf"{term}(,{term})*(->{term})?", equation)), "its equation is malformed"
    )
    left, arrow, output = equation.partition("->")
    terms = left.split(",")
    require(len(terms) == len(values), "its equation needs a term for each input")
    spans = [value.rank - len(t) + 3 if "..." in t else 0 for t, value in zip(terms, values)]
    shared = string.digits[: max(spans)]
    terms = [t.replace("...", shared[len(shared) - span :]) for t, span in zip(terms, spans)]
    require([len(t) for t in terms] == [value.rank for value in values], "a term has a wrong rank")
    if not arrow:
        output = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    return terms, output.replace("...", shared)


def _without_repeats(x: Value, term: str) -> tuple[Value, str]:
    """Takes the diagonal wherever a letter is repeated."""
    while repeated := next((letter for letter in term if term.count(letter) > 1), None):
        first, second = term.index(repeated), term.rindex(repeated)
        others = [axis for axis in range(x.rank) if axis not in (first, second)]
        size = sizes.static(x.shape[first], "a diagonal")
        x = reshape(
            transpose(x, [*others, first, second]), [*(x.shape[a] for a in others), size**2]
        )
        x = movement.take(x, len(others), range(0, size**2, size + 1))
        term = "".join(term[axis] for axis in others) + repeated
    return x, term


def _summed_to(x: Value, term: str, kept: str) -> tuple[Value, str]:
    axes = [axis for axis, letter in enumerate(term) if letter not in kept]
    return algebra.reduce("sum", x, axes, keep=False), "".join(c for c in term if c in kept)


def _contract(a: Value, left: str, b: Value, right: str, kept: str) -> tuple[Value, str]:
    a, left = _summed_to(a, left, kept + right)
    b, right = _summed_to(b, right, kept + left)
    batch = [c for c in left if c in right and c in kept]
    inner = [c for c in left if c in right and c not in kept]
    rows, columns = [c for c in left if c not in right], [c for c in right if c not in left]

    def as_matrices(x: Value, term: str, down: list[str], across: list[str]) -> Value:
        size = dict(zip(term, x.shape))
        merged = [sizes.product(size[c] for c in group) for group in (down, across)]
        x = transpose(x, [term.index(c) for c in batch + down + across])
        return reshape(x, [*(size[c] for c in batch), *merged])

    require(
        all(a.shape[left.index(c)] == b.shape[right.index(c)] for c in inner),
        "a summed axis differs in size between its inputs",
    )
    product = algebra.matmul(
        as_matrices(a, left, rows, inner), as_matrices(b, right, inner, columns)
    )
    free = [a.shape[left.index(c)] for c in rows] + [b.shape[right.index(c)] for c in columns]
    return reshape(product, [*product.shape[:-2], *free]), "".join(batch + rows + columns)


@converter("Einsum", "equation")
def einsum(node: Call) -> Value:
    terms, output = _subscripts(node.attribute("equation"), node.values())
    operands = [_without_repeats(value, term) for value, term in zip(node.values(), terms)]
    x, term = operands[0]
    for at, (other, other_term) in enumerate(operands[1:], start=2):
        x, term = _contract(x, term, other, other_term, output + "".join(terms[at:]))
    x, term = _summed_to(x, term, output)
    return transpose(x, [term.index(letter) for letter in output])
