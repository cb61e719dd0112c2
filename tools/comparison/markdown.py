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
    """A row of many cases shows only its middle and its worst."""
    verdicts = verdicts_of(cases)
    typical = typical_verdict(cases)
    if typical is None:
        yield from (cells(verdict, wording.title(verdict.case)) for verdict in verdicts)
        return
    row = ROWS[cases[0].row]
    middle = "geometric mean" if row.is_geometric else "median"
    work = f"{row.title}: the {middle} of {len(cases)} cases"
    yield [f"`{row.name}`", work, "", "", wording.peer(typical.peer), *outcome_cells(typical)]
    worst = (max if typical.target.is_limit else min)(
        verdicts, key=lambda verdict: verdict.ratio.value
    )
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


def models(rows: Sequence[Sequence[Case]]) -> str:
    """A line for each model, with weft's figure and its ratio in each row."""
    lines: dict[str, list[str]] = {}
    for verdict in (verdict for cases in rows for verdict in verdicts_of(cases)):
        [name] = wording.keys(verdict.case)
        cell = f"{wording.amount(verdict.case, WEFT)}: {verdict.ratio.value:.2f}"
        lines.setdefault(name, [name]).append(cell)
    return table(["Model", *(f"`{cases[0].row}`" for cases in rows)], lines.values())


def markdown(report: Report) -> str:
    rows = report.by_row().values()
    main = table(HEADINGS, (line for cases in rows for line in row_lines(cases)))
    many = [cases for cases in rows if typical_verdict(cases)]
    of_models = [cases for cases in many if ROWS[cases[0].row].kind.is_of_models]
    grids = [grid(cases) for cases in many if cases not in of_models]
    grids += [models(of_models)] if of_models else []
    return "\n".join([main, *grids, table(["Measured with", ""], report.setting.items())])
