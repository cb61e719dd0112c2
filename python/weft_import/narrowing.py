"""Keeps a model's matrices in 16, 8 or 4 bits, in the format that docs/precision.md defines."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np

from .elements import FLOAT, Array
from .naming import quoted
from .values import Expr, Form
from .variables import Model

FORMATS = {"bfloat16": "weft::bfloat16", "int8": "std::int8_t", "int4": "weft::int4"}
_VERSION = 1
_PANEL_COLUMNS, _BLOCK_DEPTH, _LINE_BYTES = 16, 32, 64


def _rounded_to_bfloat16(reals: Array) -> Array:
    """Floats whose lower halves are zero."""
    bits = np.ascontiguousarray(reals, np.float32).view(np.uint32)
    rounded: Array = (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000
    return rounded.view(np.float32)


def _bytes_of_bfloat16(reals: Array) -> Array:
    return (_rounded_to_bfloat16(reals).view(np.uint32) >> 16).astype("<u2").view(np.uint8)


def _padded(array: Array, axis: int, multiple: int) -> Array:
    return np.pad(
        array, [(0, -size % multiple * (at == axis)) for at, size in enumerate(array.shape)]
    )


def _ratio(a: Array, b: Array) -> Array:
    return np.where(b == 0, 0, a / np.where(b == 0, 1, b))


def _packed_panel(panel: Array, form: str) -> Array:
    if form == "bfloat16":
        return _padded(_bytes_of_bfloat16(panel).ravel(), 0, _LINE_BYTES)
    blocks = _padded(panel, 0, _BLOCK_DEPTH).reshape(-1, _BLOCK_DEPTH, _PANEL_COLUMNS)
    if form == "int8":
        scales = _rounded_to_bfloat16(np.abs(blocks).max(1, keepdims=True) / 127)
        terms = np.rint(_ratio(blocks, scales)).clip(-127, 127).astype(np.int8).view(np.uint8)
    else:
        peaks = np.take_along_axis(blocks, np.abs(blocks).argmax(1, keepdims=True), 1)
        scales = _rounded_to_bfloat16(peaks / -8)
        low, high = np.split(
            (np.rint(_ratio(blocks, scales)).clip(-8, 7) + 8).astype(np.uint8), 2, 1
        )
        terms = low | high << np.uint8(4)
    lines = (
        terms.reshape(len(blocks), -1, 4, _PANEL_COLUMNS).swapaxes(2, 3).reshape(len(blocks), -1)
    )
    parts = (_bytes_of_bfloat16(scales[:, 0]), lines)
    pairs = np.hstack([_padded(each, 0, 2).reshape(-1, 2 * each.shape[1]) for each in parts])
    return pairs.ravel()[: pairs.size - len(blocks) % 2 * lines.shape[1]]


def pack(matrix: Array, form: str) -> Array:
    """A row of bytes for each panel."""
    whole = _padded(matrix, 1, _PANEL_COLUMNS)
    return np.stack(
        [_packed_panel(each, form) for each in np.hsplit(whole, whole.shape[1] // _PANEL_COLUMNS)]
    )


def _matrix_read_by(node: Expr) -> tuple[Expr, bool] | None:
    """What a product or a lookup reads, and whether the rows of that are the matrix's columns."""
    is_lookup = node.function == "embedding_lookup" or node.head == "weft::gather<0>"
    if not is_lookup and node.function != "matmul":
        return None
    source = node.inputs[0 if is_lookup else 1]
    return (
        (source.inputs[0], not is_lookup) if source.function == "transpose" else (source, is_lookup)
    )


def narrow(model: Model, form: str) -> Model:
    """Only learned matrices are narrowed, and only those that fill a block of a panel."""
    weights, count = dict(model.weights), 0
    for variable, is_transposed in filter(None, map(_matrix_read_by, model.nodes)):
        is_learned = variable.form is Form.VARIABLE and variable.is_trainable
        if (
            not is_learned
            or variable.element != FLOAT
            or len(variable.shape) != 2
            or variable.narrowed
        ):
            continue
        matrix: Array = weights[variable.head].reshape(cast(tuple[int, int], variable.shape))
        matrix = matrix.T if is_transposed else matrix
        depth, columns = matrix.shape
        if depth < _BLOCK_DEPTH or columns < _PANEL_COLUMNS or not np.isfinite(matrix).all():
            continue
        del weights[variable.head]
        weights[f"{variable.head}#{form}.v{_VERSION}.{depth}x{columns}"] = pack(matrix, form)
        declared = (
            f"weft::narrow_matrix<{quoted(variable.head)}, {FORMATS[form]}, {depth}, {columns}>()"
        )
        variable.narrowed = f"weft::transpose({declared})" if is_transposed else declared
        count += 1
    notes = [] if count else [f"the model has no matrix of floats to keep as {form}"]
    return replace(model, weights=weights, notes=[*model.notes, *notes])
