"""Writes model.hpp: a declaration for each value that has a name, or more than one use."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from . import sizes
from .elements import cpp_name, is_real
from .naming import Identifiers, namespace_brackets, quoted
from .scopes import scopes_of
from .values import Expr, Form, in_order
from .variables import Model

_COLUMNS = 100
#: How deeply one declaration nests. Python and the compilers have limits.
_DEEPEST = 16
#: Operators in a group bind alike. Each of the others gets parentheses around any but a product.
_PRODUCTS, _SUMS = ("*", "/"), ("+", "-")
#: A string or a template's arguments, or else a place where a line may break.
_PIECES = re.compile(r'"(?:\\.|[^"\\])*"|(?<=\w)<[^<>"]*>|(?P<gap>(?<=,) |(?<= [-+*/&|]) )')


def wrapped(start: str, rest: str) -> str:
    """A declaration, whose `rest` moves to further lines if it must."""
    if len(start) + 1 + len(rest) <= _COLUMNS:
        return f"{start} {rest}"
    gaps = [match.start() for match in _PIECES.finditer(rest) if match["gap"]]
    lines, indent, begin = [start], "    ", 0
    while len(indent) + len(rest) - begin > _COLUMNS and gaps:
        end = max((at for at in gaps if len(indent) + at - begin <= _COLUMNS), default=gaps[0])
        lines.append(indent + rest[begin:end])
        indent, begin, gaps = " " * 8, end + 1, [at for at in gaps if at > end]
    return "\n".join([*lines, indent + rest[begin:]])


class Header:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._pool = Identifiers(["inputs", "outputs", "weights"])
        self.identifiers = {each: self._pool.new(each.name or "input") for each in model.inputs}
        self._outputs = [(self._pool.new(name or "output"), expr) for name, expr in model.outputs]
        self.outputs = [identifier for identifier, _ in self._outputs]
        self.counts = {at: self._pool.new(f"{self.outputs[at]}_count") for at in model.counts}
        self._outputs += [(self.counts[at], each.expr) for at, each in model.counts.items()]
        self._scopes = scopes_of(model.nodes)
        for identifier, expr in self._outputs:
            if expr.form is not Form.VARIABLE:
                self.identifiers.setdefault(expr, identifier)

        uses = Counter(operand for node in model.nodes for operand in node.inputs)
        depths: dict[Expr, int] = {}
        for node in model.nodes:
            depth = 1 + max((depths.get(each, 0) for each in node.inputs), default=0)
            is_shared = uses[node] > 1 and node.form is not Form.LITERAL
            if node in self.identifiers:
                continue
            if node.name is not None or is_shared:
                self.identifiers[node] = self._pool.new(node.name or self._description(node))
            elif depth == _DEEPEST:
                self.identifiers[node] = self._pool.new("partial")
            else:
                depths[node] = depth

    def _description(self, node: Expr) -> str:
        """A name for a value that the model has none for."""
        source = node
        while source not in self.identifiers and source.inputs:
            source = source.inputs[0]
        return f"{self.identifiers.get(source, '')}_{node.function or 'term'}"

    def _use(self, operand: Expr | str) -> str:
        if isinstance(operand, str):
            return operand
        return self.identifiers.get(operand) or self._definition(operand)

    def _term(self, operand: Expr | str, parent: Expr, is_left: bool) -> str:
        text = self._use(operand)
        if (
            isinstance(operand, str)
            or operand in self.identifiers
            or operand.form is not Form.OPERATOR
        ):
            return text
        is_chain = any(
            operand.head in group and parent.head in group for group in (_PRODUCTS, _SUMS)
        )
        binds_tighter = operand.head in _PRODUCTS and parent.head not in _PRODUCTS
        is_binary = len(operand.operands) == len(parent.operands) == 2
        return text if is_binary and (binds_tighter or (is_chain and is_left)) else f"({text})"

    def _declared(self, kind: str, node: Expr) -> str:
        arguments = [quoted(node.head), cpp_name(node.element), sizes.arguments(node.shape)]
        return f"weft::{kind}<{', '.join(filter(None, arguments))}>"

    def _definition(self, node: Expr) -> str:
        if node.form is Form.INPUT:
            return self._declared("placeholder", node) + "()"
        if node.narrowed:
            return node.narrowed
        if node.form is Form.VARIABLE:
            is_fixed = is_real(node.element) and not node.is_trainable
            return self._declared("variable", node) + ("(weft::untrainable)" if is_fixed else "()")
        if node.form is Form.LITERAL:
            return node.head
        if node.form is Form.OPERATOR:
            terms = [self._term(each, node, at == 0) for at, each in enumerate(node.operands)]
            return f" {node.head} ".join(terms) if len(terms) == 2 else node.head + terms[0]
        operands = [self._use(each) for each in node.operands]
        head = operands.pop(0) if node.form is Form.APPLY else node.head
        return f"{head}({', '.join(operands)})"

    def _declaration(self, node: Expr) -> str:
        is_local = node in self._scopes
        start = f"{'const' if is_local else 'inline constexpr'} auto {self.identifiers[node]} ="
        if node.form is not Form.LAMBDA:
            return wrapped(start, self._definition(node) + ";")
        *parameters, result = node.inputs
        formals = ", ".join(
            f"[[maybe_unused]] auto {self.identifiers[each]}" for each in parameters
        )
        local = (each for each, scope in self._scopes.items() if scope is node)
        named = (each for each in local if each in self.identifiers and each not in parameters)
        body = [*map(self._declaration, named), wrapped("return", self._use(result) + ";")]
        opening = wrapped(start, f"[{'=' * is_local}]({formals}) {{")
        return "\n".join([opening, textwrap.indent("\n".join(body), "    "), "};"])

    def _variables_in(self, node: Expr) -> Iterator[Expr]:
        if node.form is Form.LAMBDA:
            yield from (each for each in in_order([node]) if each.form is Form.VARIABLE)
            return
        for operand in node.inputs:
            if operand.form is Form.VARIABLE:
                yield operand
            elif operand not in self.identifiers:
                yield from self._variables_in(operand)

    def _body(self) -> Iterator[str]:
        """Each layer is a paragraph: its variables, then what it computes."""
        declared: set[Expr] = set()
        results = {expr for _, expr in self._outputs}
        for node in self._model.nodes:
            is_leaf = node.form is Form.INPUT or (
                node.form is Form.VARIABLE and node not in results
            )
            if node in self.identifiers and not is_leaf and node not in self._scopes:
                variables = [
                    each for each in dict.fromkeys(self._variables_in(node)) if each not in declared
                ]
                declared.update(variables)
                yield from [*[""] * bool(variables), *map(self._declaration, [*variables, node])]
                declared.add(node)
        for identifier, expr in self._outputs:
            if self.identifiers[expr] != identifier:
                yield f"inline constexpr auto {identifier} = {self.identifiers[expr]};"

    def _summary(self) -> Iterator[str]:
        ports = [("Input", each.name or "", each) for each in self._model.inputs]
        ports += [("Output", name, expr) for name, expr in self._model.outputs]
        for kind, name, expr in ports:
            shape = sizes.shape_text(map(sizes.at_most, expr.shape))
            yield f"// {kind} {quoted(name)}: {cpp_name(expr.element)} {shape}"
        for at, count in self._model.counts.items():
            yield f"// Along axis {count.axis}, {self.outputs[at]} has {self.counts[at]} results."
        yield from (f"// Note: {note}." for note in notes(self._model))

    def text(self, source: str, namespace: str) -> str:
        def listed(name: str, members: Sequence[str]) -> str:
            return wrapped(f"inline constexpr auto {name} =", f"weft::list({', '.join(members)});")

        inputs = self._model.inputs
        opening, closing = namespace_brackets(namespace)
        lines = [
            f"// Written by weft-import from {quoted(source)}.",
            "//",
            *self._summary(),
            "#pragma once\n\n#include <cstdint>\n#include <limits>\n\n#include <weft/frozen.hpp>\n",
            f"{opening}\nusing namespace weft::literals;\n",
            *map(self._declaration, inputs),
            *self._body(),
            "",
            listed("inputs", [self.identifiers[each] for each in inputs]),
            listed("outputs", self.outputs),
            f"\n{closing}",
        ]
        return "\n".join(lines)


def notes(model: Model) -> list[str]:
    """Accounts for each size that is not free, and each weight that is in no variable."""
    return [
        *model.notes,
        *(
            f"no output depends on the initializer {quoted(name)}, which is left out"
            for name in model.unused
        ),
        *(
            f"the initializer {quoted(name)} serves as a setting, and is in no variable"
            for name in model.absorbed
        ),
    ]
