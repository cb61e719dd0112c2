"""Reads a Markdown page into its headings, code blocks and prose."""

import re
from dataclasses import dataclass, field
from pathlib import Path

FENCE = re.compile(r"( *)(`{3,}|~{3,}) *(\S*)")
FILE_NAME = re.compile(r"(?://|#) ([\w/]+\.(?:c|cpp|hpp|mjs|py|txt))")
HEADING = re.compile(r"#{1,6} +(.*)")


@dataclass
class Block:
    """Code, with the anchor of the heading above it. `line` is that of its first line."""

    language: str
    anchor: str
    line: int
    lines: list[str] = field(default_factory=list)

    def file_name(self) -> str | None:
        """Of a block that shows a whole file."""
        found = FILE_NAME.fullmatch(self.lines[0]) if self.lines else None
        return found[1] if found else None


@dataclass
class Page:
    path: Path
    anchors: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    prose: list[tuple[int, str]] = field(default_factory=list)


def anchor_for(heading: str, earlier: list[str]) -> str:
    """The anchor that GitHub gives a heading."""
    text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", heading)
    anchor = base = re.sub(r"[^\w -]", "", text.strip().lower()).replace(" ", "-")
    repeats = 0
    while anchor in earlier:
        repeats += 1
        anchor = f"{base}-{repeats}"
    return anchor


def read_page(path: Path) -> Page:
    page = Page(path)
    lines = enumerate(path.read_text().splitlines(), start=1)
    for number, line in lines:
        anchor = page.anchors[-1] if page.anchors else ""
        if fence := FENCE.match(line):
            indent, mark, language = fence.groups()
            block = Block(language.lower(), anchor, number + 1)
            page.blocks.append(block)
            for _, code in lines:
                if code.strip() == mark:
                    break
                block.lines.append(code.removeprefix(indent))
            else:
                raise SystemExit(f"{path}:{number}: this block of code never ends")
        elif line.startswith(("    ", "\t")):
            page.blocks.append(Block("", anchor, number, [line.strip()]))
        else:
            page.prose.append((number, line))
            if heading := HEADING.match(line):
                page.anchors.append(anchor_for(heading[1], page.anchors))
    return page
