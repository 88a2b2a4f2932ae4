"""The separate peaks of a posterior, and the share of the draws that each should get."""

import numpy as np
from scipy.special import softmax

from bayesot.sampling.density import Density
from bayesot.sampling.geometry import Geometry
from bayesot.sampling.peaks import climb
from bayesot.softmax import log_mean
from bayesot.tableaux import Floats

MAX_MODES = 8
_POINTS = 1000
_NOTABLE = 0.01  # A smaller share moves no interval that is usually reported.


def find_modes(density: Density, starts: Floats) -> list[Geometry]:
    """Climb from each start, and return the distinct peaks that hold some mass, heaviest first."""
    peaks = [climb(density, start, inside=True) for start in starts]
    geometries = [Geometry.of_peak(density, peak) for peak in peaks]
    mass = np.array([geometry(np.zeros(density.size)) for geometry in geometries])
    modes: list[Geometry] = []
    for i in np.argsort(-mass):
        apart = all(np.linalg.norm(mode.from_points(peaks[i].point)) > 1 for mode in modes)
        # Laplace's estimate of the mass is rough, so the bar is low.
        if apart and mass[i] >= mass.max() - np.log(1e4):
            modes.append(geometries[i])
    return modes[:MAX_MODES]


class Basins:
    """Space divided among several modes, with each one's share by importance sampling.

    Chains that all leave a lesser mode while they tune agree with each other, and R-hat passes.
    """

    def __init__(self, modes: list[Geometry], rng: np.random.Generator) -> None:
        self.modes, density = modes, modes[0].density
        normal = rng.standard_normal((len(modes), _POINTS, density.size))
        points = np.vstack([mode.to_points(z)[0] for mode, z in zip(modes, normal, strict=True)])
        heights = self._heights(points)
        log_weights = np.nan_to_num(density(points)[0] - log_mean(heights), nan=-np.inf)
        shares = np.bincount(heights.argmax(axis=0), softmax(log_weights), len(modes))
        self.notable = np.flatnonzero(shares > _NOTABLE)
        self.shares = shares[self.notable]

    def _heights(self, points: Floats) -> Floats:
        """Return the log density of each mode's normal approximation, up to one constant."""
        places = [(mode, mode.from_points(points)) for mode in self.modes]
        return np.array([-(z**2).sum(axis=-1) / 2 - mode.to_points(z)[1] for mode, z in places])

    def visits(self, points: Floats) -> Floats:
        """Return (..., notable mode): 1 where a point lies in that mode's basin."""
        return 1.0 * (self._heights(points).argmax(axis=0)[..., None] == self.notable)
