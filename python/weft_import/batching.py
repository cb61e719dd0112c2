"""How the generated program takes a batch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from . import sizes
from .errors import ModelError
from .sizes import BATCH, Batched
from .values import Expr, Form
from .variables import Model

#: For the largest value of a call: about a core's cache if a batch can be cut, else much memory.
_BYTES_OF_A_PIECE = 2**19
_BYTES_OF_A_WHOLE_BATCH = 2**26


@dataclass(frozen=True)
class Batching:
    rows: int
    has_independent_rows: bool


def _batch_axis(expr: Expr) -> int | None:
    """The one axis that holds a multiple of the batch."""
    axes = [axis for axis, size in enumerate(expr.shape) if isinstance(size, Batched)]
    if len(axes) == 1 and isinstance(sizes.quotient(expr.shape[axes[0]], BATCH), int):
        return axes[0]
    return None


def _behind(expr: Expr, axis: int) -> int:
    return sizes.evaluate(sizes.product(expr.shape[axis + 1 :]), 1)


def rows_are_independent(nodes: Sequence[Expr]) -> bool:
    """Whether each element belongs to one example, and is computed from no other. It may err to no.

    Attention folds the batch into other axes, so this follows each value's `run`: position `i` of
    its batch axis belongs to example `i // run % batch`.
    """
    runs: dict[Expr, tuple[int, int]] = {}
    for node in nodes:
        operands = [each for each in node.inputs if each in runs]
        axis = _batch_axis(node)
        if node.mixes_rows or (axis is None and (operands or not sizes.is_static(node.shape))):
            return False
        if axis is None:
            continue
        if node.function == "reshape":
            old_axis, old_run = runs[operands[0]]
            run, rest = divmod(old_run * _behind(operands[0], old_axis), _behind(node, axis) or 1)
            if rest or not run or sizes.evaluate(node.shape[axis], 1) % run:
                return False
        else:
            kinds = {(each.shape[runs[each][0]], runs[each][1]) for each in operands}
            run = next(iter(kinds))[1] if kinds else 1
            if kinds - {(node.shape[axis], run)}:
                return False
        runs[node] = (axis, run)
    return True


def batching_of(model: Model, rows: int | None) -> Batching:
    varying = [node for node in model.nodes if not sizes.is_static(node.shape)]
    if not varying and not any(node.form is Form.BATCH for node in model.nodes):
        return Batching(1, has_independent_rows=True)
    if not any(node.form is Form.INPUT for node in varying):
        raise ModelError(
            "its outputs depend on the size of the batch but not on its rows; fix it with --dim"
        )
    is_cut = rows_are_independent(model.nodes) and all(
        size == BATCH or isinstance(size, int) for _, expr in model.outputs for size in expr.shape
    )
    if rows is None:
        rows, budget = (64, _BYTES_OF_A_PIECE) if is_cut else (1024, _BYTES_OF_A_WHOLE_BATCH)
        largest = [sizes.product(node.shape) * node.element.itemsize for node in varying]
        while rows > 1 and max(sizes.evaluate(size, rows) for size in largest) > budget:
            rows //= 2
    return Batching(rows, is_cut)
