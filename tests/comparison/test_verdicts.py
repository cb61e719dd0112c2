"""Ratios, their spread and their targets, on samples whose answers can be worked out by hand."""

import unittest

from comparison.results import Case
from comparison.rows import Target
from comparison.turns import take_turns
from comparison.verdicts import (
    Ratio,
    is_all_reached,
    judge,
    share_of_peak,
    typical_verdict,
    verdicts_of,
)


def sweep(*ratios):
    return [Case("sweep", {}, {"weft": [1], "eigen": [ratio]}) for ratio in ratios]


class Ratios(unittest.TestCase):
    def test_the_spread_is_between_the_quartiles(self):
        self.assertEqual(Ratio.of([100, 2, 1, 4, 3]), Ratio(3, 2, 4))
        self.assertEqual(Ratio.of([7]), Ratio(7, 7, 7))

    def test_a_slow_round_cancels_out(self):
        case = Case("dense_step", {}, {"weft": [1, 8, 2], "eigen": [2, 16, 4]})
        self.assertEqual(judge(case, Target(2, ("eigen",))).ratio, Ratio(2, 2, 2))

    def test_the_best_median_among_the_named_peers_counts(self):
        samples = {"weft": [1] * 3, "JAX (a)": [1, 9, 9], "JAX (b)": [4, 4, 4], "eigen": [2] * 3}
        verdict = judge(Case("dense_step", {}, samples), Target(2, ("JAX", "PyTorch")))
        self.assertEqual((verdict.peer, verdict.ratio.value), ("JAX (b)", 4))

    def test_an_absent_peer_gives_no_verdict(self):
        self.assertIsNone(judge(Case("dense_step", {}, {"weft": [1]}), Target(2, ("JAX",))))

    def test_the_share_of_the_peak_is_taken_within_each_round(self):
        case = Case("dense_step", {}, {"weft": [1, 2, 4]}, flop=50, peaks=[200, 100, 10])
        self.assertEqual(share_of_peak(case, "weft"), 0.25)


class Targets(unittest.TestCase):
    def test_a_speed_must_be_reached_and_a_limit_kept(self):
        case = Case("counter", {}, {"weft": [6], "mutex": [2], "slow": [12]})
        self.assertTrue(judge(case, Target(2, ("slow",))).is_reached)
        self.assertFalse(judge(case, Target(2.1, ("slow",))).is_reached)
        self.assertTrue(judge(case, Target(3, ("mutex",), is_limit=True)).is_reached)
        self.assertFalse(judge(case, Target(2.9, ("mutex",), is_limit=True)).is_reached)

    def test_a_target_applies_only_where_its_keys_match(self):
        cases = [Case("branches", {"us": us}, {"weft": [2], "serial": [3]}) for us in ("1", "100")]
        self.assertEqual([each.is_reached for each in verdicts_of(cases)], [True, False])

    def test_a_sweep_needs_both_its_median_and_its_worst(self):
        self.assertEqual(typical_verdict(sweep(1, 9, 1.5)).ratio.value, 1.5)
        self.assertTrue(is_all_reached(sweep(1, 9, 1.5)))
        self.assertFalse(is_all_reached(sweep(0.9, 9, 1.5)))
        self.assertFalse(is_all_reached(sweep(1, 9, 1.2)))


class Turns(unittest.TestCase):
    def test_rounds_alternate_in_direction(self):
        clock = iter(range(9)).__next__
        samples = take_turns({"a": clock, "b": clock, "c": clock}, 3)
        self.assertEqual(samples, {"a": [0, 5, 6], "b": [1, 4, 7], "c": [2, 3, 8]})
