"""Checks every Markdown page: its links, its names and its C++."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from links import broken_links, public_names, unknown_names
from pages import Page, read_page
from snippets import Fragments, Program, programs_of, unmarked_cpp

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT / "docs" / "reference"
CONTEXTS = ROOT / "tests" / "manual" / "contexts.hpp"
SECONDS_TO_RUN = 120


def compile_source(source: str, flags: list[str], folder: Path) -> Iterator[str]:
    """Gives the compiler's diagnostics, if it failed."""
    (folder / "snippet.cpp").write_text(source)
    command = [os.environ.get("CXX", "c++"), "-std=c++20", f"-I{ROOT / 'include'}", "snippet.cpp"]
    result = subprocess.run([*command, *flags], cwd=folder, capture_output=True, text=True)
    if result.returncode != 0:
        yield result.stderr


def check_fragments(pages: list[Page], flags: list[str], folder: Path) -> Iterator[str]:
    fragments = Fragments(CONTEXTS, ROOT)
    for page in pages:
        fragments.add(page)
    print(f"compiling {fragments.count} fragments", flush=True)
    for section in fragments.unused_contexts():
        yield f"{CONTEXTS}: there is no fragment under {section}"
    # A fragment seldom uses what it declares.
    for errors in compile_source(fragments.source(), [*flags, "-fsyntax-only", "-w"], folder):
        yield f"{errors}What a fragment takes for granted goes into {CONTEXTS}."


def check_program(program: Program, flags: list[str], folder: Path) -> Iterator[str]:
    print(f"running {program.place}", flush=True)
    options = [*flags, "-Wall", "-Wextra", "-Werror", "-pthread", "-o", "program"]
    if errors := list(compile_source(program.source, options, folder)):
        yield from errors
        return
    result = subprocess.run(
        [folder / "program"], cwd=folder, capture_output=True, text=True, timeout=SECONDS_TO_RUN
    )
    if result.returncode != 0:
        yield f"{program.place}: the program ends with status {result.returncode}\n{result.stderr}"
    elif result.stdout != program.output:
        yield f"{program.place}: the program prints\n{result.stdout}instead of\n{program.output}"


def check_text(pages: list[Page], written: list[Page]) -> Iterator[str]:
    known = public_names(read_page(REFERENCE / "README.md"))
    for page in pages:
        yield from broken_links(page)
    for page in written:
        yield from unknown_names(page, known)
        yield from unmarked_cpp(page)


def main() -> int:
    checks = ["text", "fragments", "programs"]
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", choices=checks, action="append", help="run only this check")
    arguments, flags = parser.parse_known_args()
    chosen = arguments.only or checks

    patterns = ("*.md", "*/README.md", "docs/**/*.md", "examples/**/*.md")
    paths = {path for pattern in patterns for path in ROOT.glob(pattern)}
    pages = [read_page(path) for path in sorted(paths)]
    # The reference quotes the headers, and tools/reference checks it.
    written = [page for page in pages if page.path.parent != REFERENCE]

    faults = list(check_text(pages, written)) if "text" in chosen else []
    with tempfile.TemporaryDirectory() as folder:
        if "fragments" in chosen:
            faults += check_fragments(written, flags, Path(folder))
        if "programs" in chosen:
            for program in (each for page in written for each in programs_of(page)):
                faults += check_program(program, flags, Path(folder))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
