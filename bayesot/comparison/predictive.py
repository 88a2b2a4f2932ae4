"""Data that a grammar would produce: simulated outright, or held against the observed counts."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtr

from bayesot.checks.candidates import profiles
from bayesot.checks.rates import unequal_rates
from bayesot.comparison.entries import enter
from bayesot.comparison.jobs import generator
from bayesot.errors import DataError, ModelError, whole
from bayesot.prose import listing
from bayesot.sampling.prediction import batches
from bayesot.tableaux import Floats, Ints, Tableaux, checked, factorize

_DRAWS = 1000
_FALSE_DISCOVERIES = 0.05
INTERVAL = 0.055, 0.945


def simulate(
    model: Any,
    fit: Any = None,
    data: Tableaux | None = None,
    *,
    per_input: int | None = None,
    seed: int | None = None,
    **options: Any,
) -> Tableaux:
    """Return tableaux with counts drawn from one grammar.

    Parameters
    ----------
    model : MaxEnt, StochasticOT, OT, or a learner's run
    fit : fit, prior draws, mode, or mapping of constraint to number
        One of its grammars, chosen at random, produces the whole dataset. A run needs none.
    data : Tableaux, optional
        By default the model's own.
    per_input : int, optional
        The number of tokens in each tableau. By default as many as it has.
    seed : int, optional
    **options
        What the model's `predict` takes, such as `temperature` or `group`.
    """
    entry, rng = enter(model, fit), generator(seed)
    data = entry.data if data is None else checked(data, "A simulation")
    if per_input is not None:
        totals = np.full(data.n_tableaux, whole(per_input, "per_input"))
    elif data.proportions or not data.n_tokens:
        raise DataError("The data do not say how many tokens to draw. Give per_input=N.")
    else:
        totals = data.totals.astype(np.int64)
    if getattr(entry.model, "by", None):
        options["seed"] = int(rng.integers(2**62))  # New speakers differ between simulations.
    p = entry.draws(data, 1, int(rng.integers(2**62)), options)
    if len(p) > 1:
        raise ModelError("Give a fit, prior draws, a mode, or one number for each constraint.")
    p = p[0] * (data.forms == np.arange(data.n_candidates))
    counts = np.zeros(data.n_candidates)
    for size in np.unique(data.sizes):
        chosen = data.sizes == size
        rows = data.offsets[:-1][chosen, None] + np.arange(size)
        counts[rows] = rng.multinomial(totals[chosen], p[rows] / p[rows].sum(1, keepdims=True))
    return replace(data, counts=counts, source="simulated", notes=("The counts are simulated.",))


def predictive_check(
    model: Any, fit: Any = None, data: Tableaux | None = None, *, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """Find the inputs whose counts the model would rarely produce.

    Parameters
    ----------
    model : MaxEnt, StochasticOT, OT, or a learner's run
    fit : fit, or the draws of ``model.sample_prior()`` for a prior predictive check
    data : Tableaux, optional
        By default the model's own.
    seed : int
    **options
        What the model's `predict` takes.

    Returns
    -------
    DataFrame
        One row for each input with tokens, worst first: its ``tokens``; the ``output`` that fits
        worst, with its ``observed`` and ``predicted`` rate and the 89% interval (``lower``,
        ``upper``) of its rate in replicated data; the ``p_value``; and whether the input is
        ``flagged``, at a false discovery rate of 5%. For a flagged input, ``against`` names the
        inputs that have the same violation differences but clearly other rates; they are flagged
        with it if their own p-value is under 0.05.
    """
    entry, rng = enter(model, fit), generator(seed)
    data = entry.data.align(data)
    data.require_counts()
    if not data.n_tokens:
        raise DataError("The data have no observations to check.")
    level = data.factor("input")[1]
    order = np.argsort(level, kind="stable")
    data = data.take(order[data.totals[order] > 0])
    level, choice = data.factor("input")[1], int(rng.integers(2**62))
    parts = []
    for inputs in batches(np.bincount(level, data.sizes).astype(np.int64), _DRAWS):
        part = data.take(np.arange(*level.searchsorted([inputs[0], inputs[-1] + 1])))
        parts.append(_check(part, entry.draws(part, _DRAWS, choice, options), rng))
    table = pd.concat(parts).sort_values("p_value", kind="stable")
    # Benjamini and Hochberg's rule keeps thousands of inputs from raising hundreds of alarms.
    passing = table["p_value"] * len(table) <= _FALSE_DISCOVERIES * np.arange(1, len(table) + 1)
    table["flagged"] = passing[::-1].cummax()[::-1]
    rivals = _rivals(data, set(table.index[table["flagged"]]))
    table["against"] = [rivals.get(name, "") for name in table.index]
    # The commoner of two such inputs pulls the fit towards itself, which hides its part.
    table["flagged"] |= (table["against"] != "") & (table["p_value"] < _FALSE_DISCOVERIES)
    return table.assign(against=table["against"].where(table["flagged"], ""))


def _check(data: Tableaux, p: Floats, rng: np.random.Generator) -> pd.DataFrame:
    """Check each input, given probabilities (draw, candidate). Its tableaux are adjacent."""
    inputs, level = data.factor("input")
    rows = np.unique(data.forms)
    tableau = data.tableau[rows]
    cells, cell = factorize(
        zip(level[tableau].tolist(), (data.candidates[row] for row in rows), strict=True)
    )
    owner = np.array([i for i, _ in cells])
    counts = np.bincount(cell, data.counts[rows]).astype(np.int64)
    n = np.bincount(owner, counts).astype(np.int64)[owner]
    order = np.argsort(cell, kind="stable")
    # A sum over unlike tableaux varies less than a binomial at its mean rate, so this is cautious.
    expected = p[:, rows[order]] * data.totals[tableau[order]]
    p = (np.add.reduceat(expected, cell[order].searchsorted(range(len(n))), axis=1) / n).clip(0, 1)
    tails = np.minimum(_at_most(counts, n, p), _at_most(n - counts, n, 1 - p))
    sizes = np.bincount(owner)
    worst = np.lexsort((-counts, tails.astype(np.float32), owner))[np.cumsum(sizes) - sizes]
    n, p = n[worst], p[:, worst]
    replicated = rng.binomial(n, np.resize(p, (_DRAWS, len(n))))
    lower, upper = np.quantile(replicated, INTERVAL, axis=0, method="inverted_cdf") / n
    columns = {
        "tokens": n,
        "output": [cells[i][1] for i in worst],
        "observed": counts[worst] / n,
        "predicted": p.mean(axis=0),
        "lower": lower,
        "upper": upper,
        # Two outputs mirror each other, and so count as one test.
        "p_value": np.minimum(1, 2 * tails[worst] * np.where(sizes > 2, sizes, 1)),
    }
    return pd.DataFrame(columns, pd.Index(inputs, name="input"))


def _at_most(counts: Ints, n: Ints, p: Floats) -> Floats:
    """Return P(a binomial count is at most `counts`), averaged over the draws of `p`."""
    tails, none, some = np.ones(len(n)), counts == 0, (counts > 0) & (counts < n)
    tails[none] = ((1 - p[:, none]) ** n[none]).mean(axis=0)
    tails[some] = bdtr(counts[some], n[some], p[:, some]).mean(axis=0)
    return tails


def _rivals(data: Tableaux, flagged: set[str]) -> dict[str, str]:
    """Name the inputs that share a flagged one's violation differences, but not its rates."""
    distinct = data.distinct()
    rivals: dict[str, str] = {}
    for finding in unequal_rates(data, distinct, profiles(distinct)):
        if finding.cases == 1 and flagged.intersection(finding.inputs):
            odd, *others = finding.inputs
            rivals |= dict.fromkeys(others, odd) | {odd: listing(others, 3, "")}
    return rivals
