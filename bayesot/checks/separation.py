"""Weights with no finite maximum likelihood.

The MaxEnt likelihood rises for ever along a direction d >= 0 exactly when d keeps the observed
candidates of each tableau level, puts no other candidate ahead of them, and puts one behind. That
is a linear program with few variables and many rows, so rows enter it only when they are violated.
"""

import numpy as np

from bayesot.checks.findings import Finding
from bayesot.checks.identification import Identified, row_basis
from bayesot.prose import listing
from bayesot.ranking.ercs import Mask
from bayesot.tableaux import Floats, Tableaux

_TOLERANCE = 1e-6
_CUTS = 200


def unbounded_weights(pooled: Tableaux, known: Identified) -> list[Finding]:
    """Name the weights that grow without limit as the likelihood approaches its supremum."""
    k = len(pooled.constraints)
    best = np.lexsort((-pooled.counts, pooled.tableau))[pooled.offsets[:-1]][pooled.tableau]
    margins = pooled.violations - pooled.violations[best]
    margins /= np.maximum(np.abs(margins).max(axis=0), 1e-300)
    level = row_basis(margins[pooled.counts > 0])
    losers = margins[(pooled.counts == 0) & (pooled.counts[best] > 0) & margins.any(axis=1)]
    if len(level) == k or not len(losers):
        return []
    losers /= np.abs(losers).max(axis=1, keepdims=True)
    # The identity's rows keep the weights non-negative, and show which of them can grow.
    rows = np.vstack([losers, np.eye(k)])
    strict = _separable(rows, level)
    beaten, free = strict[:-k], strict[-k:]
    if not beaten.any():
        return []
    least = _solve(np.ones(k), losers, beaten.astype(float), level, (0, None))
    growing = free if least is None else least > _TOLERANCE
    # A confounded weight can often grow without changing anything, which is reported elsewhere.
    alone = (known.basis[(known.basis != 0).sum(axis=1) == 1] != 0).any(axis=0)
    names, others = (
        tuple(pooled.constraints[j] for j in np.flatnonzero(mask))
        for mask in (growing, free & alone & ~growing)
    )
    weights = "weights of {} grow" if len(names) > 1 else "weight of {} grows"
    sentence = (
        f"The likelihood keeps rising as the {weights.format(listing(names, 12, ''))} without "
        f"limit, which takes {'all the' if beaten.all() else 'some'} unobserved candidates "
        "towards probability zero."
    )
    if others:
        sentence += (
            f" In that limit the data set no upper bound on {listing(others, 12, '')} either."
        )
    return [Finding("unbounded", sentence, names + others)]


def _separable(rows: Floats, level: Floats) -> Mask:
    """Mark the rows that some d makes positive, with ``rows @ d >= 0`` and ``level @ d == 0``."""
    strict = np.zeros(len(rows), bool)
    unconstrained = ~level.any(axis=0)
    # A row once made positive stays so under a large enough multiple of that d, and is set aside.
    while (open_ := np.flatnonzero(~strict)).size:
        rest = rows[open_]
        gained = (rest[:, unconstrained & (rest.min(axis=0) >= 0)] > 0).any(axis=1)
        if not gained.any():
            direction = _solve(-rest.mean(axis=0), rest, np.zeros(len(rest)), level, (-1, 1))
            if direction is None or not (gained := rest @ direction > _TOLERANCE).any():
                break
        strict[open_[gained]] = True
    return strict


def _solve(
    cost: Floats, rows: Floats, least: Floats, level: Floats, bounds: tuple[float, float | None]
) -> Floats | None:
    """Minimise ``cost @ d`` with ``rows @ d >= least`` and ``level @ d == 0``."""
    from scipy.optimize import linprog

    used = np.zeros(len(rows), bool)
    while True:
        result = linprog(cost, -rows[used], -least[used], level, np.zeros(len(level)), bounds)
        if not result.success:
            return None
        shortfall = least - rows @ result.x
        violated = np.flatnonzero((shortfall > _TOLERANCE / 1000) & ~used)
        if not violated.size:
            return result.x
        # The worst rows tend to be alike, so some are taken from all over the data as well.
        used[violated[np.argsort(-shortfall[violated])[:_CUTS]]] = True
        used[violated[:: len(violated) // _CUTS + 1]] = True
