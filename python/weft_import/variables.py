"""Gives the constants that are needed their variables, and merges equal expressions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from .elements import Array, is_real
from .folding import reshaped_expr
from .naming import Labels
from .translation import Graph, OutputCount
from .values import Constant, Expr, Form, in_order


@dataclass(frozen=True)
class Model:
    """A graph that is ready to be written."""

    inputs: Sequence[Expr]
    outputs: Sequence[tuple[str, Expr]]
    #: What the outputs need, each after its operands.
    nodes: Sequence[Expr]
    #: The contents of each variable, by its label.
    weights: dict[str, Array]
    #: The initializers that no output depends on, and the learned ones that became something else.
    unused: Sequence[str]
    absorbed: Sequence[str]
    notes: Sequence[str]
    counts: Mapping[int, OutputCount]


class _Resolver:
    def __init__(self, labels: Labels, keys: Mapping[Constant, object]) -> None:
        self._keys = keys
        self._labels = labels
        self._equal: dict[object, Expr] = {}
        self._variables: dict[object, Expr] = {}
        self.resolved: dict[Expr, Expr] = {}

    def add(self, expr: Expr) -> None:
        if expr.form is Form.STORED and expr.constant:
            self.resolved[expr] = self._stored(expr, expr.constant)
        elif expr not in self.resolved:
            operands = (
                self.resolved[each] if isinstance(each, Expr) else each for each in expr.operands
            )
            self.resolved[expr] = self._shared(replace(expr, operands=tuple(operands)))

    def _shared(self, expr: Expr) -> Expr:
        first = self._equal.setdefault((expr.form, expr.head, expr.operands, expr.element), expr)
        if first.name is None:
            first.name = expr.name
        return first

    def _stored(self, use: Expr, value: Constant) -> Expr:
        # Exporters repeat a mask or a table of positions in every layer.
        key = self._keys.get(value) or (value.element, value.shape, value.array.tobytes())
        if key not in self._variables:
            name = ("constant" if value.origin.name is None else value.origin.name) + value.suffix
            self._variables[key] = replace(
                use,
                form=Form.VARIABLE,
                head=self._labels.new(name),
                name=name,
                is_trainable=use.is_trainable and is_real(use.element),
            )
        variable = self._variables[key]
        variable.is_trainable &= use.is_trainable
        return reshaped_expr(variable, use.shape)


def resolve(graph: Graph) -> Model:
    labels = Labels()
    resolver = _Resolver(labels, graph.keys)
    for each in graph.inputs:
        resolver.resolved[each] = replace(each, head=labels.new(each.name or ""))
    roots = [*(expr for _, expr in graph.outputs), *(each.expr for each in graph.counts.values())]
    for expr in in_order(roots):
        resolver.add(expr)

    outputs = [(name, resolver.resolved[expr]) for name, expr in graph.outputs]
    counts = {at: replace(c, expr=resolver.resolved[c.expr]) for at, c in graph.counts.items()}
    nodes = in_order(resolver.resolved[each] for each in roots)
    stored = {
        node.head: node.constant for node in nodes if node.form is Form.VARIABLE and node.constant
    }
    kept = frozenset[str]().union(*(value.origin.sources for value in stored.values()))
    return Model(
        inputs=[resolver.resolved[each] for each in graph.inputs],
        outputs=outputs,
        nodes=nodes,
        weights={label: value.array for label, value in stored.items()},
        unused=[name for name, is_used in graph.weights.items() if not is_used],
        absorbed=[name for name, is_used in graph.weights.items() if is_used and name not in kept],
        notes=graph.notes,
        counts=counts,
    )
