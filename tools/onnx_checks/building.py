"""Imports models, and compiles many of their programs at once, which is far cheaper than singly."""

from __future__ import annotations

import contextlib
import hashlib
import io
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from weft_import import command
from weft_import.elements import Array

ROOT = Path(__file__).resolve().parents[2]
JOBS = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", os.cpu_count() or 1))
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
#: A translation unit is closed once its models have this many calls between them.
_CALLS_PER_UNIT = 400


class CheckError(Exception):
    pass


def execute(*words: object) -> str:
    result = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, errors="replace", check=False
    )
    if result.returncode != 0:
        raise CheckError(
            f"{words[0]} ended with {result.returncode}:\n{result.stdout}{result.stderr}"
        )
    return result.stdout


def compiler() -> list[str]:
    eigen = shlex.split(
        execute("pkg-config", "--cflags-only-I", "eigen3").replace("-I", "-isystem")
    )
    return [
        *shlex.split(os.environ.get("CXX", "c++")),
        "-std=c++20",
        f"-I{ROOT / 'include'}",
        *eigen,
    ]


def import_model(model: Path, folder: Path, *options: str) -> Path:
    with contextlib.redirect_stderr(io.StringIO()) as messages:
        if command.main([str(model), "-o", str(folder), *options]) != 0:
            raise CheckError(messages.getvalue())
    return folder


def save_inputs(folder: Path, inputs: Sequence[Array]) -> list[Path]:
    paths = [folder / f"in{position}.npy" for position in range(len(inputs))]
    for path, array in zip(paths, inputs):
        np.save(path, array)
    return paths


@dataclass(frozen=True)
class Program:
    """An imported model's main.cpp, compiled."""

    folder: Path
    words: Sequence[object]
    #: The compiler's messages, if it failed.
    errors: str = ""

    def __call__(self, *inputs: Array) -> list[Array]:
        if self.errors:
            raise CheckError(self.errors)
        results = self.folder / "results"
        shutil.rmtree(results, ignore_errors=True)
        weights = self.folder.glob("model.safetensors")
        execute(*self.words, *weights, *save_inputs(self.folder, inputs), "-o", results)
        return [np.load(results / f"{at}.npy") for at in range(len(list(results.iterdir())))]


def _source(folder: Path) -> str:
    names = ("model.hpp", "main.cpp", "weights.hpp")
    return "".join((folder / name).read_text() for name in names if (folder / name).exists())


class Builder:
    """Compiles without optimisation. A program whose source and library are unchanged is kept."""

    def __init__(self, work: Path) -> None:
        is_clang = "clang" in execute(compiler()[0], "--version")
        # Both spend memory to save time.
        haste = "-fpch-instantiate-templates" if is_clang else "--param=ggc-min-heapsize=2000000"
        self._command = [*compiler(), "-O0", haste, *WARNINGS]
        state = hashlib.sha256(" ".join(self._command).encode())
        for header in sorted((ROOT / "include").rglob("*.hpp")):
            state.update(header.read_bytes())
        self._cache = work / "programs" / state.hexdigest()[:16]
        if not self._cache.exists():
            shutil.rmtree(self._cache.parent, ignore_errors=True)
            self._cache.mkdir(parents=True)

    @cached_property
    def _precompiled(self) -> list[str]:
        header = self._cache / "precompiled.hpp"
        if not header.with_suffix(".hpp.gch").exists():
            header.write_text("#include <weft/cli.hpp>\n")
            execute(*self._command, "-x", "c++-header", header, "-o", f"{header}.gch")
        return [*self._command, "-include", str(header)]

    def _compile_unit(self, unit: dict[str, Path]) -> dict[str, str]:
        """Links one binary under each model's key, or gives the errors of the models at fault."""
        text = "".join(
            f'#define model {key}\n#define main main_{key}\n#include "{folder}/main.cpp"\n'
            "#undef model\n#undef main\n"
            for key, folder in unit.items()
        )
        text += "int main(int argc, char** argv) {\n    const std::string_view self = argv[0];\n"
        text += "".join(
            f'    if (self.ends_with("{key}")) return main_{key}(argc, argv);\n' for key in unit
        )
        source = self._cache / f"{next(iter(unit))}.cpp"
        source.write_text(text + "    return 3;\n}\n")
        try:
            execute(*self._precompiled, source, "-o", source.with_suffix(".bin"))
        except CheckError as error:
            culprits = {key for key, folder in unit.items() if f"{folder}/" in str(error)} or set(
                unit
            )
            rest = {key: folder for key, folder in unit.items() if key not in culprits}
            log = source.with_suffix(".log")
            log.write_text(str(error))
            errors = dict.fromkeys(culprits, f"it does not compile: see {log}")
            return {**errors, **(self._compile_unit(rest) if rest else {})}
        for key in unit:
            os.link(source.with_suffix(".bin"), self._cache / key)
        return {}

    def build(self, folders: Iterable[Path]) -> list[Program]:
        keys = {
            folder: "m" + hashlib.sha256(_source(folder).encode()).hexdigest()[:16]
            for folder in folders
        }
        missing = {key: folder for folder, key in keys.items() if not (self._cache / key).exists()}
        units: list[dict[str, Path]] = []
        calls = _CALLS_PER_UNIT
        for key, folder in missing.items():
            if calls >= _CALLS_PER_UNIT:
                units.append({})
                calls = 0
            units[-1][key] = folder
            calls += (folder / "model.hpp").read_text().count("weft::")
        errors: dict[str, str] = {}
        if units and self._precompiled:
            with ThreadPoolExecutor(JOBS) as pool:
                for found in pool.map(self._compile_unit, units):
                    errors.update(found)
        return [
            Program(folder, [self._cache / key], errors.get(key, ""))
            for folder, key in keys.items()
        ]


def check_close(
    actual: Sequence[Array], expected: Sequence[Array], relative: float, absolute: float
) -> float:
    """Gives the largest difference."""
    if len(actual) != len(expected):
        raise CheckError(f"{len(actual)} outputs instead of {len(expected)}")
    worst = 0.0
    for position, (found, wanted) in enumerate(zip(actual, expected)):
        if (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
            raise CheckError(
                f"output {position} is {found.dtype} {found.shape}, "
                f"not {wanted.dtype} {wanted.shape}"
            )
        if found.dtype.kind != "f":
            if not np.array_equal(found, wanted):
                raise CheckError(f"output {position} differs")
            continue
        with np.errstate(invalid="ignore"):
            worst = max(worst, float(np.nan_to_num(np.abs(found - wanted)).max(initial=0)))
        if not np.allclose(found, wanted, relative, absolute, equal_nan=True):
            raise CheckError(f"output {position} differs, by up to {worst:.3g}")
    return worst
