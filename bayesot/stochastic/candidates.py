"""From the graph's outcomes to candidates, as the sampler needs them.

A `point` holds the ranking values in units of the noise, and then the slip. A candidate's `share`
is its part of its outcome; where it has no outcome, it is its part of the tableau's slips.
"""

import math

import numpy as np

from bayesot.compiled import compiled
from bayesot.stochastic.graph import Indices
from bayesot.stochastic.kernel import evaluate
from bayesot.tableaux import Floats


@compiled(nogil=True, error_model="numpy")
def log_candidates(
    point: Floats, tableaux: Indices, edges: Indices, members: Indices, chance: Floats,
    strict: Floats, outcome: Indices, share: Floats,
) -> Floats:  # fmt: skip
    """Return each candidate's log probability."""
    values, slip = point[:-1].copy(), point[-1]
    logs, _ = evaluate(tableaux, edges, members, chance, values, slip, np.empty(0), strict)
    result = np.empty(len(outcome))
    for c, o in enumerate(outcome):
        result[c] = (math.log(slip) if o < 0 else logs[o]) + math.log(share[c])
    return result


@compiled(nogil=True, error_model="numpy")
def log_candidates_pullback(
    cotangent: Floats, point: Floats, tableaux: Indices, edges: Indices, members: Indices,
    chance: Floats, strict: Floats, outcome: Indices, share: Floats,
) -> Floats:  # fmt: skip
    """Return the gradient in `point` of the log probabilities weighted by `cotangent`."""
    values, slip = point[:-1].copy(), point[-1]
    counts, slipped = np.zeros(len(chance)), 0.0
    for c, o in enumerate(outcome):
        if o < 0:
            slipped += cotangent[c]
        else:
            counts[o] += cotangent[c]
    _, gradient = evaluate(tableaux, edges, members, chance, values, slip, counts, strict)
    if slipped:
        gradient[-1] += slipped / slip
    return gradient
