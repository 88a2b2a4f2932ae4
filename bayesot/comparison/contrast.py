"""A learner's point estimates against the posteriors."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayesot.comparison import positions
from bayesot.comparison.entries import Learned
from bayesot.comparison.jobs import generator
from bayesot.comparison.positions import FIRM
from bayesot.comparison.scores import enter_all, tabulate
from bayesot.comparison.sequential import errors_while_learning
from bayesot.comparison.validation import REFITS, validate
from bayesot.errors import ModelError, whole
from bayesot.prose import listing, plural

TRIALS = 10_000

_HEADINGS = {
    "elpd": ("log score, token left out", "{:z,.2f}"),
    "se": ("  standard error", "{:z,.2f}"),
    "elpd_diff": ("  behind the best", "{:z,.2f}"),
    "diff_se": ("  standard error of that", "{:z,.2f}"),
    "method": ("  method", "{}"),
    "rate_error": ("mean error in commonest outputs", "{:.2%}"),
    "errors": ("errors while learning", "{:,.1f}"),
    "rates_inside": ("learner's rates in the 89% interval", "{:.0%}"),
    "parameters_inside": ("learner's parameters in it", "{:.0%}"),
    "ranking_probability": ("probability of learner's ranking", "{:.3g}"),
    "ranking_error": ("  Monte Carlo error", "{:.1g}"),
    "open_pairs": ("its firm pairs left open", "{:,.0f}"),
    "reversed_pairs": ("its firm pairs reversed", "{:,.0f}"),
}


@dataclass(frozen=True, repr=False, eq=False)
class Contrast:
    """What `against_learner` found. Print it, or draw it with `plots.against_learner`.

    Attributes
    ----------
    learner : str
        The label of the learner's row.
    table : DataFrame
        One row for the learner and one for each posterior. Besides the columns of `compare`:
        ``rate_error``, the absolute error of `rates` averaged over tokens; the ``errors``; the
        shares of the runs' rates and parameters inside the 89% intervals; the mean
        ``ranking_probability`` of a run's order of constraints, with its ``ranking_error``; and
        how many of `pairs` are open or reversed.
    pairs : DataFrame
        Each pair that at least 95% of the runs order alike, widest gap first, with each
        posterior's probability of that order.
    rates : Dataset
        For the commonest output of each distinct tableau, the ``observed`` rate, each run's
        (``learner``), and each posterior's ``mean``, ``lower`` and ``upper``.
    parameters : Dataset or None
        The same, with each run's posterior ``quantile``, for the differences between ranking
        values (or the combinations of weights) whose prior standard deviation the data at least
        halve. None if there are none, or no posterior of the learner's own grammar.
    errors : DataFrame or None
        Cumulative errors by trial.
    """

    learner: str
    table: pd.DataFrame
    pairs: pd.DataFrame
    rates: xr.Dataset
    parameters: xr.Dataset | None
    errors: pd.DataFrame | None

    @property
    def findings(self) -> list[str]:
        """The results in plain words."""
        return list(self._findings())

    def _findings(self) -> Iterator[str]:
        table, learner, runs = self.table, self.learner, self.rates.sizes["run"]
        ranked = table.sort_values("elpd", ascending=False, kind="stable")
        best, second = ranked.index[0], ranked.iloc[1]
        if np.isfinite(second["elpd"]):
            lead, error = -second["elpd_diff"], second["diff_se"]
            clear = lead > max(2 * error, 4)
            yield (
                f"{best} predicts unseen tokens best, {'clearly' if clear else 'but not clearly'} "
                f"ahead of {second.name} ({lead:z,.2f} ± {error:,.2f})."
            )
        for name, note in table["note"][table["note"] != ""].items():
            yield f"{name}: {note}."
        for name, p in self.pairs.items():
            for chosen, verdict in ((_open(p), "leaves open"), (p <= 1 - FIRM, "reverses")):
                if chosen.any():
                    pairs = listing((f"{a} >> {b}" for a, b in p.index[chosen]), 3, "")
                    yield (
                        f"Of {plural(len(p), 'pair')} that {learner} orders firmly in "
                        f"{plural(runs, 'run')}, {name} {verdict} {chosen.sum():,}: {pairs}."
                    )
        if self.parameters is None:
            yield (
                f"{learner}'s values are not set against a posterior: that needs one of its own "
                "grammar, in which the data identify some contrast between constraints."
            )
        if not self.rates.attrs["exact"]:
            error = self.rates.attrs["standard_error"]
            yield f"{learner}'s rates are simulated, with a standard error of at most {error:.2g}."

    def summary(self) -> pd.DataFrame:
        """Return the table as text, with one column for each model and headings in words."""
        headings = dict(_HEADINGS)
        if self.errors is not None:
            headings["errors"] = f"errors in {self.errors.index[-1]:,} trials", "{:,.1f}"
        rows = {
            heading: self.table[column].map(form.format, na_action="ignore").fillna("")
            for column, (heading, form) in headings.items()
            if self.table[column].notna().any()
        }
        return pd.DataFrame(rows).T.rename_axis(columns=None)

    def __repr__(self) -> str:
        return "\n".join([self.summary().to_string(), "", *self.findings])


def against_learner(
    run: xr.Dataset,
    posteriors: Mapping[str, Any],
    *,
    trials: int = TRIALS,
    refits: int = REFITS,
    seed: int = 0,
    executor: Executor | None = None,
) -> Contrast:
    """Say which of a learner's numbers the data support.

    Parameters
    ----------
    run : Dataset
        From `learn`.
    posteriors : mapping of str to (model, fit)
        Of the tableaux that the learner learned from.
    trials : int
        Errors are counted over so many of the first trials. 0 saves the refits that this takes.
    refits, seed, executor
        See `loo`.
    """
    if not isinstance(run, xr.Dataset) or np.size(run.get("trial", ())) < 2:
        raise ModelError("Give first the Dataset that `learn` returned, with its trials.")
    entries, trials = enter_all(posteriors), whole(trials, "trials", 0)
    (learner,) = enter_all({"": run}).values()
    name = str(run.attrs["learner"])
    assert isinstance(learner, Learned)
    if name in entries or any(isinstance(entry, Learned) for entry in entries.values()):
        raise ModelError(f"Give only posteriors after the run, and name none of them {name!r}.")
    data = learner.data
    for model, entry in entries.items():
        if entry.data != data:
            raise ModelError(
                f"{model!r} and the learner have different data. Both need the same tableaux, "
                "constraints and counts. To set unlike analyses side by side, use compare."
            )
    everyone = {name: learner, **entries}
    scores = {n: validate(e, "token", None, refits, seed, executor) for n, e in everyone.items()}
    table = tabulate(scores).loc[list(everyone)]
    notes = {model: [score.note] if score.note else [] for model, score in scores.items()}

    rates = positions.rates(learner, entries, seed)
    share = rates["tokens"] / rates["tokens"].sum()
    misses = [abs(rates[key] - rates["observed"]).dot(share) for key in ("learner", "mean")]
    table["rate_error"] = [misses[0].values.mean(), *misses[1].values]
    errors, table["errors"] = None, np.nan
    if trials:
        errors, doubts = errors_while_learning(
            name, learner, entries, trials, generator(seed), executor
        )
        table["errors"] = errors.iloc[-1]
        for model, found in doubts.items():
            notes[model] += [f"on the stream, {doubt}" for doubt in found]
    table["rates_inside"] = rates["inside"].mean(["run", "tableau"]).to_series()
    parameters, table["parameters_inside"] = positions.parameters(learner, entries, seed), np.nan
    if parameters is not None:
        table.loc[parameters.attrs["model"], "parameters_inside"] = float(
            parameters["inside"].mean()
        )
    table[["ranking_probability", "ranking_error"]] = [
        (np.nan, np.nan),
        *(positions.ranking_probability(learner, entry) for entry in entries.values()),
    ]
    pairs = positions.firm_pairs(learner, entries)
    table["open_pairs"], table["reversed_pairs"] = _open(pairs).sum(), (pairs <= 1 - FIRM).sum()
    if drifting := int(run["drifting"].sum()):
        notes[name].append(f"its values drift without bound in {plural(drifting, 'run')}")
    table = table.drop(columns="note").assign(note=["; ".join(n) for n in notes.values()])
    return Contrast(name, table, pairs, rates, parameters, errors)


def _open(p: Any) -> Any:
    return (p > 1 - FIRM) & (p < FIRM)
