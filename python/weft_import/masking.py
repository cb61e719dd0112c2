"""Gives an attention row that is all padding zeros, as PyTorch does.

Exporters write a plain Softmax, which gives that row NaN. Some follow it with a Where on
IsNaN, which mends the value but not the gradient.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from .values import Expr

_VIEWS = ("reshape", "transpose", "cast", "round_to_float16", "round_to_bfloat16")


def _is_zero(operand: Expr | str) -> bool:
    if isinstance(operand, str):
        return operand == "0_w"
    return operand.constant is not None and not operand.constant.array.any()


def mask_softmaxes(nodes: Sequence[Expr]) -> None:
    """Changes each softmax that something is computed from. `nodes` follow their operands."""
    users: defaultdict[Expr, list[Expr]] = defaultdict(list)
    for node in nodes:
        for operand in node.inputs:
            users[operand].append(node)

    def is_computed_from(node: Expr) -> bool:
        return any(user.function not in _VIEWS or is_computed_from(user) for user in users[node])

    def only_zeroes(test: Expr, softmax: Expr) -> bool:
        return bool(users[test]) and all(
            user.function == "where" and _is_zero(user.operands[1]) and user.operands[2] is softmax
            for user in users[test]
        )

    for node in nodes:
        if node.function == "softmax" and is_computed_from(node):
            for user in users[node]:
                if user.function == "is_nan" and not only_zeroes(user, node):
                    user.operands = (replace(node, name=None),)
            node.head = "weft::masked_softmax"
