"""Turns the manual's C++ into source files.

A snippet that says what it prints, in `// Prints: TEXT` comments, is a whole program. The others
are fragments, and are joined into one file, since weft's headers cost more than any of them.

A fragment's declarations go into a namespace, and its statements into a function there. It sees
the declarations of the earlier fragments on its page, and its context.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pages import Block, Page

CPP = "cpp"
OTHER_LANGUAGES = {"c", "js", "sh", "cmake", "python", "yaml", "json", "make"}
LOOKS_LIKE_CPP = re.compile(r"^\s*#include|[;{]\s*(//.*)?$")
PRINTS = re.compile(r"// Prints: (.*)")
NOT_CODE = re.compile(r"\"(?:\\.|[^\"\\])*\"|//.*")
DECLARATION = re.compile(
    r"(constexpr|inline|extern|template|struct|class|enum|using|namespace|static_assert)\b"
    r"|(\[\[.*\]\] )?[\w:<>*&, ]+ [\w:~]+\(.*\)( const)?( noexcept)?( -> \S+)? \{"
    r"|[\w:]*~?\w+::~?\w+\(.*\) (: |= default|\{)"
)
CONTEXT = re.compile(r"^// ---- (\S+)\n", re.MULTILINE)


@dataclass
class Program:
    place: str
    source: str
    output: str


def located(path: Path, line: int, lines: list[str]) -> str:
    """Code whose errors point to where it was written."""
    return "\n".join([f'#line {line} "{path}"', *lines, ""])


def unmarked_cpp(page: Page) -> Iterator[str]:
    for block in page.blocks:
        is_marked = block.language == CPP or block.language in OTHER_LANGUAGES
        if not is_marked and any(map(LOOKS_LIKE_CPP.search, block.lines)):
            yield f"{page.path}:{block.line}: fence this as {CPP}, so that it is compiled"


def stated_output(block: Block) -> str:
    return "".join(f"{text}\n" for line in block.lines for text in PRINTS.findall(line))


def is_built(page: Page, block: Block) -> bool:
    """Whether the commands of its page compile it."""
    return page.path.name == "shipping.md" and block.file_name() is not None


def programs_of(page: Page) -> Iterator[Program]:
    for block in page.blocks:
        if block.language == CPP and (output := stated_output(block)):
            source = located(page.path, block.line, block.lines)
            yield Program(f"{page.path}:{block.line}", source, output)


def constructs_of(block: Block) -> Iterator[tuple[int, list[str]]]:
    """Each outermost directive, declaration or statement, and the line on which it starts."""
    depth = 0
    lines: list[str] = []
    start = block.line
    for number, line in enumerate(block.lines, start=block.line):
        code = NOT_CODE.sub("", line).strip()
        if not lines:
            if not code:
                continue
            start = number
        lines.append(line)
        depth += sum(map(code.count, "({")) - sum(map(code.count, ")}"))
        if depth == 0 and (code.endswith((";", "}")) or code.startswith("#")):
            yield start, lines
            lines = []
    if lines:
        yield start, lines  # It is unfinished, as the compiler will say.


class Fragments:
    """The one source file of all fragments."""

    def __init__(self, contexts: Path, root: Path) -> None:
        self._root = root
        self._includes: list[str] = []
        self._pages: list[str] = []
        self.count = 0

        common, *parts = CONTEXT.split(contexts.read_text())
        self._common = located(contexts, 1, [common.replace("#pragma once", "")])
        self._contexts: dict[str, str] = {}
        line = common.count("\n") + 1
        for name, text in zip(parts[::2], parts[1::2]):
            self._contexts[name] = located(contexts, line + 1, [text])
            line += text.count("\n") + 1

    def unused_contexts(self) -> list[str]:
        return list(self._contexts)

    def add(self, page: Page) -> None:
        # Each layer may hide the names of those around it.
        layers = []
        for block in page.blocks:
            if block.language == CPP and not stated_output(block) and not is_built(page, block):
                section = f"{page.path.relative_to(self._root)}#{block.anchor}"
                layers += [self._contexts.pop(section, ""), self._fragment(page, block)]
                self.count += 1
        first = sum(text.count("namespace layer_") for text in self._pages)
        opened = [f"namespace layer_{n} {{\n{text}" for n, text in enumerate(layers, start=first)]
        self._pages.append("".join(opened) + "}" * len(layers) + "\n")

    def _fragment(self, page: Page, block: Block) -> str:
        declarations: list[str] = []
        statements: list[str] = []
        for start, lines in constructs_of(block):
            if lines[0].startswith("#include <"):
                part = self._includes
            elif lines[0].startswith("#"):
                continue  # The reader's own headers, whose contents the context gives.
            else:
                part = declarations if DECLARATION.match(lines[0]) else statements
            part.append(located(page.path, start, lines))
        body = "".join(statements)
        return "".join(declarations) + f"Anything statements() {{\n{body}return {{}};\n}}\n"

    def source(self) -> str:
        return "".join([*self._includes, self._common, *self._pages])
