"""LSTM, GRU and RNN. weft's layers put the batch first, and order an LSTM's gates differently."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .. import algebra, movement, sizes
from ..elements import is_integer
from ..errors import require
from ..folding import constant, is_filled_with
from ..layouts import arranged, ensure_shape, plain, reshape, transpose
from ..naming import Labels, quoted
from ..nodes import Call
from ..sizes import Shape
from ..values import Constant, Expr, Form, Value, call
from .registry import Result, converter

_DIRECTIONS = ("forward", "reverse", "bidirectional")
#: For each of weft's gates, its position among ONNX's.
_GATES = {"LSTM": (0, 2, 3, 1), "GRU": (0, 1, 2), "RNN": (0,)}
_ACTIVATIONS = {"LSTM": ["Sigmoid", "Tanh", "Tanh"], "GRU": ["Sigmoid", "Tanh"]}
_WEIGHTS, _RECURRENT_WEIGHTS, _BIAS, _LENGTHS, _INITIAL_STATE, _PEEPHOLES = 1, 2, 3, 4, 5, 7


def _batch_first(node: Call, position: int) -> Value:
    require(node[position].rank == 3, "its input and its states need three axes")
    return node[position] if node.attribute("layout") else transpose(node[position], [1, 0, 2])


@dataclass(frozen=True)
class _Pass:
    """One direction of a layer."""

    node: Call
    index: int
    count: int

    @property
    def units(self) -> int:
        return sizes.static(self.node[_RECURRENT_WEIGHTS].shape[-1], "the number of units")

    @property
    def width(self) -> int:
        return self.units * len(_GATES[self.node.node.operator])

    @property
    def is_backwards(self) -> bool:
        return self.index == 1 or self.node.attribute("direction") == "reverse"

    def _labelled(self, weights: Value) -> Value:
        """Names a direction's share of a parameter."""
        if isinstance(weights, Constant) and self.count == 2:
            return replace(weights, suffix="/backward" if self.index else "/forward")
        return weights

    def _own(self, position: int, shape: Shape) -> Value:
        require(self.node[position].shape == (self.count, *shape), "its weights' shapes do not fit")
        algebra.of_one_type(self.node[0], self.node[position])
        return (
            movement.pick(self.node[position], 0, self.index)
            if self.count > 1
            else reshape(self.node[position], shape)
        )

    def _in_gate_order(self, weights: Value, axis: int) -> Value:
        gates = _GATES[self.node.node.operator]
        return movement.take(
            weights, axis, [g * self.units + u for g in gates for u in range(self.units)]
        )

    def matrix(self, position: int, depth: sizes.Size) -> Value:
        rows = self._in_gate_order(self._own(position, (self.width, depth)), 0)
        return transpose(self._labelled(rows), [1, 0])

    def bias(self, keep_apart: bool) -> Value | None:
        """ONNX has one for the input and one for the state. Both are trained, and most layers
        take their sum."""
        if not self.node.has(_BIAS):
            return None
        both = self._in_gate_order(reshape(self._own(_BIAS, (2 * self.width,)), [2, self.width]), 1)
        both = self._labelled(both)
        return both if keep_apart else algebra.reduce("sum", both, [0], keep=False)

    def initial_state(self, parts: int) -> list[Value]:
        shape = (_batch_first(self.node, 0).shape[0], self.count, self.units)
        states: list[Value] = []
        for position in range(_INITIAL_STATE, _INITIAL_STATE + parts):
            state = algebra.broadcast(constant(0, self.node[0].element), shape)
            if self.node.has(position):
                state = algebra.of_one_type(_batch_first(self.node, position), state)[0]
                state = ensure_shape(state, shape, "the shape of its initial state does not fit")
            states.append(movement.pick(state, 1, self.index))
        return states

    def gated(self, x: Value) -> list[Value]:
        """The output of each step, and the final state."""
        node, kind = self.node, self.node.node.operator
        resets_after = bool(node.attribute("linear_before_reset"))
        bias = self.bias(keep_apart=resets_after)
        settings: list[Expr | str] = [
            arranged(self.matrix(_WEIGHTS, x.shape[2])),
            arranged(self.matrix(_RECURRENT_WEIGHTS, self.units)),
            "weft::no_bias" if bias is None else arranged(bias),
            "weft::return_sequences",
            "weft::return_state",
            *["weft::backwards"] * self.is_backwards,
            *["weft::reset_before"] * (kind == "GRU" and not resets_after),
        ]
        label = quoted(Labels().new(node.node.name or kind.lower()))
        layer = call(f"{kind.lower()}<{label}>", settings, x.element, ())
        states = self.initial_state(2 if kind == "LSTM" else 1)
        operands = [layer, arranged(x)]
        if node.has(_LENGTHS):
            lengths = node[_LENGTHS]
            require(
                is_integer(lengths.element) and lengths.shape == x.shape[:1],
                "it needs a length for each example",
            )
            operands.append(arranged(lengths))
            # As in ONNX Runtime, an empty sequence ends in a state of zeros.
            is_empty = reshape(algebra.compare(lengths, "==", 0), [x.shape[0], 1])
            states = [
                state if is_filled_with(state, 0) else algebra.where(is_empty, 0, state)
                for state in states
            ]
        if not all(is_filled_with(state, 0) for state in states):
            operands.extend(arranged(state) for state in states)
        return self._unpacked(Form.APPLY, "", operands, x, range(1 + len(states)))

    def simple(self, x: Value) -> list[Value]:
        require(not self.node.has(_LENGTHS), 'the input "sequence_lens" is not supported')
        projected = algebra.matmul(x, self.matrix(_WEIGHTS, x.shape[2]))
        if (bias := self.bias(keep_apart=False)) is not None:
            projected = algebra.add(projected, bias)
        activation = self.node.attribute("activations")[self.index].lower()
        # No identifier from a model ends in an underscore, so these hide none.
        next_state = f"weft::{activation}(x_ + weft::matmul(h_, w_))"
        step = f"[](auto h_, auto x_, auto w_) {{ return {next_state}; }}"
        values = [*self.initial_state(1), projected, self.matrix(_RECURRENT_WEIGHTS, self.units)]
        head = "weft::reverse_scan<1>" if self.is_backwards else "weft::scan<1>"
        return self._unpacked(Form.CALL, head, [step, *map(arranged, values)], x, [1, 0])

    def _unpacked(
        self, form: Form, head: str, operands: Sequence[Expr | str], x: Value, parts: Sequence[int]
    ) -> list[Value]:
        """`parts` are the positions of the sequence and then of the states in a call's list."""
        batch, time, _ = x.shape
        name = self.node.node.name or self.node.node.operator
        results = Expr(form, head, tuple(operands), x.element, (batch, time, self.units))
        results.name = f"{name}/backward" if self.index else name
        results.across = [time]
        shapes = [results.shape, *[(batch, self.units)] * (len(parts) - 1)]
        return [
            plain(call(f"get<{at}>", [results], x.element, shape))
            for at, shape in zip(parts, shapes)
        ]


def _layer(node: Call) -> Result:
    x, kind = _batch_first(node, 0), node.node.operator
    algebra.require_real(x)
    require(0 not in x.shape, "its input is empty")
    count = 2 if node.attribute("direction") == "bidirectional" else 1
    passes = [_Pass(node, index, count) for index in range(count)]
    units = passes[0].units
    require(
        node.attribute("hidden_size", units) == units > 0, "hidden_size does not fit its weights"
    )
    if kind in _ACTIVATIONS:
        usual = _ACTIVATIONS[kind] * count
        require(
            node.attribute("activations", usual) == usual,
            f'the attribute "activations" is supported only as {usual}',
        )
    require(
        not node.has(_PEEPHOLES) or is_filled_with(node[_PEEPHOLES], 0),
        'the input "P", for peepholes, is not supported',
    )

    sequences, *states = zip(
        *(each.simple(x) if kind == "RNN" else each.gated(x) for each in passes)
    )
    y = reshape(movement.concat(sequences, 2), [*x.shape[:2], count, units])
    if node.attribute("layout"):
        return [y, *(movement.stack(state, 1) for state in states)]
    return [transpose(y, [1, 2, 0, 3]), *(movement.stack(state, 0) for state in states)]


converter(
    "LSTM", "hidden_size", "activations", direction=_DIRECTIONS, layout=(0, 1), input_forget=(0,)
)(_layer)
converter(
    "GRU", "hidden_size", "activations", "linear_before_reset", direction=_DIRECTIONS, layout=(0, 1)
)(_layer)
converter(
    "RNN",
    "hidden_size",
    activations=("Tanh", "Relu", "Sigmoid"),
    direction=_DIRECTIONS,
    layout=(0, 1),
)(_layer)
