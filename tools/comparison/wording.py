"""Figures and names as the tables and the chart show them."""

from __future__ import annotations

from statistics import median

from .results import Case
from .rows import ROWS, Kind, Target
from .verdicts import Ratio, Verdict, share_of_peak

TIMES = "\N{MULTIPLICATION SIGN}"

PEER_NAMES = {
    "casadi": "CasADi",
    "ceres": "Ceres",
    "early": "the first steps",
    "eigen": "Eigen",
    "minute": "a minute",
    "needed": "weights and cache",
    "one_thread": "one thread",
    "planned": "data, variables and plan",
    "released": "the released headers",
    "small_cache": "a capacity of 512",
    "tbb": "TBB",
}


def amount(case: Case, contender: str) -> str:
    """The contender's median, to three digits."""
    value = median(case.samples[contender])
    if ROWS[case.row].kind is Kind.PERPLEXITY:
        return f"{value:.2f}"
    if ROWS[case.row].kind in (Kind.MEMORY, Kind.MODEL_MEMORY, Kind.LANGUAGE_MEMORY):
        value, unit = value / 1e6, "MB"
    else:
        scales = ((1, "s"), (1e-3, "ms"), (1e-6, "\N{MICRO SIGN}s"))
        scale, unit = next((each for each in scales if value >= each[0]), (1e-9, "ns"))
        value /= scale
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def share(case: Case, contender: str) -> str:
    fraction = share_of_peak(case, contender)
    return "" if fraction is None else f"{fraction:.0%}"


def ratio(figure: Ratio) -> str:
    value, low, high = (f"{each:.2f}" for each in (figure.value, figure.low, figure.high))
    return value if low == high else f"{value} ({low} to {high})"


def target(goal: Target) -> str:
    return f"at {'most' if goal.is_limit else 'least'} {goal.ratio:g}"


def outcome(verdict: Verdict) -> str:
    return "reached" if verdict.is_reached else "missed"


def peer(name: str) -> str:
    """Without its variant."""
    family = name.split(" (")[0]
    return PEER_NAMES.get(family, family)


def keys(case: Case) -> list[str]:
    def phrase(key: str, value: str) -> str:
        special = {
            "net": value,
            "program": value,
            "work": value,
            "pairs": f"{value}+{value} threads",
            "states": "one state" if value == "1" else f"{value} states",
            "threads": {"1": "one core", "2": "two cores"}.get(value, f"{value} cores"),
            "us": f"{value} \N{MICRO SIGN}s each",
        }
        return special.get(key, f"{key} {value}")

    return [phrase(key, value) for key, value in case.keys.items()]


def title(case: Case) -> str:
    return ", ".join([ROWS[case.row].title, *keys(case)])
