"""What the tool makes of its contenders' names, output and results."""

import json
import math
import unittest
from pathlib import Path

from comparison.agreement import require_agreement
from comparison.benchmarks import Benchmark, Reading, rivals_of
from comparison.errors import ComparisonError


def named(name):
    return Benchmark(Path("program"), name)


def reading(**fields):
    return Reading.parse(json.dumps({"benchmarks": [{"name": "row/weft", **fields}]}))


class Agreement(unittest.TestCase):
    def test_the_tolerance_is_absolute_below_one_and_relative_above(self):
        require_agreement("peer", [0.009, 100.9], [0, 100], 0.01)

    def test_anything_else_is_a_failure(self):
        for results in ([0.011, 100], [0, 101.1], [0, math.nan], [math.inf, 100], [0], []):
            with self.subTest(results), self.assertRaisesRegex(ComparisonError, "peer"):
                require_agreement("peer", results, [0, 100], 0.01)

    def test_nothing_agrees_with_an_empty_or_overflowed_result(self):
        for results, expected in (([], []), ([1], [math.inf]), ([math.nan], [math.nan])):
            with self.subTest(expected), self.assertRaises(ComparisonError):
                require_agreement("peer", results, expected, 0.01)


class Benchmarks(unittest.TestCase):
    def test_a_name_holds_the_row_the_contender_and_the_keys(self):
        benchmark = named("memory/weft/net:13-27-5/batch:3/iterations:1/real_time")
        self.assertEqual((benchmark.row, benchmark.contender), ("memory", "weft"))
        self.assertEqual(benchmark.keys, {"net": "13-27-5", "batch": "3"})

    def test_rivals_share_the_setting(self):
        names = ("r/weft/n:1", "r/weft/n:10", "r/a/n:1", "r/a/n:10", "r/b", "r/b/way:fast")
        every = [named(name) for name in names]
        rivals = {name: each.name for name, each in rivals_of(every[0], every).items()}
        self.assertEqual(rivals, {"a": "r/a/n:1", "b": "r/b", "b (fast)": "r/b/way:fast"})

    def test_the_unit_is_an_item_or_else_an_iteration(self):
        self.assertEqual(reading(real_time=500, time_unit="ms").seconds, 0.5)
        self.assertEqual(reading(real_time=500, time_unit="ms", items_per_second=8).seconds, 0.125)

    def test_a_benchmark_that_disagrees_is_a_failure(self):
        with self.assertRaisesRegex(ComparisonError, "row/weft: they differ"):
            reading(error_occurred=True, error_message="they differ", real_time=0, time_unit="ns")
