"""Which parameters lean on the prior."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayesot.checks import identified
from bayesot.comparison.entries import Sampled, enter_fitted
from bayesot.errors import ModelError
from bayesot.maxent import MaxEnt
from bayesot.tableaux import Floats

_POWERS = 0.99, 1.01
_THRESHOLD = 0.05


def prior_sensitivity(model: Any, fit: xr.DataTree) -> pd.DataFrame:
    """Measure how far each parameter moves when the prior or the likelihood is strengthened.

    This is power-scaling as in ``arviz.psense``, at the cost of the distinct tableaux alone.

    Returns
    -------
    DataFrame
        For each parameter, its posterior ``mean`` and ``sd``, its sensitivity to the ``prior``
        and to the ``likelihood``; whether it is a weight ``confounded`` with others, or idle; and
        whether it ``leans_on_prior``, by being confounded or by a sensitivity over 0.05.
    """
    from arviz_stats.base import array_stats

    entry = enter_fitted(model, fit)
    if not isinstance(entry, Sampled):
        raise ModelError(
            "This needs a fit of MaxEnt or Stochastic OT. To weigh priors on rankings, use "
            "bayesot.ranking.bayes_factors."
        )
    pooled = entry.distinct(entry.data).data
    counts, done, log_likelihood = pooled.counts[pooled.counts > 0], 0, np.zeros(1)
    for piece in entry.log_likelihoods(pooled):
        log_likelihood = log_likelihood + piece @ counts[done : done + piece.shape[1]]
        done += piece.shape[1]
    # The levels of a group are drawn from a distribution that is learned, and so is no prior.
    by = getattr(entry.model, "by", None) or ()
    log_prior = flatten(entry.fit["log_prior"].to_dataset().drop_dims(by)).sum(axis=1).to_numpy()
    draws = flatten(entry.fit["posterior"].to_dataset().drop_dims(by))
    draws = draws.drop(columns="level", errors="ignore")  # No data bear on it.
    draws = draws.loc[:, draws.max() > draws.min()]

    def sensitivity(log_density: Floats) -> Floats:
        values, centred = draws.to_numpy().T[:, None], log_density - log_density.mean()
        less, more = (np.broadcast_to(np.exp((a - 1) * centred), values.shape) for a in _POWERS)
        return array_stats.power_scale_sense(values, less, more, *_POWERS)

    table = pd.DataFrame({"mean": draws.mean(), "sd": draws.std()}).rename_axis("parameter")
    table["prior"], table["likelihood"] = sensitivity(log_prior), sensitivity(log_likelihood)
    table["confounded"] = table.index.isin([f"weight[{name}]" for name in _confounded(entry.model)])
    return table.assign(leans_on_prior=(table["prior"] > _THRESHOLD) | table["confounded"])


def _confounded(model: Any) -> list[str]:
    """Name the weights that the likelihood does not single out.

    Power-scaling misses these where the prior is flat along their ridge, yet it alone splits them.
    """
    if not isinstance(model, MaxEnt) or not model._estimated:
        return []
    known = identified(model.data.with_constraints(model._estimated))
    alone = known.basis[np.count_nonzero(known.basis, axis=1) == 1].any(axis=0)
    return [name for name, single in zip(known.constraints, alone, strict=True) if not single]


def flatten(draws: xr.Dataset) -> pd.DataFrame:
    """Return one row for each draw and one column for each element, named as ArviZ names it."""
    columns = {}
    for name, variable in draws.items():
        variable = variable.transpose(..., "chain", "draw")
        labels = [variable[dim].values.tolist() for dim in variable.dims[:-2]]
        for index in np.ndindex(variable.shape[:-2]):
            place = ", ".join(str(known[i]) for known, i in zip(labels, index, strict=True))
            columns[f"{name}[{place}]" if index else str(name)] = variable.values[index].ravel()
    return pd.DataFrame(columns)
