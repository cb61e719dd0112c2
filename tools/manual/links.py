"""Checks that what a page points to exists: files, headings and weft's names."""

import re
from collections.abc import Iterator

from pages import Page, read_page

CODE = re.compile(r"`[^`]*`")
LINK = re.compile(r"\]\(([^)\s]+)|^\[[^\]]+\]: +(\S+)|\b(?:href|src)=\"([^\"]+)")
REMOTE = re.compile(r"[a-z]+:")
NAME = re.compile(r"weft::((?:\w+::)*\w+)")
INDEXED_NAME = re.compile(r"\[`([\w:]+)")
# The reference leaves out the first, and the others are CMake's targets.
UNINDEXED = {"detail", "weft", "frozen", "compiled"}


def broken_links(page: Page) -> Iterator[str]:
    for number, line in page.prose:
        for found in LINK.finditer(CODE.sub("", line)):
            link = next(filter(None, found.groups()))
            if REMOTE.match(link):
                continue
            file, _, anchor = link.partition("#")
            target = page.path.parent / file if file else page.path
            if not target.exists():
                yield f"{page.path}:{number}: there is no {file}"
            elif anchor and (target.suffix != ".md" or anchor not in read_page(target).anchors):
                yield f"{page.path}:{number}: {target.name} has no heading #{anchor}"


def public_names(index: Page) -> set[str]:
    """The names in the reference's index, and their namespaces."""
    names = {name for _, line in index.prose for name in INDEXED_NAME.findall(line)}
    return names | {name.partition("::")[0] for name in names}


def unknown_names(page: Page, known: set[str]) -> Iterator[str]:
    """Names such as `weft::ops::Domain::reals` count by their first two parts, or a class's."""
    for number, line in page.prose:
        for name in NAME.findall(line):
            first, *rest = name.split("::")
            depth = 1 if first.islower() else 0
            if first not in UNINDEXED and "::".join([first, *rest[:depth]]) not in known:
                yield f"{page.path}:{number}: there is no weft::{name}"
