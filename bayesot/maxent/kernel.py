"""Weighted sums of violations, and their transpose.

Violations lie constraint by constraint, as bytes where they fit, so both loops are vectorised.
Rows ``runs[r]:runs[r + 1]`` share the weights of ``cell[r]``: one speaker's, say.
"""

import numpy as np

from bayesot.compiled import compiled
from bayesot.tableaux import Floats, Ints

_SIMD = {"reassoc", "contract"}


@compiled(fastmath=_SIMD)
def penalties(weights: Floats, violations: Floats, runs: Ints, cell: Ints) -> Floats:
    """Return each candidate's weighted sum of violations."""
    total = np.zeros(violations.shape[1])
    for r in range(len(cell)):
        start, stop = np.uint64(runs[r]), np.uint64(runs[r + 1])
        for j in range(len(violations)):
            weight = weights[cell[r], j]
            for c in range(start, stop):
                total[c] += weight * violations[j, c]
    return total


@compiled(fastmath=_SIMD)
def penalties_pullback(
    slope: Floats, weights: Floats, violations: Floats, runs: Ints, cell: Ints
) -> Floats:
    """Turn a gradient in the candidates' sums into one in the weights."""
    gradient = np.zeros(weights.shape)
    for r in range(len(cell)):
        start, stop = np.uint64(runs[r]), np.uint64(runs[r + 1])
        for j in range(len(violations)):
            total = 0.0
            for c in range(start, stop):
                total += slope[c] * violations[j, c]
            gradient[cell[r], j] += total
    return gradient
