"""The package behind tools/compare. It needs only the standard library, but for `peers`."""
