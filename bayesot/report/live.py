"""A tableau with a slider for each weight."""

import gzip
import json
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from bayesot.comparison.predictive import INTERVAL
from bayesot.errors import ModelError
from bayesot.maxent import MaxEnt
from bayesot.report.rendering import render
from bayesot.report.trials import merge_trials
from bayesot.sampling.prediction import Mode
from bayesot.tableaux import Tableaux

# What a page or a notebook holds in a few megabytes.
MAX_CANDIDATES = 100_000
MAX_CELLS = 2_000_000


@dataclass(frozen=True, repr=False)
class LiveTableau:
    """What `live_tableau` returns. A notebook shows it, and `html` gives it for any page."""

    payload: str
    note: str

    def html(self) -> str:
        """Return a fragment of HTML that holds its own data, style and script."""
        return render("live.html", payload=self.payload, note=self.note)

    def _repr_html_(self) -> str:
        return str(self.html())

    def __repr__(self) -> str:
        return "<LiveTableau: show it in a notebook, or put its html() in a page>"


def live_tableau(model: MaxEnt, fit: Any, data: Tableaux | None = None) -> LiveTableau:
    """Make a tableau whose weights and temperature can be moved by hand.

    Parameters
    ----------
    model : MaxEnt
    fit : DataTree, Mode, or mapping of constraint to weight
        The sliders start at its posterior mean, and show its 89% intervals.
    data : Tableaux, optional
        New tableaux, with the same constraints in any order. By default the model's own.
    """
    if not isinstance(model, MaxEnt):
        raise ModelError("A live tableau shows harmonies, so it needs a MaxEnt model.")
    start = "the given weights"
    if isinstance(fit, Mode):
        start = "the posterior mode"
    elif isinstance(fit, xr.DataTree):
        start = "the posterior mean"
        if fit.attrs.get("modes", 1) > 1 and not fit.attrs["converged"]:
            # The mean of two analyses is neither of them.
            fit, start = fit.isel(chain=[0]), "the mean of the first chain, in one of several modes"
    values, _ = model._values(fit)
    weights, temperature = values["weight"], values["temperature"].mean()
    if np.isnan(temperature):
        raise ModelError("This model estimates its temperature. Give its fit or its mode.")
    whole = merge_trials(model.data.align(data))
    shown = _commonest(whole)
    integers = shown.violations.max() < 2**53 and not (shown.violations % 1).any()
    content = {
        "constraints": shown.constraints,
        "weights": weights.mean(axis=0).tolist(),
        "intervals": np.quantile(weights, INTERVAL, axis=0).T.tolist() * (len(weights) > 1),
        "temperature": temperature,
        "inputs": shown.inputs,
        "offsets": shown.offsets.tolist(),
        "outputs": shown.candidates,
        "parses": shown.parses,
        "counts": shown.counts.tolist(),
        "tokens": not shown.proportions,
        "violations": shown.violations.astype(int if integers else float).ravel().tolist(),
    }
    note = f"The sliders start at {start}."
    if len(weights) > 1:
        note += " The band under each is its 89% interval."
    if model.by:
        note += " The weights are those of the population, and the counts are summed over it."
    if shown is not whole:
        note += f" These are the {shown.n_tableaux:,} commonest of {whole.n_tableaux:,} inputs."
    packed = gzip.compress(json.dumps(content, separators=(",", ":")).encode(), 6, mtime=0)
    return LiveTableau(b64encode(packed).decode(), note)


def _commonest(data: Tableaux) -> Tableaux:
    room = min(MAX_CANDIDATES, MAX_CELLS // len(data.constraints))
    if data.n_candidates <= room:
        return data
    order = np.argsort(-data.totals, kind="stable")
    return data.take(np.sort(order[: max(1, int((np.cumsum(data.sizes[order]) <= room).sum()))]))
