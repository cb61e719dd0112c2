"""A model's inputs as placeholders, with their symbolic sizes settled."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

from onnx import TensorProto, TensorShapeProto, ValueInfoProto

from .elements import element_of
from .errors import ModelError, NodeError, require
from .naming import decoded, printable
from .sizes import BATCH, Size
from .values import Expr, Form


def _is_unnamed(dim: TensorShapeProto.Dimension) -> bool:
    # tf2onnx and shape inference invent a name for each size that they do not know.
    return re.fullmatch(r"|\?|None|unk__\d+", decoded(dim.dim_param)) is not None


def _symbols(value: ValueInfoProto) -> list[tuple[int, str, bool]]:
    """The axis and the name of each size that is not fixed, and whether the name is made up."""
    return [
        (axis, decoded(dim.dim_param) or f"{decoded(value.name)}:{axis}", _is_unnamed(dim))
        for axis, dim in enumerate(value.type.tensor_type.shape.dim)
        if not dim.HasField("dim_value") or dim.dim_value < 0
    ]


class Sizes:
    """What each symbolic size of the inputs stands for."""

    def __init__(
        self, inputs: Sequence[ValueInfoProto], fixed: Mapping[str, int], batch: Collection[str]
    ) -> None:
        symbols = [symbol for value in inputs for symbol in _symbols(value)]
        names = list(dict.fromkeys(name for _, name, _ in symbols))
        for name in [*fixed, *batch]:
            if name not in names:
                have = ", ".join(map(printable, names)) or "none"
                raise ModelError(
                    f"no input has a size {printable(name)}; its symbolic sizes: {have}"
                )
            if name in fixed and name in batch:
                raise ModelError(f"{printable(name)} is given to both --dim and --batch")
        if not batch:
            called_batch = [name for name in names if "batch" in name.lower()]
            leading = [name for axis, name, unnamed in symbols if axis == 0 and not unnamed]
            unnamed = [name for axis, name, unnamed in symbols if axis == 0 and unnamed]
            batch = (called_batch or [name for name in leading if name not in fixed])[:1] + unnamed
        self._sizes: dict[str, Size] = {**dict.fromkeys(batch, BATCH), **fixed}

    def placeholder(self, value: ValueInfoProto) -> Expr:
        kind = value.type.WhichOneof("value") or "none"
        require(kind == "tensor_type", f"its type, {kind.removesuffix('_type')}, is not supported")
        tensor = value.type.tensor_type
        element = element_of(tensor.elem_type)
        # A float cannot stand in for so coarse a type, and no .npy file holds it.
        require(
            tensor.elem_type != TensorProto.BFLOAT16, "the element type bfloat16 is not supported"
        )
        require(tensor.HasField("shape"), "it declares no shape")
        shape: list[Size] = [dim.dim_value for dim in tensor.shape.dim]
        open_names = [name for _, name, _ in _symbols(value) if name not in self._sizes]
        if open_names:
            options = " ".join(f"--dim {printable(name)}=SIZE" for name in open_names)
            raise NodeError(f"only the batch may vary; fix the rest with {options}")
        for axis, name, _ in _symbols(value):
            shape[axis] = self._sizes[name]
        return Expr(Form.INPUT, "", (), element, tuple(shape), name=decoded(value.name))
