"""Testing a ranking bias, on one language or several."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesot.errors import LimitError, ModelError
from bayesot.priors.rankings import Mallows, MarkednessBias, RankingPrior
from bayesot.ranking.exact import Exact
from bayesot.ranking.graph import MAX_STATES, check_budget
from bayesot.ranking.model import OT
from bayesot.ranking.weighting import Weighting
from bayesot.tableaux import Floats, Tableaux

if TYPE_CHECKING:
    import xarray as xr

_TOLERANCE = 1e-7  # The share of the posterior that interpolation may misplace in one interval.
_NEGLIGIBLE = 30.0


def bayes_factors(
    data: Tableaux | Sequence[Tableaux],
    priors: Mapping[str, RankingPrior],
    *,
    slip: Any = 0.0,
    seed: int | None = None,
    exact: bool | None = None,
    max_states: int = MAX_STATES,
) -> xr.Dataset:
    """Compare priors on rankings by their evidence.

    Parameters
    ----------
    data : Tableaux, or one for each language
        Each language has its own ranking, drawn independently from the prior.
    priors : mapping of label to prior
        The first is the baseline.
    slip, seed, exact, max_states
        As for `OT` and `OT.fit`.

    Returns
    -------
    Dataset
        Over ``prior``: ``log_evidence`` with its ``standard_error``, ``log_bayes_factor`` against
        the first, and ``probability`` if all were equally probable beforehand. A prior whose a
        priori rankings the data contradict has an evidence of zero.
    """
    import xarray as xr

    from bayesot.ranking.conflicts import InconsistentError

    if not isinstance(priors, Mapping) or not priors:
        raise ModelError("Give the priors by label, as in {'flat': Flat(), 'biased': ...}.")
    languages = _languages(data)
    seeds = iter(np.random.SeedSequence(seed).generate_state(len(priors) * len(languages)).tolist())
    logs, errors, certain, refusal = np.zeros(len(priors)), np.zeros(len(priors)), True, None
    for i, prior in enumerate(priors.values()):
        for language in languages:
            model = OT(language, prior, slip)
            try:
                log = model.fit(seed=next(seeds), exact=exact, max_states=max_states).log_evidence
            except InconsistentError as error:
                logs[i], refusal = -np.inf, error
                break
            logs[i] += log
            errors[i], certain = math.hypot(errors[i], log.error), certain and log.exact
    if refusal and np.isinf(logs).all():
        raise refusal
    with np.errstate(invalid="ignore"):
        columns = {
            "log_evidence": logs,
            "standard_error": errors,
            "log_bayes_factor": logs - logs[0],
            "probability": np.exp(logs - np.logaddexp.reduce(logs)),
        }
    variables = {name: ("prior", column) for name, column in columns.items()}
    return xr.Dataset(variables, {"prior": list(priors)}, {"exact": int(certain)})


@dataclass(frozen=True, eq=False, repr=False)
class Strength:
    """The posterior of a bias's strength.

    Attributes
    ----------
    grid, density : array
        The posterior density, on a fine grid.
    mean, sd : float
    positive : float
        The probability that the strength is above 0.
    log_evidence : float
        The log probability of the tokens, averaged over strengths.
    log_bayes_factor : float
        For an unknown strength, against a strength of 0.
    """

    grid: Floats
    density: Floats
    mean: float
    sd: float
    positive: float
    log_evidence: float
    log_bayes_factor: float

    def interval(self, prob: float = 0.89) -> tuple[float, float]:
        """Return the equal-tailed interval that holds `prob` of the posterior."""
        if not 0 < prob < 1:
            raise ModelError("prob must lie between 0 and 1.")
        below = np.append(0, np.cumsum(np.diff(self.grid) * (self.density[1:] + self.density[:-1])))
        low, high = np.interp([(1 - prob) / 2, (1 + prob) / 2], below / below[-1], self.grid)
        return float(low), float(high)

    def __repr__(self) -> str:
        low, high = self.interval()
        return (
            f"Strength {self.mean:.2f} (SD {self.sd:.2f}, 89% interval {low:.2f} to {high:.2f}), "
            f"P(above 0) = {self.positive:.3f}, "
            f"log Bayes factor against 0 = {self.log_bayes_factor:.2f}"
        )


def bias_strength(
    data: Tableaux | Sequence[Tableaux],
    prior: MarkednessBias | Mallows,
    *,
    scale: float = 1.0,
    slip: Any = 0.0,
    max_states: int = MAX_STATES,
) -> Strength:
    """Return the posterior of a prior's strength, by quadrature over the exact evidence.

    Parameters
    ----------
    data : Tableaux, or one for each language
        The languages share the strength, and each has its own ranking.
    prior : MarkednessBias or Mallows
        Its own strength is ignored.
    scale : float
        The standard deviation of the normal prior on the strength, which is centred on no bias.
    slip, max_states
        As for `OT` and `OT.fit`. Past the budget this raises `LimitError`.
    """
    from scipy.integrate import simpson

    if not isinstance(prior, MarkednessBias | Mallows):
        raise ModelError(f"Only MarkednessBias and Mallows have a strength, and not {prior!r}.")
    if not 1e-3 <= scale <= 100:
        raise ModelError(f"The scale must be from 0.001 to 100, not {scale!r}.")
    check_budget(max_states)
    try:
        curves = [_curve(OT(one, prior, slip), max_states) for one in _languages(data)]
        grid, log_density = _trace(
            lambda s: sum(curve(s) for curve in curves) - (s / scale) ** 2 / 2, scale
        )
    except LimitError:
        raise LimitError(
            f"The posterior of the strength needs more than {max_states:,} states. Raise "
            "max_states, or compare a few strengths with bayes_factors, which can estimate."
        ) from None
    density = np.exp(log_density - log_density.max())
    area = simpson(density, x=grid)
    density /= area
    mean = simpson(density * grid, x=grid)
    log_evidence = log_density.max() + math.log(area / (scale * math.sqrt(2 * math.pi)))
    above = grid >= 0
    return Strength(
        grid,
        density,
        float(mean),
        math.sqrt(simpson(density * (grid - mean) ** 2, x=grid)),
        min(1.0, float(simpson(density[above], x=grid[above]))) if above.sum() > 1 else 0.0,
        float(log_evidence),
        float(log_evidence - sum(curve(0.0) for curve in curves)),
    )


def _languages(data: Tableaux | Sequence[Tableaux]) -> list[Tableaux]:
    languages = [data] if isinstance(data, Tableaux) else list(data)
    if not languages:
        raise ModelError("Give the tableaux of at least one language.")
    return languages


def _curve(model: OT, max_states: int) -> Callable[[float], float]:
    """Return the log evidence as a function of the strength, recording the recursion once."""
    prior: Any = model.prior
    problem, shared = replace(model, prior=replace(prior, strength=1.0)).formulate()
    survey = Exact(problem, max_states).survey

    def log_evidence(strength: float) -> float:
        weighting = Weighting(replace(prior, strength=strength), model.data.constraints)
        total = Exact(replace(problem, weighting=weighting), max_states, survey).log_total
        return total - weighting.log_sum(weighting.fixed, max_states) + shared

    return log_evidence


def _trace(log_density: Callable[[float], float], scale: float) -> tuple[Floats, Floats]:
    """Follow a smooth log density with a spline, adding points until they hold no surprise."""
    from scipy.interpolate import make_interp_spline

    known = {s: log_density(s) for s in (scale * np.arange(-8.0, 9.0)).tolist()}
    for end in (min, max):
        while known[end(known)] > max(known.values()) - _NEGLIGIBLE:
            known[1.25 * end(known)] = log_density(1.25 * end(known))
    settled: set[float] = set()  # The left ends of the intervals that need no more points.
    while True:
        x = np.array(sorted(known))
        y = np.array([known[s] for s in x])
        spline = make_interp_spline(x, y, k=5)
        middles = (x[1:] + x[:-1]) / 2
        heights = np.maximum.reduce([y[1:], y[:-1], spline(middles)])
        heights -= heights.max()
        open_ = [i for i in np.flatnonzero(heights > -_NEGLIGIBLE) if x[i] not in settled]
        if not open_:
            break
        shares = np.exp(heights) * np.diff(x)
        for i in open_:
            known[middles[i]] = log_density(middles[i])
            surprise = abs(known[middles[i]] - spline(middles[i]))
            if surprise < 0.5 and surprise * shares[i] / shares.sum() < _TOLERANCE:
                settled |= {x[i], middles[i]}
    first, last = np.flatnonzero(heights > -_NEGLIGIBLE)[[0, -1]]
    fine = np.linspace(x[first : last + 1], x[first + 1 : last + 2], 32, endpoint=False, axis=1)
    grid = np.append(fine, x[last + 1])
    return grid, spline(grid)
