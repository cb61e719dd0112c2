"""Ratios with their spread, and whether they reach their targets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean, median, quantiles

from .results import WEFT, Case
from .rows import ROWS, Target


@dataclass(frozen=True)
class Ratio:
    """A median, between its quartiles."""

    value: float
    low: float
    high: float

    @staticmethod
    def of(ratios: Sequence[float]) -> Ratio:
        if len(ratios) == 1:
            return Ratio(ratios[0], ratios[0], ratios[0])
        low, middle, high = quantiles(ratios, n=4, method="inclusive")
        return Ratio(middle, low, high)


@dataclass(frozen=True)
class Verdict:
    case: Case
    target: Target
    peer: str
    ratio: Ratio

    @property
    def is_reached(self) -> bool:
        if self.target.is_limit:
            return self.ratio.value <= self.target.ratio
        return self.ratio.value >= self.target.ratio


def judge(case: Case, target: Target) -> Verdict | None:
    """Against the peer with the best median, or None if no peer ran. Each ratio is taken within a
    round, so that a change in the machine's speed cancels out."""
    peers = [name for name in case.samples if name.startswith(target.against)]
    if not peers:
        return None
    best = min(peers, key=lambda name: median(case.samples[name]))
    rounds = zip(case.samples[WEFT], case.samples[best])
    ratios = [own / other if target.is_limit else other / own for own, other in rounds]
    return Verdict(case, target, best, Ratio.of(ratios))


def targets_of(case: Case) -> list[Target]:
    return [each for each in ROWS[case.row].targets if each.where.items() <= case.keys.items()]


def verdicts_of(cases: Sequence[Case]) -> list[Verdict]:
    judged = (judge(case, target) for case in cases for target in targets_of(case))
    return [verdict for verdict in judged if verdict is not None]


def typical_verdict(cases: Sequence[Case]) -> Verdict | None:
    """The middle ratio of one row's cases, if the row has a target for it."""
    row = ROWS[cases[0].row]
    verdicts = verdicts_of(cases)
    if row.typical is None or not verdicts:
        return None
    values = [verdict.ratio.value for verdict in verdicts]
    ratio = Ratio.of(values)
    if row.is_geometric:
        ratio = replace(ratio, value=geometric_mean(values))
    return replace(verdicts[0], target=replace(verdicts[0].target, ratio=row.typical), ratio=ratio)


def is_all_reached(cases: Sequence[Case]) -> bool:
    """For one row's cases."""
    typical = typical_verdict(cases)
    return all(each.is_reached for each in verdicts_of(cases) + ([typical] if typical else []))


def share_of_peak(case: Case, contender: str) -> float | None:
    rounds = zip(case.samples[contender], case.peaks)
    shares = [case.flop / seconds / peak for seconds, peak in rounds]
    return median(shares) if shares else None
