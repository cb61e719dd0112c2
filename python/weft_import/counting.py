"""Results whose length depends on values.

Such an axis has room for an upper bound, and a count says how many of its first positions mean
something. Its size is a symbol, so arithmetic on shapes goes on as usual.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from . import algebra, formulas, movement, sizes
from .elements import INT64
from .folding import constant
from .formulas import Count, Symbol
from .layouts import arranged, plain, reshape
from .sizes import Shape, Size
from .values import Expr, Value, call

#: They treat each position by itself, whatever the shapes suggest.
_HARMLESS = ("embedding_lookup", "gather", "gather_along", "get", "iota", "list")


def counted(value: Value, count: Value, bound: Size, origin: str) -> Value:
    """The first `count` positions of the first axis. `origin` names the node that counts them."""
    symbol = Symbol(f"count of {origin}", least=0, count=Count(bound, arranged(count), origin))
    return movement.window(value, 0, 0, formulas.of(symbol))


def true_positions(flags: Value, origin: str) -> Value:
    """Where the flags are true, in their flattened order. Beyond the count it is 0."""
    total = sizes.product(flags.shape)
    flags = reshape(flags, [total])
    ones = algebra.cast(flags, INT64)
    ranks = plain(call("cumsum<0>", [arranged(ones)], INT64, [total], [total]))
    targets = algebra.where(flags, algebra.subtract(ranks, 1), constant(total, INT64))
    room = algebra.broadcast(constant(0, INT64), (total + 1,))
    packed = movement.scatter(room, targets, movement.iota(total, INT64))
    return counted(packed, algebra.reduce("sum", ones, [0], keep=False), total, origin)


def coordinates(flat: Value, shape: Shape) -> list[Value]:
    """Positions in a flattened shape, along each of its axes."""
    found = []
    for size in shape[:0:-1]:
        divisor = constant(sizes.larger(size, 1), INT64)
        found.append(algebra.floor_mod(flat, divisor))
        flat = algebra.divide(flat, divisor)
    return [flat, *reversed(found)]


def _counted(shape: Iterable[Size]) -> Counter[Size]:
    return Counter(size for size in shape if sizes.counts_in([size]))


def _outer_sizes(shape: Shape) -> list[Size]:
    """What lies outside each counted axis. A reshape must keep that."""
    return [sizes.product(shape[:at]) for at, size in enumerate(shape) if sizes.counts_in([size])]


def _misused_sizes(node: Expr) -> Iterable[Size]:
    if node.function in _HARMLESS:
        return ()
    if node.function == "slice":
        _, begin, _ = node.across
        return [begin]
    if node.function == "reshape":
        old = node.inputs[0].shape
        return () if _outer_sizes(old) == _outer_sizes(node.shape) else old
    lost = (_counted(each.shape) - _counted(node.shape) for each in node.inputs)
    return [*node.across, *(size for each in lost for size in each)]


def misused_counts(nodes: Sequence[Expr]) -> dict[str, str]:
    """The origin of each count beyond which some op would read, and that op."""
    return {
        count.origin: node.function or node.head
        for node in reversed(nodes)
        for count in sizes.counts_in(_misused_sizes(node))
    }
