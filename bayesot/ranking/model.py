"""Optimality Theory as a Bayesian model."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Literal

import numpy as np

from bayesot.errors import ConvergenceWarning, ModelError
from bayesot.estimate import Estimate
from bayesot.priors.rankings import Flat, RankingPrior
from bayesot.priors.weights import Beta, Fixed
from bayesot.ranking import ercs, labels
from bayesot.ranking.basis import Basis
from bayesot.ranking.conflicts import explain
from bayesot.ranking.contests import Contests
from bayesot.ranking.exact import Problem
from bayesot.ranking.graph import MAX_STATES, check_budget
from bayesot.ranking.posterior import Posterior
from bayesot.ranking.weighting import Weighting, prior_ercs
from bayesot.tableaux import Floats, Tableaux

if TYPE_CHECKING:
    import xarray as xr

UNRELIABLE = 0.3  # A standard error of the log evidence that shows the islands to disagree.


@dataclass(frozen=True, repr=False)
class OT:
    """One total ranking lies behind all the data.

    Parameters
    ----------
    data : Tableaux
        Candidates with identical violations win together, and share their probability equally.
    prior : a prior on rankings
    slip : float, "estimate" or priors.Beta
        The chance that a token is a uniformly random candidate of its tableau. ``"estimate"``
        gives it a uniform prior.
    """

    data: Tableaux
    prior: RankingPrior = field(default_factory=Flat)
    slip: float | Beta | Literal["estimate"] = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.data, Tableaux):
            raise ModelError(
                "OT needs Tableaux: get them from bayesot.read or bayesot.load, or from ERCs with "
                "bayesot.ranking.ercs.as_tableaux."
            )
        self.data.require_overt("OT")
        prior_ercs(self.prior, self.data.constraints)
        self.prior.terms(self.data.constraints)
        slip = self.slip.value if isinstance(self.slip, Fixed) else self.slip
        if isinstance(slip, Real) and 0 <= float(slip) < 1:
            slip = float(slip)
        elif isinstance(slip, str) and slip == "estimate":
            slip = Beta(1, 1)
        elif not isinstance(slip, Beta):
            raise ModelError(
                f"slip must be at least 0 and below 1, 'estimate' or a Beta prior, not {slip!r}."
            )
        object.__setattr__(self, "slip", slip)

    def with_data(self, data: Tableaux) -> OT:
        """Return the same model on other data."""
        return replace(self, data=data)

    def formulate(self) -> tuple[Problem, float]:
        """Return the problem in arrays, and the log-likelihood that all its rankings share."""
        data, weighting = self.data, Weighting(self.prior, self.data.constraints)
        data.require_counts()
        if self.slip and data.counts.any():
            contests = Contests.of(data.take(data.totals > 0).distinct().data)[0]
        else:
            contests = Contests.none(weighting.k)
        if self.slip:
            return Problem(weighting, weighting.fixed, contests, self.slip), 0.0  # type: ignore[arg-type]
        comparisons = ercs.extract(data)
        basis = weighting.fixed.given(comparisons.ercs)
        if basis is None:
            raise explain(data, weighting.fixed_ercs)
        shared = -float(data.totals @ np.log(_ties(data, comparisons)))
        return Problem(weighting, basis, contests), shared

    def fit(
        self, *, seed: int | None = None, exact: bool | None = None, max_states: int = MAX_STATES
    ) -> Posterior:
        """Return the posterior over rankings.

        Parameters
        ----------
        seed : int, optional
            Matters only where something is estimated by sampling.
        exact : bool, optional
            By default the answer is exact within the budget, and past it an estimate that is
            marked as one. True raises `LimitError` past the budget, and False always samples.
        max_states : int
            The budget.

        Raises
        ------
        InconsistentError
            If the slip is 0 and no ranking fits the data.
        """
        check_budget(max_states)
        posterior = Posterior(self, seed, exact, max_states)
        if posterior.log_evidence.error > UNRELIABLE:
            warnings.warn(
                f"Independent samplers disagree (log evidence {posterior.log_evidence!r}), so the "
                "estimates are rough and may miss some rankings. Try fewer constraints, a priori "
                "rankings, or a larger max_states.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return posterior

    def log_evidence(self, fit: Posterior) -> Estimate:
        """Return the log probability of all the tokens, averaged over the prior."""
        return self._own(fit).log_evidence

    def predict(self, fit: Posterior, data: Tableaux | None = None) -> xr.DataArray:
        """Return each candidate's posterior predictive probability; see `Posterior.predict`."""
        return Posterior.expect(fit).predict(self.data if data is None else data)

    def log_predict(self, fit: Posterior, data: Tableaux | None = None) -> xr.DataArray:
        """Return the log of `predict`: minus infinity for a candidate that cannot occur."""
        p = self.predict(fit, data)
        with np.errstate(divide="ignore", invalid="ignore"):
            values, error = np.log(p.values), None
            if not p.attrs["exact"]:
                error = p["standard_error"].values / p.values
        return labels.by_candidate(
            self.data if data is None else data, "log_probability", values, error
        )

    def log_loo(self, fit: Posterior) -> xr.DataArray:
        """Return the log probability of one token of each observed candidate, given all others.

        Candidates without tokens are left out.
        """
        data, fit = self.data, self._own(fit)
        values, error = fit.leave_one_out() if self.slip else self._leave_out_strictly(fit)
        result = labels.by_candidate(data, "log_loo", values, error)
        return result.isel(candidate=np.flatnonzero(data.counts))

    def _leave_out_strictly(self, fit: Posterior) -> tuple[Floats, Floats | None]:
        """Without slip, leaving out a token matters only if no other token entails it."""
        pooled, tableau, _ = self.data.distinct()
        rows, winner, _ = comparisons = ercs.extract(pooled)
        owner = pooled.tableau[winner]
        values, errors, exact = (
            -np.log(_ties(pooled, comparisons)),
            np.zeros(pooled.n_tableaux),
            True,
        )
        lone = np.flatnonzero(pooled.totals == 1)
        basis: Basis = fit.problem.weighting.fixed.given(rows[pooled.totals[owner] > 1])  # type: ignore[assignment]
        for t in lone:
            # What the tableaux before it entail, the others entail too.
            before, basis = basis, basis.given(rows[owner == t])  # type: ignore[assignment]
            if basis is before:
                continue
            wider: Basis = before.given(rows[owner != t])  # type: ignore[assignment]
            if wider.key != fit.problem.basis.key:
                total = fit.total_of(replace(fit.problem, basis=wider))
                values[t] += fit.log_total - total
                errors[t] = math.hypot(fit.log_total.error, total.error)
                exact = exact and fit.log_total.exact and total.exact
        spread = tableau[self.data.tableau]
        return values[spread], None if exact else errors[spread]

    def _own(self, fit: Posterior) -> Posterior:
        if Posterior.expect(fit).model != self:
            raise ModelError("This posterior comes from another model or other data.")
        return fit

    def __repr__(self) -> str:
        slip = f"~ {self.slip!r}" if isinstance(self.slip, Beta) else f"= {self.slip:g}"
        return f"OT on {self.data!r}\n  ranking ~ {self.prior!r}\n  slip {slip}"


def _ties(data: Tableaux, comparisons: ercs.Comparisons) -> Floats:
    """Count the candidates that win together in each tableau, for data that a ranking fits."""
    beaten = np.bincount(data.tableau[comparisons.winner], minlength=data.n_tableaux)
    return (data.sizes - beaten).astype(float)
