"""Sample until the diagnostics pass: where chains start, and what to do when they fail."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from arviz_stats.base import array_stats

from bayesot.sampling import nuts
from bayesot.sampling.density import Density
from bayesot.sampling.geometry import Geometry
from bayesot.sampling.modes import Basins, find_modes
from bayesot.sampling.peaks import one_thread
from bayesot.tableaux import Floats

MAX_RHAT = 1.01
MIN_ESS = 400
_ATTEMPTS = 5
_SHORTFALL = 4  # A mode's share is known only roughly, and may be overstated this many times.
_TIGHTER = (0.95, 0.99, 0.998)

Run = tuple[Floats, dict[str, Any]]


@dataclass(frozen=True)
class Draws:
    """Points (chain, draw, size), with the evidence on whether to trust them."""

    points: Floats
    statistics: dict[str, Any]
    modes: int
    target_accept: float
    rhat: float
    ess: float
    neglected: bool

    @property
    def divergences(self) -> int:
        """The number of divergent transitions after tuning."""
        return int(self.statistics["diverging"].sum())

    @property
    def mixed(self) -> bool:
        """Whether the chains agree, are long enough, and leave out no mode."""
        return self.rhat <= MAX_RHAT and self.ess >= MIN_ESS and not self.neglected

    @property
    def complaint(self) -> str:
        """What is wrong, in plain words. Empty if the run converged."""
        faults = []
        if not self.rhat <= MAX_RHAT:
            faults.append(f"the chains disagree (R-hat {self.rhat:.3f}, over {MAX_RHAT})")
        if not self.ess >= MIN_ESS:
            faults.append(f"the effective sample is {self.ess:.0f}, under {MIN_ESS}")
        if self.neglected:
            faults.append("a mode has far less than its share of the draws")
        if self.divergences:
            faults.append(f"{self.divergences} transitions diverged")
        if not faults:
            return ""
        advice = "Do not report these draws. More draws or tighter priors may help."
        if self.modes > 1 and not self.mixed:
            advice = (
                f"The posterior has at least {self.modes} separate modes. Each got its own chains, "
                "so the draws show the modes but not their relative probability. Look at the "
                "chains one by one, or choose between the analyses with a prior."
            )
        return f"The sampler did not converge: {'; '.join(faults)}. {advice}"


def _has_walls(geometry: Geometry, rng: np.random.Generator) -> bool:
    """Whether the density falls off much faster than a normal one, as separable data make it."""
    z = rng.standard_normal((64, geometry.density.size))
    excess = geometry(0 * z[0]) - geometry(z) - (z**2).sum(axis=1) / 2
    return not excess.max() < 5 + geometry.density.size / 4


def _judge(run: Run, watched: Floats, basins: Basins | None, target: float) -> Draws:
    neglected = False
    if basins:
        visits = basins.visits(run[0])
        shares = visits.mean(axis=(0, 1))
        neglected = bool((shares < basins.shares / _SHORTFALL).any())
        watched = np.concatenate([watched, visits[..., (shares > 0) & (shares < 1)]], axis=-1)
    axes = {"chain_axis": 0, "draw_axis": 1}
    with np.errstate(invalid="ignore", divide="ignore"):  # A stuck chain gives NaN, and fails.
        rhat = float(np.max(array_stats.rhat(watched, **axes)))
        ess = float(np.min(array_stats.ess(watched, method="bulk", **axes)))
    return Draws(*run, len(basins.modes) if basins else 1, target, rhat, ess, neglected)


def _join(runs: list[Run], axis: int) -> Run:
    statistics = {name: np.concatenate([run[1][name] for run in runs], axis) for name in runs[0][1]}
    return np.concatenate([points for points, _ in runs], axis), statistics


@one_thread
def sample(
    density: Density,
    starts: Floats,
    watch: Callable[[Floats], Floats],
    chains: int,
    draws: int,
    rng: np.random.Generator,
) -> Draws:
    """Sample the posterior until the diagnostics pass, or the attempts run out.

    `watch` maps points to the quantities that must converge.

    A run that is only short is extended. Any other that fails is replaced by one that is reshaped
    to its draws, and tighter or longer.
    """
    geometries = find_modes(density, starts)
    basins = Basins(geometries, rng) if geometries[1:] else None
    each = -(-chains // len(geometries))
    target = _TIGHTER[0] if any(_has_walls(g, rng) for g in geometries) else 0.8
    tune = 300
    kept: list[Run] = []
    for _ in range(_ATTEMPTS):
        runs = [
            nuts.run(g, each, tune, draws, target, int(rng.integers(2**62))) for g in geometries
        ]
        run = _join([*kept, _join(runs, axis=0)], axis=1)
        result = _judge(run, watch(run[0]), basins, target)
        # No length of run makes chains cross between modes that lie this far apart.
        if not result.complaint or (len(geometries) > 1 and tune > 300 and result.rhat > 1.2):
            break
        draws = result.points.shape[1]
        if result.rhat < 1.05 and not result.divergences:
            kept = [run]
            continue
        if result.divergences:
            target = next((tighter for tighter in _TIGHTER if tighter > target), target)
        if not result.mixed:
            draws = max(2 * draws, 2 * MIN_ESS // chains)
        kept, tune = [], 1000
        by_mode = result.points.reshape(len(geometries), -1, density.size)
        geometries = [Geometry.of_draws(density, points) for points in by_mode]
    return result
