"""One face for all that predicts: a sampled fit, a posterior over rankings, a learner's runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from bayesot import learners
from bayesot.errors import ModelError, locate
from bayesot.ranking import OT, Posterior
from bayesot.ranking.contests import Contests
from bayesot.ranking.model import UNRELIABLE
from bayesot.sampling import record
from bayesot.sampling.grammar import Grammar
from bayesot.sampling.prediction import batches
from bayesot.softmax import log_form_probabilities, log_mean
from bayesot.tableaux import Distinct, Floats, Ints, Tableaux

_DRAWS = 4000

type Doubts = tuple[str, ...]


class Entry:
    """A model with its fit, or a learner with its runs."""

    model: Any
    fit: Any

    @property
    def data(self) -> Tableaux:
        """The data that it was fitted to."""
        return self.model.data

    @property
    def recipe(self) -> Any:
        """The least from which `refit` can start again, since it may travel to a worker."""
        return self.model

    @property
    def doubts(self) -> Doubts:
        """Why its numbers should not be trusted."""
        return ()

    @property
    def approximation(self) -> str:
        """What to add to the name of a method, if each grammar's probabilities are not exact."""
        return ""

    def distinct(self, data: Tableaux) -> Distinct:
        """Pool the tableaux that it cannot tell apart."""
        return data.distinct()

    def log_score(self, data: Tableaux) -> Floats:
        """Return the log probability of one more token of each candidate that has tokens."""
        raise NotImplementedError

    def draws(self, data: Tableaux, n: int, seed: int, options: dict[str, Any]) -> Floats:
        """Return each form's probability under up to `n` grammars, (grammar, candidate).

        A seed picks the same grammars whatever the data.
        """
        raise NotImplementedError

    def draws_at(self, data: Tableaux, rows: Ints, n: int, seed: int) -> Iterator[Floats]:
        """Yield the `draws` of some rows, which are in order, for a few tableaux at a time."""
        wanted = np.unique(data.tableau[rows])
        for batch in batches(data.sizes[wanted], n):
            members = np.flatnonzero(np.isin(data.tableau, wanted[batch]))
            yield self.draws(data.take(wanted[batch]), n, seed, {})[:, np.isin(members, rows)]

    def above(self) -> Floats:
        """Return the probability that one constraint lies above another, (above, below)."""
        values = self.values()
        return np.array([(column[:, None] > values).mean(axis=0) for column in values.T])

    def values(self) -> Floats:
        """Return the weights or ranking values, (grammar, constraint)."""
        raise NotImplementedError


@dataclass(frozen=True)
class Sampled(Entry):
    """MaxEnt or Stochastic OT, with draws from the posterior or the prior, or with one grammar."""

    model: Any
    fit: Any

    @property
    def doubts(self) -> Doubts:
        converged = getattr(self.fit, "attrs", {}).get("converged", 1)
        return () if converged else ("the sampler did not converge",)

    def distinct(self, data: Tableaux) -> Distinct:
        return self.model._distinct(data)

    def log_likelihoods(self, pooled: Tableaux) -> Iterator[Floats]:
        """Yield (draw, candidate with tokens) for a few tableaux at a time."""
        pooled = pooled.take(pooled.totals > 0)
        for tableaux in batches(pooled.sizes, _DRAWS):
            piece = self.model.log_likelihood(self.fit, pooled.take(tableaux)).values
            yield piece.reshape(-1, piece.shape[-1])

    def log_score(self, data: Tableaux) -> Floats:
        pooled, _, candidate = self.distinct(data)
        scores = np.zeros(pooled.n_candidates)
        scores[pooled.counts > 0] = np.hstack(list(map(log_mean, self.log_likelihoods(pooled))))
        return scores[candidate[data.counts > 0]]

    def draws(self, data: Tableaux, n: int, seed: int, options: dict[str, Any]) -> Floats:
        source = parameters(self.fit)
        if isinstance(source, xr.Dataset | xr.DataArray) and "draw" in source.dims:
            sizes = {dim: source.sizes[dim] for dim in ("chain", "draw") if dim in source.dims}
            chosen = np.random.default_rng(seed).permutation(np.prod([*sizes.values()]))[:n]
            places = zip(sizes, np.unravel_index(chosen, [*sizes.values()]), strict=True)
            source = source.isel({dim: xr.Variable("_drawn", place) for dim, place in places})
        log_p = self.model.log_predict(source, data, **options).values
        return np.exp(log_form_probabilities(log_p.reshape(-1, data.n_candidates), data.forms))

    def values(self) -> Floats:
        values = main_variable(self.fit).sel(constraint=list(self.data.constraints))
        return values.transpose(..., "constraint").values.reshape(-1, len(self.data.constraints))


@dataclass(frozen=True)
class Ranked(Entry):
    """Optimality Theory, with its posterior over rankings."""

    model: Any
    fit: Any

    @property
    def doubts(self) -> Doubts:
        return (
            () if self.fit.log_evidence.error <= UNRELIABLE else ("the sampled rankings disagree",)
        )

    def log_score(self, data: Tableaux) -> Floats:
        seen = data.take(data.totals > 0)
        return self.model.log_predict(self.fit, seen).values[seen.counts > 0]

    def draws(self, data: Tableaux, n: int, seed: int, options: dict[str, Any]) -> Floats:
        if options:
            raise ModelError(f"OT takes no {min(options)}=.")
        data.require_overt("OT")
        constraints, sample = self.data.constraints, self.fit.sample(n, seed=seed)
        rankings = np.reshape(locate(sample.values.ravel(), constraints), sample.shape)
        slip = np.array(sample.coords.get("slip", self.model.slip)).reshape(-1, 1)
        pooled, _, candidate = self.data.align(data).distinct()
        contests, contender = Contests.of(pooled)
        wins = contests.winners(rankings)[:, pooled.tableau] == contender
        p = wins * (1 - slip) / contests.ties[contender] + slip / pooled.sizes[pooled.tableau]
        return p[:, candidate]

    def above(self) -> Floats:
        return self.fit.dominance.values


@dataclass(frozen=True)
class Learned(Entry):
    """The runs of a learner, each at its last trial."""

    model: Any
    fit: xr.Dataset

    @property
    def data(self) -> Tableaux:
        return Tableaux.from_xarray(self.fit)

    @property
    def recipe(self) -> xr.Dataset:
        return self.fit[["run"]].assign_attrs(thin=self.fit.attrs["trials"])

    @property
    def approximation(self) -> str:
        return "" if learners.log_predict(self.fit).attrs["exact"] else ", simulated"

    def log_score(self, data: Tableaux) -> Floats:
        # A user of the GLA has one run. Averaging the probabilities would score an ensemble.
        seen = data.take(data.totals > 0)
        log_p = np.atleast_2d(learners.log_predict(self.fit, seen).values)
        return log_p[:, seen.counts > 0].mean(axis=0)

    def draws(self, data: Tableaux, n: int, seed: int, options: dict[str, Any]) -> Floats:
        p = np.atleast_2d(learners.predict(self.fit, data, **options).values)
        return p if n >= len(p) else np.random.default_rng(seed).permutation(p)[:n]

    def values(self) -> Floats:
        value = self.fit["value"]
        return np.atleast_2d(value.isel(trial=-1) if "trial" in value.dims else value)


def enter(model: Any, fit: Any = None) -> Entry:
    """Wrap a model and its fit, a pair of them, or a learner's run."""
    if isinstance(model, tuple | list) and len(model) == 2:
        model, fit = model
    if isinstance(model, xr.Dataset):
        return Learned(learners.learner_of(model), model)
    if isinstance(model, Grammar) and fit is not None:
        return Sampled(model, fit)
    if isinstance(model, OT) and isinstance(fit, Posterior):
        return Ranked(model, fit)
    raise ModelError("Give a model together with its fit, or the run that `learn` returned.")


def enter_fitted(model: Any, fit: Any = None) -> Entry:
    """As `enter`, where the fit must be the model's own posterior."""
    entry = enter(model, fit)
    if isinstance(entry, Sampled):
        if not isinstance(entry.fit, xr.DataTree) or "model" not in entry.fit.attrs:
            raise ModelError("This needs the posterior: give what model.fit() returned.")
        record.require_match(entry.model, entry.fit)
    elif isinstance(entry, Ranked) and entry.fit.model != entry.model:
        raise ModelError("This posterior comes from another model or other data.")
    return entry


def refit(recipe: Any, data: Tableaux, seed: int) -> Entry:
    """Fit an entry's recipe to other data. Without tokens, a posterior is its prior."""
    if isinstance(recipe, xr.Dataset):
        return enter(learners.relearn(recipe, data))
    model = recipe.with_data(data)
    if not isinstance(model, Grammar):
        return Ranked(model, model.fit(seed=seed))
    return Sampled(model, (model.fit if data.n_tokens else model.sample_prior)(seed=seed))


def parameters(fit: Any) -> Any:
    """Return the draws of a fit as a Dataset, and anything else as it is."""
    return fit["posterior"].to_dataset() if isinstance(fit, xr.DataTree) else fit


def main_variable(fit: Any) -> xr.DataArray:
    """Return the draws of the weights, or of the ranking values."""
    draws = parameters(fit)
    for name in ("weight", "value"):
        if isinstance(draws, xr.Dataset) and name in draws and "draw" in draws.dims:
            return record.require_chains(draws)[name]
    raise ModelError("This needs draws: give what model.fit() returned.")
