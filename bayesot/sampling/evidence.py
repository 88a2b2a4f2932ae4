"""The marginal likelihood, by bridge sampling."""

import numpy as np
from arviz_stats.base import array_stats
from scipy.stats import multivariate_normal

from bayesot.estimate import Estimate
from bayesot.sampling.density import Density
from bayesot.sampling.geometry import Geometry
from bayesot.sampling.peaks import one_thread
from bayesot.softmax import log_mean
from bayesot.tableaux import Floats


@one_thread
def bridge(density: Density, points: Floats, rng: np.random.Generator) -> Estimate:
    """Estimate the log of the density's integral from posterior points (chain, draw, size).

    The estimator is Meng and Wong's (1996) optimal bridge to a normal distribution, and its error
    is Frühwirth-Schnatter's (2004).
    """
    # Fitting the normal to the draws that it is then compared with would bias the estimate.
    first, second = np.array_split(points, 2, axis=1)
    first = first.reshape(-1, density.size)
    geometry = Geometry.of_draws(density, first)
    fitted = geometry.from_points(first)
    centre = fitted.mean(axis=0)
    spread = np.atleast_2d(np.cov(fitted.T)) if len(geometry.lean) else fitted.var(axis=0)
    normal = multivariate_normal(centre, spread, seed=rng)

    def log_ratio(z: Floats) -> Floats:
        return geometry(z) - normal.logpdf(z)

    own = log_ratio(geometry.from_points(second))
    other = log_ratio(normal.rvs(4 * own.size).reshape(-1, density.size))
    log_odds = np.log(array_stats.ess(own, method="bulk") / other.size)
    estimate = float(np.median(own))
    for _ in range(1000):
        at_own = -np.logaddexp(own - estimate + log_odds, 0)
        at_other = -np.logaddexp(log_odds, estimate - other)
        change = float(log_mean(at_other) - log_mean(at_own.ravel()))
        estimate += change
        if abs(change) < 1e-8:
            break
    own, other = (np.exp(terms - log_mean(terms.ravel())) for terms in (at_own, at_other))
    variance = other.var() / other.size + own.var() / array_stats.ess(own, method="mean")
    return Estimate(estimate, np.sqrt(variance))
