#!/usr/bin/env python3
"""Runs an example, and checks its exit status and output.

Usage: run.py PROGRAM EXPECTED, where each line of EXPECTED is a regular expression for one whole
line of the output.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path


def main():
    program, expected = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(
            [Path(program).resolve()], cwd=folder, stdout=subprocess.PIPE, text=True, check=False
        )
    print(result.stdout, end="")
    if result.returncode != 0:
        sys.exit(f"the program ended with status {result.returncode}")
    lines = result.stdout.splitlines()
    patterns = Path(expected).read_text().splitlines()
    if len(lines) != len(patterns):
        sys.exit(f"expected {len(patterns)} lines, but got {len(lines)}")
    for line, pattern in zip(lines, patterns, strict=True):
        if not re.fullmatch(pattern, line):
            sys.exit(f"{line!r} does not match {pattern!r}")


if __name__ == "__main__":
    main()
