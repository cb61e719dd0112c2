"""A model's nodes, and what a converter sees of one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Callable, Protocol

import numpy as np
from onnx import AttributeProto, GraphProto, NodeProto, defs, helper

from . import sizes
from .elements import HALVES, INT64, Array, is_integer, is_real
from .errors import NodeError, NotConstantError, require
from .folding import FEW, constant
from .naming import decoded, printable, quoted
from .reading import subgraphs
from .sizes import Size
from .tensors import TensorReader
from .values import Constant, Form, Item, Tensor, Value, in_order, resolve_axis


@dataclass(frozen=True)
class Node:
    operator: str
    #: Empty for ONNX's own operators.
    domain: str
    overload: str
    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: Mapping[str, AttributeProto]

    @staticmethod
    def of(proto: NodeProto, arguments: Mapping[str, AttributeProto]) -> Node:
        """`arguments` are the attributes of the function in whose body it stands."""
        attributes = {}
        for attribute in proto.attribute:
            if not attribute.ref_attr_name:
                attributes[decoded(attribute.name)] = attribute
            elif decoded(attribute.ref_attr_name) in arguments:
                attributes[decoded(attribute.name)] = arguments[decoded(attribute.ref_attr_name)]
        return Node(
            decoded(proto.op_type),
            domain_of(proto.domain),
            decoded(proto.overload),
            decoded(proto.name),
            tuple(map(decoded, proto.input)),
            tuple(map(decoded, proto.output)),
            attributes,
        )

    @property
    def qualified(self) -> str:
        return f"{self.domain}.{self.operator}" if self.domain else self.operator

    @property
    def title(self) -> str:
        operator = printable(self.qualified)
        if self.name or not any(self.outputs):
            return f"{operator} node {quoted(self.name)}"
        return f"{operator} node with the output {quoted(next(filter(None, self.outputs)))}"

    def uses(self) -> set[str]:
        """Its inputs, and whatever its subgraphs may take from around it."""
        names = set(self.inputs)
        for graph in subgraphs(self.attributes.values()):
            names.update(decoded(output.name) for output in graph.output)
            names.update(*(Node.of(inner, {}).uses() for inner in graph.node))
        return names - {""}


def domain_of(name: str | bytes) -> str:
    return "" if name == "ai.onnx" else decoded(name)


def needed_nodes(nodes: Sequence[Node], outputs: Iterable[str]) -> tuple[list[Node], set[str]]:
    """The nodes that lead to the outputs, each after those that feed it, and the names they use."""
    makers = {name: at for at, node in enumerate(nodes) for name in node.outputs if name}
    used = set(outputs)
    entered: set[int] = set()
    ordered: list[Node] = []
    # Some converters leave their nodes out of order.
    pending = [(at, False) for at in sorted({makers[n] for n in used if n in makers}, reverse=True)]
    while pending:
        at, is_ready = pending.pop()
        if is_ready:
            ordered.append(nodes[at])
        elif at not in entered:
            entered.add(at)
            names = nodes[at].uses()
            used |= names
            pending.append((at, True))
            feeders = sorted({makers[name] for name in names if name in makers}, reverse=True)
            pending.extend((feeder, False) for feeder in feeders)
    return ordered, used


def attribute_value(attribute: AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    if attribute.type == AttributeProto.STRINGS:
        return [decoded(each) for each in value]
    return decoded(value) if isinstance(value, bytes) else value


def _weights_behind(value: Tensor) -> frozenset[str]:
    """The small weights that alone keep a value from being known now."""
    nodes = in_order([value.expr])
    origins = [node.constant.origin for node in nodes if node.constant]
    weights = [origin for origin in origins if origin.is_weight]
    if any(node.form in (Form.INPUT, Form.PARAMETER) for node in nodes) or any(
        each.size > FEW for each in weights
    ):
        return frozenset()
    return frozenset(each.name or "" for each in weights)


def classes_note(classes: Sequence[str]) -> str:
    return f"a class is given as its position among {', '.join(map(quoted, classes))}"


class Inline(Protocol):
    def __call__(
        self, graph: GraphProto, arguments: Sequence[Item] = (), is_conditional: bool = False
    ) -> Sequence[Item]: ...


@dataclass(frozen=True)
class Call:
    """A node with its operands. Its attributes have been checked against the schema."""

    node: Node
    schema: defs.OpSchema
    operands: Sequence[Item | None]
    #: For each output, whether anything uses it.
    wanted: Sequence[bool]
    tensors: TensorReader
    #: Converts a subgraph for some arguments. With `is_conditional`, it may not run in every call.
    inline: Inline
    #: Tells the user something about the import.
    note: Callable[[str], None]
    #: Tells this use of the node from any other.
    origin: str
    #: Set for a loop whose outputs are used in a way that needs all of their room filled.
    must_run_to_its_bound: bool

    def positions_for(self, classes: Sequence[str]) -> Constant:
        self.note(classes_note(classes))
        return constant(np.arange(len(classes)), INT64)

    @property
    def version(self) -> int:
        """The opset in which this form of the operator appeared."""
        return self.schema.since_version

    @property
    def half(self) -> int | None:
        """The 16-bit type of its real results, if they have one."""
        if self.node.operator == "Cast":
            code = self.attribute("to")
        elif self.node.operator in ("Constant", "ConstantOfShape"):
            code = getattr(self.attribute("value"), "data_type", None)
        else:
            typed = self.operands[1:] if self.node.operator == "CastLike" else self.operands
            values = (v for item in typed for v in (item if isinstance(item, tuple) else [item]))
            code = next((each.half for each in values if each and is_real(each.element)), None)
        return code if code in HALVES else None

    def wants(self, output: int) -> bool:
        return output < len(self.wanted) and self.wanted[output]

    def has(self, position: int) -> bool:
        return position < len(self.operands) and self.operands[position] is not None

    def _input_title(self, position: int) -> str:
        formal = self.schema.inputs[min(position, len(self.schema.inputs) - 1)]
        return f"the input {quoted(formal.name)}"

    def __getitem__(self, position: int) -> Value:
        operand = self.operands[position] if self.has(position) else None
        if operand is None or isinstance(operand, tuple):
            raise NodeError(f"{self._input_title(position)} must be a tensor")
        return operand

    def values(self) -> list[Value]:
        return [self[position] for position in range(len(self.operands))]

    def sequence(self, position: int) -> tuple[Value, ...]:
        operand = self.operands[position]
        if not isinstance(operand, tuple):
            raise NodeError(f"{self._input_title(position)} must be a sequence")
        return operand

    def constant(self, position: int) -> Constant:
        """An input that must be known now, at least in terms of the symbolic sizes."""
        value = self[position]
        if not isinstance(value, Constant):
            message = f"{self._input_title(position)} must be a constant, or follow from shapes"
            raise NotConstantError(message, self.node.inputs[position], _weights_behind(value))
        return value

    def array(self, position: int) -> Array:
        value = self.constant(position)
        if value.is_symbolic:
            sizes.all_static(value.array.flat, self._input_title(position))
        return value.array

    def sizes(self, position: int) -> list[Size]:
        value = self.constant(position)
        require(is_integer(value.element), f"{self._input_title(position)} must hold integers")
        return list(value.array.ravel().tolist())

    def integers(self, position: int) -> list[int]:
        return list(sizes.all_static(self.sizes(position), self._input_title(position)))

    def attribute(self, name: str, default: Any = None) -> Any:
        """The node's own value, or else the schema's default, or else `default`."""
        if name in self.node.attributes:
            return attribute_value(self.node.attributes[name])
        formal = self.schema.attributes.get(name)
        has_default = formal is not None and formal.default_value.type != AttributeProto.UNDEFINED
        return attribute_value(formal.default_value) if formal and has_default else default

    def option(self, name: str, position: int) -> list[int] | None:
        """Integers that are an attribute in old opsets, and an input in later ones."""
        given = self.integers(position) if self.has(position) else self.attribute(name)
        return None if given is None else list(given)

    def axis(self, rank: int, default: int = 0) -> int:
        return resolve_axis(self.attribute("axis", default), rank)


def made_by(value: Value, *operators: str) -> Call | None:
    """The node that made a value, if it is one of ONNX's own operators of those names."""
    source = value.source
    return source if source and source.node.qualified in operators else None
