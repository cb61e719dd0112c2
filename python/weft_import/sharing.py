"""Which uses of a weight share a variable. No element of a weight may lie in two."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from .elements import Array
from .values import Constant, Expr, Form, Origin


@dataclass(frozen=True)
class Sharing:
    #: Equal for the uses that hold the same elements of a weight, in the same order.
    keys: dict[Constant, object] = field(default_factory=dict)
    #: The weights that have some element in uses with different keys.
    overlapping: set[str] = field(default_factory=set)


def _positions(value: Constant) -> Array:
    """Where each element lies in its origin."""
    positions = np.arange(value.origin.size).reshape(value.origin.shape)
    for move in value.moves:
        positions = move(positions)
    return positions.ravel()


def sharing_in(nodes: Iterable[Expr]) -> Sharing:
    uses: defaultdict[Origin, dict[Constant, None]] = defaultdict(dict)
    for node in nodes:
        if node.form is Form.STORED and node.constant and node.constant.origin.is_weight:
            uses[node.constant.origin][node.constant] = None

    sharing = Sharing()
    for origin, values in uses.items():
        if len(values) == 1:
            sharing.keys.update(dict.fromkeys(values, origin))
            continue
        digests: set[bytes] = set()
        is_taken = np.zeros(origin.size, bool)
        for value in values:
            positions = _positions(value)
            digest = hashlib.sha256(positions.tobytes()).digest()
            sharing.keys[value] = (origin, digest)
            if digest not in digests and is_taken[positions].any():
                sharing.overlapping.add(origin.name or "")
            digests.add(digest)
            is_taken[positions] = True
    return sharing
