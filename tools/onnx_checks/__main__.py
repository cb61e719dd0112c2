"""The command line of tools/check-onnx."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from . import conformance
from .building import CheckError


def main() -> bool:
    parser = argparse.ArgumentParser(prog="tools/check-onnx")
    parser.add_argument("--work", type=Path, required=True, help="where generated files go")
    parser.add_argument("check", choices=["sample", "conformance", "exports", "models"])
    parser.add_argument("pattern", nargs="?", default="", help="run only the cases that match it")
    parser.add_argument("--verbose", action="store_true", help="show why each case is refused")
    parser.add_argument("--update-docs", action="store_true", help="rewrite the table of operators")
    parser.add_argument("--symbolic", action="store_true", help="make the cases' sizes symbolic")
    parser.add_argument("--march", default="native", help="the target of the models' programs")
    options = parser.parse_args()
    work = options.work.resolve()
    if options.check == "sample":
        return conformance.check(work, conformance.SAMPLE)
    if options.check == "conformance":
        return conformance.check(
            work, options.pattern, options.verbose, options.update_docs, options.symbolic
        )
    # The others need PyTorch and ONNX Runtime.
    if options.check == "exports":
        from . import exports

        return exports.check(work, options.pattern)
    from . import models

    return models.check(work, options.pattern, options.march)


try:
    sys.exit(0 if main() else 1)
except CheckError as error:
    sys.exit(str(error))
