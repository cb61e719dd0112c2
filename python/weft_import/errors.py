"""The ways in which an import fails."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

_MOST_CAUSES = 3


class ModelError(Exception):
    """Ends the import, with a message for the user."""


class NodeError(Exception):
    """One node cannot be converted. The import goes on, to find the others."""


class NotConstantError(NodeError):
    """A value that weft needs while compiling is known only at run time."""

    def __init__(self, message: str, value: str, weights: frozenset[str]) -> None:
        super().__init__(message)
        self.value = value
        #: If not empty, it would be known were these not trained.
        self.weights = weights


class UndecidedError(NodeError):
    """The answer depends on a size that is known only at run time."""

    def __init__(self, question: str) -> None:
        super().__init__(f"{question} depends on a symbolic size; fix that with --dim")


@dataclass(frozen=True)
class Problem:
    #: Such as `Conv node "stem"`. Its first word is the group that it is listed in.
    subject: str
    cause: str
    #: The value that would have to be a constant, if that is the cause.
    not_constant: str | None = None


def _summary(group: Sequence[Problem]) -> str:
    """One line for the problems of an operator."""
    subjects = list(dict.fromkeys(each.subject for each in group))
    causes = list(dict.fromkeys(each.cause for each in group))
    if len(causes) > _MOST_CAUSES:
        causes[_MOST_CAUSES:] = ["and more"]
    others = f" and {len(subjects) - 1} more" if subjects[1:] else ""
    return f"{subjects[0]}{others}: {'; '.join(causes)}"


class UnsupportedModelError(ModelError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = list(dict.fromkeys(problems))
        groups: dict[str, list[Problem]] = {}
        for each in self.problems:
            groups.setdefault(each.subject.split()[0], []).append(each)
        lines = "".join(f"\n  {_summary(group)}" for group in groups.values())
        super().__init__(f"this model cannot be imported:{lines}")


def require(holds: bool, cause: str) -> None:
    if not holds:
        raise NodeError(cause)
