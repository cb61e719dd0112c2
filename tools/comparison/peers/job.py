from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Job:
    run: Callable[[], Any]  # One pass over the batches. Returns once its results are computed.
    batches: int
    expected: Any  # What the first pass must give.
