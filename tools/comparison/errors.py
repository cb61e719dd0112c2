class ComparisonError(Exception):
    """A contender could not be built or run, or its results are not weft's."""
