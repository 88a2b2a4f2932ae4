"""Where a learner's runs fall in a posterior: on rates, on parameters, and on the ranking."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr

from bayesot import learners
from bayesot.checks import identified
from bayesot.comparison.entries import Entry, Learned, Ranked, Sampled
from bayesot.comparison.predictive import INTERVAL
from bayesot.maxent import MaxEnt
from bayesot.stochastic import StochasticOT
from bayesot.tableaux import Floats

FIRM = 0.95
"""An order is firm if this share of the runs have it, or if it has this posterior probability."""

_OWN = {"maxent": MaxEnt, "stochastic-ot": StochasticOT}
_DRAWS = 1000
_SHRINKAGE = 0.5  # The data identify a quantity if they at least halve its standard deviation.


def rates(learner: Learned, posteriors: Mapping[str, Entry], seed: int) -> xr.Dataset:
    """Return the rate of the commonest output of each distinct tableau that has tokens."""
    data = learner.data
    groups = {name for entry in posteriors.values() for name in getattr(entry.model, "by", ())}
    seen = data.take(data.totals > 0)
    data, tableau, _ = seen.distinct(sorted(groups))
    inputs = np.bincount(np.unique([tableau, seen.factor("input")[1]], axis=1)[0])
    rows = np.lexsort((-data.counts, data.tableau))[data.offsets[:-1]]

    def summarise(entry: Entry) -> Floats:
        pieces = entry.draws_at(data, rows, _DRAWS, seed)
        return np.hstack([[p.mean(axis=0), *np.quantile(p, INTERVAL, axis=0)] for p in pieces])

    summary = np.array(list(map(summarise, posteriors.values())))
    predicted = learners.predict(learner.fit, data)
    variables = {
        "observed": ("tableau", data.counts[rows] / data.totals),
        "tokens": ("tableau", data.totals),
        "inputs": ("tableau", inputs),
        "learner": (("run", "tableau"), np.atleast_2d(predicted.values)[:, rows]),
        "mean": (("model", "tableau"), summary[:, 0]),
        "lower": (("model", "tableau"), summary[:, 1]),
        "upper": (("model", "tableau"), summary[:, 2]),
    }
    coords = {
        "model": list(posteriors),
        "input": ("tableau", np.array(data.inputs, object)),
        "output": ("tableau", np.array(data.candidates, object)[rows]),
    }
    result = xr.Dataset(variables, coords, predicted.attrs)
    # Near 0 and 1 an interval can be far narrower than anything that the counts could show.
    slack = 0.5 / result["tokens"]
    low, high = result["lower"] - slack, result["upper"] + slack
    return result.assign(inside=(low <= result["learner"]) & (result["learner"] <= high))


def parameters(learner: Learned, posteriors: Mapping[str, Entry], seed: int) -> xr.Dataset | None:
    """Return the identified contrasts in the first posterior of the learner's own grammar.

    Ranking values and weights are unlike scales, so a posterior of another grammar has none.
    """
    kind = _OWN.get(learner.fit.attrs["grammar"], ())
    own = [(name, entry) for name, entry in posteriors.items() if isinstance(entry.model, kind)]
    if not own or not (found := _contrasts(learner, own[0][1])):
        return None
    (name, entry), (unit, labels, basis, scale) = own[0], found
    prior = Sampled(entry.model, entry.model.sample_prior(seed=seed, draws=250))
    shrinkage = _spread(entry, basis) / np.maximum(_spread(prior, basis), 1e-300)
    kept = np.flatnonzero((shrinkage > 0) & (shrinkage < _SHRINKAGE))
    if not kept.size:
        return None
    kept = kept[np.argsort(shrinkage[kept], kind="stable")]
    draws, runs = entry.values() @ basis[kept].T, scale * learner.values() @ basis[kept].T
    lower, upper = np.quantile(draws, INTERVAL, axis=0)
    variables = {
        "mean": ("quantity", draws.mean(axis=0)),
        "lower": ("quantity", lower),
        "upper": ("quantity", upper),
        "learner": (("run", "quantity"), runs),
        "quantile": (("run", "quantity"), [(draws < run).mean(axis=0) for run in runs]),
        "inside": (("run", "quantity"), (lower <= runs) & (runs <= upper)),
    }
    coords = {"quantity": [labels[i] for i in kept]}
    return xr.Dataset(variables, coords, {"model": name, "unit": unit})


def _contrasts(learner: Learned, entry: Entry) -> tuple[str, list[str], Floats, float] | None:
    """Return a unit, labels, their rows over the constraints, and the learner's unit in these."""
    noise, model = learner.fit.attrs["noise"], entry.model
    if isinstance(model, MaxEnt):
        if not isinstance(model.temperature, float | int):
            return None
        known = identified(entry.data)
        return "weight", list(known.combinations), known.basis, model.temperature
    names, mean = entry.data.constraints, entry.values().mean(axis=0)
    if not noise or len(names) < 2:
        return None
    above, below = np.transpose(list(combinations(np.argsort(-mean), 2)))
    labels = [f"{names[a]} − {names[b]}" for a, b in zip(above, below, strict=True)]
    basis = np.eye(len(names))[above] - np.eye(len(names))[below]
    return "difference in ranking value", labels, basis, model.noise / noise


def _spread(entry: Entry, basis: Floats) -> Floats:
    covariance = np.atleast_2d(np.cov(entry.values().T))
    return np.sqrt(np.maximum((basis @ covariance * basis).sum(axis=1), 0))


def firm_pairs(learner: Learned, posteriors: Mapping[str, Entry]) -> pd.DataFrame:
    """Return the pairs that the runs order firmly, and each posterior's probability of each."""
    names, values = np.array(learner.data.constraints, object), learner.values().mean(axis=0)
    above, below = np.nonzero(learner.above() >= FIRM)
    order = np.argsort(values[below] - values[above], kind="stable")
    above, below = above[order], below[order]
    index = pd.MultiIndex.from_arrays([names[above], names[below]], names=["above", "below"])
    return pd.DataFrame({n: entry.above()[above, below] for n, entry in posteriors.items()}, index)


def ranking_probability(learner: Learned, entry: Entry) -> tuple[float, float]:
    """Return the mean posterior probability of a run's order of constraints, and its error.

    An order that no draw has gets 0, with an error of one draw. Tied values keep the data's order.
    """
    orders, runs = np.unique(_orders(learner), axis=0, return_counts=True)
    share = runs / runs.sum()
    if isinstance(entry, Ranked):
        names = np.array(entry.data.constraints, object)
        found = [entry.fit.probability(list(names[order])) for order in orders]
        return float(share @ found), float(share @ [p.error for p in found])
    drawn = _orders(entry)
    hits = share @ [(drawn == order).all(axis=1) for order in orders]
    ess = entry.fit.attrs["min_ess_bulk"]
    return float(hits.mean()), float(max(hits.std() / np.sqrt(ess), 1 / len(hits)))


def _orders(entry: Entry) -> np.ndarray:
    return np.argsort(-entry.values(), axis=1, kind="stable")
