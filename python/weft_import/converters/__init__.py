"""A module for each family of operators. Importing one registers its converters."""

from . import (
    activations,
    attention,
    constants,
    control,
    convolution,
    elementwise,
    indexing,
    normalization,
    pooling,
    products,
    recurrent,
    reductions,
    resizing,
    shapes,
)
from .registry import CONVERTERS, objections, schema_for

__all__ = [
    "CONVERTERS",
    "activations",
    "attention",
    "constants",
    "control",
    "convolution",
    "elementwise",
    "indexing",
    "normalization",
    "objections",
    "pooling",
    "products",
    "recurrent",
    "reductions",
    "resizing",
    "schema_for",
    "shapes",
]
