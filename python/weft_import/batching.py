"""How the generated program takes a batch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from . import sizes
from .errors import ModelError
from .sizes import BATCH, Size
from .values import Expr, Form
from .variables import Model

#: The largest value of a piece of the batch should stay in a core's cache. But each piece reads all
#: the weights, so beside large ones it may take a share of their size.
_BYTES_OF_A_PIECE = 2**19
_WEIGHTS_PER_PIECE = 16
#: Stands for each size other than the batch.
_LIKELY_SIZE = 128


@dataclass(frozen=True)
class Batching:
    #: The most that it computes at once, if there is a limit.
    rows: int | None
    has_independent_rows: bool


def _batch_axis(expr: Expr) -> int | None:
    """The one axis that holds a multiple of the batch."""
    axes = [axis for axis, size in enumerate(expr.shape) if sizes.has_batch([size])]
    each = sizes.quotient(expr.shape[axes[0]], BATCH) if len(axes) == 1 else None
    return None if each is None or sizes.has_batch([each]) else axes[0]


def _behind(expr: Expr, axis: int) -> Size:
    return sizes.product(expr.shape[axis + 1 :])


def rows_are_independent(nodes: Sequence[Expr]) -> bool:
    """Whether each element belongs to one example, and is computed from no other. It may err to no.

    Attention folds the batch into other axes, so this follows each value's `run`: position `i` of
    its batch axis belongs to example `i // run % batch`.
    """
    runs: dict[Expr, tuple[int, Size]] = {}
    for node in nodes:
        operands = [each for each in node.inputs if each in runs]
        axis = _batch_axis(node)
        if sizes.has_batch(node.across) or (
            axis is None and (operands or sizes.has_batch(node.shape))
        ):
            return False
        if axis is None:
            continue
        if node.function == "reshape" and operands:
            old_axis, old_run = runs[operands[0]]
            run = sizes.quotient(old_run * _behind(operands[0], old_axis), _behind(node, axis))
            if run is None or sizes.quotient(node.shape[axis], BATCH * run) is None:
                return False
        else:
            kinds = {(each.shape[runs[each][0]], runs[each][1]) for each in operands}
            run = next(iter(kinds))[1] if kinds else 1
            if kinds - {(node.shape[axis], run)}:
                return False
        runs[node] = (axis, run)
    return True


def check_sizes_are_given(model: Model) -> None:
    """A call takes its sizes from the inputs that the outputs are computed from."""
    inputs = [node for node in model.nodes if node.form is Form.INPUT]
    given = {str(size) for node in inputs for size in node.shape}
    code = " ".join(node.head for node in model.nodes if node.form is Form.CALL)
    for name in sorted(sizes.names_in(code) - given):
        raise ModelError(
            f"its outputs depend on the size {name}, but on the elements of no input that has it; "
            "fix it with --dim"
        )


def batching_of(model: Model, rows: int | None) -> Batching:
    varying = [node for node in model.nodes if sizes.has_batch(node.shape)]
    if not varying:
        return Batching(1, has_independent_rows=True)
    ports = [*model.inputs, *(expr for _, expr in model.outputs)]
    is_cut = rows_are_independent(model.nodes) and all(
        size == BATCH or not sizes.has_batch([size]) for expr in ports for size in expr.shape
    )
    if rows is None and is_cut:
        weights = sum(each.nbytes for each in model.weights.values())
        rows, budget = 64, max(_BYTES_OF_A_PIECE, weights // _WEIGHTS_PER_PIECE)
        values = {sizes.product(node.shape) * node.element.itemsize for node in varying}
        while rows > 1 and max(sizes.evaluate(n, _LIKELY_SIZE, rows) for n in values) > budget:
            rows //= 2
    return Batching(rows, is_cut)
