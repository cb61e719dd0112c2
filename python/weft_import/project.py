"""Writes the files that build a model: for CMake, for pip and for make."""

from __future__ import annotations

import os
from pathlib import Path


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


def exported_name(namespace: str) -> str:
    """Of the C library and of the Python package."""
    return namespace.replace("::", "_")


def cmake_lists(name: str, *, library: bool, python: bool, embed: bool, has_bytes: bool) -> bytes:
    # Only products of bytes gain from VNNI on a CPU without AVX-512.
    units = "avx2;avx_vnni;avx512_vnni" if has_bytes else "avx2;avx512_vnni"
    weights = "" if embed else " WEIGHTS model.safetensors"
    package = f"""\
if(SKBUILD)
    weft_add_python_package(model library.cpp NAME {name}{weights})
    return()
endif()

"""
    c_library = f"\nweft_add_library(library library.cpp NAME {name})\n"
    return os.fsencode(f"""\
# Written by weft-import.
cmake_minimum_required(VERSION 3.21...3.31)
project(model LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(MODEL_NATIVE "Build once, for this CPU alone" OFF)
set(WEFT_UNITS "{units}" CACHE STRING "The vector units to build for, beside the oldest")

{_finding_weft()}

if(MODEL_NATIVE AND NOT CMAKE_CROSSCOMPILING)
    set(WEFT_UNITS "")
    add_compile_options(-march=native)
endif()

{package * python}find_package(Threads REQUIRED)
add_executable(model)
target_link_libraries(model PRIVATE weft::frozen Threads::Threads)
weft_dispatch(model main.cpp)
{c_library * library}""")


def pyproject(name: str) -> bytes:
    return f"""\
# Written by weft-import.

[build-system]
requires = ["scikit-build-core>=0.10", "nanobind>=2.4,<3"]
build-backend = "scikit_build_core.build"

[project]
name = "{name.rstrip("_")}"
version = "0.1.0"
requires-python = ">=3.9"
dependencies = ["numpy"]

[tool.scikit-build]
wheel.packages = []
""".encode()


def dependency_rule(target: Path, sources: list[Path]) -> bytes:
    """A rule in the syntax of make, which tells a build when to import again."""

    def escaped(path: Path) -> str:
        text = path.absolute().as_posix()
        return text.replace("$", "$$").replace("#", r"\#").replace(" ", r"\ ")

    return os.fsencode(f"{escaped(target)}: {' '.join(map(escaped, sources))}\n")
