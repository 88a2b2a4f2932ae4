"""The analyses that suit a dataset, each with its default prior."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import xarray as xr

import bayesot as bo
from bayesot.errors import DataError, LimitError, ModelError, locate
from bayesot.ranking import ercs
from bayesot.tableaux import Tableaux


@dataclass(frozen=True, eq=False)
class StandardFits:
    """Every standard analysis that could be run.

    Attributes
    ----------
    fits : dict of str to (model, fit)
    run : Dataset or None
        The GLA's runs.
    left_out : dict of str to str
        Each analysis that could not be run, with the reason.
    """

    fits: dict[str, tuple[Any, Any]]
    run: xr.Dataset | None
    left_out: dict[str, str]


def _ot(data: Tableaux) -> Any:
    data.require_overt("OT")
    consistent = ercs.rcd(ercs.extract(data).ercs) is not None
    return bo.OT(data, slip=0.0 if consistent else "estimate")


MODELS: dict[str, Callable[[Tableaux], Any]] = {
    "maxent": lambda data: bo.MaxEnt(data),
    "ot": _ot,
    "stochastic-ot": lambda data: bo.StochasticOT(data),
}


def standard_fits(
    data: Tableaux,
    models: Iterable[str] | None = None,
    *,
    trials: int | None = None,
    runs: int | None = None,
    seed: int = 0,
) -> StandardFits:
    """Fit MaxEnt, OT and Stochastic OT, and run the GLA, as far as the data allow.

    OT gets an estimated slip if no ranking fits the data, and Stochastic OT if some tokens are
    harmonically bounded.

    Parameters
    ----------
    data : Tableaux
    models : iterable of {"maxent", "ot", "stochastic-ot"}
    trials, runs : int, optional
        For the GLA; see `learn`.
    seed : int
    """
    names = [
        list(MODELS)[i] for i in dict.fromkeys(locate(models or MODELS, list(MODELS), "model"))
    ]
    data.require_counts()
    if not data.n_tokens:
        raise DataError("The data have no observations: every count is 0 or blank.")
    fits, run, left_out = {}, None, {}
    try:
        data.require_overt("A learner")
    except ModelError as reason:
        left_out["GLA"] = str(reason)
    else:
        run = bo.learn(bo.GLA(), data, trials=trials, runs=runs, seed=seed)
    for name in names:
        try:
            model = MODELS[name](data)
            fits[name] = model, model.fit(seed=seed)
        except (LimitError, ModelError) as reason:
            left_out[name] = str(reason)
    return StandardFits(fits, run, left_out)
