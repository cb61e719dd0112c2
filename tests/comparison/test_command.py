"""The command's output and exit status, from saved results."""

import io
import tempfile
import unittest
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from xml.etree import ElementTree

from comparison.command import main
from comparison.results import Case, Report

DENSE = Case(
    "dense_step",
    {},
    {"weft": [50e-6] * 3, "eigen": [60e-6] * 3, "JAX (scan)": [100e-6, 120e-6, 200e-6]},
    flop=5e6,
    peaks=[200e9] * 3,
)
COUNTER = Case("counter", {}, {"weft": [40e-9], "mutex": [20e-9]})


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.saved = Path(folder.name) / "saved.json"
        Report({"JAX": "1"}, [DENSE, COUNTER], {"queue": "they differ"}).save(self.saved)

    def show(self, *arguments):
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
            status = main(["--load", str(self.saved), *arguments])
        return status, out.getvalue(), errors.getvalue()

    def test_the_status_tells_success_from_a_miss_and_a_failure(self):
        statuses = [self.show(row)[0] for row in ("counter", "dense_step", "queue")]
        self.assertEqual(statuses, [0, 3, 1])
        self.assertIn("the row queue failed: they differ", self.show()[2])

    def test_the_text_has_each_ratio_and_its_outcome(self):
        text = self.show()[1]
        self.assertIn("1.20 times as fast as eigen; target at least 1.5: MISSED", text)
        self.assertIn("2.00 times as much as mutex; target at most 3: REACHED", text)

    def test_the_markdown_has_a_line_for_each_target(self):
        self.assertIn(
            "| 50.0 µs | 50% | JAX 120 µs | 2.40 (2.20 to 3.20) | at least 2: reached |\n",
            self.show("--markdown")[1],
        )

    def test_the_bars_are_as_long_as_the_ratios(self):
        chart = self.saved.with_suffix(".svg")
        self.show("--chart", str(chart))
        jax, eigen = (int(bar.get("width")) for bar in ElementTree.parse(chart).findall("{*}rect"))
        self.assertEqual(jax, 2 * eigen)

    def test_a_damaged_file_is_named(self):
        for content in ("", "[]", '{"cases": [{}]}'):
            self.saved.write_text(content)
            status, _, errors = self.show()
            self.assertEqual(status, 1)
            self.assertIn("saved.json is not what --json saves", errors)
