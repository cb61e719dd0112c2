"""Attention, and rotary position embeddings."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
from onnx import TensorProto

from .. import algebra, movement, sizes
from ..algebra import add, multiply, subtract
from ..elements import BOOL, INT64
from ..errors import NodeError, require
from ..folding import constant, is_filled_with, is_plain_number
from ..layouts import (
    arranged,
    ensure_size,
    laid_out,
    move_axis,
    reshape,
    squeeze,
    transpose,
    unsqueeze,
    with_rank,
)
from ..nodes import Call, made_by
from ..sizes import Size
from ..values import Constant, Expr, Value, call
from .registry import Result, converter

#: From a softmax to its product.
_MOST_STEPS_BACK = 6


def _by_head(x: Value, heads: int | None) -> Value:
    """[batch, heads, time, depth]."""
    if x.rank == 4:
        return x
    if x.rank != 3 or not heads:
        raise NodeError("it needs four axes, or three and the number of heads")
    depth = sizes.static(x.shape[2], "the depth") // heads
    return transpose(reshape(x, [*x.shape[:2], heads, depth]), [0, 2, 1, 3])


def _like(y: Value, x: Value) -> Value:
    """Merges the heads again, if they were merged in `x`."""
    batch, heads, time, depth = y.shape
    return y if x.rank == 4 else reshape(transpose(y, [0, 2, 1, 3]), [batch, time, heads * depth])


def _shared_among(x: Value, heads: sizes.Size) -> Value:
    """Repeats each head for the queries that share it."""
    batch, own, time, depth = x.shape
    sharing = sizes.static(heads, "the heads") // sizes.static(own, "the heads")
    copies = algebra.broadcast(unsqueeze(x, 2), (batch, own, sharing, time, depth))
    return reshape(copies, [batch, heads, time, depth])


def _attend(
    query: Value, key: Value, value: Value, biases: Sequence[Value], is_causal: bool = False
) -> Value:
    """One step, for operands of [batch, heads, time, depth]."""
    by_time, scores = [0, 2, 1, 3], (*query.shape[:3], key.shape[2])
    narrow = (algebra.before_broadcast(algebra.fitted(each, scores)) for each in biases)
    operands: list[Expr | str] = [
        *(arranged(each, by_time) for each in (query, key, value)),
        *(arranged(each) for each in narrow if not is_filled_with(each, 0)),
        *["weft::causal_mask"] * is_causal,
    ]
    shape = (query.shape[0], query.shape[2], query.shape[1], value.shape[3])
    return laid_out(call("attention", operands, query.element, shape, [key.shape[2]]), by_time)


def _can_attend(query: Value, key: Value, value: Value) -> bool:
    depths = [query.shape[-1], value.shape[-1]]
    agree = query.shape[:-2] == key.shape[:-2] and key.shape[:-1] == value.shape[:-1]
    return agree and key.shape[-1] == depths[0] and sizes.is_static(depths) and 0 not in depths


@dataclass(frozen=True)
class _Scores:
    """`query . key` and some biases."""

    query: Value
    transposed_key: Value
    biases: tuple[Value, ...] = ()


def _hides(filler: Value) -> bool:
    """Whether adding it to a score gives the same as putting it in the score's place."""
    filler = algebra.before_broadcast(filler)
    return isinstance(filler, Constant) and is_plain_number(filler) and filler.array.item() <= -1e30


def _scores_behind(scores: Value, depth: int = 0) -> _Scores | None:
    """Goes back through the scalings and the masks that exporters write."""
    node = made_by(scores, "MatMul", "Add", "Mul", "Div", "Where")
    if node is None or depth > _MOST_STEPS_BACK:
        return None
    operator = node.node.operator
    if operator == "MatMul":
        return _Scores(node[0], node[1]) if node[0].rank == node[1].rank == scores.rank else None
    first, second = node.values()[-2:]
    for inner, other in [(first, second), *[(second, first)] * (operator != "Div")]:
        found = _scores_behind(inner, depth + 1) if inner.shape == scores.shape else None
        if found and operator == "Add":
            return replace(found, biases=(*found.biases, other))
        if found and operator == "Where" and _hides(other):
            filler = algebra.before_broadcast(other)
            bias = algebra.where(node[0], *((0, filler) if inner is first else (filler, 0)))
            return replace(found, biases=(*found.biases, bias))
        if found and operator != "Where" and sizes.product(other.shape) == 1:
            scale = partial(multiply if operator == "Mul" else algebra.divide, b=reshape(other, ()))
            return _Scores(
                scale(found.query), found.transposed_key, tuple(map(scale, found.biases))
            )
    return None


def recognised_attention(weights: Value, value: Value) -> Value | None:
    """The product of the two, if the first is a softmax of the products of queries and keys."""
    if guard := made_by(weights, "Where"):
        test = made_by(guard[0], "IsNaN")
        weights = (
            guard[2] if test and test[0] is guard[2] and is_filled_with(guard[1], 0) else weights
        )
    softmax, rank = made_by(weights, "Softmax"), weights.rank
    if (
        softmax is None
        or rank not in (3, 4)
        or value.rank != rank
        or softmax.axis(rank) != rank - 1
    ):
        return None
    if (scores := _scores_behind(softmax[0])) is None:
        return None
    key = move_axis(scores.transposed_key, rank - 1, rank - 2)
    if not _can_attend(scores.query, key, value):
        return None
    if rank == 4:
        return _attend(scores.query, key, value, scores.biases)
    query, key, value, *biases = (
        unsqueeze(with_rank(each, 3), 1) for each in (scores.query, key, value, *scores.biases)
    )
    return squeeze(_attend(query, key, value, biases), 1)


def _biases(node: Call, queries: Size, keys: Size, with_causal: bool) -> list[Value]:
    zero, biases = constant(0, node[0].element), []
    if node.has(3):
        mask = node[3]
        mask = algebra.where(mask, zero, -np.inf) if mask.element == BOOL else mask
        # From opset 24 on, a short mask hides the rest of the keys.
        if node.version >= 24 and mask.shape[-1] != 1 and sizes.always_below(mask.shape[-1], keys):
            mask = movement.pad(mask, mask.rank - 1, 0, keys - mask.shape[-1], -np.inf)
        biases.append(ensure_size(mask, mask.rank - 1, keys, "its mask does not cover the keys"))
    if with_causal:
        past = constant(node[4].shape[2] if node.has(4) else 0, INT64)
        latest = unsqueeze(add(movement.positions(queries), past), 1)
        is_seen = algebra.compare(movement.positions(keys), "<=", latest)
        biases.append(algebra.where(is_seen, zero, -np.inf))
    return biases


# The output mode 1 has changed its meaning between releases of ONNX, within one opset.
@converter(
    "Attention",
    "is_causal",
    "kv_num_heads",
    "q_num_heads",
    "scale",
    "softcap",
    qk_matmul_output_mode=(0, 2, 3),
    softmax_precision=(TensorProto.FLOAT,),
)
def attention(node: Call) -> Result:
    require(not node.has(6), 'the input "nonpad_kv_seqlen" is not supported')
    query = _by_head(node[0], node.attribute("q_num_heads"))
    key, value = (_by_head(node[at], node.attribute("kv_num_heads")) for at in (1, 2))
    algebra.require_real(query)
    if node.has(4) or node.has(5):
        key, value = movement.concat([node[4], key], 2), movement.concat([node[5], value], 2)
    heads, depth = query.shape[1], sizes.static(query.shape[3], "the depth")
    query = multiply(query, node.attribute("scale", 1 / math.sqrt(depth)))
    keys, values = _shared_among(key, heads), _shared_among(value, heads)
    is_causal, lengths = bool(node.attribute("is_causal")), (query.shape[2], key.shape[2])

    if not node.wants(3) and not node.attribute("softcap") and _can_attend(query, keys, values):
        biases = _biases(node, *lengths, is_causal and node.has(4))
        y = _attend(query, keys, values, biases, is_causal and not node.has(4))
        return [_like(y, node[0]), key, value]

    scaled = algebra.matmul(query, transpose(keys, [0, 1, 3, 2]))
    masked = capped = reduce(add, _biases(node, *lengths, is_causal), scaled)
    if cap := node.attribute("softcap"):
        # Capping a masked score would let it through again.
        require(
            masked is scaled, "softcap with a mask is not supported, since runtimes differ on it"
        )
        capped = multiply(algebra.real_function("tanh", algebra.divide(masked, cap)), cap)
    weights = algebra.over_last_axis("masked_softmax", capped, 3)
    y = algebra.matmul(weights, values)
    shown = {0: scaled, 2: capped, 3: weights}[node.attribute("qk_matmul_output_mode")]
    return [_like(y, node[0]), key, value, shown]


@converter("RotaryEmbedding", "interleaved", "num_heads", "rotary_embedding_dim")
def rotary_embedding(node: Call) -> Value:
    x = _by_head(node[0], node.attribute("num_heads"))
    depth = sizes.static(x.shape[3], "the depth")
    turned = node.attribute("rotary_embedding_dim") or depth
    require(turned % 2 == 0 and 0 < turned <= depth, "it cannot pair up the features")
    cos, sin = node[1], node[2]
    if node.has(3):
        cos, sin = (
            movement.gather(t, 0, movement.from_start(node[3], t.shape[0])) for t in (cos, sin)
        )
    require(cos.shape == sin.shape and cos.shape[2:] == (turned // 2,), "its caches do not fit")
    cos, sin = unsqueeze(cos, 1), unsqueeze(sin, 1)

    # The axis on which the two members of a pair lie.
    pair = 4 if node.attribute("interleaved") else 3
    head, rest = movement.split(x, 3, [turned, depth - turned])
    pairs = reshape(head, [*x.shape[:3], *((turned // 2, 2) if pair == 4 else (2, turned // 2))])
    a, b = (movement.pick(pairs, pair, member) for member in (0, 1))
    rotated = [
        subtract(multiply(a, cos), multiply(b, sin)),
        add(multiply(a, sin), multiply(b, cos)),
    ]
    head = reshape(movement.stack(rotated, pair), head.shape)
    return _like(movement.concat([head, rest], 3), node[0])
