"""The order of acquisition."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from bayesot.learners.descriptions import learner_of
from bayesot.learners.driver import engine
from bayesot.learners.tokens import Source

type Stages = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, repr=False)
class Acquisition:
    """When a learner first gets each input right.

    Attributes
    ----------
    trial : DataArray (run, input)
        The number of tokens seen by then: 0 if it is right from the start, NaN if it never is.
    """

    trial: xr.DataArray

    def stages(self, run: int | None = None) -> Stages:
        """Return the inputs in groups that are acquired together, from first to last.

        By default these are the stages of the commonest order, and otherwise those of one `run`.
        Inputs that are never acquired are left out.
        """
        if run is None:
            return self._counts()[0][0]
        trials = self.trial.sel(run=run).values
        inputs = self.trial["input"].values
        return tuple(tuple(inputs[trials == t]) for t in np.unique(trials[~np.isnan(trials)]))

    @property
    def orders(self) -> pd.DataFrame:
        """Each order of stages, commonest first, with its number and share of the ``runs``."""
        stages, runs = zip(*self._counts(), strict=True)
        order = [" < ".join(", ".join(stage) for stage in each) for each in stages]
        return pd.DataFrame(
            {"stages": stages, "runs": runs, "share": np.divide(runs, sum(runs))},
            pd.Index(order, name="order"),
        )

    def _counts(self) -> list[tuple[Stages, int]]:
        return Counter(map(self.stages, self.trial["run"].values)).most_common()

    def __repr__(self) -> str:
        return self.orders[["runs", "share"]].to_string(max_rows=10)


def acquisition(run: xr.Dataset) -> Acquisition:
    """Find the trial at which each run first gets each input right.

    An input is right when its most frequent output, or one of them, beats every rival under the
    learner's grammar without noise. A lucky guess does not count. The runs are replayed from their
    seed, so the trials are exact however the Dataset was thinned.

    Parameters
    ----------
    run : Dataset
        From `learn`.
    """
    learner, source = learner_of(run), Source.behind(run)
    student, runs = engine(learner, source.data), np.atleast_1d(run["run"].values).tolist()
    data = source.data
    if not data.counts.any():
        data = data.with_counts(sum(map(source.counts, runs)))
    pooled, _, candidate = data.distinct(by=["input"])
    most = np.maximum.reduceat(pooled.counts, pooled.offsets[:-1])[pooled.tableau]
    targets = np.flatnonzero((pooled.counts == most) & (most > 0))
    rows = np.unique(candidate, return_index=True)[1][targets]
    first = pd.DataFrame([student.first_wins(source, number, rows) for number in runs]).T
    # Any of a tableau's targets will do, but an input with several tableaux needs them all.
    tableaux = first.groupby(pooled.tableau[targets]).min().fillna(np.inf)
    labels = np.array(pooled.inputs, object)[tableaux.index]
    inputs = tableaux.groupby(labels, sort=False).max().replace(np.inf, np.nan)
    coords = {"run": runs, "input": inputs.index.to_numpy(object)}
    return Acquisition(xr.DataArray(inputs.to_numpy().T, coords, ("run", "input"), "trial"))
