"""What a run measured, and its form in JSON."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .errors import ComparisonError
from .rows import ROWS

WEFT = "weft"


@dataclass
class Case:
    """The contenders of one row at one setting, such as a batch size."""

    row: str
    keys: dict[str, str]
    samples: dict[str, list[float]]  # Each contender's seconds or bytes, round by round.
    flop: float = 0  # The arithmetic in one unit of the work, if it is known.
    peaks: list[float] = field(default_factory=list)  # The cores' FLOP/s, round by round.


@dataclass
class Report:
    setting: dict[str, str]  # The processor, the compiler and the peers' versions.
    cases: list[Case] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # By row.

    def by_row(self) -> dict[str, list[Case]]:
        rows: dict[str, list[Case]] = {}
        for case in self.cases:
            rows.setdefault(case.row, []).append(case)
        return rows

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> Report:
        try:
            saved = json.loads(path.read_text())
            cases = [Case(**case) for case in saved["cases"]]
            report = Report(saved["setting"], cases, saved["failures"])
        except (KeyError, TypeError, ValueError) as error:
            raise ComparisonError(f"{path} is not what --json saves: {error!r}") from error
        for case in cases:
            if case.row not in ROWS:
                raise ComparisonError(f"{path} has an unknown row, {case.row}")
        return report
