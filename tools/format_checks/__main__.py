"""Runs one check: python -m format_checks NAME PROGRAM [--write-fixtures]."""

import importlib
import sys
import tempfile
from pathlib import Path

from format_checks import Bench

name, program, *options = sys.argv[1:]
module = importlib.import_module(f"format_checks.{name}")
with tempfile.TemporaryDirectory() as scratch:
    module.check(Bench(Path(program), Path(scratch)))
if "--write-fixtures" in options and hasattr(module, "write_fixtures"):
    module.write_fixtures()
print(f"{name}: passed")
