"""The README's chart: a bar for each ratio."""

import math
from html import escape

from . import wording
from .errors import ComparisonError
from .results import Report
from .rows import ROWS
from .verdicts import Verdict, verdicts_of

# The background is the page's, so each colour must stand out from both white and near-black.
INK = "#747c87"
BAR = "#2f81f7"

WIDTH = 800
LEFT = 350  # Where the bars start.
LONGEST = 300
TOP = 34
PITCH = 24
THICKNESS = 14


def text(x: float, y: float, markup: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{markup}</text>'


def bar(verdict: Verdict, top: int, unit: float, is_labelled: bool) -> list[str]:
    length = verdict.ratio.value * unit
    baseline = top + THICKNESS - 2
    figure = f'<tspan font-weight="600">{verdict.ratio.value:.1f}{wording.TIMES}</tspan>'
    label = text(LEFT - 10, baseline, escape(wording.title(verdict.case)), "end")
    return [
        *([label] if is_labelled else []),
        f'<rect x="{LEFT}" y="{top}" width="{length:.0f}" height="{THICKNESS}" fill="{BAR}"/>',
        text(LEFT + max(length, unit) + 8, baseline, f"{figure} {wording.peer(verdict.peer)}"),
    ]


def chart(report: Report) -> str:
    verdicts = verdicts_of([case for case in report.cases if ROWS[case.row].is_charted])
    if not verdicts:
        raise ComparisonError("none of these rows belongs in the chart")
    unit = LONGEST / math.ceil(max(verdict.ratio.value for verdict in verdicts))
    bottom = TOP + PITCH * len(verdicts)
    heading = "Times as fast as the best framework, and as hand-written Eigen"

    shapes = [text(LEFT, 16, heading)]
    for index, verdict in enumerate(verdicts):
        is_new = index == 0 or verdict.case is not verdicts[index - 1].case
        shapes += bar(verdict, TOP + PITCH * index, unit, is_new)
    level = f"M{LEFT + unit:.0f} {TOP - 6}V{bottom - 4}"
    shapes.append(f'<path d="{level}" stroke="{INK}" stroke-dasharray="3 3"/>')
    shapes.append(text(LEFT + unit, bottom + 11, f"1{wording.TIMES}", "middle"))

    height = bottom + 18
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img" fill="{INK}" '
        'font-family="Helvetica, Arial, sans-serif" font-size="13">'
    )
    return "\n".join([opening, f"<title>{heading}</title>", *shapes, "</svg>\n"])
