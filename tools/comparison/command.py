"""Runs weft and its peers in turns on the same cores, and prints the ratios.

It installs what is missing, and builds only what the rows need. Results must agree with weft's.
The exit status is 1 after a disagreement or an error, and 3 if only a target was missed.
"""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from . import machine, toolchain
from .chart import chart
from .errors import ComparisonError
from .markdown import markdown
from .referee import PEAK, Referee
from .results import Report
from .rows import ROWS, Kind, Row
from .terminal import row_text
from .verdicts import is_all_reached

FAILED = 1
MISSED = 3


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/compare",
        description=__doc__,
        epilog="rows:\n" + "\n".join(f"  {row.name:<16}{row.title}" for row in ROWS.values()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="by default, all")
    add("--march", default="native", help="the C++ side's target, such as x86-64-v3 or x86-64")
    add("--python", metavar="PATH", help="an interpreter that already has the frameworks")
    add("--no-frameworks", action="store_true", help="run only the C++ contenders")
    add("--rounds", type=int, metavar="N", help="the turns of each contender")
    add("--json", type=Path, metavar="FILE", help="save every sample")
    add("--load", type=Path, metavar="FILE", help="measure nothing, and show what --json saved")
    add("--markdown", action="store_true", help="print the tables of docs/performance.md")
    add("--chart", type=Path, metavar="FILE", help="draw the chart, as in docs/speed.svg")

    options = parser.parse_args(arguments)
    for name in options.rows:
        if name not in ROWS:
            parser.error(f"there is no row {name}; choose from: {' '.join(ROWS)}")
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.python and shutil.which(options.python) is None:
        parser.error(f"--python: {options.python} is not a program")
    for path in (options.json, options.chart):
        if path and not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent}")
    return options


def find_python(rows: Sequence[Row], options: argparse.Namespace) -> Path | None:
    if options.no_frameworks or not any(row.frameworks for row in rows):
        return None
    return Path(shutil.which(options.python or "") or toolchain.frameworks_python())


def measure(rows: Sequence[Row], options: argparse.Namespace, out: TextIO) -> Report:
    """Prints each row as it ends. One that fails does not stop the others."""
    if sys.platform != "linux":
        raise ComparisonError("measuring needs Linux, to keep each contender to its cores")
    toolchain.install({package for row in rows for package in row.packages})
    python = find_python(rows, options)
    programs = {program for row in rows for program in row.programs}
    programs |= {PEAK for row in rows if row.kind is Kind.TIME}
    folder = toolchain.build(sorted(programs), options.march)

    compiler = toolchain.output_of(toolchain.compiler(), "--version").splitlines()[0]
    flags = f"-O3 -march={options.march}"
    report = Report({"Processor": machine.processor(), "Compiler": f"{compiler}, {flags}"})
    print(*report.setting.values(), "", sep="\n", file=out, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        referee = Referee(folder, Path(scratch), options.march, python, options.rounds)
        for row in rows:
            try:
                cases = referee.measure(row)
            except ComparisonError as error:
                report.failures[row.name] = str(error)
            else:
                report.cases += cases
                print(row_text(cases), file=out, flush=True)
    report.setting |= referee.versions
    return report


def load(path: Path, rows: Sequence[Row], out: TextIO) -> Report:
    report = Report.load(path)
    report.cases = [case for case in report.cases if ROWS[case.row] in rows]
    report.failures = {name: why for name, why in report.failures.items() if ROWS[name] in rows}
    for cases in report.by_row().values():
        print(row_text(cases), file=out)
    return report


def conclude(report: Report, out: TextIO) -> int:
    missed = [name for name, cases in report.by_row().items() if not is_all_reached(cases)]
    if missed:
        print(f"Short of a target: {', '.join(missed)}", file=out)
    for name, why in report.failures.items():
        print(f"weft: the row {name} failed: {why}", file=sys.stderr)
    return FAILED if report.failures else MISSED if missed else 0


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    rows = [ROWS[name] for name in dict.fromkeys(options.rows or ROWS)]
    if options.no_frameworks:
        rows = [row for row in rows if not row.kind.is_of_models and not row.kind.is_of_language]
    out = sys.stderr if options.markdown else sys.stdout
    try:
        report = load(options.load, rows, out) if options.load else measure(rows, options, out)
        status = conclude(report, out)
        if options.json:
            report.save(options.json)
        if options.markdown:
            print(markdown(report), end="")
        if options.chart:
            options.chart.write_text(chart(report), encoding="utf-8")
    except (ComparisonError, OSError) as error:
        print(f"weft: {error}", file=sys.stderr)
        return FAILED
    return status
