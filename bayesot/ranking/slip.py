"""Integration over an unknown slip."""

import math
from collections.abc import Callable

import numpy as np

from bayesot.priors.weights import Beta
from bayesot.tableaux import Floats

type Slip = float | Beta

_NODES = 48  # Enough for 1e-13 on a panel, which is at most 24 standard deviations wide.
_PANEL = 12
_NEGLIGIBLE = 36.0


def integrate(
    slip: Slip, tokens: float, log_likelihood: Callable[[float], float]
) -> tuple[Floats, Floats]:
    """Return values of the slip, and the log of each one's term in the likelihood's prior mean."""
    if not isinstance(slip, Beta):
        return np.array([slip]), np.array([log_likelihood(slip)])
    from scipy.special import betaln, roots_jacobi

    a, b = slip.alpha, slip.beta
    nodes, terms = [], []
    for low, high in _panels(a, b, tokens + a + b, log_likelihood):
        # At 0 and 1 the rule itself takes the fractional power of the prior, which is not smooth.
        left, right = (a - math.ceil(a)) * (low == 0), (b - math.ceil(b)) * (high == 1)
        with np.errstate(invalid="ignore", divide="ignore"):  # In a branch that SciPy discards.
            x, w = roots_jacobi(_NODES, right, left)
        half = (high - low) / 2
        s = low + half * (x + 1)
        prior = (a - 1 - left) * np.log(s) + (b - 1 - right) * np.log1p(-s) - betaln(a, b)
        nodes.append(s)
        terms.append(np.log(w) + (1 + left + right) * math.log(half) + prior)
    slips = np.concatenate(nodes)
    return slips, np.concatenate(terms) + [log_likelihood(s) for s in slips]


def _panels(
    a: float, b: float, n: float, log_likelihood: Callable[[float], float]
) -> list[tuple[float, float]]:
    """Find every stretch of slip that matters, by refining cells that might hold a peak.

    In the angle whose squared sine is the slip, `n` tokens can make no peak narrower than
    1 / (2 sqrt(n)). That bounds how far a cell's best point can lie above its middle.
    """
    if n <= _NODES:  # The likelihood is a polynomial that one panel integrates exactly.
        return [(0.0, 1.0)]
    levels = max(0, math.ceil(math.log(math.sqrt(n) * math.pi / 2 / 9, 3)))
    count = math.ceil(math.sqrt(n) * math.pi / 2 / 3**levels)
    cells = np.arange(count)
    for level in range(levels + 1):
        if level:
            cells, count = (3 * cells[:, None] + np.arange(3)).ravel(), 3 * count
        width = math.pi / 2 / count
        s = np.sin((cells + 0.5) * width) ** 2
        height = (a - 0.5) * np.log(s) + (b - 0.5) * np.log1p(-s) + [log_likelihood(x) for x in s]
        cells = cells[height + n * width**2 > height.max() - _NEGLIGIBLE]
    runs = np.split(cells, np.flatnonzero(np.diff(cells) > 1) + 1)
    panels = [part for run in runs for part in np.array_split(run, -(-len(run) // _PANEL))]
    return [(math.sin(p[0] * width) ** 2, math.sin((p[-1] + 1) * width) ** 2) for p in panels]
