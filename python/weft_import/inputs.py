"""A model's inputs as placeholders, with their symbolic sizes settled."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

from onnx import TensorProto, TensorShapeProto, ValueInfoProto

from . import formulas
from .elements import element_of
from .errors import ModelError, require
from .formulas import Symbol
from .naming import SizeNames, decoded, printable
from .sizes import BATCH_SYMBOL, Size
from .values import Expr, Form, call

#: A decoder's first call has no earlier keys and values.
_MAY_BE_EMPTY = re.compile("past|cache|prev|history|kv", re.IGNORECASE)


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


def _may_be_empty(name: str, inputs: Sequence[ValueInfoProto]) -> bool:
    users = (each for each in inputs if any(name == own for _, own, _ in _symbols(each)))
    return bool(_MAY_BE_EMPTY.search(name)) or all(
        _MAY_BE_EMPTY.search(decoded(each.name)) for each in users
    )


class Sizes:
    """What each symbolic size of the inputs stands for. It learns from pass to pass."""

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

        pool, of_batch = SizeNames([BATCH_SYMBOL.name]), Symbol(BATCH_SYMBOL.name)
        self._symbols = {
            name: of_batch
            if name in batch
            else Symbol(pool.new(name), least=0 if _may_be_empty(name, inputs) else 1)
            for name in names
            if name not in fixed
        }
        self._sizes: dict[str, Size] = {n: formulas.of(each) for n, each in self._symbols.items()}
        self._sizes.update(fixed)

    @property
    def state(self) -> object:
        """It changes whenever something has been learned."""
        return [*self._sizes.values(), *(each.least for each in self._symbols.values())]

    @property
    def notes(self) -> list[str]:
        return [
            f"the model needs the size {printable(name)} to equal {self._sizes[name]}"
            for name, symbol in self._symbols.items()
            if self._sizes[name] != formulas.of(symbol)
        ]

    def identify(self, symbol: Symbol, size: Size) -> None:
        for name, old in self._sizes.items():
            self._sizes[name] = formulas.substitute(
                old, lambda each: size if each == symbol else formulas.of(each)
            )

    def placeholder(self, value: ValueInfoProto) -> Expr:
        """Raises KeyError for a size that no input has."""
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
        for axis, name, _ in _symbols(value):
            shape[axis] = self._sizes[name]
        return Expr(Form.INPUT, "", (), element, tuple(shape), name=decoded(value.name))

    def checked(self, expr: Expr) -> Expr:
        """An input, in a call whose sizes are no smaller than the import has taken them to be."""
        leasts: dict[Size, int] = {formulas.of(each): each.least for each in self._symbols.values()}
        for axis, size in enumerate(expr.shape):
            # The program refuses an empty batch itself.
            if leasts.get(size, 0) > (size == formulas.of(BATCH_SYMBOL)):
                head = f"ensure_at_least<{axis}, {leasts[size]}>"
                expr = call(head, [expr], expr.element, expr.shape)
        return expr
