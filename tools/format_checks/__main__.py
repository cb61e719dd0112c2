"""Runs one check: python -m format_checks NAME PROGRAM."""

import importlib
import sys
import tempfile
from pathlib import Path

from format_checks import Bench

name, program = sys.argv[1:]
with tempfile.TemporaryDirectory() as scratch:
    importlib.import_module(f"format_checks.{name}").check(Bench(Path(program), Path(scratch)))
print(f"{name}: passed")
