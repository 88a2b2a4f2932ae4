"""The expected update: where a gradual learner is heading."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from bayesot.errors import ModelError, by_name
from bayesot.learners import kernel
from bayesot.learners.descriptions import GLA
from bayesot.learners.gradual import Gradual
from bayesot.learners.prediction import log_probabilities
from bayesot.learners.tokens import Source
from bayesot.tableaux import Tableaux

_TRIALS = 1_000_000


def expected_update(
    learner: GLA,
    data: Tableaux,
    values: Mapping[str, float] | xr.DataArray | None = None,
    *,
    seed: int = 0,
) -> xr.DataArray:
    """Return the mean step that a learner takes on a random token.

    Under the ``"sga"`` update, and under the symmetric one on binary constraints, this is the
    plasticity times the expected violations minus the observed (Jäger 2007). It is the step before
    the floor at 0 and any a priori rankings act on it.

    Parameters
    ----------
    learner : GLA or SGA
        Of a schedule, the first plasticity counts.
    data : Tableaux
    values : mapping of str to float, or DataArray over ``constraint``, optional
        Where the learner stands. A constraint that is not named has its initial value.
    seed : int
        For Magri's rule and Noisy HG, which are simulated.

    Returns
    -------
    DataArray (constraint,)
        With ``attrs["exact"]``, and a bound on the ``standard_error``.
    """
    if not isinstance(learner, GLA):
        raise ModelError(f"Only GLA and SGA have an expected update, not {learner!r}.")
    source, student = Source.of(data, _TRIALS, 1, seed), Gradual(learner, data)
    standing = dict(zip(data.constraints, student.initial, strict=True))
    if values is not None:
        standing |= by_name(values, "Give the values by name, as in {'Faith': 0}.")
    student = Gradual(replace(learner, initial=standing, a_priori=()), data)
    pooled, rule = student.distinct.data, student.rule

    attrs: dict[str, float] = {"exact": 0}
    if learner.update != "magri" and not (learner.weighted and learner.noise):
        log_p, attrs = log_probabilities(learner, pooled, student.initial[None], seed)
    if attrs["exact"]:
        step = np.zeros(len(data.constraints))
        for token in np.flatnonzero(pooled.counts):
            rows = slice(*pooled.offsets[pooled.tableau[token] :][:2])
            excess = pooled.violations[rows] - pooled.violations[token]
            excess = np.sign(excess) if learner.update == "symmetric" else excess
            step += pooled.counts[token] * np.exp(log_p[0, rows]) @ excess
        step *= rule.scale / pooled.counts.sum()
    else:
        rows = student.distinct.candidate[np.concatenate(list(source.blocks(0)))]
        mean = student.rehearse(student.initial, rows, source.generator(0)).tally / _TRIALS
        step, spread = mean[kernel.STEP], math.sqrt(mean[kernel.SQUARE].max() / _TRIALS)
        attrs = {"exact": 0, "standard_error": rule.schedule[0] * spread}
    coords = {"constraint": list(data.constraints)}
    return xr.DataArray(rule.schedule[0] * step, coords, "constraint", "expected_update", attrs)
