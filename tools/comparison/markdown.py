"""The tables of docs/performance.md."""

from collections.abc import Iterable, Iterator, Sequence

from . import wording
from .results import WEFT, Case, Report
from .rows import ROWS
from .verdicts import Verdict, typical_verdict, verdicts_of

HEADINGS = ("Row", "Work", "weft", "Of the peak", "Best peer", "Ratio", "Target")


def table(headings: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(cells)} |\n" for cells in (headings, *lines))
    return "".join([head, "|---" * len(headings), "|\n", *body])


def outcome_cells(verdict: Verdict) -> list[str]:
    outcome = wording.outcome(verdict) if verdict.is_reached else f"**{wording.outcome(verdict)}**"
    return [wording.ratio(verdict.ratio), f"{wording.target(verdict.target)}: {outcome}"]


def cells(verdict: Verdict, work: str) -> list[str]:
    case = verdict.case
    own = [wording.amount(case, WEFT), wording.share(case, WEFT)]
    peer = f"{wording.peer(verdict.peer)} {wording.amount(case, verdict.peer)}"
    return [f"`{case.row}`", work, *own, peer, *outcome_cells(verdict)]


def row_lines(cases: Sequence[Case]) -> Iterator[list[str]]:
    """A row of many cases shows only its median and its worst."""
    verdicts = verdicts_of(cases)
    typical = typical_verdict(cases)
    if typical is None:
        yield from (cells(verdict, wording.title(verdict.case)) for verdict in verdicts)
        return
    row = ROWS[cases[0].row]
    work = f"{row.title}: the median of {len(cases)} cases"
    yield [f"`{row.name}`", work, "", "", wording.peer(typical.peer), *outcome_cells(typical)]
    worst = min(verdicts, key=lambda verdict: verdict.ratio.value)
    yield cells(worst, f"The worst: {', '.join(wording.keys(worst.case))}")


def grid(cases: Sequence[Case]) -> str:
    """Each case's ratio, with a column for each value of the last key."""
    lines: dict[str, dict[str, str]] = {}
    for verdict in verdicts_of(cases):
        *line, column = wording.keys(verdict.case)
        lines.setdefault(", ".join(line), {})[column] = f"{verdict.ratio.value:.2f}"
    columns = list(dict.fromkeys(column for line in lines.values() for column in line))
    return table(
        [f"`{cases[0].row}`", *columns],
        ([name, *(line.get(column, "") for column in columns)] for name, line in lines.items()),
    )


def markdown(report: Report) -> str:
    rows = report.by_row().values()
    main = table(HEADINGS, (line for cases in rows for line in row_lines(cases)))
    grids = [grid(cases) for cases in rows if typical_verdict(cases)]
    return "\n".join([main, *grids, table(["Measured with", ""], report.setting.items())])
