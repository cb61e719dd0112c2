"""What flows between nodes during an import."""

from __future__ import annotations

import enum
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Callable, Union

from .elements import Array, Element, cpp_name
from .errors import NodeError, require
from .sizes import Shape, Size, check_length, shape_text

if TYPE_CHECKING:
    from .nodes import Call

MOST_AXES = 6


#: Picks or rearranges an array's elements, whatever they are, and repeats none.
Move = Callable[[Array], Array]


@dataclass(eq=False)
class Origin:
    """Where a constant's elements come from. Its transposes and reshapes share one, as do the parts
    of a weight."""

    shape: tuple[int, ...]
    name: str | None = None
    #: Whether it was learned, and so must become a variable however plain it is.
    is_weight: bool = False
    #: The initializers that it stands for.
    sources: frozenset[str] = frozenset()

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class Constant:
    """A value that is known now. An array of objects holds sizes, some of which are `Formula`."""

    array: Array
    element: Element
    origin: Origin
    #: What led from the origin's elements to these.
    moves: tuple[Move, ...] = ()
    #: Added to the origin's name, to tell a part of it from the others.
    suffix: str = ""
    #: One of `HALVES`, if that is its type in the model.
    half: int | None = None
    #: The model's node that made it, for a later one that recognises a pattern.
    source: Call | None = None

    def moved(self, move: Move) -> Constant:
        return replace(self, array=move(self.array), moves=(*self.moves, move), source=None)

    @property
    def shape(self) -> Shape:
        return tuple(self.array.shape)

    @property
    def rank(self) -> int:
        return self.array.ndim

    @property
    def is_symbolic(self) -> bool:
        return bool(self.array.dtype == object)


class Form(enum.Enum):
    INPUT = enum.auto()  # A placeholder, whose label is `head`.
    STORED = enum.auto()  # A constant that awaits its variable.
    VARIABLE = enum.auto()  # Its label is `head`.
    LITERAL = enum.auto()  # Its text is `head`.
    PARAMETER = enum.auto()  # Of a lambda.
    LAMBDA = enum.auto()  # Its operands are its parameters, and then its result.
    CALL = enum.auto()  # head(operands...)
    APPLY = enum.auto()  # first(rest...)
    OPERATOR = enum.auto()  # head operand, or operand head operand


@dataclass(eq=False)
class Expr:
    """A node of the weft graph. An operand that is text is an option, written as it is."""

    form: Form
    head: str
    operands: tuple[Expr | str, ...]
    element: Element
    shape: Shape
    #: Its value, if that is known now.
    constant: Constant | None = None
    #: The sizes of the axes along which a position's result depends on other positions, or on how
    #: many there are, where the shapes do not show that.
    across: Sequence[Size] = ()
    is_trainable: bool = True
    #: The model's name for it. Without one, it is written where it is used.
    name: str | None = None
    #: How a variable is declared, if it is kept as a narrow matrix.
    narrowed: str = ""

    def __post_init__(self) -> None:
        cpp_name(self.element)
        for size in self.shape:
            check_length(size)
        if len(self.shape) > MOST_AXES:
            raise NodeError(f"the shape {shape_text(self.shape)} has more than {MOST_AXES} axes")

    @property
    def inputs(self) -> list[Expr]:
        return [operand for operand in self.operands if isinstance(operand, Expr)]

    @property
    def function(self) -> str:
        """Such as "reshape", if it is a call."""
        return self.head.removeprefix("weft::").partition("<")[0] if self.form is Form.CALL else ""


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value that is computed at run time, in whatever order of axes was convenient."""

    expr: Expr
    #: For each of the model's axes, the axis of `expr` that holds it.
    axes: tuple[int, ...]
    #: If it is a matrix that took a transposition to flatten, what it was before.
    unflattened: Tensor | None = None
    #: These are as for a `Constant`.
    half: int | None = None
    source: Call | None = None

    @property
    def element(self) -> Element:
        return self.expr.element

    @property
    def shape(self) -> Shape:
        return tuple(self.expr.shape[axis] for axis in self.axes)

    @property
    def rank(self) -> int:
        return len(self.axes)

    @property
    def order(self) -> tuple[int, ...]:
        """The model's axes, from the outermost in memory."""
        return inverse(self.axes)


Value = Union[Constant, Tensor]
#: ONNX's sequences exist only during the import.
Item = Union[Constant, Tensor, tuple[Value, ...]]


def inverse(order: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def call(
    function: str,
    operands: Iterable[Expr | str],
    element: Element,
    shape: Iterable[Size],
    across: Sequence[Size] = (),
) -> Expr:
    return Expr(
        Form.CALL, f"weft::{function}", tuple(operands), element, tuple(shape), None, across
    )


def resolve_axis(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, f"there is no axis {axis} among {rank}")
    return axis % rank


def resolve_axes(axes: Iterable[int], rank: int) -> list[int]:
    resolved = [resolve_axis(axis, rank) for axis in axes]
    require(len(set(resolved)) == len(resolved), f"the axes {resolved} repeat one")
    return resolved


def in_order(roots: Iterable[Expr]) -> list[Expr]:
    """All that the roots depend on, each after its operands. Graphs are too deep to recurse."""
    done: dict[Expr, None] = {}
    pending = list(roots)[::-1]
    while pending:
        missing = [operand for operand in pending[-1].inputs if operand not in done]
        if missing:
            pending.extend(reversed(missing))
        else:
            done[pending.pop()] = None
    return list(done)
