#!/usr/bin/env python3
"""Checks that each misuse of weft gives one short, clear compile error.

A file in this folder holds any number of cases. It includes <weft/weft.hpp>, or <weft/frozen.hpp>
if that is enough, which makes each case several times quicker:

    void slices_need_an_axis() {
    #if CASE == 1
        // shows: from_tensor_slices
        // shows: at least one axis
        auto rows = weft::data::from_tensor_slices(weft::Tensor<float>{});
    #elif CASE == 0
        auto rows = weft::data::from_tensor_slices(weft::Tensor<float, 3>{});
    #endif
    }

Cases are numbered from 1. `CASE == 0` marks the valid twin, which keeps a typo from passing for
a rejection. All the twins are compiled together and must pass. Each broken form is compiled
alone and must give exactly one error, whose message starts with `weft:`, in a diagnostic of
under 6 KB (6.5 KB with Clang) that contains the text of each `shows:` line. Source lines that the
compiler merely quotes do not count as showing a text. Clang puts the failed condition before the
message, so that must be short. The text of a `culprit:` line, a name or a shape, must be in that
condition. Paths count as if the checkout were /usr/local, so that its place changes no verdict.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEADERS = ("weft.hpp", "frozen.hpp")
VALID_TWINS = 0
MAX_DIAGNOSTIC_BYTES = 6000
# Clang adds a note and a quoted line for each level of instantiation.
MAX_CLANG_DIAGNOSTIC_BYTES = 6500
MAX_CONDITION_BYTES = 130

CASE_START = re.compile(r"^#if CASE == (\d+)\b", re.MULTILINE)
CASE_MIDDLE = re.compile(r"^#(?:elif CASE == 0|else|endif)\b", re.MULTILINE)
SHOWS = re.compile(r"// shows: (.+)")
CULPRIT = re.compile(r"// culprit: (.+)")
CONDITION = re.compile(r"due to requirement '(.*?)': weft: |note: '(.*)' evaluates to false")
QUOTED_SOURCE = re.compile(r"^ *\d* \|.*\n", re.MULTILINE)
ERROR = re.compile(r"^\S.*?: (?:fatal )?error: (.*)", re.MULTILINE)
# Compilers put their own words before the message of an assertion or an attribute.
WEFT_MESSAGE = re.compile(
    r"(static.assert(ion)? failed( due to requirement '.*')?:? \"?|'.*' is unavailable: )?weft: "
)


@dataclass(frozen=True)
class Case:
    """One broken form, and the texts that its diagnostic must show."""

    number: int
    line: int
    texts: list[str]
    culprits: list[str]


class Compiler:
    """The command with which the build tree would compile a source file."""

    def __init__(self, build: Path, source: Path) -> None:
        entries = json.loads((build / "compile_commands.json").read_text())
        entry = next(entry for entry in entries if Path(entry["file"]).resolve() == source)
        words = shlex.split(entry["command"])
        self._command = words[: words.index("-o")]
        is_clang = "clang" in self._run("--version").stdout
        self.max_bytes = MAX_CLANG_DIAGNOSTIC_BYTES if is_clang else MAX_DIAGNOSTIC_BYTES
        self._source = source
        self._folder = build / "compile_errors"
        self._header = self._folder / next(name for name in HEADERS if name in source.read_text())

    def precompile(self, name: str) -> subprocess.CompletedProcess[str]:
        """Precompiles <weft/NAME>, under the name that both GCC and Clang look for."""
        self._folder.mkdir(exist_ok=True)
        header = self._folder / name
        header.write_text(f"#include <weft/{name}>\n")
        return self._run("-w", "-x", "c++-header", str(header), "-o", f"{header}.gch")

    def check(self, case: int) -> subprocess.CompletedProcess[str]:
        """Compiles the file with one case switched on."""
        # The twins are compiled as a user would: GCC loses a header's warning pragmas when it is
        # precompiled. A broken form leaves the other cases' variables unused, which is no fault.
        options = [] if case == VALID_TWINS else ["-w", "-include", str(self._header)]
        return self._run("-fsyntax-only", f"-DCASE={case}", *options, str(self._source))

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self._command, "-fdiagnostics-color=never", *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "LC_ALL": "C"},
            encoding="utf-8",
            errors="replace",
            check=False,
        )


def read_cases(source: Path) -> list[Case]:
    """Finds the file's cases, and exits if one breaks the convention."""
    text = source.read_text()
    cases: list[Case] = []
    for start in CASE_START.finditer(text):
        number = int(start[1])
        line = text.count("\n", 0, start.start()) + 1
        middle = CASE_MIDDLE.search(text, start.end())
        if middle is None or middle[0] != "#elif CASE == 0":
            sys.exit(f"{source}:{line}: the case needs a valid twin under `#elif CASE == 0`")
        if number == VALID_TWINS or any(case.number == number for case in cases):
            sys.exit(f"{source}:{line}: the number {number} is taken")
        texts = SHOWS.findall(text, start.end(), middle.start())
        if not texts:
            sys.exit(f"{source}:{line}: the case needs a `// shows:` line")
        cases.append(Case(number, line, texts, CULPRIT.findall(text, start.end(), middle.start())))
    if not cases:
        sys.exit(f"{source}: no `#if CASE == n` found")
    return cases


def faults_of(case: Case, diagnostic: str, max_bytes: int) -> list[str]:
    """Lists what is wrong with the diagnostic of a broken form."""
    errors = ERROR.findall(diagnostic)
    if not errors:
        return ["gave no error"]
    faults = []
    if len(errors) > 1:
        faults.append(f"gave {len(errors)} errors")
    if not WEFT_MESSAGE.match(errors[0]):
        faults.append("its message does not start with `weft:`")
    if (size := len(diagnostic.replace(str(ROOT), "/usr/local").encode())) >= max_bytes:
        faults.append(f"its diagnostic takes {size} bytes")
    before, after = next(iter(CONDITION.findall(diagnostic)), ("", ""))
    if len(before) > MAX_CONDITION_BYTES:
        faults.append(f"a condition of {len(before)} bytes comes before its message")
    faults += [f"does not blame `{text}`" for text in case.culprits if text not in before + after]
    own_words = QUOTED_SOURCE.sub("", diagnostic)
    return faults + [f"does not show `{text}`" for text in case.texts if text not in own_words]


def check_file(compiler: Compiler, source: Path) -> bool:
    """Checks the valid twins and every broken form, and reports each failure."""
    cases = read_cases(source)
    twins = compiler.check(VALID_TWINS)
    if twins.returncode != 0:
        print(f"{source}: the valid twins do not compile\n{twins.stdout}")
        return False
    failed = 0
    for case in cases:
        diagnostic = compiler.check(case.number).stdout
        if faults := faults_of(case, diagnostic, compiler.max_bytes):
            failed += 1
            print(f"{source}:{case.line}: case {case.number}: {'; '.join(faults)}")
            print(diagnostic[: 2 * MAX_DIAGNOSTIC_BYTES])
    print(f"{len(cases) - failed} passed, {failed} failed")
    return failed == 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path, help="a configured build tree")
    parser.add_argument("source", type=Path, help="a file of cases")
    parser.add_argument(
        "--precompile", action="store_true", help="only precompile the headers that checks need"
    )
    arguments = parser.parse_args()
    source = arguments.source.resolve()
    compiler = Compiler(arguments.build.resolve(), source)
    if arguments.precompile:
        results = [compiler.precompile(name) for name in HEADERS]
        print(*(result.stdout for result in results), sep="", end="")
        return max(result.returncode for result in results)
    return 0 if check_file(compiler, source) else 1


if __name__ == "__main__":
    sys.exit(main())
