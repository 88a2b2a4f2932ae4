"""What a learner would say, at any point of its run."""

import math
from typing import Any

import numpy as np
import xarray as xr

from bayesot.errors import ModelError, whole
from bayesot.learners.descriptions import EDCD, GLA, RVL, learner_of
from bayesot.learners.gradual import Gradual
from bayesot.learners.kernel import TIE
from bayesot.learners.tokens import BLOCK
from bayesot.sampling.prediction import labelled
from bayesot.softmax import log_softmax
from bayesot.tableaux import Floats, Tableaux

# Noisy HG is simulated: so many evaluations of each tableau in all, and at least so many a run.
_EVALUATIONS, _FEWEST = 100_000, 2_000
_EXACT = {"exact": 1, "standard_error": 0.0}


def predict(
    run: xr.Dataset, data: Tableaux | None = None, trial: int | None = None
) -> xr.DataArray:
    """Return each candidate's probability under the grammar that each run had reached.

    Parameters
    ----------
    run : Dataset
        From `learn`.
    data : Tableaux, optional
        New tableaux, with the same constraints in any order. By default those learned from.
    trial : int, optional
        One of ``run["trial"]``. By default the last.

    Returns
    -------
    DataArray (run, candidate)
        ``attrs["exact"]`` is 0 where the probabilities are simulated, and ``standard_error`` then
        bounds their error. For RVL they are posterior probabilities, of which it says the largest.
    """
    result = log_predict(run, data, trial)
    return result.copy(data=np.exp(result.values)).rename("probability")


def log_predict(
    run: xr.Dataset, data: Tableaux | None = None, trial: int | None = None
) -> xr.DataArray:
    """Return each candidate's log probability. See `predict`."""
    learner, learned = learner_of(run), Tableaux.from_xarray(run)
    data = learned.align(data)
    data.require_overt("A learner")
    kept = np.atleast_1d(run["trial"].values)
    trial = kept[-1] if trial is None else whole(trial, "The trial", 0)
    if trial not in kept:
        raise ModelError(
            f"The run did not keep trial {trial:,}. The nearest is "
            f"{kept[np.abs(kept - trial).argmin()]:,}; `thin` decides which are kept."
        )
    value = run["value"].sel(trial=trial) if "trial" in run.dims else run["value"]
    lead = value.isel(constraint=0, drop=True)
    pooled, _, candidate = data.distinct()
    if isinstance(learner, RVL):
        seen = np.atleast_2d(run["first_seen"].values) <= trial
        log_p, attrs = _posterior(learner, learned, seen, pooled), _EXACT
    else:
        values = np.atleast_2d(value.values)
        log_p, attrs = log_probabilities(learner, pooled, values, int(run.attrs["seed"]))
    return labelled(log_p[:, candidate], lead, data.coords(), "log_probability").assign_attrs(attrs)


def log_probabilities(
    learner: GLA | EDCD, data: Tableaux, values: Floats, seed: int
) -> tuple[Floats, dict[str, Any]]:
    """Return log probabilities (grammar, candidate), and attributes that say if they are exact."""
    if isinstance(learner, EDCD) or not learner.weighted:
        return _ranked(data, values, getattr(learner, "noise", 0.0), seed)
    if learner.noise:
        return _simulated(learner, data, values, seed)
    harmony = -values @ data.violations.T
    if learner.grammar == "hg":
        best = np.maximum.reduceat(harmony, data.offsets[:-1], axis=1)[:, data.tableau]
        harmony = np.where(best - harmony <= TIE, 0.0, -np.inf)
    return log_softmax(harmony, data.offsets), _EXACT


def _ranked(
    data: Tableaux, values: Floats, noise: float, seed: int
) -> tuple[Floats, dict[str, Any]]:
    from bayesot import stochastic

    attrs = stochastic.accuracy(data, values)
    if noise:
        return stochastic.log_probabilities(data, values, noise, seed=seed), attrs
    return stochastic.stratified_log_probabilities(data, values.round(7), seed=seed), attrs


def _simulated(
    learner: GLA, data: Tableaux, values: Floats, seed: int
) -> tuple[Floats, dict[str, Any]]:
    student, rng = Gradual(learner, data), np.random.default_rng(seed)
    pooled, _, candidate = student.distinct
    n = max(_FEWEST, _EVALUATIONS // len(values))
    starts = pooled.offsets[:-1]
    said = np.zeros((len(values), pooled.n_candidates))
    for counts, grammar in zip(said, values, strict=True):
        for some in np.array_split(starts, math.ceil(len(starts) * n / (32 * BLOCK))):
            counts += student.rehearse(grammar, some.repeat(n), rng).said
    # Every candidate can win, if only when all weights fall to 0, so none gets probability 0.
    shares = (said + 1 / pooled.sizes[pooled.tableau]) / (n + 1)
    return np.log(shares[:, candidate]), {"exact": 0, "standard_error": 0.5 / math.sqrt(n)}


def _posterior(learner: RVL, learned: Tableaux, seen: np.ndarray, data: Tableaux) -> Floats:
    from bayesot.learners.volume import Volume

    student, tables = Volume(learner, learned), np.split(data.violations, data.offsets[1:-1])
    histories, back = np.unique(seen, axis=0, return_inverse=True)
    chances = [
        np.concatenate(list(map(student.after(np.flatnonzero(history)).chances, tables)))
        for history in histories
    ]
    with np.errstate(divide="ignore"):
        return np.log(chances)[back]
