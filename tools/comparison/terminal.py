"""A row's results as plain text."""

from collections.abc import Iterator, Sequence
from statistics import median

from . import wording
from .results import WEFT, Case
from .verdicts import Verdict, judge, targets_of, typical_verdict


def verdict_text(verdict: Verdict) -> str:
    relation = "as much as" if verdict.target.is_limit else "as fast as"
    return (
        f"{wording.ratio(verdict.ratio)} times {relation} {verdict.peer}; "
        f"target {wording.target(verdict.target)}: {wording.outcome(verdict).upper()}"
    )


def in_full(case: Case) -> Iterator[str]:
    peak = f"  (FMA peak {median(case.peaks) / 1e9:.0f} GFLOP/s)" if case.peaks else ""
    yield f"{case.row}: {wording.title(case)}{peak}"
    for name in case.samples:
        share = wording.share(case, name)
        yield f"    {name:<28}{wording.amount(case, name):>9}{share and f'{share:>6} of the peak'}"
    for target in targets_of(case):
        verdict = judge(case, target)
        absent = f"not compared with {' or '.join(target.against)}"
        yield f"  {verdict_text(verdict) if verdict else absent}"


def in_brief(case: Case) -> Iterator[str]:
    for target in targets_of(case):
        if verdict := judge(case, target):
            yield (
                f"    {', '.join(wording.keys(case)):<40}{wording.amount(case, WEFT):>9}"
                f"{wording.share(case, WEFT):>5}{wording.amount(case, verdict.peer):>10}  "
                f"{wording.ratio(verdict.ratio):<21}{wording.outcome(verdict).upper()}"
            )


def row_text(cases: Sequence[Case]) -> str:
    typical = typical_verdict(cases)
    if typical is None:
        return "\n".join(line for case in cases for line in in_full(case)) + "\n"
    each = wording.target(targets_of(cases[0])[0])
    heading = f"{cases[0].row + ':':<44}{WEFT:>9} peak{typical.peer:>10}  ratio, target {each}"
    lines = [line for case in cases for line in in_brief(case)]
    return "\n".join([heading, *lines, f"  typically {verdict_text(typical)}"]) + "\n"
