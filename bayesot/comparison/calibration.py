"""Simulation-based calibration: does the sampler recover parameters drawn from the prior?"""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayesot.comparison.entries import parameters
from bayesot.comparison.jobs import generator, spread
from bayesot.comparison.predictive import simulate
from bayesot.comparison.sensitivity import flatten
from bayesot.errors import ModelError, whole
from bayesot.sampling.grammar import Grammar

_KEPT = 100  # Few enough, out of at least 400 effective draws, to be nearly independent.
_LEVEL = 0.01


@dataclass(frozen=True, repr=False, eq=False)
class Calibration:
    """Where the true parameters fell in their posteriors, over many simulated datasets.

    Attributes
    ----------
    ranks : DataFrame
        For each replication and quantity, the share of the posterior below the truth. It is
        uniform if the posterior is right.
    table : DataFrame
        For each quantity, the ``coverage`` of its 89% interval and the ``p_value`` of uniformity.
    unconverged : int
        How many fits failed their diagnostics. They stay in, since dropping them would bias ranks.
    """

    ranks: pd.DataFrame
    table: pd.DataFrame
    unconverged: int

    @property
    def p_value(self) -> float:
        """The least p-value, multiplied by the number of quantities."""
        return min(1.0, float(self.table["p_value"].min()) * len(self.table))

    @property
    def passed(self) -> bool:
        """Whether `p_value` is over 0.01."""
        return self.p_value > _LEVEL

    def __repr__(self) -> str:
        return (
            f"Calibration {'passed' if self.passed else 'failed'} (p = {self.p_value:.3g}) in "
            f"{len(self.ranks):,} replications, {self.unconverged} of them unconverged\n"
            f"{self.table.to_string(float_format='{:.3f}'.format)}"
        )


def calibrate(
    model: Any,
    replications: int = 200,
    *,
    truth: Any = None,
    seed: int | None = None,
    executor: Executor | None = None,
) -> Calibration:
    """Draw parameters from the prior, simulate data, fit them, and rank the truth in each fit.

    Besides each parameter, the log-likelihood is ranked. That catches a posterior which ignores
    the data, whose parameters alone would pass.

    Parameters
    ----------
    model : MaxEnt or StochasticOT
        Its data give the tableaux and the number of tokens in each.
    replications : int
    truth : model, optional
        A model with the same parameters that produces the data, to see what a wrong prior does.
    seed : int, optional
    executor : concurrent.futures.Executor, optional
        Runs the replications. The result does not depend on it.
    """
    from arviz_stats.base import array_stats

    truth, rng = model if truth is None else truth, generator(seed)
    if not isinstance(model, Grammar) or not isinstance(truth, Grammar):
        raise ModelError("Calibration checks a sampler, so it needs MaxEnt or StochasticOT.")
    if truth.data != model.data or truth._layout.free != model._layout.free:
        raise ModelError("`truth` needs the same data and the same free parameters as the model.")
    drawn = _prior(truth, whole(replications, "replications", 10), rng)
    tasks = [drawn.isel(draw=[i]) for i in range(drawn.sizes["draw"])]
    results = spread(_replicate, (model, truth), tasks, rng, executor)
    ranks = pd.DataFrame([rank for rank, _ in results]).rename_axis("replication")
    table = pd.DataFrame({"coverage": (abs(ranks - 0.5) < 0.89 / 2).mean()})
    table["p_value"] = array_stats.uniformity_test(ranks.to_numpy().T)[0]
    return Calibration(ranks, table.rename_axis("quantity"), sum(not ok for _, ok in results))


def _prior(model: Grammar, n: int, rng: np.random.Generator) -> xr.Dataset:
    """Draw from the prior by PyMC's forward sampling, which owes nothing to the tested sampler."""
    import pymc as pm

    layout, graph = model._layout, model.to_pymc()
    drawn = pm.draw([graph[name] for name in layout.free], n, rng, mode="FAST_COMPILE")
    points = layout.pack(dict(zip(layout.free, drawn, strict=True)))
    return model._dataset(layout, points[None], ("chain", "draw"))


def _replicate(models: tuple[Any, Any], true: xr.Dataset, seed: int) -> tuple[pd.Series, bool]:
    rng = np.random.default_rng(seed)
    seeds = rng.integers(2**62, size=2).tolist()
    data = simulate(models[1], true, seed=seeds[0])
    model = models[0].with_data(data)
    fit = model.fit(seed=seeds[1], draws=500)
    posterior = parameters(fit)
    step = posterior.sizes["chain"] * posterior.sizes["draw"] // _KEPT

    def quantities(draws: xr.Dataset) -> pd.DataFrame:
        terms = model.log_likelihood(draws) * data.counts[data.counts > 0]
        return flatten(draws.assign(log_likelihood=terms.sum("candidate")))

    draws = quantities(posterior.isel(draw=slice(None, None, step)))
    draws = draws.loc[:, draws.max() > draws.min()]
    value = quantities(true).iloc[0][draws.columns]
    # Placing the truth at random among its ties makes the rank exactly uniform.
    jitter = rng.random(len(value)) * ((draws == value).sum() + 1)
    return ((draws < value).sum() + jitter) / (len(draws) + 1), bool(fit.attrs["converged"])
