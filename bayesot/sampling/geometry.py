"""Coordinates in which the posterior is close to a standard normal distribution.

A logarithm stretches a weight whose mass lies near 0 into a long tail, and bends the ridges along
which weights trade off. A softplus scaled to the weight's spread is straight wherever the bound
does not matter. Whitening then removes the correlations.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit
from scipy.optimize import minimize

from bayesot.sampling.density import Density
from bayesot.tableaux import Floats

# Whitening costs the square of the dimension at each step. Past this, only scales are adapted.
MAX_DENSE = 600

FREE, POSITIVE, UNIT = range(3)


@njit(cache=True, error_model="numpy", inline="always")
def warp(u: float, kind: int, bend: float) -> tuple[float, float, float, float]:
    """Map a real into its support: the value, its slope, the log slope and that one's slope."""
    if kind == FREE:
        return u, 1.0, 0.0, 0.0
    x = u / bend
    if kind == POSITIVE and x > 37:
        return u, 1.0, 0.0, 0.0
    small = np.exp(-abs(x))
    log1p = np.log1p(small)
    rise, fall = 1 / (1 + small), small / (1 + small)
    if x < 0:
        rise, fall = fall, rise
    if kind == POSITIVE:
        return bend * (max(x, 0.0) + log1p), rise, min(x, 0.0) - log1p, fall / bend
    return rise, rise * fall / bend, -abs(x) - 2 * log1p - np.log(bend), (fall - rise) / bend


@njit(cache=True, error_model="numpy")
def _warp_all(u: Floats, kind: Any, bend: Floats) -> Floats:
    out = np.empty((4, *u.shape))
    for n in range(len(u)):
        for i in range(len(kind)):
            out[0, n, i], out[1, n, i], out[2, n, i], out[3, n, i] = warp(u[n, i], kind[i], bend[i])
    return out


@dataclass(frozen=True)
class Geometry:
    """``point = warp(centre + z @ factor)``. A `factor` of one dimension is a diagonal."""

    density: Density
    bend: Floats
    centre: Floats
    factor: Floats

    @property
    def kind(self) -> Any:
        """The support of each element."""
        layout = self.density.layout
        return np.isfinite(layout.lower).astype(np.intp) + np.isfinite(layout.upper)

    @property
    def log_volume(self) -> float:
        """The log determinant of the whitening."""
        if self.factor.ndim == 1:
            return float(np.log(self.factor).sum())
        return float(np.linalg.slogdet(self.factor)[1])

    def _warp(self, z: Floats) -> Floats:
        u = self.centre + (z * self.factor if self.factor.ndim == 1 else z @ self.factor)
        return _warp_all(u.reshape(-1, u.shape[-1]), self.kind, self.bend).reshape(4, *u.shape)

    def to_points(self, z: Floats) -> Floats:
        """Map whitened coordinates to the parameters themselves."""
        return self._warp(z)[0]

    def from_points(self, points: Floats) -> Floats:
        """Invert `to_points`."""
        u = _unwarp(points, self.kind, self.bend) - self.centre
        return u / self.factor if self.factor.ndim == 1 else u @ np.linalg.inv(self.factor)

    def __call__(self, z: Floats) -> tuple[Floats, Floats]:
        """Return the log density in these coordinates, less `log_volume`, and its gradient."""
        points, slope, log_slope, curve = self._warp(z)
        total, gradient, _ = self.density(points)
        with np.errstate(invalid="ignore", over="ignore"):
            pull = gradient * slope + curve
            pull = pull * self.factor if self.factor.ndim == 1 else pull @ self.factor.T
            return total + log_slope.sum(axis=-1), pull

    @classmethod
    def at(cls, density: Density, point: Floats, spread: Floats) -> Self:
        """Centre on `point`, with a rough `spread` for each element and no correlations."""
        layout = density.layout
        bend = np.where(np.isfinite(layout.upper), 1.0, spread)
        kind = cls(density, bend, point, bend).kind
        return cls(density, bend, _unwarp(point, kind, bend), bend)

    def _moved(self, z: Floats, root: Floats) -> "Geometry":
        """Re-centre on `z`, and whiten further by `root`."""
        if self.factor.ndim == 2:
            return Geometry(
                self.density, self.bend, self.centre + z @ self.factor, root @ self.factor
            )
        return Geometry(self.density, self.bend, self.centre + z * self.factor, root * self.factor)

    def climb(self) -> "Geometry":
        """Centre on the nearest peak, and whiten by the curvature there."""

        def objective(z: Floats) -> tuple[float, Floats]:
            total, gradient = self(z)
            if np.isfinite(total) and np.isfinite(gradient).all():
                return -float(total), -gradient
            return 1e300, np.zeros_like(z)

        size = self.density.size
        options = {"maxiter": 300, "gtol": 1e-3, "ftol": 1e-13, "maxcor": 20}
        z = minimize(objective, np.zeros(size), jac=True, method="L-BFGS-B", options=options).x
        if size > MAX_DENSE:
            return self._moved(z, np.ones(size))
        step = 1e-5
        hessian = np.nan_to_num(self(z)[1] - self(z + step * np.eye(size))[1]) / step
        curvature, axes = np.linalg.eigh((hessian + hessian.T) / 2)
        return self._moved(z, axes.T / np.sqrt(np.maximum(abs(curvature), 1e-2))[:, None])

    def rebent(self) -> "Geometry":
        """Scale each softplus to its element's present spread."""
        if self.factor.ndim == 1:
            return self
        point, slope, _, _ = self._warp(np.zeros(self.density.size))
        moved = Geometry.at(self.density, point, np.linalg.norm(self.factor, axis=0) * slope)
        stretch = slope / moved._warp(np.zeros_like(point))[1]
        return Geometry(self.density, moved.bend, moved.centre, self.factor * stretch)

    @classmethod
    def laplace(cls, density: Density, start: Floats) -> "Geometry":
        """Fit the coordinates to the peak nearest `start`."""
        spread = np.array([max(abs(prior.typical), 1e-3) for prior in density.layout.priors])
        geometry = cls.at(density, start, np.where(density.layout.lower < 0, 1, spread / 4))
        geometry = geometry.climb()
        for _ in range(2):
            geometry = geometry.rebent().climb()
        return geometry

    @classmethod
    def of_draws(cls, density: Density, points: Floats) -> "Geometry":
        """Fit the coordinates to draws (n, size), with a diagonal where they are too few."""
        rough = cls.at(density, points.mean(axis=0), np.maximum(points.std(axis=0), 1e-12))
        z = rough.from_points(points)
        if density.size > min(MAX_DENSE, len(points) // 3):
            return rough._moved(z.mean(axis=0), np.maximum(z.std(axis=0), 1e-12))
        variance, axes = np.linalg.eigh(np.atleast_2d(np.cov(z.T)))
        return rough._moved(z.mean(axis=0), axes.T * np.sqrt(np.maximum(variance, 1e-14))[:, None])


def _unwarp(points: Floats, kind: Any, bend: Floats) -> Floats:
    x = np.maximum(points / bend, 1e-300)
    log_odds = np.log(x) - np.log1p(-np.minimum(x, 1 - 1e-16))
    return np.choose(kind, [points, bend * (x + np.log(-np.expm1(-x))), log_odds])
