"""Coordinates in which the posterior is close to a standard normal distribution.

PyMC's logarithm stretches a weight whose mass lies near 0 into a long tail, and curves the ridges
along which weights trade off. `bayesot.sampling.warp` has the map that takes its place.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesot.sampling import warp
from bayesot.sampling.density import Density
from bayesot.sampling.peaks import MAX_DENSE, Peak
from bayesot.tableaux import Floats


@dataclass(frozen=True)
class Geometry:
    """A density with its map. ``lean[i, j]`` is the pull of the i-th element on the j-th."""

    density: Density
    plan: Floats
    lean: Floats

    @classmethod
    def normal(cls, density: Density, mean: Floats, covariance: Floats) -> Self:
        """Fit the map to a mean, and a covariance or (in one dimension) variances."""
        lower, upper = density.layout.lower, density.layout.upper
        room = np.minimum(mean - lower, upper - mean)
        if covariance.ndim == 1:
            order, sd, lean = np.arange(len(mean)), np.sqrt(covariance), np.empty((0, len(mean)))
        else:
            order, sd, lean = _regress(covariance, room)
        mean = mean[order]
        kind = np.isfinite(lower[order]) + 1.0 * np.isfinite(upper[order])
        width = np.where(kind == warp.POSITIVE, sd, 1.0)
        centre = _unbend(mean, kind, width)
        slope = np.array(
            [warp.bend(*element)[1] for element in zip(centre, kind, width, strict=True)]
        )
        return cls(density, np.array([order, kind, width, centre, sd / slope, mean]), lean / slope)

    @classmethod
    def of_peak(cls, density: Density, peak: Peak) -> Self:
        """Fit the map to the curvature at a peak."""
        return cls.normal(density, peak.point, peak.covariance)

    @classmethod
    def of_draws(cls, density: Density, points: Floats) -> Self:
        """Fit the map to draws (n, size), without correlations where they are too few."""
        variance = np.maximum(points.var(axis=0), 1e-24)
        if density.size > min(MAX_DENSE, len(points) // 3):
            return cls.normal(density, points.mean(axis=0), variance)
        covariance = np.cov(points.T, ddof=0) + np.diag(1e-12 * variance)
        return cls.normal(density, points.mean(axis=0), covariance)

    def to_points(self, z: Floats) -> tuple[Floats, Floats]:
        """Return the parameters at `z`, and the log Jacobian of the map."""
        flat = np.array(z, order="C").reshape(-1, z.shape[-1])
        points, log_jacobian = warp.forward_all(flat, self.plan, self.lean)
        log_jacobian += np.log(self.plan[warp.SCALE]).sum()
        return points.reshape(z.shape), log_jacobian.reshape(z.shape[:-1])

    def from_points(self, points: Floats) -> Floats:
        """Invert `to_points`."""
        place, kind, width, centre, scale, mean = self.plan
        ordered = points[..., place.astype(int)]
        expected = centre + (ordered - mean)[..., : len(self.lean)] @ self.lean
        return (_unbend(ordered, kind, width) - expected) / scale

    def __call__(self, z: Floats) -> Floats:
        """Return the log density in these coordinates."""
        points, log_jacobian = self.to_points(z)
        return np.nan_to_num(self.density(points)[0] + log_jacobian, nan=-np.inf, neginf=-np.inf)


def _regress(covariance: Floats, room: Floats) -> tuple[np.ndarray, Floats, Floats]:
    """Order the elements, and regress each on those before it: order, residual SDs, coefficients.

    The element likeliest to meet its bound goes first, as in Genz's (1992) integration of a
    truncated normal. Those left for last are pinned down by the others, but far from their bounds.
    """
    size = len(room)
    root, variance = np.zeros((size, size)), np.diag(covariance).copy()
    floor = 1e-14 * variance
    order: list[int] = []
    left = np.arange(size)
    for step in range(size):
        variance = np.maximum(variance, floor)
        i = left[np.argmin(room[left] / np.sqrt(variance[left]))]
        left = left[left != i]
        root[step, i] = np.sqrt(variance[i])
        root[step, left] = (covariance[i] - root[:step, i] @ root[:step])[left] / root[step, i]
        variance -= root[step] ** 2
        order.append(i)
    root = root[:, order]
    sd = np.diag(root)
    return np.array(order), sd, np.triu(-np.linalg.inv(root / sd[:, None]), 1)


def _unbend(points: Floats, kind: Floats, width: Floats) -> Floats:
    x = np.maximum(points / width, 1e-300)
    log_odds = np.log(x) - np.log1p(-np.minimum(x, 1 - 1e-16))
    return np.choose(kind.astype(int), [points, width * (x + np.log(-np.expm1(-x))), log_odds])
