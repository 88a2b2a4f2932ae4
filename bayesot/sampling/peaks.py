"""Local maxima of a density within its bounds."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController

from bayesot.sampling.density import Density
from bayesot.tableaux import Floats

# Curvature costs the square of the dimension at each step of the sampler, and the cube here.
MAX_DENSE = 1_000
MAX_STEPS = 300

_EDGE = 1e-12  # Some priors have no density on the bound itself.


class Peak(NamedTuple):
    """A local maximum. `shortfall` is how much higher a Newton step expects to get from it."""

    point: Floats
    height: float
    shortfall: float
    covariance: Floats


# The matrices are small: BLAS threads only wait for each other, and their number alters rounding.
one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@one_thread
def climb(density: Density, start: Floats, *, inside: bool = False) -> Peak:
    """Find the peak nearest `start`.

    With `inside`, the density is multiplied by the distance to each bound. That moves the peak to
    about the posterior mean, and its curvature then gives about the posterior covariance.
    """
    least, most = density.layout.lower, density.layout.upper
    lower, upper = least + _EDGE, most - _EDGE

    def evaluate(points: Floats) -> tuple[Floats, Floats]:
        total, gradient, _ = density(points)
        for bound in (least, most) if inside else ():
            gap = points - bound
            total = total + np.log(abs(gap), where=np.isfinite(gap), out=np.zeros_like(gap)).sum(-1)
            gradient += 1 / gap
        return np.where(
            np.isfinite(total) & np.isfinite(gradient).all(-1), total, -np.inf
        ), gradient

    def objective(point: Floats) -> tuple[float, Floats]:
        total, gradient = evaluate(point)
        return (-float(total), -gradient) if total > -np.inf else (1e300, np.zeros_like(point))

    # A step onto a bound that repels would derail the line search.
    margin = 1e-4 * np.minimum(start - least, most - start).clip(max=1) if inside else 0
    bounds = np.column_stack([lower + margin, upper - margin])
    options = {"maxiter": MAX_STEPS, "ftol": 1e-10, "gtol": 1e-6, "maxcor": 20}
    point = minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    if density.size > MAX_DENSE:
        guess = np.minimum(np.minimum(point - least, most - point), 1) / 2
        return Peak(point, float(evaluate(point)[0]), np.inf, guess**2)

    # L-BFGS stops early where only the prior curves the density. Newton's method finishes.
    for _ in range(MAX_STEPS):
        height, gradient = evaluate(point)
        size = np.minimum(point - least, most - point) if inside else abs(point).clip(min=0.1)
        nudge = 1e-6 * size.clip(max=1) * np.where(point + 1e-6 < upper, 1, -1)
        hessian = np.nan_to_num(gradient - evaluate(point + np.diag(nudge))[1]) / nudge[:, None]
        held = ((point <= lower) & (gradient <= 0)) | ((point >= upper) & (gradient >= 0))
        while True:
            covariance = _invert(hessian, ~held)
            step = covariance @ gradient
            blocked = ((point <= lower) & (step < 0)) | ((point >= upper) & (step > 0))
            if not blocked.any():
                break
            held |= blocked
        shortfall = float(step @ gradient / 2)
        if shortfall < (1e-3 if inside else 1e-13):
            break
        moving = step != 0
        reach = np.min((np.where(step < 0, lower, upper) - point)[moving] / step[moving], initial=1)
        lengths = [*0.25 ** np.arange(20), reach * (1 + 1e-12), reach * 0.9]
        trials = np.clip(point + np.outer(lengths, step), lower, upper)
        heights = evaluate(trials)[0]
        if heights.max() >= height:
            point = trials[heights.argmax()]
        if not heights.max() > height:
            break
    point = point if inside else np.where(point <= lower, least, point)
    return Peak(point, float(height), shortfall, covariance)


def _invert(hessian: Floats, free: np.ndarray) -> Floats:
    """Invert the free block, taking each curvature as positive so that a step goes uphill."""
    block, inverse = np.ix_(free, free), np.zeros_like(hessian)
    unit = 1 / np.sqrt(abs(np.diag(hessian))[free].clip(min=1e-12))
    curvature, axes = np.linalg.eigh((hessian + hessian.T)[block] / 2 * np.outer(unit, unit))
    root = unit[:, None] * axes / np.sqrt(abs(curvature).clip(min=1e-11))
    inverse[block] = root @ root.T
    return inverse
