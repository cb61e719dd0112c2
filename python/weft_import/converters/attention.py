"""Attention, and rotary position embeddings."""

from __future__ import annotations

import math

import numpy as np
from onnx import TensorProto

from .. import algebra, movement, sizes
from ..algebra import add, multiply, subtract
from ..elements import BOOL
from ..errors import NodeError, require
from ..folding import constant
from ..layouts import reshape, transpose, unsqueeze
from ..nodes import Call
from ..values import Value
from .registry import Result, converter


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
    copies = movement.broadcast(unsqueeze(x, 2), (batch, own, sharing, time, depth))
    return reshape(copies, [batch, heads, time, depth])


def _masked(node: Call, scores: Value) -> Value:
    queries, keys = sizes.all_static(scores.shape[2:], "the length of a sequence")
    zero = constant(0, scores.element)
    if node.has(3):
        mask = node[3]
        mask = algebra.where(mask, zero, -np.inf) if mask.element == BOOL else mask
        missing = keys - sizes.static(mask.shape[-1], "the length of a sequence")
        require(
            missing == 0 or (node.version >= 24 and mask.shape[-1] != 1),
            "its mask does not cover the keys",
        )
        scores = add(scores, movement.pad(mask, mask.rank - 1, 0, missing, -np.inf))
    if node.attribute("is_causal"):
        past = sizes.static(node[4].shape[2], "the length of a sequence") if node.has(4) else 0
        future = np.triu(np.full((queries, keys), -np.inf), past + 1)
        scores = add(scores, constant(future, scores.element))
    return scores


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

    products = algebra.matmul(query, transpose(_shared_among(key, heads), [0, 1, 3, 2]))
    scaled = multiply(products, node.attribute("scale", 1 / math.sqrt(depth)))
    masked = capped = _masked(node, scaled)
    if cap := node.attribute("softcap"):
        # Capping a masked score would let it through again.
        require(
            masked is scaled, "softcap with a mask is not supported, since runtimes differ on it"
        )
        capped = multiply(algebra.real_function("tanh", algebra.divide(masked, cap)), cap)
    weights = algebra.over_last_axis("masked_softmax", capped, 3)
    y = algebra.matmul(weights, _shared_among(value, heads))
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
