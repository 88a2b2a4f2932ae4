"""The maximum of the density over the parameters themselves, bounds included."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from bayesot.sampling.density import Density
from bayesot.tableaux import Floats

_EDGE = 1e-12  # Some priors have no density on the bound itself.


class Peak(NamedTuple):
    """A local maximum, and how much higher a Newton step expects to get from it."""

    point: Floats
    height: float
    shortfall: float


def climb(density: Density, start: Floats) -> Peak:
    """Find the peak nearest `start`."""
    lower, upper = density.layout.lower + _EDGE, density.layout.upper - _EDGE

    def objective(point: Floats) -> tuple[float, Floats]:
        total, gradient, _ = density(point)
        if np.isfinite(total) and np.isfinite(gradient).all():
            return -float(total), -gradient
        return 1e300, np.zeros_like(point)

    bounds = np.column_stack([lower, upper])
    options = {"maxiter": 500, "ftol": 1e-12, "gtol": 1e-7, "maxcor": 20}
    point = minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x

    # L-BFGS stops early where only the prior curves the density. Newton's method finishes.
    for _ in range(100):
        height, gradient, _ = density(point)
        held = ((point <= lower) & (gradient <= 0)) | ((point >= upper) & (gradient >= 0))
        nudge = 1e-6 * np.where(point + 1e-6 < upper, 1, -1)
        hessian = (gradient - density(point + np.diag(nudge))[1]) / nudge[:, None]
        while True:
            step = _newton(hessian, gradient, ~held)
            blocked = ((point <= lower) & (step < 0)) | ((point >= upper) & (step > 0))
            if not blocked.any():
                break
            held |= blocked
        shortfall = float(step @ gradient / 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            room = np.where(step < 0, lower - point, upper - point) / step
        reach = np.min(room[step != 0], initial=1.0) * (1 + 1e-12)
        trials = np.clip(point + np.outer([*0.25 ** np.arange(8), reach], step), lower, upper)
        heights = np.nan_to_num(density(trials)[0], nan=-np.inf)
        if heights.max() < height or shortfall < 1e-13:
            break
        point = trials[heights.argmax()]
        if heights.max() == height:
            break
    return Peak(np.where(point <= lower, density.layout.lower, point), float(height), shortfall)


def _newton(hessian: Floats, gradient: Floats, free: np.ndarray) -> Floats:
    step = np.zeros_like(gradient)
    if free.any():
        curvature, axes = np.linalg.eigh(np.nan_to_num(hessian + hessian.T)[free][:, free] / 2)
        floor = max(1e-10 * abs(curvature).max(), 1e-10)
        step[free] = axes @ (gradient[free] @ axes / np.maximum(abs(curvature), floor))
    return step
