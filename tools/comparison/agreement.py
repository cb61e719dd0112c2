"""Whether a peer computes what weft does."""

from collections.abc import Sequence

from .errors import ComparisonError


def require_agreement(
    peer: str, results: Sequence[float], expected: Sequence[float], tolerance: float
) -> None:
    """The tolerance is relative for values above 1. A NaN agrees with nothing."""
    if not expected or len(results) != len(expected):
        raise ComparisonError(f"{peer} gave {len(results)} results, and weft {len(expected)}")
    for index, (result, wanted) in enumerate(zip(results, expected)):
        if not abs(result - wanted) / max(abs(wanted), 1) <= tolerance:
            raise ComparisonError(
                f"{peer} disagrees with weft on result {index}: {result} against {wanted}"
            )
