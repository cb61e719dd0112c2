"""The checks that tools/check-formats runs.

A check is a module NAME.py with a function `check(bench: Bench) -> None` that raises if it fails,
and a program NAME.cpp that does weft's side. It may have a function `write_fixtures() -> None`.
Load the real tools with `importlib.import_module`, so that type checking does not need them. Their
programs, such as `dot`, are on the PATH.
"""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Union

FIXTURES = Path(__file__).resolve().parents[2] / "tests" / "data"


@dataclass(frozen=True)
class Bench:
    """What a check works with: its C++ program, and an empty folder that is removed afterwards."""

    program: Path
    scratch: Path

    def weft(self, *arguments: Union[str, Path]) -> str:
        """Runs the program, which must succeed, and returns what it prints."""
        command = [self.program, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
