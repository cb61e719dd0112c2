"""Finds the public declarations of weft's headers, each with its `///` comment.

libclang says what is declared and where. The text comes from the headers, as it was written.
"""

import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from clang.cindex import (  # type: ignore[import-not-found, import-untyped, unused-ignore]
    AccessSpecifier,
    Cursor,
    CursorKind,
    Diagnostic,
    Index,
    TranslationUnit,
)

# Overloads that exist only to give a clear compile error are no part of the API.
MISTAKE = "A mistake, which the error explains."
HEADER_OF_MISTAKES = "diagnostics.hpp"
# Nor is a member that takes this.
INTERNAL_TAG = "detail::Uninitialized"

CLASSES = {
    CursorKind.CLASS_DECL,
    CursorKind.STRUCT_DECL,
    CursorKind.CLASS_TEMPLATE,
    CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
}
FUNCTIONS = {
    CursorKind.FUNCTION_DECL,
    CursorKind.FUNCTION_TEMPLATE,
    CursorKind.CXX_METHOD,
    CursorKind.CONSTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
    CursorKind.DESTRUCTOR,
}
OTHERS = {
    CursorKind.VAR_DECL,
    CursorKind.FIELD_DECL,
    CursorKind.ENUM_DECL,
    CursorKind.CONCEPT_DECL,
    CursorKind.TYPE_ALIAS_DECL,
    CursorKind.TYPE_ALIAS_TEMPLATE_DECL,
    CursorKind.USING_DECLARATION,
    CursorKind.UNEXPOSED_DECL,  # A variable template.
}


@dataclass
class Declaration:
    """A public name. Without a comment of its own, it may share that of the one before."""

    scope: str
    name: str
    header: Path
    line: int
    text: str
    comment: str
    follows_directly: bool
    is_class: bool
    is_data: bool
    members: list["Declaration"] = field(default_factory=list)


@cache
def lines_of(header: Path) -> list[str]:
    return header.read_text().splitlines()


def ends_declaration(line: str) -> bool:
    return line.split("//")[0].rstrip().endswith((";", "}"))


def first_line(lines: list[str], named_at: int) -> int:
    """Where a declaration starts. libclang does not know that of one with `auto` parameters."""
    start = named_at
    while (code := lines[start - 1].split("//")[0].strip()) and code[-1] not in ";{}:":
        start -= 1
    return start


def comment_above(lines: list[str], start: int) -> str:
    """The `///` lines before a line, without their slashes."""
    found: list[str] = []
    for line in map(str.strip, reversed(lines[:start])):
        if line.startswith("///"):
            found.insert(0, line[4:])
        elif not line.startswith("// NOLINT"):
            break
    return "\n".join(found)


def head_of(source: str, *, has_body: bool) -> str:
    """The start of some source: up to its semicolon, or else to its body or its initializers."""
    depth = 0
    for token in re.finditer(r"//.*|\"(?:\\.|[^\"\\])*\"|[(){};]|(?<=\s): ", source):
        before = source[: token.start()]
        if depth == 0 and has_body:
            opens_body = token[0] == "{" and before[-1].isspace()
            opens_initializers = token[0] == ": " and ")" in before
            if (opens_body and not before.endswith("requires ")) or opens_initializers:
                return before.rstrip() + ";"
        if depth == 0 and token[0] == ";":
            return source[: token.end()]
        depth += (token[0] in ("(", "{")) - (token[0] in (")", "}"))
    raise ValueError(f"this declaration has no end: {source[:80]}")


def internal_bases(record: Cursor) -> Iterator[Cursor]:
    """The class templates in `detail` whose members a class inherits."""
    for base in record.get_children():
        if (
            base.kind == CursorKind.CXX_BASE_SPECIFIER
            and base.access_specifier == AccessSpecifier.PUBLIC
        ):
            for part in base.get_children():
                if part.kind == CursorKind.TEMPLATE_REF:
                    if part.referenced.semantic_parent.spelling == "detail":
                        yield part.referenced.get_definition()
                    break


def is_operator(friend: Cursor) -> bool:
    return any(each.spelling.startswith("operator") for each in friend.get_children())


def members_of(record: Cursor, scope: str) -> list[Declaration]:
    children = [
        next(child.get_children()) if child.kind == CursorKind.FRIEND_DECL else child
        for child in record.get_children()
        if child.access_specifier == AccessSpecifier.PUBLIC and child.kind.is_declaration()
        if child.kind != CursorKind.FRIEND_DECL or is_operator(child)
    ]
    members = list(declarations_among(children, scope))
    for base in internal_bases(record):
        members += [each for each in members_of(base, scope) if base.spelling not in each.name]
    return members


def declarations_among(cursors: Iterable[Cursor], scope: str) -> Iterator[Declaration]:
    for cursor in cursors:
        if cursor.kind == CursorKind.NAMESPACE:
            if cursor.spelling != "detail":
                yield from declarations_among(cursor.get_children(), f"{scope}{cursor.spelling}::")
            continue
        is_class = cursor.kind in CLASSES
        if not (cursor.is_definition() if is_class else cursor.kind in FUNCTIONS | OTHERS):
            continue
        if cursor.spelling.startswith("<deduction guide"):
            continue
        if (
            cursor.semantic_parent != cursor.lexical_parent
            and cursor.semantic_parent.kind in CLASSES
        ):
            continue  # A member that is defined outside its class.
        header = Path(cursor.location.file.name)
        lines = lines_of(header)
        start = first_line(lines, cursor.location.line - 1)
        source = "\n".join(lines[start:])
        text = head_of(source, has_body=is_class or cursor.kind in FUNCTIONS)
        trailing = re.match(r" *///?<? (?!NOLINT)(.*)", source[len(text) :])
        comment = comment_above(lines, start) or (trailing[1] if trailing else "")
        if comment == MISTAKE or header.name == HEADER_OF_MISTAKES or INTERNAL_TAG in text:
            continue
        is_free = cursor.kind in FUNCTIONS and cursor.lexical_parent.kind == CursorKind.NAMESPACE
        if is_free and source.startswith(text):
            continue  # It has no body, so its definition follows.
        name = re.sub(r"(?<!operator)(?<=\w)<.*", "", cursor.spelling)
        yield Declaration(
            scope=scope,
            name=name,
            header=header,
            line=start + 1,
            text=re.sub(r" *// NOLINT.*", "", textwrap.dedent(text)),
            comment=comment,
            follows_directly=ends_declaration(lines[start - 1]),
            is_class=is_class,
            is_data=cursor.kind in (CursorKind.FIELD_DECL, CursorKind.VAR_DECL),
            members=members_of(cursor, f"{scope}{name}::") if is_class else [],
        )


def public_declarations(include: Path, flags: list[str]) -> list[Declaration]:
    """What all the headers declare outside `detail`, by header and line."""
    source = "".join(f'#include "{header}"\n' for header in sorted(include.rglob("*.hpp")))
    unit = Index.create().parse(
        "all.cpp",
        ["-std=c++20", f"-I{include}", *flags],
        [("all.cpp", source)],
        TranslationUnit.PARSE_SKIP_FUNCTION_BODIES | TranslationUnit.PARSE_INCOMPLETE,
    )
    if errors := [str(each) for each in unit.diagnostics if each.severity >= Diagnostic.Error]:
        sys.exit("\n".join(errors))
    roots = (cursor for cursor in unit.cursor.get_children() if cursor.spelling == "weft")
    # Each use of a variable template repeats its declaration.
    by_place = {(each.header, each.line): each for each in declarations_among(roots, "")}
    return [by_place[place] for place in sorted(by_place)]
