"""Which operators can be converted, and with which attributes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Callable, Union

from onnx import AttributeProto, defs

from ..errors import NodeError, require
from ..naming import quoted
from ..nodes import Call, Node, attribute_value
from ..values import Item

#: The converters were written against the operators of these opsets.
OLDEST_OPSET = 7
NEWEST_OPSET = 27
#: Of ai.onnx.ml. The next one only withdraws operators that exporters still write.
_NEWEST_CLASSICAL_OPSET = 4
_RUNTIME_DOMAIN = "com.microsoft"

#: One output, or a list of them. Those that nothing uses may be left off the end.
Result = Union[Item, list[Item]]
Convert = Callable[[Call], Result]


@dataclass(frozen=True)
class Converter:
    convert: Convert
    #: The attributes that it understands, and the values that each may have: any, for None.
    attributes: Mapping[str, Collection[object] | None]


#: By their operators' names, with the domain unless that is ONNX's own.
CONVERTERS: dict[str, Converter] = {}
_RUNTIME_SCHEMAS: dict[str, defs.OpSchema] = {}


def converter(
    operators: str, *attributes: str, **choices: Collection[object] | None
) -> Callable[[Convert], Convert]:
    """Registers a converter for operators separated by spaces. Other attributes are refused."""

    def register(convert: Convert) -> Convert:
        for operator in operators.split():
            CONVERTERS[operator] = Converter(convert, {**dict.fromkeys(attributes), **choices})
        return convert

    return register


def declare_operator(name: str, inputs: int | None, like: str, *integers: str) -> str:
    """One of ONNX Runtime's, of which onnx knows nothing. It has the attributes of one of ONNX's
    own, and some more. Gives its name for `converter`."""
    schema: Any = defs.OpSchema
    optional, variadic = (
        schema.FormalParameterOption.Optional,
        schema.FormalParameterOption.Variadic,
    )

    def formals(count: int | None) -> list[Any]:
        option = optional if count else variadic
        return [
            schema.FormalParameter(str(at), "T", param_option=option) for at in range(count or 1)
        ]

    further = (schema.Attribute(each, schema.AttrType.INT, required=False) for each in integers)
    _RUNTIME_SCHEMAS[f"{_RUNTIME_DOMAIN}.{name}"] = schema(
        name,
        _RUNTIME_DOMAIN,
        1,
        inputs=formals(inputs),
        outputs=formals(None),
        type_constraints=[("T", ["tensor(float)"], "")],
        attributes=[*defs.get_schema(like, 13).attributes.values(), *further],
    )
    return f"{_RUNTIME_DOMAIN}.{name}"


def schema_for(node: Node, opset: int | None) -> defs.OpSchema:
    """`opset` is that of the node's domain."""
    require(node.qualified in CONVERTERS, "the operator is not supported")
    if opset is None:
        raise NodeError("the model imports no version of the operator's domain")
    if node.domain == _RUNTIME_DOMAIN:
        return _RUNTIME_SCHEMAS[node.qualified]
    if node.domain:
        older = min(opset, _NEWEST_CLASSICAL_OPSET)
        require(defs.has(node.operator, older, node.domain), f"opset {opset} has no such operator")
        return defs.get_schema(node.operator, older, node.domain)
    known = defs.onnx_opset_version()
    require(opset <= known, f"the installed onnx package knows opsets up to {known}, not {opset}")
    try:
        schema = defs.get_schema(node.operator, max(opset, 0))
    except defs.SchemaError as error:
        raise NodeError(f"opset {opset} has no such operator") from error
    oldest = defs.get_schema(node.operator, max(opset, OLDEST_OPSET))
    require(
        oldest.since_version == schema.since_version <= NEWEST_OPSET,
        f"its form in opset {opset} is not supported",
    )
    return schema


def _kind(schema: defs.OpSchema, attribute: str) -> str:
    """Such as FLOAT."""
    member: Any = schema.attributes[attribute].type  # Its stubs lack `name`.
    return str(member.name)


def objections(node: Node, schema: defs.OpSchema) -> list[str]:
    """All that can be said against a node without knowing its operands."""
    understood = CONVERTERS[node.qualified].attributes
    found = [
        f"the attribute {quoted(name)} is missing"
        for name, formal in schema.attributes.items()
        if formal.required and name not in node.attributes
    ]
    for name, attribute in node.attributes.items():
        subject = f"the attribute {quoted(name)}"
        if name not in understood or name not in schema.attributes:
            found.append(f"{subject} is not supported")
        elif AttributeProto.AttributeType.Name(attribute.type) != (kind := _kind(schema, name)):
            found.append(f"{subject} must be of type {kind}")
        elif (choices := understood[name]) is not None:
            value = attribute_value(attribute)
            found.extend(
                f"{subject} is not supported with the value {each!a}"
                for each in dict.fromkeys(value if isinstance(value, list) else [value])
                if each not in choices
            )
    if not schema.min_input <= len(node.inputs) <= schema.max_input:
        found.append(f"it cannot have {len(node.inputs)} inputs")
    if not schema.min_output <= len(node.outputs) <= schema.max_output:
        found.append(f"it cannot have {len(node.outputs)} outputs")
    return found
