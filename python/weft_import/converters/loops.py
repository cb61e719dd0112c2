"""Loop and Scan. A body is repeated during the import if it must be, and else becomes a lambda."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from onnx import GraphProto

from .. import algebra, counting, layouts, movement, scopes, sizes
from ..elements import BOOL, INT64, Element
from ..errors import NodeError, require
from ..folding import constant, is_filled_with
from ..layouts import arranged, plain, reshape
from ..naming import decoded
from ..nodes import Call, made_by
from ..sizes import Size
from ..values import Constant, Expr, Item, Tensor, Value, call, resolve_axis
from .control import choose
from .registry import Result, converter

#: A loop this short is simply repeated. So is a longer one that cannot be a lambda.
_FEW_TRIPS, _MOST_UNROLLED = 4, 1024
_TRUE = constant(True)


class _ShapeChangesError(NodeError):
    def __init__(self) -> None:
        super().__init__("a value that it carries changes its shape, which needs a constant count")


def _tensors(items: Iterable[Item | None]) -> list[Value]:
    found = list(items)
    values = [each for each in found if isinstance(each, (Constant, Tensor))]
    require(len(values) == len(found), "a sequence in a loop needs a constant count")
    return values


def _like(value: Value, old: Value) -> Value:
    """What a body gives for its next turn."""
    require(value.element == old.element, "a value that it carries changes its type")
    if value.rank != old.rank or not all(map(sizes.may_equal, value.shape, old.shape)):
        raise _ShapeChangesError
    return layouts.ensure_shape(value, old.shape, "")


class _Scan:
    """A `weft::scan` over first axes. The body is built on `states` and `items`."""

    def __init__(self, initial: Sequence[Value], sequences: Sequence[Value]) -> None:
        # weft needs something to carry, and something to give.
        self._initial, self._sequences = list(initial) or [_TRUE], sequences
        self._parameters = [scopes.parameter(name, BOOL, ()) for name in ("states", "items")]
        states, items = self._parameters
        self.states = [self._member(states, *each) for each in enumerate(initial)]
        self.items = [
            plain(scopes.member(items, at, each.element, each.shape[1:]))
            for at, each in enumerate(sequences)
        ]

    @staticmethod
    def _member(members: Expr, position: int, like: Value, *outer: Size) -> Value:
        return plain(scopes.member(members, position, like.element, (*outer, *like.shape)))

    def close(self, states: Sequence[Value], outputs: Sequence[Value]) -> list[Value]:
        """The last states, and then the stacked outputs."""

        def listed(values: Sequence[Value]) -> Expr:
            return scopes.listed([arranged(each) for each in values or [_TRUE]])

        nexts = list(map(_like, states, self.states))
        body = scopes.function(
            "step", self._parameters, scopes.listed([*map(listed, (nexts, outputs))])
        )
        given = [*self._initial, *self._sequences]
        operands = [body, listed(self._initial), listed(self._sequences)]
        results = call("scan", operands, BOOL, (), [n for each in given for n in each.shape])
        lasts, stacks, length = *(scopes.member(results, at) for at in (0, 1)), given[-1].shape[0]
        scopes.check_memory([body], ((length, *each.shape) for each in (*nexts, *outputs)))
        return [
            *(self._member(lasts, *each) for each in enumerate(nexts)),
            *(self._member(stacks, *each, length) for each in enumerate(outputs)),
        ]


@converter(
    "Scan",
    "body",
    "num_scan_inputs",
    "scan_input_axes",
    "scan_output_axes",
    scan_input_directions=(0, 1),
    scan_output_directions=(0, 1),
)
def scan(node: Call) -> Result:
    require(node.version >= 9, "its form in opset 8 is not supported")
    values, count = node.values(), node.attribute("num_scan_inputs")
    require(0 < count <= len(values), "it needs something to scan")
    initial = values[:-count]

    def settings(kind: str, scanned: Sequence[Value]) -> Iterable[tuple[Value, int, int]]:
        lists = (
            node.attribute(f"scan_{kind}_{name}", [0] * len(scanned))
            for name in ("axes", "directions")
        )
        axes, directions = lists
        require(len(axes) == len(directions) == len(scanned), "a list has a wrong length")
        return ((x, resolve_axis(axis, x.rank), d) for x, axis, d in zip(scanned, axes, directions))

    sequences = []
    for x, axis, is_backward in settings("input", values[-count:]):
        sequences.append(layouts.move_axis(movement.flip(x, axis) if is_backward else x, axis, 0))
    length = sizes.simplest(each.shape[0] for each in sequences)
    loop = _Scan(
        initial, [layouts.ensure_size(x, 0, length, "its lengths differ") for x in sequences]
    )
    given = _tensors(node.inline(node.attribute("body"), [*loop.states, *loop.items]))
    results = loop.close(given[: len(initial)], given[len(initial) :])
    stacks = [
        layouts.move_axis(movement.flip(y, 0) if is_backward else y, 0, axis)
        for y, axis, is_backward in settings("output", results[len(initial) :])
    ]
    return [*results[: len(initial)], *stacks]


def _passed_through(body: GraphProto) -> set[int]:
    """The positions of the carried values that never change."""
    copies = {each.output[0]: each.input[0] for each in body.node if each.op_type == "Identity"}

    def original(name: str) -> str:
        for _ in copies:
            name = copies.get(name, name)
        return name

    pairs = enumerate(zip(body.input[2:], body.output[1:]))
    return {at for at, (given, taken) in pairs if original(taken.name) == given.name}


@dataclass(frozen=True)
class _Turn:
    goes_on: Value
    states: list[Value]
    outputs: list[Value]


class _Loop:
    def __init__(self, node: Call) -> None:
        self._node, self._body = node, node.attribute("body")
        self._carried = list(node.operands[2:])
        require(len(self._body.input) == 2 + len(self._carried), "its body takes other inputs")
        self._trips = reshape(node[0], ()) if node.has(0) else None
        self._starts = reshape(node[1], ()) if node.has(1) else _TRUE
        self._output_count = len(self._body.output) - 1 - len(self._carried)
        constants = _passed_through(self._body)
        self._varying = [at for at in range(len(self._carried)) if at not in constants]

    @property
    def _known_trips(self) -> Size | None:
        trips = self._trips.array.item() if isinstance(self._trips, Constant) else sizes.UNBOUNDED
        return None if sizes.never_below(trips, sizes.UNBOUNDED) else sizes.larger(trips, 0)

    @property
    def _initial(self) -> list[Value]:
        return _tensors(self._carried[at] for at in self._varying)

    def convert(self) -> list[Item]:
        trips = self._known_trips
        is_short = isinstance(trips, int) and trips <= _FEW_TRIPS
        has_sequence = any(isinstance(each, tuple) for each in self._carried)
        if (is_short or has_sequence) and (results := self._unrolled()) is not None:
            return results
        try:
            values = self._scanned() if self._output_count else self._while()
        except _ShapeChangesError:
            if (results := self._unrolled()) is None:
                raise
            return results
        count = len(self._varying)
        return [*self._with_constants(values[:count]), *values[count:]]

    def _with_constants(self, states: Sequence[Value]) -> list[Item]:
        changed = dict(zip(self._varying, states))
        items = (changed.get(at, each) for at, each in enumerate(self._carried))
        return [each for each in items if each is not None]

    def _unrolled(self) -> list[Item] | None:
        """None unless the count is known now."""
        trips, goes_on, items = self._known_trips, self._starts, self._with_constants([])
        turns: list[list[Value]] = []
        while isinstance(goes_on, Constant) and not isinstance(trips, sizes.Formula):
            if not goes_on.array.item() or len(turns) == trips:
                stacks = [movement.stack(each, 0) for each in zip(*turns)]
                return [*items, *stacks] if len(stacks) == self._output_count else None
            if len(turns) == _MOST_UNROLLED or isinstance(self._trips, Tensor):
                break
            results = self._node.inline(self._body, [constant(len(turns), INT64), _TRUE, *items])
            goes_on = _tensors(results[:1])[0] if self._node.has(1) else _TRUE
            turns.append(_tensors(results[1 + len(items) :]))
            items = list(results[1 : 1 + len(items)])
        return None

    def _turn(self, number: Value, states: Sequence[Value]) -> _Turn:
        results = self._node.inline(self._body, [number, _TRUE, *self._with_constants(states)])
        nexts = _tensors(results[1 + at] for at in self._varying)
        return _Turn(
            _tensors(results[:1])[0] if self._node.has(1) else _TRUE,
            list(map(_like, nexts, states)),
            _tensors(results[1 + len(self._carried) :]),
        )

    def _while(self) -> list[Value]:
        initial = [constant(0, INT64), self._starts, *self._initial]
        names = [
            decoded(self._body.input[at].name) for at in (0, 1, *(2 + n for n in self._varying))
        ]

        def parameters() -> list[Expr]:
            return [scopes.parameter(n, v.element, v.shape) for n, v in zip(names, initial)]

        tested, given = parameters(), parameters()
        number, goes_on = map(plain, tested[:2])
        test: Value = goes_on
        if self._trips is not None:
            test = algebra.elementwise("&&", [goes_on, algebra.compare(number, "<", self._trips)])
        number, _, *states = map(plain, given)
        turn = self._turn(number, states)
        nexts = [algebra.add(number, 1), reshape(turn.goes_on, ()), *turn.states]
        operands = [
            scopes.function("goes_on", tested, arranged(test)),
            scopes.function("body", given, scopes.listed([arranged(each) for each in nexts])),
            scopes.listed([arranged(each) for each in initial]),
        ]
        scopes.check_memory(operands[:2])
        results = call("while_loop", operands, BOOL, (), [n for v in initial for n in v.shape])
        lasts = enumerate(self._initial, start=2)
        return [plain(scopes.member(results, at, v.element, v.shape)) for at, v in lasts]

    def _bounds(self, condition: Value, states: Sequence[Value]) -> Iterable[Size]:
        """The counts after which a condition such as `i + 1 < n` is false, where `i` counts up."""
        if both := made_by(condition, "And"):
            yield from (bound for each in both.values() for bound in self._bounds(each, states))
        less = made_by(condition, "Less")
        # tf2onnx compares its counters as floats.
        cast = less and made_by(less[0], "Cast")
        step = less and made_by((cast or less)[0], "Add")
        if less and step and isinstance(limit := less[1], Constant) and is_filled_with(step[1], 1):
            for state, first in zip(states, self._initial):
                if step[0] is state and isinstance(first, Constant) and first.element.kind == "i":
                    bound = sizes.rounded_up(limit.array.item() - first.array.item())
                    if not sizes.never_below(bound, sizes.UNBOUNDED // 2):
                        yield sizes.larger(bound, 1)

    def _scanned(self) -> list[Value]:
        """A loop with outputs needs a bound. If it may end sooner, its later turns do nothing."""
        states: list[Value] = [
            plain(scopes.parameter("", v.element, v.shape)) for v in self._initial
        ]
        trial = self._turn(plain(scopes.parameter("", INT64, ())), states)
        bounds = [*self._bounds(trial.goes_on, states), self._known_trips]
        known = [each for each in bounds if each is not None]
        require(bool(known), "it has outputs for each turn, and no count that follows from shapes")
        numbers = movement.iota(reduce(sizes.smaller, known), INT64)
        never_ends_early = all(is_filled_with(each, 1) for each in (self._starts, trial.goes_on))
        if never_ends_early and isinstance(self._trips, Constant):
            loop = _Scan(self._initial, [numbers])
            turn = self._turn(loop.items[0], loop.states)
            return loop.close(turn.states, turn.outputs)

        loop = _Scan([self._starts, constant(0, INT64), *self._initial], [numbers])
        (is_on, count, *states), [number] = loop.states, loop.items
        if self._trips is not None:
            is_on = algebra.elementwise("&&", [is_on, algebra.compare(number, "<", self._trips)])
        turn = self._turn(number, states)
        olds = [
            constant(False),
            count,
            *states,
            *(_zeros(y.element, y.shape) for y in turn.outputs),
        ]
        news = [reshape(turn.goes_on, ()), algebra.add(count, 1), *turn.states, *turn.outputs]
        chosen = [choose(is_on, new, old) for new, old in zip(news, olds)]
        _, count, *results = loop.close(chosen[: len(loop.states)], chosen[len(loop.states) :])
        stacks = [self._up_to(count, each) for each in results[len(states) :]]
        return [*results[: len(states)], *stacks]

    def _up_to(self, count: Value, stack: Value) -> Value:
        bound = stack.shape[0]
        if not self._node.must_run_to_its_bound:
            return counting.counted(stack, count, bound, self._node.origin)
        is_full = arranged(algebra.compare(count, "==", constant(bound, INT64)))
        head = 'ensure<"a loop ended early, but what follows it needs all its turns">'
        return plain(call(head, [is_full, arranged(stack)], stack.element, stack.shape))


def _zeros(element: Element, shape: sizes.Shape) -> Value:
    return algebra.broadcast(constant(0, element), shape)


@converter("Loop", "body")
def loop(node: Call) -> Result:
    return _Loop(node).convert()
