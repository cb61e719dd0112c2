"""Writes main.cpp and its CMakeLists.txt."""

from __future__ import annotations

import os
from pathlib import Path

from .batching import Batching
from .header import Header, wrapped
from .variables import Model


def main_source(
    model: Model, header: Header, batching: Batching, namespace: str, embed: bool
) -> str:
    used = set(model.nodes)
    inputs = f"{namespace}::inputs"
    if not used.issuperset(model.inputs):
        names = {each: f"{namespace}::{header.identifiers[each]}" for each in model.inputs}
        marked = (
            name if each in used else f"weft::cli::unused({name})" for each, name in names.items()
        )
        inputs = f"weft::list({', '.join(marked)})"
    outputs = f"{namespace}::outputs"
    if model.counts:
        members = [f"{namespace}::{each}" for each in header.outputs]
        for at, count in model.counts.items():
            members[at] = (
                f"weft::cli::first<{count.axis}>({members[at]}, {namespace}::{header.counts[at]})"
            )
        outputs = f"weft::list({', '.join(members)})"
    options = [f".has_independent_rows = {str(batching.has_independent_rows).lower()}"]
    if embed:
        options.append(f".weights = {namespace}::weights")
    weights_header = '#include "weights.hpp"\n' if embed else ""
    rows = "" if batching.rows is None else f"<{batching.rows}>"
    return f"""\
// Written by weft-import. It runs as: model {"" if embed else "WEIGHTS "}IN.npy... -o OUT_DIR

#include <weft/cli.hpp>

#include "model.hpp"
{weights_header}
int main(int argc, char** argv) {{
{wrapped("    constexpr auto inputs =", inputs + ";")}
{wrapped("    constexpr auto outputs =", outputs + ";")}
    const weft::cli::Options options{{{", ".join(options)}}};
    return weft::cli::run{rows}(argc, argv, inputs, outputs, options);
}}
"""


def cmake_text(path: Path) -> str:
    """A bracket argument, within which CMake interprets nothing."""
    text, fence = path.as_posix(), "="
    while f"]{fence}" in text:
        fence += "="
    return f"[{fence}[{text}]{fence}]"


def _finding_weft() -> str:
    """The weft that this importer came with: pip's copy, a checkout, or an installed prefix."""
    package = Path(__file__).resolve().parent
    for root in (package / "weft", package.parents[1]):
        if (root / "include" / "weft" / "cli.hpp").is_file():
            return (
                f'set(WEFT_SOURCE_DIR {cmake_text(root)} CACHE PATH "A checkout of weft")\n'
                'if(EXISTS "${WEFT_SOURCE_DIR}/CMakeLists.txt")\n'
                '    add_subdirectory("${WEFT_SOURCE_DIR}" weft EXCLUDE_FROM_ALL)\n'
                "else()\n    find_package(weft REQUIRED CONFIG)\nendif()"
            )
    return f"find_package(weft REQUIRED CONFIG HINTS {cmake_text(package.parents[2])})"


def cmake_lists() -> bytes:
    return os.fsencode(f"""\
# Written by weft-import.
cmake_minimum_required(VERSION 3.21...3.31)
project(model LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(MODEL_NATIVE "Use all of this CPU's instructions, which other CPUs may lack" ON)

{_finding_weft()}

find_package(Threads REQUIRED)

add_executable(model main.cpp)
target_link_libraries(model PRIVATE weft::frozen Threads::Threads)
if(MODEL_NATIVE AND NOT CMAKE_CROSSCOMPILING)
    target_compile_options(model PRIVATE -march=native)
endif()
""")


def dependency_rule(target: Path, sources: list[Path]) -> bytes:
    """A rule in the syntax of make, which tells a build when to import again."""

    def escaped(path: Path) -> str:
        text = path.absolute().as_posix()
        return text.replace("$", "$$").replace("#", r"\#").replace(" ", r"\ ")

    return os.fsencode(f"{escaped(target)}: {' '.join(map(escaped, sources))}\n")
