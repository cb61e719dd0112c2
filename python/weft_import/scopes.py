"""The bodies of loops, as lambdas, and which nodes are declared in each."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence

from . import sizes
from .elements import BOOL, Element
from .sizes import Shape
from .values import Expr, Form, call, in_order

_numbers = itertools.count()
_LIKELY_SCRATCH: sizes.Size = 100_000


def parameter(name: str, element: Element, shape: Shape) -> Expr:
    """Its head keeps it from being merged with another."""
    return Expr(Form.PARAMETER, str(next(_numbers)), (), element, shape, name=name)


def function(name: str, parameters: Sequence[Expr], result: Expr) -> Expr:
    return Expr(Form.LAMBDA, "", (*parameters, result), BOOL, (), name=name)


def listed(members: Sequence[Expr]) -> Expr:
    return call("list", members, BOOL, ())


def member(members: Expr, position: int, element: Element = BOOL, shape: Shape = ()) -> Expr:
    return call(f"get<{position}>", [members], element, shape)


def check_memory(lambdas: Sequence[Expr], stacks: Iterable[Shape] = ()) -> None:
    """weft has one formula for all the memory of a loop, which must not be too long either."""
    inside = scopes_of(in_order(lambdas))
    shapes = [*stacks, *(node.shape for node, scope in inside.items() if scope in lambdas)]
    sizes.check_length(sum((4 * sizes.product(shape) for shape in shapes), _LIKELY_SCRATCH))


def scopes_of(nodes: Sequence[Expr]) -> dict[Expr, Expr]:
    """For each node that depends on a parameter, the innermost lambda whose parameter it uses."""
    lambdas = [node for node in nodes if node.form is Form.LAMBDA]
    # An inner lambda comes before the one that it stands in.
    owners = {each: at for at, node in enumerate(lambdas) for each in node.inputs[:-1]}
    used: dict[Expr, set[Expr]] = {}
    for node in nodes:
        used[node] = {node} & owners.keys() | {p for each in node.inputs for p in used[each]}
        if node.form is Form.LAMBDA:
            used[node] -= set(node.inputs[:-1])
    return {node: lambdas[min(map(owners.__getitem__, own))] for node, own in used.items() if own}
