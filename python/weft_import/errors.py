"""The ways in which an import fails."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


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
    """The answer depends on the size of the batch."""

    def __init__(self, question: str) -> None:
        super().__init__(f"{question} depends on the size of the batch; fix that with --dim")


@dataclass(frozen=True)
class Problem:
    subject: str
    cause: str
    #: The value that would have to be a constant, if that is the cause.
    not_constant: str | None = None


class UnsupportedModelError(ModelError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = list(dict.fromkeys(problems))
        lines = "".join(f"\n  {each.subject}: {each.cause}" for each in self.problems)
        super().__init__(f"this model cannot be imported:{lines}")


def require(holds: bool, cause: str) -> None:
    if not holds:
        raise NodeError(cause)
